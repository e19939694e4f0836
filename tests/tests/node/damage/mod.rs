//! Damaged data folders: the node stays right, or says what is wrong.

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
use crate::harness::{Finished, Node, Run};

const MEMORY: &str = "The database port is 54321";

/// A stopped node whose index 1 is the namespace `ops`, with [`MEMORY`], and whose index 2 is `team`.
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

/// The first file below `folder` whose path ends in `ending`. Empty files come last.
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

fn check(node: &Node, flags: &[&str]) -> Finished {
    node.scratch.xerj(&["check"]).args(flags).run()
}

fn start_command(node: &Node) -> Command {
    node.scratch.xerj(&["--insecure", "--port", "0", "--data-dir", "data"])
}
