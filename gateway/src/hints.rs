//! `_xerj.hints`: what a caller could send next.

use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Serialize)]
pub(crate) struct Hint {
    code: &'static str,
    pub(crate) reason: String,
    #[serde(rename = "try")]
    attempt: Attempt,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) candidates: Option<Vec<String>>,
}

/// A request that can be sent as it is.
#[derive(Debug, Serialize)]
struct Attempt {
    request: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
}

impl Hint {
    /// `request` is a method and a path.
    pub(crate) fn new(
        code: &'static str,
        reason: String,
        request: String,
        body: Option<Value>,
    ) -> Self {
        Self { code, reason, attempt: Attempt { request, body }, candidates: None }
    }
}
