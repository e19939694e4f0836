//! Tests that a later run processes only changed files, and removes only deleted ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::trees::{self, CODE, CODE_PATHS};
use crate::harness::{Node, RunCommand, assert_count_reaches, wait_for};

#[test]
fn only_touched_files_are_read_and_only_new_content_is_indexed() {
    let node = Node::insecure();
    node.index("code", CODE);
    let assert_done = |stage: &str, files| {
        assert_count_reaches(stage, files, || {
            node.get(&format!("/_pipeline/{stage}"))["done"].take()
        });
    };
    node.index("code", &[]);
    assert_done("extractor", 3);
    assert_done("indexer", 3);
    // Rewriting the same content simulates switching to another branch and back.
    node.index("code", CODE);
    node.index("code", &[]);
    assert_done("extractor", 6);
    assert_done("indexer", 3);
}

#[test]
fn edit_that_keeps_size_and_mtime_is_detected() {
    let node = Node::insecure();
    node.index("code", &[("a.py", "def aaaa(): pass\n")]);
    let path = node.scratch.path("code/a.py");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, "def bbbb(): pass\n").unwrap();
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    node.index("code", &[]);
    assert_eq!(node.definitions("code-docs", "bbbb"), ["a.py:1"]);
}

#[test]
fn renames_and_new_rules_are_followed() {
    let node = Node::insecure();
    node.index("code", CODE);
    fs::rename(node.scratch.path("code/src"), node.scratch.path("code/lib")).unwrap();
    node.index("code", &[("src", "now a file\n"), (".gitignore", "*.py\n")]);
    assert_eq!(node.paths("code-docs"), ["lib/lib.rs", "src"]);
}

#[test]
fn an_unreadable_folder_removes_nothing() {
    let node = Node::insecure();
    node.index("code", CODE);
    let root = node.scratch.path("code");
    let locked = node.scratch.path("code/src");
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o000)).unwrap();
    let permissions_apply = fs::read_dir(&locked).is_err();
    let run = node.autoindex(&root, "code").run();
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o755)).unwrap();
    run.exits(if permissions_apply { 3 } else { 0 });
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
    node.index("code", &[]).has_summary("files=3 junk_files=0");
}

#[test]
fn concurrent_runs_share_the_workers_fairly() {
    let node = Node::start(&["--insecure", "--workers", "1"]);
    let frozen = node.stage("extractor").freeze();
    for (prefix, files) in [("large", 1200), ("small", 5)] {
        let folder = node.scratch.tree(prefix, &[]);
        trees::write_many(&folder, files);
        node.call("POST", "/_autoindex", &json!({"folder": folder, "prefix": prefix}).to_string());
        let total =
            || node.get(&format!("/_autoindex/{prefix}"))["progress"]["items_total"].as_u64();
        wait_for("the walk", total);
    }
    drop(frozen);
    assert_eq!(node.get("/_autoindex/small?wait_ms=60000")["state"], "completed");
    assert_eq!(node.call("POST", "/_autoindex/large/_cancel", "").1["state"], "cancelled");
    assert!(node.get("/large-docs/_count")["count"].as_u64().unwrap() < 1200);
}
