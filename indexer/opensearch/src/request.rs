//! An HTTP request to the cluster, which can be sent to any of its hosts.

use std::time::Duration;

use serde_json::Value;
use ureq::http::Method;

/// The default timeout exceeds the minute for which the cluster itself waits for a shard.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// A request to the cluster. It must be idempotent, because by default it is sent again if its
/// response is lost.
pub struct Request {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) body: String,
    pub(crate) content_type: &'static str,
    pub(crate) is_idempotent: bool,
    pub(crate) timeout: Duration,
}

impl Request {
    /// Creates a GET request. The `path` starts with a slash and is already percent-encoded.
    pub fn get(path: impl Into<String>) -> Self {
        Self {
            method: Method::GET,
            path: path.into(),
            body: String::new(),
            content_type: "application/json",
            is_idempotent: true,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Creates a POST request. A `body` of `null` sends no body.
    pub fn post(path: impl Into<String>, body: &Value) -> Self {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        Self { method: Method::POST, body, ..Self::get(path) }
    }

    /// Creates a PUT request. A `body` of `null` sends no body.
    pub(crate) fn put(path: impl Into<String>, body: &Value) -> Self {
        Self { method: Method::PUT, ..Self::post(path, body) }
    }

    /// Creates a DELETE request. A `body` of `null` sends no body.
    pub fn delete(path: impl Into<String>, body: &Value) -> Self {
        Self { method: Method::DELETE, ..Self::post(path, body) }
    }

    /// Creates a POST request whose body is newline-delimited JSON.
    pub(crate) fn ndjson(path: impl Into<String>, body: String) -> Self {
        Self { method: Method::POST, body, content_type: "application/x-ndjson", ..Self::get(path) }
    }

    /// Forbids sending the request twice. A lost response then fails with
    /// [`crate::Error::Unanswered`].
    pub(crate) fn without_retries(self) -> Self {
        Self { is_idempotent: false, ..self }
    }

    /// Sets the maximum time that one host may take to respond.
    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}
