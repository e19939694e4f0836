//! Tests that a node explains why a file is not indexed.

use std::fs;

use serde_json::{Value, json};

use crate::freshness::ask_until_fresh;
use crate::harness::{McpSession, Node, RunCommand};

fn node_with_folder(flags: &[&str]) -> Node {
    let node = Node::insecure();
    let files = [
        ("a.py", "x = 1\n"),
        ("deploy/prod.env", "KEY=quasar\n"),
        ("empty/.keep", ""),
        ("web/.gitignore", "# Output\nbuild/\n"),
        ("web/build/app.js", "quasar\n"),
        ("web/build/re\u{301}sume\u{301}.md", "quasar\n"),
    ];
    let root = node.scratch.tree("live", &files);
    fs::write(root.join("logo.bin"), [0, 1, 2, 3].repeat(100)).unwrap();
    node.autoindex(&root, "live").args(flags).run().exits(0);
    node
}

fn why(node: &Node, path: &str) -> Value {
    node.get(&format!("/_autoindex/live/why?path={path}"))
}

#[test]
fn why_route_gives_the_reason_for_each_path() {
    let node = node_with_folder(&[]);
    node.scratch.tree("live", &[("new.py", "")]);
    assert_eq!(why(&node, "a.py"), json!({"path": "a.py", "indexed": true}));
    assert_eq!(
        why(&node, node.scratch.path("live/web/build/app.js").to_str().unwrap()),
        json!({
            "path": "web/build/app.js",
            "indexed": false,
            "reason": "its folder web/build is left out by the rule web/.gitignore: build/",
            "rule": "build/",
            "rule_file": "web/.gitignore",
        })
    );
    for (path, reason) in [
        ("deploy/prod.env", "may hold secrets"),
        ("logo.bin", "binary"),
        ("empty", "no indexed file"),
        ("empty/.keep", "hidden"),
        ("new.py", "the next `xerj autoindex`"),
        ("nowhere.py", "no such path"),
        ("web/build/r%C3%A9sum%C3%A9.md", "build/"),
    ] {
        let reply = why(&node, path);
        assert_eq!(reply["indexed"], false, "{reply}");
        assert!(reply["reason"].as_str().unwrap().contains(reason), "{reply}");
    }
    for query in ["", "?path=../home", "?path=/etc/hostname"] {
        assert_eq!(node.call("GET", &format!("/_autoindex/live/why{query}"), "").0, 400);
    }
}

#[test]
fn the_tools_give_the_same_reason() {
    let node = node_with_folder(&[]);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    for path in ["web/build/app.js", "deploy/prod.env", "logo.bin"] {
        let reason = why(&node, path)["reason"].as_str().unwrap().to_owned();
        let error = mcp.call("xerj_read", json!({"path": format!("{path}:1")})).unwrap_err();
        assert!(error.contains(&reason), "{error}");
    }
    let error = mcp.call("xerj_grep", json!({"pattern": "x", "path": "web/build"})).unwrap_err();
    assert!(error.contains("web/.gitignore: build/"), "{error}");
}

#[test]
fn only_a_reply_without_hits_lists_what_was_not_searched() {
    let node = node_with_folder(&[]);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    for (tool, argument) in [("grep", "pattern"), ("def", "name"), ("find", "query")] {
        let text = mcp.call(&format!("xerj_{tool}"), json!({argument: "quasar"})).unwrap();
        assert!(text.contains("not searched: deploy/prod.env (environment files)"), "{text}");
        assert!(text.contains("web/build (web/.gitignore: build/)"), "{text}");
    }
    assert!(!mcp.call("xerj_grep", json!({"pattern": "x = 1"})).unwrap().contains("not searched"));
}

#[test]
fn watched_folder_reports_the_current_ignore_rules() {
    let node = node_with_folder(&["--watch"]);
    node.scratch.tree("live", &[(".gitignore", "*.py\n"), ("web/.gitignore", "")]);
    let reply = ask_until_fresh(&node, "grep", json!({"pattern": "x = 1"}));
    let left_out = reply["indices"][0]["left_out"].to_string();
    assert!(left_out.contains(".gitignore: *.py") && !left_out.contains("build/"), "{reply}");
}
