//! Tests push mode, in which `autoindex` reads a folder itself for a node that cannot see it.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{
    MockReply, MockServer, Node, RunCommand, ScratchDir, send_request, trees, wait_for,
};

#[test]
fn pushed_folder_equals_a_locally_indexed_one_and_updates_incrementally() {
    let node = Node::start(&[]);
    let root = node.scratch.tree("shop", trees::SHOP);
    node.scratch.tree("shop", &[("sales.csv", "city,sum\nYork,3\n")]);
    let push = |flags: &[&str]| {
        node.autoindex(&root, "sent").args(["--push", "--json"]).args(flags).run().exits(0).json()
    };
    assert_eq!(push(&["--dry-run"])["indexed"], 9);
    assert_eq!(node.get("/_autoindex")["folders"], json!([]));

    assert_eq!(push(&[])["indexed"], 9);
    fs::remove_file(root.join("a_test.py")).unwrap();
    node.scratch.tree("shop", &[("shop/tax.py", "\n\ndef total(prices):\n    return 0\n")]);
    let again = push(&[]);
    assert_eq!([&again["indexed"], &again["unchanged"], &again["removed"]], [1, 7, 1]);

    node.autoindex(&root, "seen").run().exits(0);
    assert_eq!(node.contents("sent-docs"), node.contents("seen-docs"));
    assert_eq!(node.contents("sent-sales"), node.contents("seen-sales"));
    let callers = node.xerj(&["refs", "total", "--index", "sent-docs"]).run().exits(0).stdout;
    assert!(callers.contains("shop/cart.py:7") && callers.contains("could not check"), "{callers}");
}

#[test]
fn autoindex_falls_back_to_push_when_the_node_lacks_the_folder() {
    let node = Node::insecure();
    let root = node.scratch.tree("code", trees::CODE);
    let url = node.url.clone();
    // The proxy substitutes a path that does not exist, as if the node ran in a container.
    let remote = MockServer::start(move |request| {
        let body = match request.path.as_str() {
            "/_autoindex" if request.method == "POST" => br#"{"folder": "/not/on/this/disk"}"#,
            _ => &request.bytes[..],
        };
        let (status, reply) =
            send_request(&request.method, &format!("{url}{}", request.path), body);
        MockReply::new(status, reply)
    });
    let index = |flags: &[&str]| {
        node.scratch
            .xerj(&["autoindex", root.to_str().unwrap(), "--url", &remote.url])
            .args(flags)
            .run()
    };
    index(&["--watch"]).exits(1).reports_error(&["can watch it", "without --watch"]);
    assert!(index(&[]).exits(0).has_summary("files=3").stderr.contains("reading the folder here"));
    assert_eq!(node.paths("ax-code-docs"), trees::CODE_PATHS);
}

#[test]
fn push_requires_an_administrator_key() {
    let node = Node::start(&[]);
    let root = node.scratch.tree("code", trees::CODE);
    let request = concat!(
        r#"{"name": "w", "role_descriptors": "#,
        r#"{"r": {"indices": [{"names": ["*"], "privileges": ["all"]}]}}}"#,
    );
    let (_, key) = node.call("POST", "/_security/api_key", request);
    let mut push = node.autoindex(&root, "code");
    push.arg("--push")
        .env("XERJ_API_KEY", key["encoded"].as_str().unwrap())
        .run()
        .exits(1)
        .reports_error(&["admin"]);
}

#[test]
fn push_survives_an_indexer_kill_and_ends_when_its_client_dies() {
    let node = Node::start_in(ScratchDir::new(), &["--insecure"], "impatient_push=left");
    let root = node.scratch.path("tree");
    trees::write_many(&root, 400);
    let push = |prefix| {
        node.autoindex(&root, prefix).arg("--push").env("TMPDIR", node.scratch.path("home")).start()
    };
    let wait_for_progress = |before: u64| {
        wait_for("files to arrive", || {
            node.get("/_pipeline/indexer")["done"].as_u64().filter(|done| *done > before)
        })
    };

    let mut whole = push("whole");
    wait_for_progress(0);
    node.stage("indexer").kill();
    whole.finish().exits(0).has_summary("files=400");

    let before = wait_for_progress(0);
    let mut abandoned = push("left");
    // The counter may still be rising from the first push, so wait for the run itself too.
    wait_for("the run", || (node.call("GET", "/_autoindex/left", "").0 == 200).then_some(()));
    wait_for_progress(before);
    abandoned.signal(Signal::KILL);
    let ended = wait_for("the run to end", || {
        Some(node.get("/_autoindex/left")).filter(|status| status["state"] != "running")
    });
    assert!(
        ended["files"] == 400 || ended["error"].as_str().unwrap().contains("has gone"),
        "{ended}"
    );
    push("left").finish().exits(0).has_summary("files=400");
}
