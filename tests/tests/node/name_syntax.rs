//! Tests that the tools accept paths and names in the forms that agents and source code use.

use serde_json::{Value, json};

use crate::freshness::{ask, assert_cites};
use crate::harness::Node;

#[test]
fn tools_accept_the_paths_and_names_that_other_tools_print() {
    let node = Node::insecure();
    let guide = "# Top\n\n## Install\n\n### Linux\napt\n### Linux\ndnf\n\n## Use\nrun\n";
    let files = [
        ("guide.md", guide),
        ("app/[id]/page.ts", "class Page {\n  #mark() {}\n}\n"),
        ("app/i/page.ts", "function a() {}; function b() { mark() }; function c() {}\n"),
        ("tests/t.py", "mark\n"),
        ("app/tests/t.py", "mark\n"),
    ];
    node.index("live", &files);
    std::os::unix::fs::symlink(node.scratch.path("live"), node.scratch.path("link")).unwrap();
    let bracketed = ["app/[id]/page.ts:2"];
    assert_cites(&node, "def", json!({"name": "Page.#mark"}), &bracketed);
    assert_cites(&node, "grep", json!({"pattern": "mark", "path": "app/[id]/*.ts"}), &bracketed);
    assert_cites(&node, "grep", json!({"pattern": "mark", "path": bracketed[0]}), &bracketed);
    assert_cites(&node, "grep", json!({"pattern": "mark", "exclude": "tests, i"}), &bracketed);
    assert_eq!(
        ask(&node, "grep", json!({"pattern": "mark", "path": "app/i"}))["hits"][0]["symbol"],
        Value::Null
    );

    let section = ask(
        &node,
        "read",
        json!({"path": node.scratch.path("link/guide.md"), "symbol": "## Install"}),
    );
    assert_eq!([&section["hits"][0]["start_line"], &section["hits"][0]["end_line"]], [3, 8]);
    assert_eq!(ask(&node, "read", json!({"path": "guide.md", "outline": true}))["total"], 5);
}

#[test]
fn names_in_format_strings_attributes_and_export_lists_count_as_uses() {
    let node = Node::insecure();
    let rust = "const MOST: u8 = 1;\nfn a() { println!(\"{MOST:>3}\"); }\n\
        #[serde(default = \"m::MOST\")]\nstruct S;\nfn b() { f(\"{MOST}\") }\n";
    node.index("live", &[("a.rs", rust), ("a.py", "__all__ = ['helper']\ndef helper(): pass\n")]);
    assert_cites(&node, "references", json!({"name": "MOST"}), &["a.rs:2", "a.rs:3"]);
    assert_cites(&node, "references", json!({"name": "helper"}), &["a.py:1"]);
}
