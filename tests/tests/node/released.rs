//! Tests that this build reads everything that earlier releases stored, and leaves a data folder of
//! an unknown version unchanged.
//!
//! `tests/released` has a sample of each released format version. Never regenerate a sample: a
//! build that cannot pass these tests needs a migration.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::folders::{contents, copy};
use crate::harness::{Node, RunCommand, ScratchDir, wait_for};
use crate::rest::ScriptRunner;

/// Serialises the tests that write to the one folder path that all samples refer to.
static MOUNT: Mutex<()> = Mutex::new(());

/// Returns the sample directories, oldest format version first.
pub(crate) fn samples() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("released");
    let names = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut versions: Vec<u32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    assert!(!versions.is_empty());
    versions.sort_unstable();
    versions.iter().map(|version| folder.join(version.to_string())).collect()
}

/// Starts a node on a copy of the sample's data folder.
fn open(sample: &Path) -> Node {
    let scratch = ScratchDir::new();
    copy(&sample.join("data"), &scratch.path("data"));
    let node = Node::start_in(scratch, &[], "");
    await_indexer(&node);
    node
}

/// Waits until the indexer is up. Before that, the gateway may know only the last checkpoint,
/// without the changes in the journals.
pub(crate) fn await_indexer(node: &Node) {
    wait_for("a refresh", || (node.call("POST", "/books/_refresh", "").0 == 200).then_some(()));
}

/// Runs a `.rest` script against the node, and asserts that every step passes.
#[track_caller]
pub(crate) fn check(node: &Node, script: &Path) {
    let failures = ScriptRunner::of(node).run(script);
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn released_data_folder_is_fully_readable_and_accepts_writes() {
    for sample in samples() {
        let mut node = open(&sample);
        wait_for("the migration", || is_migrated(&node).then_some(()));
        let check_all = |node: &Node| {
            check(node, &sample.join("exported.rest"));
            check(node, &sample.join("stored.rest"));
            let status = |key: &str, path: &str| {
                let key = fs::read_to_string(sample.join(key)).unwrap();
                node.try_call(Some(key.trim()), "GET", path, "").unwrap().0
            };
            assert_eq!(status("data/admin.key", "/shop-docs/_count"), 200);
            assert_eq!(status("reader.key", "/books/_count"), 200);
            assert_eq!(status("reader.key", "/shop-docs/_count"), 403);
            assert_eq!(status("revoked.key", "/books/_count"), 401);
            assert_eq!(status("expired.key", "/books/_count"), 401);
        };
        check_all(&node);

        // The data folder must also open again after this build has written to it.
        node.stop(Signal::KILL);
        node.start_again();
        await_indexer(&node);
        check_all(&node);
        check(&node, &sample.join("writes.rest"));
    }
}

#[test]
#[ignore = "writes to /mnt, so .ci/run gives it a mount of its own"]
fn released_folder_index_picks_up_changes() {
    let _lock = MOUNT.lock().unwrap_or_else(PoisonError::into_inner);
    for sample in samples() {
        let folder = Path::new("/mnt/xerj-sample/shop");
        copy(&sample.join("later"), folder);
        check(&open(&sample), &sample.join("later.rest"));
        fs::remove_dir_all(folder).unwrap();
    }
}

#[test]
#[ignore = "writes to /mnt, so .ci/run gives it a mount of its own"]
fn released_folder_index_drops_files_that_new_rules_exclude() {
    let _lock = MOUNT.lock().unwrap_or_else(PoisonError::into_inner);
    let sample = &samples()[0];
    let folder = Path::new("/mnt/xerj-sample/shop");
    copy(&sample.join("later"), folder);
    // The release did not read `.ignore`.
    fs::write(folder.join(".ignore"), "notes/\n").unwrap();
    let node = open(sample);
    let paths = wait_for("the notes to leave", || {
        Some(node.paths("shop-docs"))
            .filter(|paths| !paths.iter().any(|path| path.starts_with("notes/")))
    });
    assert_eq!(paths, ["orders.log", "returns.html", "sales.csv", "shop/cart.py", "shop/tax.py"]);
    fs::remove_dir_all(folder).unwrap();
}

/// Returns whether the index of the sample's folder has been migrated from format 2, in which
/// `body` had positions.
pub(crate) fn is_migrated(node: &Node) -> bool {
    let indices = fs::read_dir(node.data_dir.join("indices")).unwrap().flatten();
    let commits = indices.filter_map(|index| fs::read(index.path().join("meta.json")).ok());
    let mut commits = commits.map(|json| serde_json::from_slice::<Value>(&json).unwrap());
    let lacks_positions =
        |field: &Value| field["name"] == "body" && field["options"]["indexing"]["record"] == "freq";
    commits.any(|commit| commit["schema"].as_array().unwrap().iter().any(lacks_positions))
}

#[test]
fn migration_of_format_2_survives_a_crash_at_each_step() {
    let sample = &samples()[0];
    for step in ["staged", "linked", "committed"] {
        let scratch = ScratchDir::new();
        copy(&sample.join("data"), &scratch.path("data"));
        // The indexer is held at this step, and the old index answers meanwhile.
        let mut node = Node::start_in(scratch, &[], &format!("hold_migration={step}"));
        await_indexer(&node);
        wait_for("the step", || node.data_dir.join("migration.held").exists().then_some(()));
        assert_eq!(is_migrated(&node), step == "committed");
        check(&node, &sample.join("stored.rest"));

        node.stop(Signal::KILL);
        node.set_failpoints("");
        node.start_again();
        await_indexer(&node);
        wait_for("the migration", || is_migrated(&node).then_some(()));
        check(&node, &sample.join("exported.rest"));
        check(&node, &sample.join("stored.rest"));
        assert_eq!(fs::read_to_string(node.data_dir.join("xerj.format")).unwrap(), "3\n");
    }
}

#[test]
fn released_export_is_fully_imported() {
    for sample in samples() {
        let node = Node::insecure();
        node.xerj(&["import"]).arg(sample.join("export.ndjson")).run().exits(0);
        check(&node, &sample.join("exported.rest"));
    }
}

#[test]
fn the_format_that_this_build_writes_has_a_sample() {
    let written = fs::read_to_string(Node::insecure().data_dir.join("xerj.format")).unwrap();
    let newest = samples().pop().unwrap();
    assert!(newest.ends_with(written.trim()), "make one with tests/released/write");
}

#[test]
fn data_folder_of_an_unknown_version_is_rejected_and_left_unchanged() {
    for (marker, remedy) in [("9999\n", "upgrade xerj"), ("1\n", "export it"), ("?", "backup")] {
        let scratch = ScratchDir::new();
        let data = scratch.path("data");
        copy(&samples()[0].join("data"), &data);
        fs::write(data.join("xerj.format"), marker).unwrap();
        let before = contents(&data);
        let refused = scratch.xerj(&["--port", "0", "--data-dir", "data"]).run().exits(1);
        assert!(refused.stderr.contains(remedy), "{refused:?}");
        assert!(contents(&data) == before, "{marker:?} was touched");
    }
}
