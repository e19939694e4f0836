//! Any process may die.

use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::trees::{
    CODE, CODE_PATHS, {self},
};
use crate::harness::{Node, Process, Run, Scratch, assert_comes_to, wait_for};

const FILES: usize = 300;

/// The tree is indexed as `calm`. By then both workers have found the walker: one that was frozen
/// before that would get no leases, and hold no run up.
fn node_with_a_tree() -> (Node, PathBuf) {
    let node = Node::start(&["--insecure", "--workers", "2"]);
    let folder = node.scratch.tree("tree", &[]);
    trees::write_many(&folder, FILES);
    node.autoindex(&folder, "calm").run().exits(0);
    (node, folder)
}

/// A frozen worker keeps its leases, so the run stays under way until the guard is dropped.
fn run_held_midway(
    node: &Node,
    folder: &std::path::Path,
    prefix: &str,
) -> (Process, impl Sized + use<>) {
    let frozen = node.stage("extractor").freeze();
    let client = node.autoindex(folder, prefix).start();
    wait_for("the first files", || {
        let (_, reply) = node.call("GET", &format!("/{prefix}-docs/_count"), "");
        (reply["count"].as_u64() > Some(0)).then_some(())
    });
    assert_eq!(node.get(&format!("/_autoindex/{prefix}"))["state"], "running");
    (client, frozen)
}

#[test]
fn a_run_ends_as_if_no_stage_had_been_killed() {
    let (node, folder) = node_with_a_tree();
    for stage in ["extractor", "walker", "indexer", "gateway"] {
        let (mut client, frozen) = run_held_midway(&node, &folder, stage);
        node.stage(stage).kill();
        drop(frozen);
        client.finish().exits(0).ends_with(&format!("files={FILES} records={FILES}"));
        assert!(node.contents(&format!("{stage}-docs")) == node.contents("calm-docs"), "{stage}");
        assert_comes_to(&format!("a restart of the {stage}"), 1, || {
            node.get(&format!("/_pipeline/{stage}"))["processes"][0]["restarts"].take()
        });
    }
}

#[test]
fn a_killed_node_resumes_its_run_from_the_last_checkpoint() {
    let (mut node, folder) = node_with_a_tree();
    let (mut client, _frozen) = run_held_midway(&node, &folder, "tree");
    let kept = node.get("/tree-docs/_count")["count"].as_u64().unwrap();
    client.signal(Signal::KILL);
    node.stop(Signal::KILL);

    node.start_again();
    let status = node.get("/_autoindex/tree?wait_ms=60000");
    assert_eq!((&status["state"], &status["files"]), (&json!("completed"), &json!(FILES)));
    assert!(status["unchanged"].as_u64().unwrap() >= kept, "{status}");
}

#[test]
fn searches_go_on_without_the_other_stages_even_through_a_new_gateway() {
    let mut node = Node::insecure();
    node.index("code", CODE);
    node.stop(Signal::TERM).exits(0);
    node.start_again();
    let _frozen = ["walker", "extractor", "indexer"].map(|stage| node.stage(stage).freeze());
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
    node.stage("gateway").kill();
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn no_process_outlives_the_supervisor() {
    let mut node = Node::insecure();
    let stages = node.stage_processes();
    assert!(stages.len() >= 4);
    node.process.signal(Signal::KILL);
    wait_for("the stages to end", || {
        (!stages.iter().any(|stage| stage.is_running())).then_some(())
    });
}

#[test]
fn a_deep_data_folder_works() {
    let scratch = Scratch::new();
    let deep = scratch.tree(&"deep/".repeat(40), &[]);
    std::os::unix::fs::symlink(deep, scratch.path("data")).unwrap();
    let node = Node::start_in(scratch, &["--insecure"], "");
    node.index("code", CODE);
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn a_command_that_joins_a_run_gets_the_folder_as_it_was_then() {
    let (node, folder) = node_with_a_tree();
    let (mut client, frozen) = run_held_midway(&node, &folder, "tree");
    node.scratch.tree("tree", &[("a_late.py", "")]);
    node.call("POST", "/_autoindex", &json!({"folder": folder, "prefix": "tree"}).to_string());
    drop(frozen);
    client.finish().exits(0).ends_with(&format!("files={}", FILES + 1));
    let status = node.get("/_autoindex/tree");
    assert_eq!([&status["run"], &status["indexed"], &status["unchanged"]], [1, FILES + 1, 0]);
}
