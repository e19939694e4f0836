//! Tests that a node with a damaged data folder either answers correctly or reports the damage.

mod catalogue;
mod folders;
mod mapped;
mod random;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::folders::contents;
use crate::harness::{Node, ProcessOutput, RunCommand};

const MEMORY: &str = "The database port is 54321";

/// Returns a stopped node with two memory namespaces. Index 1 is `ops`, which holds [`MEMORY`], and
/// index 2 is `team`.
fn stopped_node_with_memories() -> Node {
    let mut node = Node::insecure();
    for (namespace, text) in [("ops", MEMORY), ("team", "Deploy on Tuesdays")] {
        let memory = json!({"text": text, "vector": [1, 0]}).to_string();
        assert_eq!(node.call("POST", &format!("/_memory/{namespace}"), &memory).0, 201);
    }
    node.stop(Signal::TERM).exits(0);
    node
}

fn recall(node: &Node) -> (u16, Value) {
    node.call("POST", "/_memory/ops/_recall", r#"{"query": "port"}"#)
}

#[track_caller]
fn assert_recalls(node: &Node) {
    let (status, reply) = recall(node);
    assert_eq!((status, &reply["hits"][0]["text"]), (200, &json!(MEMORY)), "{reply}");
}

/// Returns the first file below `folder` whose path ends in `ending`, preferring non-empty files.
#[track_caller]
fn file_in(folder: &Path, ending: &str) -> PathBuf {
    let files =
        contents(folder).into_iter().filter_map(|(path, bytes)| Some((folder.join(path), bytes?)));
    let matching = files.filter(|(path, _)| path.to_str().unwrap().ends_with(ending));
    matching.min_by_key(|(_, bytes)| bytes.is_empty()).unwrap().0
}

fn flip_bit(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let position = bytes.len() / 3;
    bytes[position] ^= 1;
    fs::write(path, bytes).unwrap();
}

/// Runs `xerj check` on the node's data folder.
fn check(node: &Node, flags: &[&str]) -> ProcessOutput {
    node.scratch.xerj(&["check"]).args(flags).run()
}

fn start_command(node: &Node) -> Command {
    node.scratch.xerj(&["--insecure", "--port", "0", "--data-dir", "data"])
}
