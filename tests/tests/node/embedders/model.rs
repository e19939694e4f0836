//! Tests the neural embedder with the real model.

use std::{fs, thread};

use super::neural::{CACHE, NEURAL};
use super::{NOTES, ask, assert_fails_with, embedder, nearest, start, write};
use crate::harness::{MockReply, MockServer, Node, ScratchDir, wait_for};

/// A query and its expected score for the first note. The score is `(1 + cosine) / 2`, with the
/// cosine that sentence-transformers computes.
const REFERENCE: (&str, f64) = ("my car is broken", 0.7009);

#[test]
#[ignore = "downloads 91 MB from huggingface.co; .ci/run runs it"]
fn real_model_is_downloaded_repaired_and_loaded_from_a_folder() {
    let node = start(ScratchDir::new(), &format!("{NEURAL}unload_after = 1"), &[]);
    thread::scope(|scope| {
        scope.spawn(|| write(&node, &NOTES));
        let shown = || embedder(&node).unwrap()["working_on"].to_string();
        wait_for("progress", || shown().contains("of 90 MB").then_some(()));
    });
    assert_semantic_search_works(&node);
    wait_for("the model to be unloaded", || node.process.stderr().find("unloaded"));
    assert_semantic_search_works(&node);
    let downloaded = node.scratch.path(CACHE);

    let hub = MockServer::start(|_| MockReply::new(503, ""));
    let scratch = ScratchDir::new();
    scratch.tree(CACHE, &[("onnx/model.onnx", "damaged in the cache")]);
    let repaired = start(scratch, NEURAL, &[("HF_ENDPOINT", &hub.url)]);
    assert_fails_with(&repaired, &["503"]);
    let served = downloaded.clone();
    hub.set_handler(move |request| {
        let file = request.path.split_once("/main/").unwrap().1;
        MockReply::new(200, fs::read(served.join(file)).unwrap())
    });
    assert_eq!(ask(&repaired, "a car").0, 200);

    let fetched = hub.requests().len();
    let local = format!("{NEURAL}local_model_dir = '{}'", downloaded.display());
    let offline = start(ScratchDir::new(), &local, &[("HF_ENDPOINT", &hub.url)]);
    write(&offline, &NOTES);
    assert_semantic_search_works(&offline);
    assert_eq!(hub.requests().len(), fetched);
}

#[track_caller]
fn assert_semantic_search_works(node: &Node) {
    let hit = nearest(node, REFERENCE.0, 3);
    assert_eq!(hit["_id"], "0");
    assert!((hit["_score"].as_f64().unwrap() - REFERENCE.1).abs() < 0.002, "{hit}");
    assert_eq!(nearest(node, "Italian food", 3)["_id"], "1");
}
