//! Tests that the index of a watched folder follows changes on disk.

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;

use crate::harness::{Node, RunCommand, ScratchDir, trees, wait_for};

fn watch(node: &Node, files: &[(&str, &str)]) -> PathBuf {
    let folder = node.scratch.tree("live", files);
    node.autoindex(&folder, "live").arg("--watch").run().exits(0);
    folder
}

/// Waits until the index `live-docs` holds exactly `paths`.
#[track_caller]
pub(crate) fn wait_for_paths(node: &Node, paths: &[&str]) {
    wait_for(&format!("{paths:?}"), || (node.paths("live-docs") == paths).then_some(()));
}

#[test]
fn saves_renames_and_deletions_are_followed() {
    let node = Node::insecure();
    let root = watch(&node, &[("a.py", "def first(): pass\n")]);

    fs::write(root.join("a.py.tmp"), "\n\ndef first(): pass\n").unwrap();
    fs::rename(root.join("a.py.tmp"), root.join("a.py")).unwrap();
    wait_for("the save", || (node.definitions("live-docs", "first") == ["a.py:3"]).then_some(()));

    node.scratch.tree("live", &[("new/deep/b.py", "b = 1\n")]);
    wait_for_paths(&node, &["a.py", "new/deep/b.py"]);
    fs::rename(root.join("new"), root.join("old")).unwrap();
    wait_for_paths(&node, &["a.py", "old/deep/b.py"]);
    node.scratch.tree("live", &[("old/deep/c.py", "c = 1\n")]);
    wait_for_paths(&node, &["a.py", "old/deep/b.py", "old/deep/c.py"]);
    fs::remove_dir_all(root.join("old")).unwrap();
    wait_for_paths(&node, &["a.py"]);
}

#[test]
fn new_ignore_rules_apply_immediately() {
    let node = Node::insecure();
    let root = watch(&node, &[("a.py", ""), ("out/b.py", ""), (".git/info/exclude", "")]);
    fs::write(root.join(".gitignore"), "out/\n").unwrap();
    wait_for_paths(&node, &["a.py"]);
    fs::write(root.join(".git/info/exclude"), "a.py\n").unwrap();
    wait_for_paths(&node, &[]);
    fs::remove_file(root.join(".gitignore")).unwrap();
    wait_for_paths(&node, &["out/b.py"]);
}

#[cfg(target_os = "linux")]
#[test]
fn ignored_folders_use_no_inotify_watches() {
    let node = Node::insecure();
    let root =
        watch(&node, &[("src/a.py", ""), ("node_modules/x/y/z.js", ""), ("out/p/q/r.js", "")]);
    let pid = node.get("/_pipeline/walker")["processes"][0]["pid"].clone();
    let watches = || -> usize {
        let descriptors = fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap().flatten();
        descriptors
            .map(|descriptor| {
                fs::read_to_string(descriptor.path())
                    .unwrap_or_default()
                    .matches("inotify wd:")
                    .count()
            })
            .sum()
    };
    let with_out = watches();
    assert!(with_out <= 6, "{with_out}");
    fs::write(root.join(".gitignore"), "out\n").unwrap();
    wait_for("three watches to end", || (watches() == with_out - 3).then_some(()));
}

#[test]
fn the_watch_survives_restarts() {
    let mut node = Node::insecure();
    let root = watch(&node, &[("a.py", "")]);
    node.stop(Signal::KILL);
    fs::rename(root.join("a.py"), root.join("b.py")).unwrap();
    node.start_again();
    wait_for_paths(&node, &["b.py"]);
    node.stage("walker").kill();
    fs::rename(root.join("b.py"), root.join("c.py")).unwrap();
    wait_for_paths(&node, &["c.py"]);
}

#[test]
fn changes_are_found_after_the_event_queue_overflows() {
    let node = Node::insecure();
    let root = watch(&node, &[("a.txt", ""), ("b.txt", ""), ("quiet/c.txt", "")]);
    let queue = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap_or_default();
    let frozen = node.stage("walker").freeze();
    // The kernel merges consecutive identical events, so the writes alternate between two files.
    let files = ["a.txt", "b.txt"].map(|name| fs::File::create(root.join(name)).unwrap());
    for event in 0..queue.trim().parse().unwrap_or(0).min(200_000) + 100 {
        files[event % 2].set_len(0).unwrap();
    }
    fs::remove_file(root.join("quiet/c.txt")).unwrap();
    drop(frozen);
    wait_for_paths(&node, &["a.txt", "b.txt"]);
}

#[cfg(target_os = "linux")]
#[test]
fn folder_is_polled_with_a_warning_when_watches_run_out() {
    let node = Node::start_in(ScratchDir::new(), &["--insecure"], "no_watches=src");
    let folder = node.scratch.tree("live", &[("src/a.py", "")]);
    let run = node.autoindex(&folder, "live").arg("--watch").run().exits(0);
    assert!(
        run.stderr.contains("is polled") && run.stderr.contains("max_user_watches"),
        "{run:#?}"
    );
    node.scratch.tree("live", &[("src/b.py", "")]);
    wait_for_paths(&node, &["src/a.py", "src/b.py"]);
}

#[test]
fn vanished_folder_keeps_its_index_and_is_watched_again_when_it_returns() {
    let node = Node::insecure();
    let root = watch(&node, &[("a.py", "")]);
    fs::rename(&root, node.scratch.path("away")).unwrap();
    assert!(
        node.wait_for_health("yellow")["problems"].to_string().contains("cannot read the folder")
    );
    assert_eq!(node.paths("live-docs"), ["a.py"]);

    node.scratch.tree("away", &[("b.py", "")]);
    fs::rename(node.scratch.path("away"), &root).unwrap();
    wait_for_paths(&node, &["a.py", "b.py"]);
    node.wait_for_health("green");
}

#[test]
fn slow_file_does_not_block_saves_or_new_folders() {
    let node = Node::start_in(
        ScratchDir::new(),
        &["--insecure", "--workers", "2", "--file-timeout", "600"],
        "hang=slow.py",
    );
    let root = watch(&node, &[("a.py", "")]);
    node.scratch.tree("live", &[("stuck/slow.py", "")]);
    wait_for("the worker to hang", || {
        node.get("/_pipeline/extractor").to_string().contains("slow.py").then_some(())
    });
    fs::remove_file(root.join("stuck/slow.py")).unwrap();
    node.scratch.tree("live", &[("b.py", ""), ("new/c.py", "")]);
    wait_for_paths(&node, &["a.py", "b.py", "new/c.py"]);
}

#[test]
fn file_ignored_while_queued_is_removed() {
    let node = Node::start(&["--insecure", "--workers", "1"]);
    let root = watch(&node, &[("a.py", "")]);
    let frozen = node.stage("extractor").freeze();
    trees::write_many(&node.scratch.tree("aside", &[]), 400);
    fs::rename(node.scratch.path("aside"), root.join("out")).unwrap();
    wait_for("files to queue", || {
        (node.get("/_pipeline/walker")["queued"].as_u64() > Some(0)).then_some(())
    });
    node.scratch.tree("live", &[(".gitignore", "out\n"), ("b.py", "")]);
    drop(frozen);
    wait_for("the queue to empty", || {
        (node.get("/_pipeline/extractor")["done"].as_u64() > Some(400)).then_some(())
    });
    wait_for_paths(&node, &["a.py", "b.py"]);
}

#[test]
fn ignore_rules_of_a_replacement_folder_apply_to_queued_files() {
    let node = Node::start(&["--insecure", "--workers", "1"]);
    let root = watch(&node, &[("a.py", "")]);
    let frozen = node.stage("extractor").freeze();
    trees::write_many(&node.scratch.tree("first", &[]), 400);
    trees::write_many(&node.scratch.tree("second", &[(".gitignore", "*\n")]), 400);
    fs::rename(node.scratch.path("first"), root.join("out")).unwrap();
    let walker = |counter: &str| node.get("/_pipeline/walker")[counter].as_u64().unwrap();
    wait_for("files to queue", || (walker("done") > 400).then_some(()));
    fs::rename(root.join("out"), node.scratch.path("first")).unwrap();
    fs::rename(node.scratch.path("second"), root.join("out")).unwrap();
    node.scratch.tree("live", &[("b.py", "")]);
    wait_for("the walker to look", || (walker("done") > 401).then_some(()));
    drop(frozen);
    wait_for("the queue to empty", || {
        (node.get("/_pipeline/extractor")["done"].as_u64() > Some(401)).then_some(())
    });
    wait_for_paths(&node, &["a.py", "b.py"]);
}

#[test]
fn symlink_targets_and_nested_exclude_files_are_watched() {
    let node = Node::insecure();
    let outside = node.scratch.tree("outside", &[("rules", ""), ("real.py", "")]);
    let root =
        node.scratch.tree("live", &[("a.py", ""), ("sub/b.py", ""), ("sub/.git/info/exclude", "")]);
    std::os::unix::fs::symlink(outside.join("rules"), root.join(".gitignore")).unwrap();
    std::os::unix::fs::symlink(outside.join("real.py"), root.join("link.py")).unwrap();
    node.autoindex(&root, "live").args(["--watch", "--follow-symlinks"]).run().exits(0);

    fs::write(outside.join("rules"), "a.py\n").unwrap();
    wait_for_paths(&node, &["link.py", "sub/b.py"]);
    fs::write(root.join("sub/.git/info/exclude"), "b.py\n").unwrap();
    wait_for_paths(&node, &["link.py"]);
    fs::write(outside.join("real.py"), "def far(): pass\n").unwrap();
    wait_for("the target's text", || {
        (node.definitions("live-docs", "far") == ["link.py:1"]).then_some(())
    });
}

#[test]
fn a_later_run_keeps_the_watch_even_if_it_is_cancelled() {
    let node = Node::insecure();
    let root = watch(&node, &[("a.py", "")]);
    let run = node.autoindex(&root, "live").arg("--hidden").run().exits(0);
    assert!(run.stderr.contains("watched with other options"), "{run:#?}");

    let frozen = node.stage("walker").freeze();
    node.call(
        "POST",
        "/_autoindex",
        &serde_json::json!({"folder": root, "prefix": "live"}).to_string(),
    );
    assert_eq!(node.call("POST", "/_autoindex/live/_cancel", "").1["state"], "cancelled");
    drop(frozen);
    node.scratch.tree("live", &[("b.py", "")]);
    wait_for_paths(&node, &["a.py", "b.py"]);
}

#[test]
fn the_last_batch_of_a_dead_worker_does_not_overtake_a_later_change() {
    let node = Node::start_in(ScratchDir::new(), &["--insecure"], "slow_batch=slow.py");
    let root = node.scratch.tree("live", &[("a.py", "x = 1\n")]);
    node.autoindex(&root, "live").arg("--watch").run().exits(0);
    let is_writing = || node.get("/_pipeline/indexer")["queued"] != 0;
    let workers = node.processes_of("extractor");

    node.scratch.tree("live", &[("slow.py", "y = 2\n")]);
    wait_for("the batch to arrive", || is_writing().then_some(()));
    fs::remove_file(root.join("slow.py")).unwrap();
    workers.iter().for_each(|worker| worker.kill());
    wait_for("the batch to end", || (!is_writing()).then_some(()));

    node.scratch.tree("live", &[("b.py", "z = 3\n")]);
    wait_for("the watch to agree", || (node.paths("live-docs") == ["a.py", "b.py"]).then_some(()));
}
