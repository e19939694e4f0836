//! Hints, which appear under `_xerj.hints` in a reply and suggest a follow-up request.

use serde::Serialize;
use serde_json::{Value, json};

/// The `_xerj` object of a reply, which holds xerj's additions to Elasticsearch's format.
#[derive(Default, Serialize)]
pub(crate) struct ReplyExtras {
    pub(crate) hints: Vec<Hint>,
}

/// A problem with a request or its result, and a request that may solve it.
#[derive(Debug, Serialize)]
pub(crate) struct Hint {
    /// A stable identifier of the problem, such as `unknown_index`.
    code: &'static str,
    pub(crate) reason: String,
    #[serde(rename = "try")]
    suggestion: SuggestedRequest,
    /// Existing names that resemble a name that was not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) candidates: Option<Vec<String>>,
}

/// A complete request that the caller can send unchanged.
#[derive(Debug, Serialize)]
struct SuggestedRequest {
    request: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
}

impl ReplyExtras {
    pub(crate) fn is_empty(&self) -> bool {
        self.hints.is_empty()
    }

    /// Adds the hints, if there are any, to `reply`, which must be a JSON object.
    pub(crate) fn added_to(self, mut reply: Value) -> Value {
        if !self.is_empty() {
            reply["_xerj"] = json!(self);
        }
        reply
    }
}

impl Hint {
    /// Creates a hint. `request` is a method and a path, such as `GET /_autoindex`.
    pub(crate) fn new(
        code: &'static str,
        reason: String,
        request: String,
        body: Option<Value>,
    ) -> Self {
        Self { code, reason, suggestion: SuggestedRequest { request, body }, candidates: None }
    }
}
