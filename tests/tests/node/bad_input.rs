//! Tests that a user's mistake changes nothing, and gets a message with its cause and remedy.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use crate::harness::trees::{CODE, CODE_PATHS, NOTES};
use crate::harness::{ClosedPort, Node, RunCommand, ScratchDir};

#[test]
fn missing_folder_is_reported() {
    let node = Node::insecure();
    for folder in ["nowhere".into(), node.scratch.path("nowhere")] {
        let run = node.autoindex(&folder, "code").run();
        run.exits(1).reports_error(&["nowhere"]).has_summary("ok=false exit=1");
    }
    assert_eq!(node.get("/_autoindex")["folders"], json!([]));
}

#[test]
fn a_missing_folder_starts_no_personal_node() {
    let scratch = ScratchDir::new();
    for command in [&["find", "words"][..], &["mcp"]] {
        let run = scratch.xerj(command).args(["--folder", "nowhere"]).run();
        run.exits(1).reports_error(&["nowhere", "does not exist"]);
    }
    assert!(!scratch.personal_data_dir().exists());
}

#[test]
fn vanished_folder_keeps_its_index() {
    let node = Node::insecure();
    node.index("code", CODE);
    let folder = node.scratch.path("code");
    fs::rename(&folder, node.scratch.path("unmounted")).unwrap();
    node.autoindex(&folder, "code").run().exits(1).reports_error(&[folder.to_str().unwrap()]);
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn a_prefix_belongs_to_one_folder() {
    let node = Node::insecure();
    node.index("code", CODE);
    let notes = node.scratch.tree("notes", NOTES);
    node.autoindex(&notes, "code").run().exits(1).reports_error(&["--fresh"]);
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn unreachable_node_is_reported_without_retries() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    for command in
        [&["autoindex", "."][..], &["autoindex", "status"], &["status"], &["find", "words"]]
    {
        let run = scratch.xerj(command).args(["--url", &port.url]).run();
        let run = run.exits(1).reports_error(&["no node is running", &port.url, "start one"]);
        assert!(!run.stderr.contains("gave up"), "{run:#?}");
    }
}

#[test]
fn https_to_a_node_without_tls_is_explained() {
    let node = Node::insecure();
    let url = node.url.replace("http:", "https:");
    node.scratch.xerj(&["status", "--url", &url]).run().exits(1).reports_error(&["has TLS on"]);
}

#[test]
fn port_in_use_is_reported() {
    let scratch = ScratchDir::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let run = scratch.xerj(&["--insecure", "--data-dir", "data", "--port", &port]).run();
    run.exits(1).reports_error(&[&port, "--port"]);
    assert!(!scratch.path("data/node.json").exists());
}

#[test]
fn second_node_cannot_use_the_same_data_folder() {
    let node = Node::insecure();
    node.index("code", CODE);
    let node_info = || fs::read(node.data_dir.join("node.json")).unwrap();
    let before = node_info();

    let data_dir = node.data_dir.to_str().unwrap();
    let second = node.scratch.xerj(&["--insecure", "--port", "0", "--data-dir", data_dir]).run();
    second.exits(1).reports_error(&[data_dir, "--data-dir"]);
    assert_eq!(node_info(), before);
    node.index("notes", NOTES);
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn malformed_json_gets_a_400_that_mentions_json() {
    let node = Node::insecure();
    node.index("code", CODE);
    for path in ["/code-docs/_search", "/code-docs/_find", "/_autoindex"] {
        let (status, reply) = node.call("POST", path, "{\"");
        assert_eq!(status, 400, "{path}: {reply}");
        assert!(reply["error"]["reason"].as_str().unwrap().contains("JSON"), "{path}: {reply}");
    }
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn usage_error_exits_with_2() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    for command in [
        &["autoindex"][..],
        &["autoindex", ".", "--progress", "loud"],
        &["autoindex", "--watch", "status"],
        &["find", " "],
    ] {
        scratch.xerj(command).env("XERJ_URL", &port.url).run().exits(2).reports_error(&[]);
    }
}
