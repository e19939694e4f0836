//! Tests the reports and exit codes of `xerj autoindex` and `xerj status`, and interrupted runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::trees::{CODE, CODE_PATHS};
use crate::harness::{Node, Process, RunCommand, wait_for};

fn wait_for_progress(client: &Process) {
    wait_for("a progress line", || client.stderr().contains("xerj-progress phase=").then_some(()));
}

#[test]
fn run_ends_with_a_summary_of_counts() {
    let node = Node::insecure();
    let run = node.index("code", CODE);
    assert_eq!(run.stdout, "");
    run.has_summary("ok=true exit=0 reason=completed files=3 records=3 datasets=1 junk_files=0");
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn a_second_run_reports_what_changed() {
    let node = Node::insecure();
    node.index("code", CODE);
    let folder = node.scratch.tree("code", &[("new.py", "def fresh():\n    pass\n")]);
    fs::remove_file(folder.join("src/caller.py")).unwrap();

    let run = node
        .autoindex(&folder, "code")
        .args(["--json", "--quiet", "--state-dir", "state"])
        .run()
        .exits(0);
    assert_eq!(run.stderr, "");
    let report = run.json();
    assert_eq!(["indexed", "unchanged", "removed"].map(|count| report[count].clone()), [1, 2, 1]);
    let kept = fs::read(node.scratch.path("state/report.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&kept).unwrap(), report);
}

#[test]
fn a_relative_folder_gets_its_default_prefix() {
    let node = Node::insecure();
    let folder = node.scratch.tree("shop", CODE);
    node.xerj(&["autoindex", "."]).current_dir(folder).run().exits(0);
    assert_eq!(node.paths("ax-shop-docs"), CODE_PATHS);
}

#[test]
fn excluded_files_are_reported() {
    let node = Node::insecure();
    let files = [(".gitignore", "*.log\n"), ("a.log", "x\n"), ("b.tmp", "x\n"), ("c.txt", "x\n")];
    let folder = node.scratch.tree("code", &files);
    let run = node.autoindex(&folder, "code").args(["--exclude", "*.tmp"]).run().exits(0);
    assert!(
        run.stderr.contains("left out: a.log") && run.stderr.contains("left out: b.tmp"),
        "{run:#?}"
    );
    assert_eq!(node.paths("code-docs"), ["c.txt"]);
}

#[test]
fn unreadable_file_is_reported_as_junk() {
    let node = Node::insecure();
    let folder = node.scratch.tree("code", CODE);
    let locked = folder.join("src/lib.rs");
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o000)).unwrap();
    if fs::read(&locked).is_ok() {
        eprintln!("skipped: permissions do not bind this user");
        return;
    }
    let run = node.autoindex(&folder, "code").run().exits(3);
    assert!(run.stderr.contains("junk: src/lib.rs: "), "{run:#?}");
    run.has_summary("ok=true exit=3 reason=completed-with-junk junk_files=1");
}

#[test]
fn a_dry_run_changes_nothing() {
    let node = Node::insecure();
    let folder = node.scratch.tree("code", CODE);
    let run = node.autoindex(&folder, "code").args(["--dry-run", "--json"]).run().exits(0);
    assert_eq!(run.has_summary("reason=dry-run").json()["indexed"], 3);
    assert_eq!(node.call("GET", "/_autoindex/code", "").0, 404);
}

#[test]
fn a_prefix_is_listed_until_it_is_removed() {
    let node = Node::insecure();
    node.index("code", CODE);
    let listing = || node.xerj(&["autoindex", "status"]).run().exits(0).stdout;
    assert!(listing().lines().any(|row| row.starts_with("code ") && row.contains("completed")));

    node.xerj(&["autoindex", "remove", "code"]).run().exits(0);
    assert!(listing().starts_with("nothing is indexed"));
    assert_eq!(node.call("POST", "/code-docs/_search", "{}").0, 404);
    node.xerj(&["autoindex", "remove", "code"]).run().exits(1).reports_error(&["code"]);
}

#[test]
fn status_shows_every_stage() {
    let node = Node::insecure();
    let printed = node.xerj(&["status"]).run().exits(0).stdout;
    for word in ["green", "walker", "extractor", "indexer", "gateway"] {
        assert!(printed.contains(word), "{printed}");
    }
    assert_eq!(node.xerj(&["status", "--json"]).run().json()["pid"], node.process.pid());
}

#[test]
fn ctrl_c_cancels_the_run_on_the_node() {
    let node = Node::insecure();
    let folder = node.scratch.tree("code", CODE);
    let walker = node.stage("walker").freeze();
    let mut client = node.autoindex(&folder, "code").start();
    wait_for_progress(&client);

    client.signal(Signal::INT);
    client.finish().exits(1).reports_error(&["kept"]).has_summary("ok=false reason=cancelled");
    assert_eq!(node.get("/_autoindex/code")["state"], "cancelled");

    drop(walker);
    node.autoindex(&folder, "code").run().exits(0);
    assert_eq!(node.paths("code-docs"), CODE_PATHS);
}

#[test]
fn ctrl_c_does_not_wait_long_for_a_stuck_indexer() {
    let node = Node::insecure();
    let folder = node.scratch.tree("code", CODE);
    let _walker = node.stage("walker").freeze();
    let mut client = node.autoindex(&folder, "code").start();
    wait_for_progress(&client);

    let _indexer = node.stage("indexer").freeze();
    client.signal(Signal::INT);
    let run = client.finish().exits(1).reports_error(&["did not answer in 5 s", "xerj status"]);
    assert!(run.stderr.contains("waiting up to 5 s for the node's indexer"), "{run:#?}");
    run.has_summary("ok=false exit=1");
}

#[test]
fn client_follows_its_run_across_a_gateway_restart() {
    let node = Node::insecure();
    let folder = node.scratch.tree("code", CODE);
    let gateway = node.stage("gateway");
    let walker = node.stage("walker").freeze();
    let mut client = node.autoindex(&folder, "code").start();
    wait_for_progress(&client);

    gateway.kill();
    drop(walker);
    client.finish().exits(0).has_summary("reason=completed files=3");
}
