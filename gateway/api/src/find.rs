//! `POST /{index}/_find`: ranked passages.

use serde::{Deserialize, Serialize};

/// What to find.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct FindRequest {
    /// A question, names, or a pasted error.
    pub query: String,
    /// How many passages; 5 by default.
    pub limit: Option<usize>,
}

/// The best passages.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FindReply {
    /// Best first.
    pub hits: Vec<FindHit>,
    /// Passages that match at all.
    pub total: u64,
}

/// One passage.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FindHit {
    /// The index that holds it.
    pub index: String,
    /// Relative to the indexed folder.
    pub path: String,
    /// Counted from 1.
    pub start_line: u32,
    /// The last line, included.
    pub end_line: u32,
    /// The file's own lines.
    pub text: String,
    /// Higher is better.
    pub score: f32,
    /// The qualified name of the definition, or the heading, that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
}
