//! Tests how a node behaves when its disk is full.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::harness::folders::copy;
use crate::harness::trees::{self, CODE, CODE_PATHS};
use crate::harness::{Node, RunCommand, ScratchDir, wait_for};
use crate::released;

/// Serialises the tests, because they all fill the same disk.
static DISK: Mutex<()> = Mutex::new(());

fn node_on_the_small_disk() -> (MutexGuard<'static, ()>, TempDir, Node) {
    let lock = DISK.lock().unwrap_or_else(PoisonError::into_inner);
    let disk = tempfile::tempdir_in(PathBuf::from(env::var("XERJ_SMALL_DISK").unwrap())).unwrap();
    let scratch = ScratchDir::new();
    std::os::unix::fs::symlink(disk.path(), scratch.path("data")).unwrap();
    (lock, disk, Node::start_in(scratch, &["--insecure"], ""))
}

/// Writes a ballast file that leaves only `free_bytes` free on the disk.
fn fill(disk: &TempDir, free_bytes: u64) {
    let mut ballast = fs::File::create(disk.path().join("ballast")).unwrap();
    let size = (0..1 << 16).take_while(|_| ballast.write_all(&[1; 4096]).is_ok()).count() * 4096;
    ballast.set_len(size as u64 - free_bytes).unwrap();
}

#[test]
#[ignore = "needs a file system of some tens of MB, named by XERJ_SMALL_DISK; .ci/run mounts one"]
fn full_disk_fails_the_run_and_the_node_recovers() {
    let (_lock, disk, node) = node_on_the_small_disk();
    let live = node.scratch.tree("live", CODE);
    node.autoindex(&live, "live").arg("--watch").run().exits(0);
    let tree = node.scratch.tree("tree", &[]);
    trees::write_many(&tree, 300);

    // With no free space the run cannot start, and with a little it fails partway through.
    for free_bytes in [0, 100_000] {
        fill(&disk, free_bytes);
        node.autoindex(&tree, "tree").run().exits(1).reports_error(&["is full", "free some"]);
        assert_eq!(node.paths("live-docs"), CODE_PATHS);
    }
    trees::write_many(&live, 300);
    wait_for("the watch to fail", || node.get("/_autoindex/live")["error"].as_str().map(drop));

    fs::remove_file(disk.path().join("ballast")).unwrap();
    node.autoindex(&tree, "tree").run().exits(0).has_summary("files=300");
    wait_for("the watch to catch up", || (node.paths("live-docs").len() == 303).then_some(()));
    node.wait_for_health("green");
}

#[test]
#[ignore = "needs a file system of some tens of MB, named by XERJ_SMALL_DISK; .ci/run mounts one"]
fn full_disk_rejects_writes_and_keeps_acknowledged_ones() {
    let (_lock, disk, mut node) = node_on_the_small_disk();
    let source = json!({"text": "word ".repeat(4000)}).to_string();
    let put = |node: &Node, id: &str| node.call("PUT", &format!("/notes/_doc/{id}"), &source);
    // This document fits in the reserve, but not in what a merge or a trimmed journal may free.
    let large_source = json!({"text": "word ".repeat(50_000)}).to_string();
    let put_large =
        |node: &Node, id: &str| node.call("PUT", &format!("/notes/_doc/{id}"), &large_source);
    node.call("PUT", "/notes", r#"{"settings": {"refresh_interval": -1}}"#);

    for (round, restarts) in [(0, false), (1, true)] {
        assert_eq!(put(&node, &format!("taken-{round}")).0, 201);
        fill(&disk, 0);
        let (status, reply) = put_large(&node, &format!("refused-{round}"));
        assert!(status == 507 && reply.to_string().contains("is full"), "{status} {reply}");
        assert_eq!(node.call("PUT", "/other/_doc/1", &large_source).0, 507);
        assert_eq!(node.call("POST", "/notes/_refresh", "").0, 200, "a commit may use the reserve");
        assert_eq!(put_large(&node, &format!("refused-{round}")).0, 507, "a new write may not");
        if restarts {
            node.stage("indexer").kill();
        }
        assert_eq!(node.get(&format!("/notes/_doc/taken-{round}"))["found"], true);
        assert_eq!(node.call("GET", &format!("/notes/_doc/refused-{round}"), "").0, 404);

        fs::remove_file(disk.path().join("ballast")).unwrap();
        let (status, reply) = put(&node, &format!("refused-{round}?refresh"));
        assert_eq!((status, &reply["_seq_no"]), (201, &json!(round * 2 + 1)), "{reply}");
        assert_eq!(node.get("/notes/_count?q=text:word")["count"], round * 2 + 2);
        node.wait_for_health("green");
    }
    node.stop(Signal::KILL);
    node.start_again();
    node.wait_for_health("green");
    assert_eq!(node.get("/notes/_count")["count"], 4);
}

#[test]
#[ignore = "needs a file system of some tens of MB, named by XERJ_SMALL_DISK; .ci/run mounts one"]
fn on_a_full_disk_every_acknowledged_memory_is_recalled() {
    let (_lock, disk, node) = node_on_the_small_disk();
    let store = || node.call("POST", "/_memory/ops", r#"{"text": "a note"}"#).0;
    assert_eq!(store(), 201);
    // The journal still has space in its last page, but a commit has none.
    fill(&disk, 0);
    let acknowledged = 1 + (0..5).filter(|_| store() == 201).count();
    assert!((2..6).contains(&acknowledged), "{acknowledged}");
    let (status, reply) = node.call("POST", "/_memory/ops/_recall", r#"{"query": "note"}"#);
    assert_eq!((status, reply["hits"].as_array().map(Vec::len)), (200, Some(acknowledged)));

    // This simulates another program taking the reserved space that the commits did not use.
    fill(&disk, 0);
    assert_eq!(node.call("DELETE", "/_memory/ops", "").0, 200);
}

#[test]
#[ignore = "needs a file system of some tens of MB, named by XERJ_SMALL_DISK; .ci/run mounts one"]
fn index_can_be_deleted_to_free_space() {
    for path in ["/notes", "/_autoindex/code"] {
        let (_lock, disk, mut node) = node_on_the_small_disk();
        node.index("code", CODE);
        node.call("PUT", "/notes/_doc/1?refresh", "{}");
        // A restart empties the journal, so its next record needs a new page on the disk.
        node.stop(Signal::TERM).exits(0);
        node.start_again();
        node.call("POST", "/notes/_refresh", "");
        fill(&disk, 0);
        assert_eq!(node.call("DELETE", path, "").0, 200, "{path}");
        assert_eq!(fs::read_dir(node.data_dir.join("indices")).unwrap().count(), 1);
    }
}

#[test]
#[ignore = "needs a file system of some tens of MB, named by XERJ_SMALL_DISK; .ci/run mounts one"]
fn migration_on_a_full_disk_loses_nothing_and_is_repeated() {
    let sample = &released::samples()[0];
    for free_bytes in [0, 20_000, 60_000] {
        let (_lock, disk, mut node) = node_on_the_small_disk();
        node.stop(Signal::TERM).exits(0);
        let sockets = |entry: &fs::DirEntry| {
            ["run", "node.json"].iter().any(|name| entry.file_name() == *name)
        };
        for entry in fs::read_dir(disk.path()).unwrap().flatten().filter(|entry| !sockets(entry)) {
            fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path())).unwrap();
        }
        copy(&sample.join("data"), disk.path());
        // The first start makes the reserves, but is stopped before it migrates anything.
        node.set_failpoints("hold_migration=staged");
        node.start_again();
        released::await_indexer(&node);
        wait_for("the staging", || disk.path().join("migration.held").exists().then_some(()));
        node.stop(Signal::KILL);
        for index in fs::read_dir(disk.path().join("indices")).unwrap().flatten() {
            let _ = fs::remove_dir_all(index.path().join(".staging"));
        }

        fill(&disk, 16_384 + free_bytes);
        node.set_failpoints("");
        node.start_again();
        let has_ended = || {
            let error = node.get("/_autoindex/shop")["error"].to_string();
            error.contains("is full") || released::is_migrated(&node)
        };
        wait_for("the migration to end", || has_ended().then_some(()));
        assert!(free_bytes > 0 || !released::is_migrated(&node));
        assert_eq!(node.cited("shop-docs", "def", &json!({"name": "with_tax"})), ["shop/tax.py:4"]);

        fs::remove_file(disk.path().join("ballast")).unwrap();
        node.stop(Signal::KILL);
        node.start_again();
        released::await_indexer(&node);
        wait_for("the migration", || released::is_migrated(&node).then_some(()));
        released::check(&node, &sample.join("exported.rest"));
        wait_for("the error to clear", || {
            node.get("/_autoindex/shop")["error"].is_null().then_some(())
        });
    }
}
