//! Access to the OpenSearch cluster that `tests/cluster/run` starts.
//!
//! When `XERJ_TEST_BACKEND` holds the cluster's URL, a new node keeps its indices there, unless the
//! cluster is already in use. This lets the tests of the embedded engine run against a backend too,
//! one at a time.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::http_agent;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Exclusive use of the test cluster, which ends when the guard is dropped.
pub(crate) struct ClusterGuard {
    pub(crate) url: String,
}

impl ClusterGuard {
    /// Reserves the cluster and deletes all of its indices. Returns `None` if no cluster is
    /// configured or it is already in use.
    pub(crate) fn acquire() -> Option<Self> {
        let url = std::env::var("XERJ_TEST_BACKEND").ok()?;
        if IS_TAKEN.swap(true, Ordering::SeqCst) {
            return None;
        }
        let backend = Self { url };
        backend.call("PUT", "/*/_settings?expand_wildcards=all", r#"{"index.blocks.*": null}"#);
        assert_eq!(backend.call("DELETE", "/*?expand_wildcards=all", "").0, 200);
        Some(backend)
    }

    /// Sends a request directly to the cluster, and returns the status and the JSON body.
    pub(crate) fn call(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        let (status, reply) = send_request(method, &format!("{}{path}", self.url), body.as_bytes());
        (status, serde_json::from_slice(&reply).unwrap_or_default())
    }
}

impl Drop for ClusterGuard {
    fn drop(&mut self) {
        IS_TAKEN.store(false, Ordering::SeqCst);
    }
}

/// Sends an HTTP request, and returns the status and the body of the response.
pub(crate) fn send_request(method: &str, url: &str, body: &[u8]) -> (u16, Vec<u8>) {
    let agent = http_agent();
    let request = ureq::http::Request::builder().method(method).uri(url);
    let mut response = match (body, method) {
        ([], "GET" | "DELETE") => agent.run(request.body(()).unwrap()),
        _ => agent.run(request.header("content-type", "application/json").body(body).unwrap()),
    }
    .unwrap();
    (response.status().as_u16(), response.body_mut().with_config().read_to_vec().unwrap())
}
