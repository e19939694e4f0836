//! Tests nodes that keep their indices in a cluster. The tests in the submodules need the real
//! cluster that `tests/cluster/run` starts, and those in this file do not.

mod faults;
mod shared_state;
mod vectors;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{
    ClosedPort, ClusterGuard, MockReply, MockRequest, MockServer, Node, RunCommand, ScratchDir,
    send_request,
};

fn cluster() -> ClusterGuard {
    ClusterGuard::acquire().expect("XERJ_TEST_BACKEND names no cluster; use tests/cluster/run")
}

fn node_on(url: &str) -> Node {
    Node::start(&["--insecure", "--backend", url])
}

/// Forwards a request that a proxy received to the cluster at `url`.
fn forward(url: &str, request: &MockRequest) -> MockReply {
    let (status, reply) =
        send_request(&request.method, &format!("{url}{}", request.path), &request.bytes);
    MockReply::new(status, reply)
}

#[track_caller]
fn post(node: &Node, path: &str, body: Value) -> Value {
    let (status, reply) = node.call("POST", path, &body.to_string());
    assert!(status < 300, "POST {path}: {reply}");
    reply
}

#[test]
fn invalid_backend_settings_are_rejected_at_startup() {
    let mut embedded = Node::insecure();
    let closed = ClosedPort::new();
    embedded.stop(Signal::TERM);
    let start = |folder, url| {
        embedded
            .scratch
            .xerj(&["--port", "0", "--data-dir", folder, "--backend", url])
            .run()
            .exits(1)
    };
    start("data", &closed.url).reports_error(&["its own indices", "--data-dir"]);
    start("new", "ftp://127.0.0.1").reports_error(&["no URL"]);
    let with_secret =
        start("new", "http://me:hunter2@127.0.0.1:1").reports_error(&["XERJ_BACKEND_PASSWORD"]);
    assert!(!with_secret.stderr.contains("hunter2") && !embedded.scratch.path("new").exists());
}

#[test]
fn rejected_cluster_credentials_are_reported() {
    let refusal = r#"{"error": {"type": "security_exception", "reason": "unknown user"}}"#;
    let cluster = MockServer::start(move |_| MockReply::new(401, refusal));
    let scratch = ScratchDir::new();
    let variables = [("XERJ_BACKEND_USERNAME", "a"), ("XERJ_BACKEND_PASSWORD", "b")];
    let mut node = Node::launch(scratch, &["--insecure", "--backend", &cluster.url], &variables);
    assert!(node.wait_for_health("red")["problems"][0].as_str().unwrap().contains("credentials"));
    assert_eq!(cluster.requests()[0].authorization.as_deref(), Some("Basic YTpi"));

    let (status, reply) = node.call("GET", "/_search", "");
    assert_eq!((status, &reply["error"]["type"]), (503, &"backend_unavailable_exception".into()));
    let root = node.scratch.tree("notes", &[("a.md", "words")]);
    node.autoindex(&root, "notes").run().exits(1).reports_error(&["unknown user", "[backend]"]);

    node.stop(Signal::TERM);
    node.scratch
        .xerj(&["--port", "0", "--data-dir", "data"])
        .run()
        .exits(1)
        .reports_error(&["give --backend"]);
}
