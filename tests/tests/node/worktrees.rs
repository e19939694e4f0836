//! Tests that a second copy of an indexed folder shares the first one's segments, and nothing else.

use std::fs;
use std::os::unix::fs::MetadataExt;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::folders::{contents, copy};
use crate::harness::{Node, RunCommand, trees};

/// Returns the number of files in the data folder that have a second hard link.
fn shared_files(node: &Node) -> usize {
    let paths = contents(&node.data_dir.join("indices")).into_keys();
    let metadata =
        paths.filter_map(|path| node.data_dir.join("indices").join(path).metadata().ok());
    metadata.filter(|metadata| metadata.is_file() && metadata.nlink() > 1).count()
}

#[test]
fn a_second_worktree_parses_only_what_differs_and_outlasts_the_first() {
    let mut node = Node::insecure();
    let files = [
        ("same.py", "def same():\n    pass\n"),
        ("edited.py", "def edited():\n    pass\n"),
        ("private.py", "def private():\n    pass\n"),
        ("excluded.py", "def excluded():\n    pass\n"),
        ("sales.csv", "item,price\npen,2\nink,3\n"),
    ];
    let first = node.scratch.tree("first", &files);
    trees::write_many(&first, 100);
    node.autoindex(&first, "first").run().exits(0);
    let second = node.scratch.path("second");
    copy(&first, &second);
    fs::remove_file(second.join("private.py")).unwrap();
    node.scratch.tree(
        "second",
        &[("edited.py", "\ndef edited():\n    pass\n"), ("new.py", "def new():\n    pass\n")],
    );

    // Parsing this file would crash its worker, and leave it without definitions.
    node.stop(Signal::TERM);
    node.set_failpoints("crash=same.py");
    node.start_again();
    node.autoindex(&second, "second").args(["--exclude", "excluded.py"]).run().exits(0);
    assert_eq!(node.cited("second-docs", "def", &json!({"name": "same"})), ["same.py:1"]);
    assert!(shared_files(&node) > 0);
    let edited = |index| node.cited(index, "def", &json!({"name": "edited"}));
    assert_eq!([edited("first-docs"), edited("second-docs")], [["edited.py:1"], ["edited.py:2"]]);

    assert_eq!(node.call("DELETE", "/_autoindex/first", "").0, 200);
    node.stop(Signal::KILL);
    node.set_failpoints("");
    node.start_again();
    node.autoindex(&second, "fresh").args(["--exclude", "excluded.py", "--fresh"]).run().exits(0);
    assert_eq!(shared_files(&node), 0);
    assert!(node.contents("second-docs") == node.contents("fresh-docs"));
    assert_eq!(node.get("/second-sales/_count")["count"], 2);
    let suggestions = node.tool("second-docs", "def", &json!({"name": "privat"}));
    assert!(!suggestions.to_string().contains("private"), "{suggestions}");
}
