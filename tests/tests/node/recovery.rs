//! Tests that a node recovers when any of its processes dies.

use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::trees::{self, CODE, CODE_PATHS};
use crate::harness::{Node, Process, RunCommand, ScratchDir, assert_count_reaches, wait_for};

const FILES: usize = 300;

/// Starts a node and indexes a tree under the prefix `calm`, as a reference for later runs. This
/// also ensures that both workers have connected to the walker. A worker that was frozen before
/// connecting would get no leases, and so would not stall a run.
fn node_with_a_tree() -> (Node, PathBuf) {
    let node = Node::start(&["--insecure", "--workers", "2"]);
    let folder = node.scratch.tree("tree", &[]);
    trees::write_many(&folder, FILES);
    node.autoindex(&folder, "calm").run().exits(0);
    (node, folder)
}

/// Starts a run and stalls it by freezing one worker, which keeps its leases. The run stays in
/// progress until the returned guard is dropped.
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
fn run_completes_correctly_after_any_stage_is_killed() {
    let (node, folder) = node_with_a_tree();
    for stage in ["extractor", "walker", "indexer", "gateway"] {
        let (mut client, frozen) = run_held_midway(&node, &folder, stage);
        node.stage(stage).kill();
        drop(frozen);
        client.finish().exits(0).has_summary(&format!("files={FILES} records={FILES}"));
        assert!(node.contents(&format!("{stage}-docs")) == node.contents("calm-docs"), "{stage}");
        assert_count_reaches(&format!("a restart of the {stage}"), 1, || {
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
fn searches_work_with_other_stages_frozen_even_after_a_gateway_restart() {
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
    let scratch = ScratchDir::new();
    let deep = scratch.tree(&"deep/".repeat(40), &[]);
    std::os::unix::fs::symlink(deep, scratch.path("data")).unwrap();
    let node = Node::start_in(scratch, &["--insecure"], "");
    node.index("code", CODE);
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn request_that_joins_a_run_includes_files_added_since_it_started() {
    let (node, folder) = node_with_a_tree();
    let (mut client, frozen) = run_held_midway(&node, &folder, "tree");
    node.scratch.tree("tree", &[("a_late.py", "")]);
    node.call("POST", "/_autoindex", &json!({"folder": folder, "prefix": "tree"}).to_string());
    drop(frozen);
    client.finish().exits(0).has_summary(&format!("files={}", FILES + 1));
    let status = node.get("/_autoindex/tree");
    assert_eq!([&status["run"], &status["indexed"], &status["unchanged"]], [1, FILES + 1, 0]);
}
