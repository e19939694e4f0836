//! Tests damage to memories and other documents, which cannot be rebuilt from a folder.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{assert_recalls, check, file_in, flip_bit, recall, stopped_node_with_memories};
use crate::harness::{Node, RunCommand, wait_for};

fn node_with_a_damaged_memory() -> Node {
    let mut node = stopped_node_with_memories();
    flip_bit(&file_in(&node.data_dir.join("indices/1"), ".store"));
    node.start_again();
    node
}

#[test]
fn damaged_memory_index_returns_errors_that_suggest_xerj_check() {
    let node = node_with_a_damaged_memory();
    let problems = node.wait_for_health("red")["problems"].to_string();
    assert!(problems.contains("[.xerj-memory-ops] is damaged"), "{problems}");
    let store = node.call("POST", "/_memory/ops", r#"{"text": "more"}"#);
    for (status, reply) in [recall(&node), node.call("GET", "/_memory/ops", ""), store] {
        let reason = reply["error"]["reason"].as_str().unwrap();
        assert!(
            status == 500 && reason.contains("xerj check") && !reason.contains("--fresh"),
            "{reply}"
        );
    }
    assert_eq!(node.call("DELETE", "/_memory/ops", "").0, 200);
    node.wait_for_health("green");
}

#[test]
fn search_and_export_still_cover_the_healthy_indices() {
    let node = node_with_a_damaged_memory();
    let reply = node.search(".xerj-memory-*", &json!({}));
    assert_eq!(reply["hits"]["hits"][0]["_source"]["text"], "Deploy on Tuesdays");
    assert_eq!(reply["_shards"]["failures"][0]["index"], ".xerj-memory-ops");
    assert_eq!(node.get("/.xerj-memory-*/_count")["_shards"]["failed"], 1);
    assert_eq!(
        node.call("GET", "/.xerj-memory-*/_search?allow_partial_search_results=false", "").0,
        503
    );

    let backup = node.scratch.path("backup.ndjson");
    fs::write(&backup, "a good backup").unwrap();
    let export = node.xerj(&["export", "backup.ndjson"]).run();
    export.exits(1).reports_error(&["backup.ndjson.incomplete", ".xerj-memory-ops"]);
    assert_eq!(fs::read_to_string(backup).unwrap(), "a good backup");
    let other = Node::insecure();
    other.xerj(&["import"]).arg(node.scratch.path("backup.ndjson.incomplete")).run().exits(0);
    assert_eq!(other.get("/_memory/team")["count"], 1);
}

#[test]
fn repair_rebuilds_derived_files_from_stored_sources() {
    let mut node = stopped_node_with_memories();
    let index = node.data_dir.join("indices/1");
    for ending in [".idx", ".term", ".fast", "meta.json", "/floats"] {
        flip_bit(&file_in(&index, ending));
        check(&node, &[]).exits(1);
        assert!(check(&node, &["--repair"]).exits(0).stdout.starts_with("repaired:"), "{ending}");
        check(&node, &[]).exits(0);
        node.start_again();
        assert_recalls(&node);
        node.wait_for_health("green");
        node.stop(Signal::TERM).exits(0);
    }
}

#[test]
fn accept_data_loss_discards_only_the_damaged_segment() {
    let mut node = stopped_node_with_memories();
    let first_store = file_in(&node.data_dir.join("indices/1"), ".store");
    node.start_again();
    assert_eq!(node.call("POST", "/_memory/ops", r#"{"text": "later"}"#).0, 201);
    node.stop(Signal::TERM).exits(0);
    flip_bit(&first_store);

    assert!(check(&node, &["--repair"]).exits(1).stdout.contains("without 1 of its documents"));
    assert!(first_store.exists());
    check(&node, &["--repair", "--accept-data-loss"]).exits(0);
    assert!(file_in(&node.data_dir.join("damaged"), ".store").exists());
    node.start_again();
    let listed = node.get("/_memory/ops");
    assert_eq!((&listed["count"], &listed["entries"][0]["text"]), (&json!(1), &json!("later")));
    assert_eq!(node.call("POST", "/_memory/ops", r#"{"text": "again"}"#).0, 201);
}

#[test]
fn missing_journal_is_not_mistaken_for_an_empty_one() {
    let mut node = Node::insecure();
    node.call("PUT", "/notes", r#"{"settings": {"refresh_interval": -1}}"#);
    assert_eq!(node.call("PUT", "/notes/_doc/1", "{}").0, 201);
    node.stop(Signal::KILL);
    fs::remove_file(file_in(&node.data_dir.join("indices/1"), ".log")).unwrap();
    node.start_again();
    assert!(node.wait_for_health("red")["problems"].to_string().contains("is missing"));
    for path in ["/notes/_doc/1", "/notes/_count"] {
        assert_eq!(node.call("GET", path, "").0, 500, "{path}");
    }
}

#[test]
fn a_flipped_bit_in_a_vector_is_never_scored() {
    let mut node = stopped_node_with_memories();
    flip_bit(&file_in(&node.data_dir.join("indices/1"), "/floats"));
    node.start_again();
    let reply = wait_for("the vectors to be rebuilt", || {
        let (status, reply) = node.call("POST", "/_memory/ops/_recall", r#"{"vector": [1, 0]}"#);
        (status == 200).then_some(reply)
    });
    assert_eq!(reply["hits"][0]["score"], 1.0);
    check(&node, &[]).exits(0);
}
