//! Tests damage to the catalogue and to its journal.

use std::fs;

use rustix::process::Signal;

use super::{assert_recalls, check, file_in, flip_bit, start_command, stopped_node_with_memories};
use crate::harness::folders::{contents, copy};
use crate::harness::{Node, RunCommand};

#[track_caller]
fn assert_refuses_to_start(node: &Node, words: &[&str]) {
    let before = contents(&node.data_dir);
    start_command(node).run().exits(1).reports_error(words);
    check(node, &[]).exits(1);
    check(node, &["--repair"]).exits(1);
    assert!(contents(&node.data_dir) == before, "the data folder was changed");
}

#[test]
fn a_damaged_catalogue_is_read_from_its_copy() {
    let mut node = stopped_node_with_memories();
    flip_bit(&node.data_dir.join("catalogue"));
    assert!(check(&node, &[]).exits(1).stdout.contains("catalogue does not match its checksum"));
    node.start_again();
    assert_recalls(&node);
    node.stop(Signal::TERM).exits(0);
    check(&node, &[]).exits(0);
}

#[test]
fn without_an_intact_catalogue_the_node_does_not_start() {
    let node = stopped_node_with_memories();
    for name in ["catalogue", "catalogue.copy"] {
        flip_bit(&node.data_dir.join(name));
    }
    assert_refuses_to_start(&node, &["catalogue is damaged", "backup"]);
    for name in ["catalogue", "catalogue.copy"] {
        fs::remove_file(node.data_dir.join(name)).unwrap();
    }
    check(&node, &["--repair", "--accept-data-loss"]).exits(1);
    assert_refuses_to_start(&node, &["catalogue", "is missing", "backup"]);
    fs::remove_dir_all(node.data_dir.join("journal")).unwrap();
    assert_refuses_to_start(&node, &["catalogue", "is missing", "backup"]);
}

#[test]
fn missing_journal_is_discarded_only_with_accept_data_loss() {
    let mut node = stopped_node_with_memories();
    fs::remove_file(file_in(&node.data_dir.join("journal"), ".log")).unwrap();
    assert_refuses_to_start(&node, &["journal", "missing", "xerj check"]);
    check(&node, &["--repair", "--accept-data-loss"]).exits(0);
    node.start_again();
    assert_recalls(&node);
}

#[test]
fn complete_last_record_with_a_bad_checksum_is_reported_as_damage() {
    let mut node = stopped_node_with_memories();
    // This directory blocks checkpoints, so the new index is recorded only in the journal.
    fs::create_dir(node.data_dir.join("catalogue.new")).unwrap();
    node.start_again();
    assert_eq!(node.call("PUT", "/late", "").0, 200);
    node.stop(Signal::KILL);
    let segment = file_in(&node.data_dir.join("journal"), ".log");
    flip_bit(&segment);
    start_command(&node).run().exits(1).reports_error(&["journal is damaged at byte 0"]);
}

#[test]
fn index_missing_from_the_catalogue_is_never_deleted() {
    let mut node = stopped_node_with_memories();
    copy(&node.data_dir.join("indices/1"), &node.data_dir.join("indices/9"));
    assert_refuses_to_start(&node, &["indices/9"]);
    check(&node, &["--repair", "--accept-data-loss"]).exits(0);
    assert!(file_in(&node.data_dir.join("damaged"), ".store").exists());
    node.start_again();
    assert_recalls(&node);
}
