//! `--folder`: the personal node needs no set-up.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::trees::{CODE, NOTES};
use crate::harness::{Finished, Mcp, Run, Scratch, wait_for};

fn find(scratch: &Scratch, words: &str, folder: &str) -> Finished {
    scratch.xerj(&["find", words, "--folder", folder]).run().exits(0)
}

fn personal_pid(scratch: &Scratch) -> i64 {
    scratch.personal_node().unwrap()["pid"].as_i64().unwrap()
}

#[test]
fn find_starts_a_node_that_stays_until_it_is_stopped() {
    let scratch = Scratch::new();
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
fn what_changed_while_the_node_was_away_is_found() {
    let scratch = Scratch::new();
    scratch.tree("shop", CODE);
    find(&scratch, "SegmentReader", "shop");
    scratch.xerj(&["stop"]).run().exits(0);
    scratch.tree("shop", &[("lamp.py", "def lantern():\n    pass\n")]);
    assert!(find(&scratch, "lantern", "shop").stdout.starts_with("lamp.py:1-"));
}

#[test]
fn a_killed_node_is_replaced() {
    let scratch = Scratch::new();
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
    let scratch = Scratch::new();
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
fn folders_do_not_answer_for_each_other() {
    let scratch = Scratch::new();
    // The second index, ax-shop-notes-docs, falls under ax-shop-*.
    scratch.tree("shop", CODE);
    scratch.tree("shop-notes", NOTES);
    assert!(find(&scratch, "runbook", "shop-notes").stdout.contains("runbook.md:"));
    assert!(!find(&scratch, "runbook", "shop").stdout.contains("runbook.md:"));
}

#[test]
fn the_enclosing_repository_is_the_default_but_never_home() {
    let scratch = Scratch::new();
    let home = scratch.tree("home", &[(".git/HEAD", ""), ("shop/.git/HEAD", "")]);
    let find_in = |folder| scratch.xerj(&["find", "SegmentReader"]).current_dir(folder).run();
    find_in(home).exits(2).complains_of(&["--folder"]);
    assert!(!scratch.personal_data_dir().exists());

    let repository = scratch.tree("home/shop", CODE);
    assert!(find_in(repository.join("src")).exits(0).stdout.starts_with("src/lib.rs:"));
}

#[test]
fn mcp_answers_for_its_folder_and_starts_the_node_again() {
    let scratch = Scratch::new();
    scratch.tree("shop", CODE);
    let mut mcp = Mcp::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let mut wait_for_answer = || {
        let arguments =
            json!({"query": {"match": {"defs": "SegmentReader"}}, "_source": ["ax_path"]});
        // MCP answers from a partial index.
        wait_for("the definition", || {
            mcp.call("xerj_search", arguments.clone())
                .ok()
                .filter(|text| text.contains("src/lib.rs"))
        });
    };
    wait_for_answer();
    scratch.xerj(&["stop"]).run().exits(0);
    wait_for_answer();
    mcp.hang_up().exits(0);
}
