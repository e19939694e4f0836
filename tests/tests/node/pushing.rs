//! `autoindex` reads a folder itself, for a node that cannot.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Mock, Node, Reply, Run, Scratch, exchange, trees, wait_for};

#[test]
fn a_pushed_folder_is_the_same_and_is_updated_by_its_changes() {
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
fn a_node_that_lacks_the_folder_is_sent_its_files() {
    let node = Node::insecure();
    let (root, url) = (node.scratch.tree("code", trees::CODE), node.url.clone());
    // The node is asked for a path that it does not have, as one in a container would be.
    let distant = Mock::start(move |request| {
        let body = match request.path.as_str() {
            "/_autoindex" if request.method == "POST" => br#"{"folder": "/not/on/this/disk"}"#,
            _ => &request.bytes[..],
        };
        let (status, reply) = exchange(&request.method, &format!("{url}{}", request.path), body);
        Reply::new(status, reply)
    });
    let index = |flags: &[&str]| {
        node.scratch
            .xerj(&["autoindex", root.to_str().unwrap(), "--url", &distant.url])
            .args(flags)
            .run()
    };
    index(&["--watch"]).exits(1).complains_of(&["can watch it", "without --watch"]);
    assert!(index(&[]).exits(0).ends_with("files=3").stderr.contains("reading the folder here"));
    assert_eq!(node.paths("ax-code-docs"), trees::CODE_PATHS);
}

#[test]
fn only_an_administrator_pushes() {
    let node = Node::start(&[]);
    let root = node.scratch.tree("code", trees::CODE);
    let (_, key) = node.call("POST", "/_security/api_key", r#"{"name": "w", "role_descriptors": {"r": {"indices": [{"names": ["*"], "privileges": ["all"]}]}}}"#);
    let mut push = node.autoindex(&root, "code");
    push.arg("--push")
        .env("XERJ_API_KEY", key["encoded"].as_str().unwrap())
        .run()
        .exits(1)
        .complains_of(&["admin"]);
}

#[test]
fn a_push_outlasts_the_indexer_and_a_run_does_not_outlast_its_command() {
    let node = Node::start_in(Scratch::new(), &["--insecure"], "impatient_push=left");
    let root = node.scratch.path("tree");
    trees::write_many(&root, 400);
    let push = |prefix| {
        node.autoindex(&root, prefix).arg("--push").env("TMPDIR", node.scratch.path("home")).start()
    };
    let has_begun = |before: u64| {
        wait_for("files to arrive", || {
            node.get("/_pipeline/indexer")["done"].as_u64().filter(|it| *it > before)
        })
    };

    let mut whole = push("whole");
    has_begun(0);
    node.stage("indexer").kill();
    whole.finish().exits(0).ends_with("files=400");

    let before = has_begun(0);
    let mut left = push("left");
    // The count alone may still be rising from the first push.
    wait_for("the run", || (node.call("GET", "/_autoindex/left", "").0 == 200).then_some(()));
    has_begun(before);
    left.signal(Signal::KILL);
    let ended = wait_for("the run to end", || {
        Some(node.get("/_autoindex/left")).filter(|it| it["state"] != "running")
    });
    assert!(
        ended["files"] == 400 || ended["error"].as_str().unwrap().contains("has gone"),
        "{ended}"
    );
    push("left").finish().exits(0).ends_with("files=400");
}
