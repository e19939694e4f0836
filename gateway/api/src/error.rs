//! The body of every failed request.

use serde::{Deserialize, Serialize};

/// Elasticsearch's error shape, without the parts that clients have no use for.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ErrorReply {
    /// What went wrong.
    pub error: ErrorCause,
    /// The HTTP status.
    pub status: u16,
}

/// What went wrong.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ErrorCause {
    /// For programs, such as `index_not_found_exception`.
    #[serde(rename = "type")]
    pub kind: String,
    /// For people: the cause and the cure.
    pub reason: String,
}
