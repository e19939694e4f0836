//! The OpenSearch that `XERJ_TEST_BACKEND` names, as `tests/cluster/run` starts it.
//!
//! With that variable, a node keeps its indices there unless another test's, or another of its own
//! test, does. So the tests of the embedded engine can be run on a backend, one at a time.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::http_agent;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The cluster, emptied, for as long as this lives.
pub(crate) struct Backend {
    pub(crate) url: String,
}

impl Backend {
    pub(crate) fn take() -> Option<Self> {
        let url = std::env::var("XERJ_TEST_BACKEND").ok()?;
        if IS_TAKEN.swap(true, Ordering::SeqCst) {
            return None;
        }
        let backend = Self { url };
        backend.call("PUT", "/*/_settings?expand_wildcards=all", r#"{"index.blocks.*": null}"#);
        assert_eq!(backend.call("DELETE", "/*?expand_wildcards=all", "").0, 200);
        Some(backend)
    }

    pub(crate) fn call(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        let (status, reply) = exchange(method, &format!("{}{path}", self.url), body.as_bytes());
        (status, serde_json::from_slice(&reply).unwrap_or_default())
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        IS_TAKEN.store(false, Ordering::SeqCst);
    }
}

pub(crate) fn exchange(method: &str, url: &str, body: &[u8]) -> (u16, Vec<u8>) {
    let agent = http_agent();
    let request = ureq::http::Request::builder().method(method).uri(url);
    let mut response = match (body, method) {
        ([], "GET" | "DELETE") => agent.run(request.body(()).unwrap()),
        _ => agent.run(request.header("content-type", "application/json").body(body).unwrap()),
    }
    .unwrap();
    (response.status().as_u16(), response.body_mut().with_config().read_to_vec().unwrap())
}
