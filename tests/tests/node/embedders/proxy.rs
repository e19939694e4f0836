//! An OpenAI-compatible endpoint.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use serde_json::json;

use super::{NOTES, ask, assert_fails_with, embedder, nearest, start, write};
use crate::harness::{Mock, Node, Reply, Run, Scratch, wait_for};

const KEY: &str = "sk-not-for-logs";

fn start_with(endpoint: &Mock) -> Node {
    start(Scratch::new(), &endpoint.as_embedder("m1"), &[("XERJ_EMBEDDING_API_KEY", KEY)])
}

#[test]
fn texts_are_found_by_the_endpoints_vectors_also_after_a_crash() {
    let endpoint = Mock::endpoint();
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
fn passing_failures_are_tried_again() {
    let calls = AtomicUsize::new(0);
    let endpoint = Mock::start(move |request| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => Reply::new(429, "slow down"),
        1 => Reply::new(503, "warming up"),
        _ => Reply::embeddings(request),
    });
    assert_eq!(ask(&start_with(&endpoint), "a car").0, 200);
    assert_eq!(endpoint.requests().len(), 3);
}

#[test]
fn bad_answers_are_named_and_the_key_is_not() {
    let endpoint = Mock::endpoint();
    let node = start_with(&endpoint);
    assert_eq!(ask(&node, "a car").0, 200);
    for (status, body, complaint) in [
        (401, "bad key sk-not-for-logs", "XERJ_EMBEDDING_API_KEY"),
        (404, "no such model", "no such model"),
        (500, "broken", "answered 500"),
        (200, "<html>", "no list of embeddings"),
        (200, r#"{"data": []}"#, "0 vectors for 1 texts"),
        (200, r#"{"data": [{"index": 0, "embedding": [1, 2]}]}"#, "2 dimensions after 4"),
        (200, r#"{"data": [{"index": 7, "embedding": [1, 2, 3, 4]}]}"#, "index 7"),
        (200, r#"{"data": [{"index": 0, "embedding": [1, 2, 3, 1e99]}]}"#, "OpenAI"),
    ] {
        endpoint.answer_with(move |_| Reply::new(status, body));
        assert_fails_with(&node, &[&endpoint.url, complaint]);
    }
    let log = node.process.stderr();
    assert!(log.contains("bad key") && !log.contains(KEY), "{log}");
}

#[test]
fn what_is_written_during_an_outage_gets_its_vectors_later() {
    let endpoint = Mock::start(|_| Reply::new(404, "not yet"));
    let node = start_with(&endpoint);
    write(&node, &NOTES);
    assert_eq!(node.search("notes", &json!({}))["hits"]["total"]["value"], 3);
    endpoint.answer_with(Reply::embeddings);
    assert_eq!(nearest(&node, "dinner", 3)["_id"], "1");
}

#[test]
fn a_text_that_the_endpoint_finds_too_long_is_shortened() {
    let endpoint = Mock::start(|request| match request.texts().concat().len() {
        ..600 => Reply::embeddings(request),
        _ => Reply::new(400, "the input exceeds the maximum context length"),
    });
    let node = start_with(&endpoint);
    write(&node, &[NOTES[0], &"pasta and so on ".repeat(100)]);
    assert_eq!(nearest(&node, "dinner", 2)["_id"], "1");
}

#[test]
fn queries_pass_passages_that_are_held_up() {
    let gate = Arc::new(RwLock::new(()));
    let closed = gate.write().unwrap();
    let waiting = Arc::clone(&gate);
    let endpoint = Mock::start(move |request| {
        let _open = (request.texts() != ["a car"]).then(|| waiting.read());
        Reply::embeddings(request)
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
fn the_personal_node_reads_its_own_file() {
    let (endpoint, scratch) = (Mock::endpoint(), Scratch::new());
    scratch.tree("home/data/xerj", &[("config.toml", &endpoint.as_embedder("m1"))]);
    scratch.tree("tree", &[("note.md", NOTES[0])]);
    scratch.xerj(&["find", "automobile", "--folder", "tree"]).run().exits(0);
    wait_for("a request", || endpoint.requests().pop());
}
