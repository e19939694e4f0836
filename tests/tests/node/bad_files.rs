//! Tests files that crash, hang or exhaust a real extractor, simulated with failpoints.

use serde_json::{Value, json};

use crate::harness::{Node, ProcessOutput, RunCommand, ScratchDir, trees};

const POISON: &str = "def venom():\n    return 'hemlock'\n";

/// Indexes 40 healthy files and `poison.py`, which triggers the failpoint named `fault`.
fn run_with(fault: &str, flags: &[&str]) -> (Node, ProcessOutput) {
    let scratch = ScratchDir::new();
    scratch.tree("etc", &[("xerj.toml", "[extractor]\nmemory_mb = 300\n")]);
    let flags = [&["--insecure", "-c", "etc/xerj.toml"], flags].concat();
    let node = Node::start_in(scratch, &flags, &format!("{fault}=poison.py"));
    let folder = node.scratch.tree("tree", &[("part3/poison.py", POISON)]);
    trees::write_many(&folder, 40);
    let run = node.autoindex(&folder, "tree").run();
    let with_definitions = node.matches("tree-docs", json!({"term": {"symbol_count": 20}}));
    assert_eq!(with_definitions.len(), 40, "its neighbours lose nothing");
    (node, run)
}

/// Waits until all extractors are running, and returns their status reports.
fn workers(node: &Node) -> Vec<Value> {
    node.processes_of("extractor");
    node.get("/_pipeline/extractor")["processes"].as_array().unwrap().clone()
}

fn restarts(node: &Node) -> u64 {
    workers(node).iter().map(|worker| worker["restarts"].as_u64().unwrap()).sum()
}

#[track_caller]
fn assert_is_plain_text(node: &Node, run: ProcessOutput, last_exit: &str) {
    assert!(run.exits(0).stderr.contains("part3/poison.py"));
    assert_eq!(
        node.matches("tree-docs", json!({"match": {"body": "hemlock"}})),
        ["part3/poison.py"]
    );
    assert_eq!(node.definitions("tree-docs", "venom"), [""; 0]);
    let listed = &node.get("/_autoindex/tree/skipped")["files"];
    assert_eq!((listed[0]["path"].as_str(), &listed[1]), (Some("part3/poison.py"), &Value::Null));
    let exits: Vec<_> =
        workers(node).iter().map(|worker| worker["last_exit"].to_string()).collect();
    assert!(exits.iter().any(|exit| exit.contains(last_exit)), "{exits:?}");
}

#[test]
fn file_that_crashes_workers_is_indexed_as_plain_text_until_it_changes() {
    let (mut node, run) = run_with("crash", &[]);
    assert_is_plain_text(&node, run, "SIGABRT");

    node.stop(rustix::process::Signal::TERM);
    node.start_again();
    node.index("tree", &[("part3/poison.py", POISON)]);
    assert_eq!(restarts(&node), 0, "the same content is not parsed again");
    assert_eq!(node.get("/_autoindex/tree/skipped")["total"], 1);

    node.index("tree", &[("part3/poison.py", "def changed(): pass\n")]);
    assert_eq!(restarts(&node), 3);
}

#[test]
fn a_worker_that_hangs_is_killed() {
    let (node, run) = run_with("hang", &["--file-timeout", "3"]);
    assert_is_plain_text(&node, run, "no progress");
}

#[test]
fn a_worker_past_its_memory_limit_is_killed() {
    let (node, run) = run_with("hog", &["--workers", "1"]);
    assert_is_plain_text(&node, run, "memory limit");
}

#[test]
fn a_file_that_kills_workers_even_as_text_is_junk() {
    let (node, run) = run_with("always_crash", &[]);
    run.exits(3).has_summary("reason=completed-with-junk files=40 junk_files=1");
    assert_eq!(node.get("/_autoindex/tree/skipped")["files"][0]["junk"], true);

    let before = restarts(&node);
    node.autoindex(&node.scratch.path("tree"), "tree").run().exits(3);
    assert_eq!(restarts(&node), before, "it is not tried again until it changes");
}
