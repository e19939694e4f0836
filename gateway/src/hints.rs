//! `_xerj.hints`: what a caller could send next.

use serde::Serialize;
use serde_json::{Value, json};

/// A reply's `_xerj`.
#[derive(Default, Serialize)]
pub(crate) struct Extras {
    pub(crate) hints: Vec<Hint>,
}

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

impl Extras {
    pub(crate) fn is_empty(&self) -> bool {
        self.hints.is_empty()
    }

    /// `reply` is an object.
    pub(crate) fn added_to(self, mut reply: Value) -> Value {
        if !self.is_empty() {
            reply["_xerj"] = json!(self);
        }
        reply
    }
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
