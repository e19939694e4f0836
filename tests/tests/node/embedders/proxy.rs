//! Tests the proxy embedder against a mock of an OpenAI-compatible endpoint.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use serde_json::json;

use super::{NOTES, ask, assert_fails_with, embedder, nearest, start, write};
use crate::harness::{MockReply, MockServer, Node, RunCommand, ScratchDir, wait_for};

const KEY: &str = "sk-not-for-logs";

fn start_with(endpoint: &MockServer) -> Node {
    start(ScratchDir::new(), &endpoint.embedder_config("m1"), &[("XERJ_EMBEDDING_API_KEY", KEY)])
}

#[test]
fn search_uses_the_endpoint_and_survives_an_embedder_crash() {
    let endpoint = MockServer::endpoint();
    let node = start_with(&endpoint);
    write(&node, &NOTES);
    for (question, id) in [("a car", "0"), ("dinner", "1"), ("weather", "2")] {
        let hit = nearest(&node, question, 3);
        assert_eq!(hit["_id"], id);
        assert!((hit["_score"].as_f64().unwrap() - 1.0).abs() < 0.01, "{hit}");
    }
    let request = &endpoint.requests()[0];
    assert_eq!((request.path.as_str(), &request.body["model"]), ("/v1/embeddings", &json!("m1")));
    assert_eq!(request.authorization, Some(format!("Bearer {KEY}")));

    node.processes_of("extractor").last().unwrap().kill();
    assert_eq!(ask(&node, "an engine").1["hits"]["hits"][0]["_id"], "0");
    assert_eq!(embedder(&node).unwrap()["restarts"], 1);
}

#[test]
fn transient_failures_are_retried() {
    let calls = AtomicUsize::new(0);
    let endpoint = MockServer::start(move |request| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => MockReply::new(429, "slow down"),
        1 => MockReply::new(503, "warming up"),
        _ => MockReply::embeddings(request),
    });
    assert_eq!(ask(&start_with(&endpoint), "a car").0, 200);
    assert_eq!(endpoint.requests().len(), 3);
}

#[test]
fn bad_replies_are_reported_without_leaking_the_key() {
    let endpoint = MockServer::endpoint();
    let node = start_with(&endpoint);
    assert_eq!(ask(&node, "a car").0, 200);
    for (status, body, message) in [
        (401, "bad key sk-not-for-logs", "XERJ_EMBEDDING_API_KEY"),
        (404, "no such model", "no such model"),
        (500, "broken", "answered 500"),
        (200, "<html>", "no list of embeddings"),
        (200, r#"{"data": []}"#, "0 vectors for 1 texts"),
        (200, r#"{"data": [{"index": 0, "embedding": [1, 2]}]}"#, "2 dimensions after 4"),
        (200, r#"{"data": [{"index": 7, "embedding": [1, 2, 3, 4]}]}"#, "index 7"),
        (200, r#"{"data": [{"index": 0, "embedding": [1, 2, 3, 1e99]}]}"#, "OpenAI"),
    ] {
        endpoint.set_handler(move |_| MockReply::new(status, body));
        assert_fails_with(&node, &[&endpoint.url, message]);
    }
    let log = node.process.stderr();
    assert!(log.contains("bad key") && !log.contains(KEY), "{log}");
}

#[test]
fn documents_written_during_an_outage_are_embedded_later() {
    let endpoint = MockServer::start(|_| MockReply::new(404, "not yet"));
    let node = start_with(&endpoint);
    write(&node, &NOTES);
    assert_eq!(node.search("notes", &json!({}))["hits"]["total"]["value"], 3);
    endpoint.set_handler(MockReply::embeddings);
    assert_eq!(nearest(&node, "dinner", 3)["_id"], "1");
}

#[test]
fn text_too_long_for_the_endpoint_is_truncated() {
    let endpoint = MockServer::start(|request| match request.texts().concat().len() {
        ..600 => MockReply::embeddings(request),
        _ => MockReply::new(400, "the input exceeds the maximum context length"),
    });
    let node = start_with(&endpoint);
    write(&node, &[NOTES[0], &"pasta and so on ".repeat(100)]);
    assert_eq!(nearest(&node, "dinner", 2)["_id"], "1");
}

#[test]
fn queries_are_not_blocked_by_stalled_passages() {
    let gate = Arc::new(RwLock::new(()));
    let closed = gate.write().unwrap();
    let waiting = Arc::clone(&gate);
    let endpoint = MockServer::start(move |request| {
        let _open = (request.texts() != ["a car"]).then(|| waiting.read());
        MockReply::embeddings(request)
    });
    let node = start_with(&endpoint);
    node.call("PUT", "/notes/_doc/0", &json!({"text": NOTES[0]}).to_string());
    let is_shown = || embedder(&node).unwrap()["working_on"] == json!(["embedding 1 passage"]);
    wait_for("the passage to be shown", || is_shown().then_some(()));
    assert_eq!(ask(&node, "a car").0, 200);
    drop(closed);
    assert_eq!(nearest(&node, "a car", 1)["_id"], "0");
}

#[test]
fn personal_node_reads_its_own_config_file() {
    let endpoint = MockServer::endpoint();
    let scratch = ScratchDir::new();
    scratch.tree("home/data/xerj", &[("config.toml", &endpoint.embedder_config("m1"))]);
    scratch.tree("tree", &[("note.md", NOTES[0])]);
    scratch.xerj(&["find", "automobile", "--folder", "tree"]).run().exits(0);
    wait_for("a request", || endpoint.requests().pop());
}
