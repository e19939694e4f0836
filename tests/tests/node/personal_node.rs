//! Tests the personal node, which commands start on demand so that `--folder` needs no setup.

use std::fs;
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::trees::{CODE, NOTES};
use crate::harness::{
    BINARY, McpSession, ProcessOutput, RunCommand, ScratchDir, StageProcess, wait_for,
};

fn find(scratch: &ScratchDir, words: &str, folder: &str) -> ProcessOutput {
    scratch.xerj(&["find", words, "--folder", folder]).run().exits(0)
}

fn personal_pid(scratch: &ScratchDir) -> i64 {
    scratch.personal_node().unwrap()["pid"].as_i64().unwrap()
}

#[test]
fn find_starts_a_node_that_stays_until_it_is_stopped() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    let first = find(&scratch, "SegmentReader", "shop");
    assert!(first.stdout.starts_with("src/lib.rs:") && first.stderr.is_empty(), "{first:#?}");
    let pid = personal_pid(&scratch);
    assert_eq!(find(&scratch, "SegmentReader", "shop").stdout, first.stdout);
    assert_eq!(personal_pid(&scratch), pid);

    assert!(scratch.xerj(&["stop"]).run().exits(0).stdout.starts_with("stopped"));
    assert_eq!(scratch.personal_node(), None);
    assert!(scratch.xerj(&["stop"]).run().exits(0).stdout.contains("not running"));
}

#[test]
fn changes_made_while_the_node_was_stopped_are_found() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    find(&scratch, "SegmentReader", "shop");
    scratch.xerj(&["stop"]).run().exits(0);
    scratch.tree("shop", &[("lamp.py", "def lantern():\n    pass\n")]);
    assert!(find(&scratch, "lantern", "shop").stdout.starts_with("lamp.py:1-"));
}

#[test]
fn a_killed_node_is_replaced() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    find(&scratch, "SegmentReader", "shop");
    let pid = personal_pid(&scratch);
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), Signal::KILL).unwrap();
    let lock = scratch.personal_data_dir().join("node.lock");
    wait_for("a free lock", || fs::File::open(&lock).unwrap().try_lock_shared().ok());

    assert!(find(&scratch, "SegmentReader", "shop").stdout.starts_with("src/lib.rs:"));
    assert_ne!(personal_pid(&scratch), pid);
}

#[test]
fn clients_that_start_together_share_one_node() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    let start = |_| scratch.xerj(&["find", "SegmentReader", "--folder", "shop"]).start();
    for mut client in [(); 5].map(start) {
        assert!(client.finish().exits(0).stdout.starts_with("src/lib.rs:"));
    }
    // A second node would have found the data folder in use, and logged that.
    let log = fs::read_to_string(scratch.personal_data_dir().join("node.log")).unwrap();
    assert!(!log.lines().any(|line| line.starts_with("error:")), "{log}");
}

#[test]
fn results_do_not_leak_between_folders() {
    let scratch = ScratchDir::new();
    // The second folder's index, `ax-shop-notes-docs`, also matches the pattern `ax-shop-*`.
    scratch.tree("shop", CODE);
    scratch.tree("shop-notes", NOTES);
    assert!(find(&scratch, "runbook", "shop-notes").stdout.contains("runbook.md:"));
    assert!(!find(&scratch, "runbook", "shop").stdout.contains("runbook.md:"));
}

#[test]
fn the_enclosing_repository_is_the_default_but_never_home() {
    let scratch = ScratchDir::new();
    let home = scratch.tree("home", &[(".git/HEAD", ""), ("shop/.git/HEAD", "")]);
    let find_in = |folder| scratch.xerj(&["find", "SegmentReader"]).current_dir(folder).run();
    find_in(home).exits(2).reports_error(&["--folder"]);
    for flags in [&["find", "a", "--ca-cert", "ca.pem"][..], &["doctor", "--api-key", "key"]] {
        scratch.xerj(flags).run().exits(2).reports_error(&["add --url"]);
    }
    assert!(!scratch.personal_data_dir().exists());

    let repository = scratch.tree("home/shop", CODE);
    assert!(find_in(repository.join("src")).exits(0).stdout.starts_with("src/lib.rs:"));
}

#[test]
fn mcp_answers_for_its_folder_and_starts_the_node_again() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let mut wait_for_answer = || {
        let arguments =
            json!({"query": {"match": {"defs": "SegmentReader"}}, "_source": ["ax_path"]});
        // MCP answers from a partial index, so the definition may be missing at first.
        wait_for("the definition", || {
            mcp.call("xerj_search", arguments.clone())
                .ok()
                .filter(|text| text.contains("src/lib.rs"))
        });
    };
    wait_for_answer();
    scratch.xerj(&["stop"]).run().exits(0);
    wait_for_answer();
    mcp.close().exits(0);
}

#[test]
fn concurrent_mcp_hosts_handshake_immediately_and_share_one_node() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    // No node can start while this lock is held.
    let start_lock =
        fs::File::create(scratch.tree("home/data/xerj", &[("start.lock", "")]).join("start.lock"))
            .unwrap();
    start_lock.lock().unwrap();
    let hosts =
        [(); 5].map(|()| McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"])));
    start_lock.unlock().unwrap();
    for mut host in hosts {
        let def = || {
            host.call("xerj_def", json!({"name": "SegmentReader"}))
                .ok()
                .filter(|text| text.starts_with("src/"))
        };
        wait_for("the definition", def);
    }
    let log = fs::read_to_string(scratch.personal_data_dir().join("node.log")).unwrap();
    assert!(log.matches("listening").count() == 1 && !log.contains("error:"), "{log}");
}

#[test]
fn results_do_not_leak_between_worktrees_even_when_nested() {
    let scratch = ScratchDir::new();
    let shop = scratch.tree("shop", &[("a.py", "def lantern(): 'main'\n"), (".git/index", "")]);
    for (name, folder) in [("beside", "elsewhere/shop"), ("inside", "shop/trees/shop")] {
        let git = shop.join(".git/worktrees").join(name);
        scratch.tree(git.to_str().unwrap(), &[("commondir", "../..\n"), ("index", "")]);
        let files = [
            (".git", format!("gitdir: {}\n", git.display())),
            ("a.py", format!("def lantern(): '{name}'\n")),
        ];
        scratch.tree(folder, &files.each_ref().map(|(path, text)| (*path, &**text)));
    }
    for (folder, name) in
        [("shop", "main"), ("elsewhere/shop", "beside"), ("shop/trees/shop", "inside")]
    {
        let grep =
            scratch.xerj(&["grep", "lantern"]).current_dir(scratch.path(folder)).run().exits(0);
        assert!(grep.stdout.lines().count() == 1 && grep.stdout.contains(name), "{grep:?}");
    }
}

#[test]
fn a_newer_binary_replaces_the_node_and_an_older_one_does_not() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    // A separate process makes the copy. Otherwise a child that another test spawns meanwhile could
    // inherit the open file, and running the copy would fail with "text file busy".
    scratch.program("cp", &[BINARY, "upgraded"]).run().exits(0);
    find(&scratch, "SegmentReader", "shop");
    let mut old_host = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let old_pid = personal_pid(&scratch);

    scratch.program(scratch.path("upgraded"), &["map", "--folder", "shop"]).run().exits(0);
    let new_pid = personal_pid(&scratch);
    assert!(
        old_host.call("xerj_def", json!({"name": "SegmentReader"})).unwrap().starts_with("src/")
    );
    assert!(new_pid != old_pid && personal_pid(&scratch) == new_pid);
}

#[test]
fn mcp_exits_with_its_host_even_if_stdin_stays_open() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", CODE);
    let script = r#"exec 3<&0; "$0" mcp --folder shop <&3 & echo $! > pid; wait"#;
    let mut host = McpSession::connect(&mut scratch.program("sh", &["-c", script, BINARY]));
    let pid =
        wait_for("its id", || fs::read_to_string(scratch.path("pid")).ok()?.trim().parse().ok());
    wait_for("the node", || scratch.personal_node());
    host.process().signal(Signal::KILL);
    wait_for("its end", || (!StageProcess::with_id(pid).is_running()).then_some(()));
}

#[test]
fn unused_folder_is_evicted_after_thirty_days_but_memories_are_kept() {
    let scratch = ScratchDir::new();
    for (folder, days) in [("old", 31), ("recent", 29)] {
        scratch.tree(folder, CODE);
        find(&scratch, "SegmentReader", folder);
        let asked = fs::File::open(scratch.personal_data_dir().join(format!("asked/ax-{folder}")));
        asked.unwrap().set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
    }
    scratch.tree("shop", CODE);
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    mcp.call("xerj_memory_store", json!({"namespace": "ax-old", "text": "kept"})).unwrap();
    scratch.xerj(&["stop"]).run().exits(0);

    assert!(
        mcp.call("xerj_memory_recall", json!({"namespace": "ax-old"})).unwrap().contains("kept")
    );
    let url = scratch.personal_node().unwrap()["url"].take();
    let key = fs::read_to_string(scratch.personal_data_dir().join("admin.key")).unwrap();
    let status = ["autoindex", "status", "--url", url.as_str().unwrap(), "--api-key", key.trim()];
    let folders = scratch.xerj(&status).run().exits(0).stdout;
    assert!(folders.contains("ax-recent") && !folders.contains("ax-old"), "{folders}");
}

#[test]
fn call_during_the_first_run_is_complete_or_has_a_notice() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", &[("a.py", "def lantern():\n    pass\n")]);
    scratch.tree("shop", &[("z/slow.py", &"x = 1\n".repeat(1000))]);
    scratch.tree(
        "home/data/xerj",
        &[("config.toml", "[extractor]\nworkers = 2\nfile_timeout = 600\n")],
    );
    let mut command = scratch.xerj(&["mcp", "--folder", "shop"]);
    let mut mcp = McpSession::connect(command.env("XERJ_FAILPOINTS", "hang=slow.py"));
    let def = || {
        mcp.call("xerj_def", json!({"name": "lantern"}))
            .ok()
            .filter(|text| text.starts_with("a.py:1"))
    };
    let answer = wait_for("an answer", def);
    assert!(!answer.contains("indexing"), "{answer}");
    let found = mcp.call("xerj_find", json!({"query": "lantern"})).unwrap();
    assert!(found.contains("still indexing"), "{found}");
    assert!(mcp.call("xerj_search", json!({})).unwrap().contains("is still being built"));
}
