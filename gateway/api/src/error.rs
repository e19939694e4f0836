//! Defines the body of the reply to every failed request.

use serde::{Deserialize, Serialize};

/// An error in Elasticsearch's format, without the fields that clients do not need.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ErrorReply {
    /// The type and the description of the error.
    pub error: ErrorCause,
    /// The HTTP status.
    pub status: u16,
}

/// The type and the description of an error.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ErrorCause {
    /// The machine-readable type, such as `index_not_found_exception`.
    #[serde(rename = "type")]
    pub kind: String,
    /// A message for people, which gives the cause and the remedy.
    pub reason: String,
}
