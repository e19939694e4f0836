//! Tests damage to a folder's index, which can be rebuilt from the folder.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{check, file_in, flip_bit};
use crate::harness::trees::{CODE, CODE_PATHS};
use crate::harness::{Node, RunCommand, ScratchDir, wait_for};

const FILES: &[(&str, &str)] = &[("a.py", "limit = 54321\n")];

#[test]
fn index_is_rebuilt_whichever_of_its_files_is_damaged() {
    let mut node = Node::insecure();
    node.autoindex(&node.scratch.tree("app", FILES), "app").arg("--watch").run().exits(0);
    for ending in [".store", ".idx", ".fast", "/meta.json"] {
        node.stop(Signal::TERM).exits(0);
        flip_bit(&file_in(&node.data_dir.join("indices"), ending));
        node.start_again();
        let reply = node.tool("app-docs", "grep", &json!({"pattern": "limit"}));
        assert_eq!(reply["hits"][0]["text"], "limit = 54321", "{ending}");
        assert_eq!(reply["indices"][0]["watched"], true);
        node.wait_for_health("green");
    }
    assert_eq!(fs::read_dir(node.data_dir.join("indices")).unwrap().count(), 1);
}

#[test]
fn damage_first_found_by_a_search_triggers_a_rebuild() {
    let mut node = Node::insecure();
    let mut random = fastrand::Rng::with_seed(1);
    let line = |_| (0..60).map(|_| random.alphanumeric()).chain(['\n']).collect::<String>();
    let text: String = (0..10_000).map(line).collect();
    let folder = node.scratch.tree("app", &[("large.txt", &text)]);
    node.autoindex(&folder, "app").arg("--no-semantic").run().exits(0);
    node.stop(Signal::TERM).exits(0);
    flip_bit(&file_in(&node.data_dir.join("indices"), ".store"));

    node.start_again();
    node.wait_for_health("green");
    assert_eq!(node.get("/_autoindex/app")["run"], 1, "the start has not read the large file");
    let grep = json!({"pattern": &text[..60]}).to_string();
    let reply = wait_for("the rebuild", || {
        let (status, reply) = node.call("POST", "/app-docs/_grep", &grep);
        assert!(status == 200 || reply.to_string().contains("being rebuilt"), "{reply}");
        (status == 200).then_some(reply)
    });
    assert_eq!((&reply["total"], &node.get("/_autoindex/app")["run"]), (&json!(1), &json!(2)));
}

#[test]
fn the_personal_node_rebuilds_an_index_whose_commit_file_is_empty() {
    let scratch = ScratchDir::new();
    scratch.tree("app", FILES);
    let grep = || scratch.xerj(&["grep", "limit", "--folder", "app"]).run().exits(0).stdout;
    let before = grep();
    scratch.xerj(&["stop"]).run().exits(0);
    fs::write(file_in(&scratch.personal_data_dir(), "/meta.json"), "").unwrap();
    scratch.xerj(&["check"]).run().exits(1);
    assert_eq!(grep(), before);
    scratch.xerj(&["check"]).run().exits(0);
    scratch.xerj(&["check", "--repair"]).run().exits(1).reports_error(&["is running", "xerj stop"]);
}

#[test]
fn damaged_index_is_kept_while_its_folder_is_gone_and_others_still_answer() {
    let mut node = Node::insecure();
    node.index("app", FILES);
    node.index("code", CODE);
    node.stop(Signal::TERM).exits(0);
    let store = file_in(&node.data_dir.join("indices/1"), ".store");
    flip_bit(&store);
    fs::remove_dir_all(node.scratch.path("app")).unwrap();
    assert!(check(&node, &["--repair"]).exits(1).stdout.contains("its files are gone"));

    node.start_again();
    assert!(node.wait_for_health("red")["problems"].to_string().contains("its files are gone"));
    let (status, reply) = node.call("POST", "/app-docs/_grep", r#"{"pattern": "limit"}"#);
    assert_eq!((status, &reply["error"]["type"]), (500, &json!("corrupt_index_exception")));
    let reply = node.tool("*-docs", "def", &json!({"name": "merge_segments"}));
    assert!(reply["total"] == 2 && reply["indices"][1]["damage"].is_string(), "{reply}");
    assert_eq!(node.paths("*-docs"), CODE_PATHS);
    assert!(store.exists());

    node.index("app", FILES);
    assert_eq!(node.paths("app-docs"), ["a.py"]);
    node.wait_for_health("green");
}

#[test]
fn a_repair_leaves_the_rebuild_to_the_next_start() {
    let mut node = Node::insecure();
    node.index("app", FILES);
    node.stop(Signal::TERM).exits(0);
    fs::remove_file(file_in(&node.data_dir.join("indices"), ".pos")).unwrap();
    assert!(check(&node, &[]).exits(1).stdout.contains(".pos is missing"));
    check(&node, &["--repair"]).exits(0);
    check(&node, &[]).exits(0);
    node.start_again();
    assert_eq!(node.cited("app-docs", "grep", &json!({"pattern": "limit"})), ["a.py:1"]);
}
