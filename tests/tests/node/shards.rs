//! Tests `--shard` on one node. The `backend` module tests it on several nodes.

use std::fs;

use crate::harness::{Node, RunCommand, trees};

#[test]
fn a_shard_adds_and_removes_only_its_own_files() {
    let node = Node::insecure();
    let root = node.scratch.path("tree");
    trees::write_many(&root, 30);
    let run = |shard| node.autoindex(&root, "tree").args(["--shard", shard]).run();

    assert!(run("1/2").exits(0).stderr.contains("other shards (--shard 1/2)"));
    let missed = node.xerj(&["def", "nowhere", "--index", "tree-docs"]).run().stdout;
    assert!(
        missed.contains("shard 2/2 is not finished") && !missed.contains("xerj autoindex"),
        "{missed}"
    );
    let first = node.paths("tree-docs");
    assert!((5..25).contains(&first.len()), "{first:?}");
    run("0/2").exits(0).has_summary("files=30");
    let other = node.paths("tree-docs").into_iter().find(|path| !first.contains(path)).unwrap();

    fs::remove_file(root.join(&first[0])).unwrap();
    fs::remove_file(root.join(&other)).unwrap();
    run("1/2").exits(0).has_summary("files=29");
    assert!(node.paths("tree-docs").contains(&other));
    run("3/2").exits(2).reports_error(&["I/N"]);
}
