//! Tests the neural and proxy embedders, mostly against mock model hubs and endpoints.

mod model;
mod neural;
mod proxy;

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand, ScratchDir, wait_for};

const NOTES: [&str; 3] =
    ["The automobile would not start", "We cooked pasta tonight", "Heavy rain is expected"];

/// Starts an insecure node with the given configuration, and creates an empty index `notes`.
fn start(scratch: ScratchDir, configuration: &str, variables: &[(&str, &str)]) -> Node {
    scratch.tree(".", &[("xerj.toml", configuration)]);
    let node = Node::start_with(scratch, &["--insecure", "-c", "xerj.toml"], variables);
    let mapping = json!({"mappings": {"properties": {"text": {"type": "semantic_text"}}}});
    assert_eq!(node.call("PUT", "/notes", &mapping.to_string()).0, 200);
    node
}

/// Writes the notes to the index, using their positions as ids.
fn write(node: &Node, notes: &[&str]) {
    let action =
        |(id, text)| format!("{{\"index\":{{\"_id\":\"{id}\"}}}}\n{}\n", json!({"text": text}));
    let bulk: String = notes.iter().enumerate().map(action).collect();
    assert_eq!(node.call("POST", "/notes/_bulk?refresh=true", &bulk).1["errors"], false);
}

fn ask(node: &Node, question: &str) -> (u16, Value) {
    let query = json!({"query": {"semantic": {"field": "text", "query": question}}, "size": 10});
    node.call("POST", "/notes/_search", &query.to_string())
}

/// Waits until `count` notes have vectors, and returns the best hit for `question`.
#[track_caller]
fn nearest(node: &Node, question: &str, count: usize) -> Value {
    wait_for("the notes' vectors", || {
        let (_, reply) = ask(node, question);
        let hits = reply["hits"]["hits"].as_array()?;
        (hits.len() == count).then(|| hits[0].clone())
    })
}

#[track_caller]
fn assert_fails_with(node: &Node, words: &[&str]) {
    let (status, reply) = ask(node, "a car");
    let reason = reply["error"].to_string();
    assert_eq!(status, 503, "{reply}");
    assert!(words.iter().all(|word| reason.contains(word)), "{words:?} are not in {reason}");
}

/// Returns the embedder process's entry in `/_pipeline`, if there is such a process.
fn embedder(node: &Node) -> Option<Value> {
    let stage = node.get("/_pipeline/extractor");
    stage["processes"].as_array()?.iter().find(|process| process["role"] == "embedder").cloned()
}

#[test]
fn a_lexical_node_has_no_embedder_process() {
    assert_eq!(embedder(&Node::insecure()), None);
}

#[test]
fn invalid_embedder_settings_are_rejected_at_startup() {
    let scratch = ScratchDir::new();
    for (mode, keys, message) in [
        ("proxy", "", "default_endpoint"),
        ("proxy", "default_endpoint = 'nonsense'\ndefault_model = 'm'", "is no URL"),
        ("neural", "local_model_dir = 'absent'", "model.onnx"),
        ("neural", "default_model = 'other'", "local_model_dir"),
        ("neural", "mode = 'psychic'", "line 2"),
    ] {
        scratch.tree(".", &[("xerj.toml", &format!("[embedding]\n{keys}"))]);
        let mut node = scratch.xerj(&["--port", "0", "-c", "xerj.toml", "--embed-mode", mode]);
        node.run().exits(1).reports_error(&[message]);
    }
}
