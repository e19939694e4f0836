//! Nodes that keep their indices in a cluster. All but these first need the real one that
//! `tests/cluster/run` starts.

mod faults;
mod sharing;
mod vectors;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::{Backend, ClosedPort, Mock, Node, Reply, Request, Run, Scratch, exchange};

fn cluster() -> Backend {
    Backend::take().expect("XERJ_TEST_BACKEND names no cluster; use tests/cluster/run")
}

fn node_on(url: &str) -> Node {
    Node::start(&["--insecure", "--backend", url])
}

/// Passes a request on to the cluster.
fn forward(url: &str, request: &Request) -> Reply {
    let (status, reply) =
        exchange(&request.method, &format!("{url}{}", request.path), &request.bytes);
    Reply::new(status, reply)
}

#[track_caller]
fn post(node: &Node, path: &str, body: Value) -> Value {
    let (status, reply) = node.call("POST", path, &body.to_string());
    assert!(status < 300, "POST {path}: {reply}");
    reply
}

#[test]
fn settings_that_cannot_work_are_refused_at_the_start() {
    let (mut own, closed) = (Node::insecure(), ClosedPort::new());
    own.stop(Signal::TERM);
    let start = |folder, url| {
        own.scratch.xerj(&["--port", "0", "--data-dir", folder, "--backend", url]).run().exits(1)
    };
    start("data", &closed.url).complains_of(&["its own indices", "--data-dir"]);
    start("new", "ftp://127.0.0.1").complains_of(&["no URL"]);
    let with_secret =
        start("new", "http://me:hunter2@127.0.0.1:1").complains_of(&["XERJ_BACKEND_PASSWORD"]);
    assert!(!with_secret.stderr.contains("hunter2") && !own.scratch.path("new").exists());
}

#[test]
fn a_cluster_that_refuses_the_credentials_is_named_as_the_trouble() {
    let refusal = r#"{"error": {"type": "security_exception", "reason": "unknown user"}}"#;
    let (cluster, scratch) = (Mock::start(move |_| Reply::new(401, refusal)), Scratch::new());
    let variables = [("XERJ_BACKEND_USERNAME", "a"), ("XERJ_BACKEND_PASSWORD", "b")];
    let mut node = Node::launch(scratch, &["--insecure", "--backend", &cluster.url], &variables);
    assert!(node.wait_for_health("red")["problems"][0].as_str().unwrap().contains("credentials"));
    assert_eq!(cluster.requests()[0].authorization.as_deref(), Some("Basic YTpi"));

    let (status, reply) = node.call("GET", "/_search", "");
    assert_eq!((status, &reply["error"]["type"]), (503, &"backend_unavailable_exception".into()));
    let root = node.scratch.tree("notes", &[("a.md", "words")]);
    node.autoindex(&root, "notes").run().exits(1).complains_of(&["unknown user", "[backend]"]);

    node.stop(Signal::TERM);
    node.scratch
        .xerj(&["--port", "0", "--data-dir", "data"])
        .run()
        .exits(1)
        .complains_of(&["give --backend"]);
}
