//! The real model.

use std::{fs, thread};

use super::neural::{CACHE, NEURAL};
use super::{NOTES, ask, assert_fails_with, embedder, nearest, start, write};
use crate::harness::{Mock, Node, Reply, Scratch, wait_for};

/// `(1 + cosine) / 2` for the first note, as sentence-transformers has it.
const REFERENCE: (&str, f64) = ("my car is broken", 0.7009);

#[test]
#[ignore = "downloads 91 MB from huggingface.co; .ci/run runs it"]
fn the_real_model_is_downloaded_mended_and_read_from_a_folder() {
    let node = start(Scratch::new(), &format!("{NEURAL}unload_after = 1"), &[]);
    thread::scope(|scope| {
        scope.spawn(|| write(&node, &NOTES));
        let shown = || embedder(&node).unwrap()["working_on"].to_string();
        wait_for("progress", || shown().contains("of 90 MB").then_some(()));
    });
    assert_understands(&node);
    wait_for("the model to be unloaded", || node.process.stderr().find("unloaded"));
    assert_understands(&node);
    let downloaded = node.scratch.path(CACHE);

    let hub = Mock::start(|_| Reply::new(503, ""));
    let scratch = Scratch::new();
    scratch.tree(CACHE, &[("onnx/model.onnx", "damaged in the cache")]);
    let mended = start(scratch, NEURAL, &[("HF_ENDPOINT", &hub.url)]);
    assert_fails_with(&mended, &["503"]);
    let served = downloaded.clone();
    hub.answer_with(move |request| {
        let file = request.path.split_once("/main/").unwrap().1;
        Reply::new(200, fs::read(served.join(file)).unwrap())
    });
    assert_eq!(ask(&mended, "a car").0, 200);

    let fetched = hub.requests().len();
    let local = format!("{NEURAL}local_model_dir = '{}'", downloaded.display());
    let offline = start(Scratch::new(), &local, &[("HF_ENDPOINT", &hub.url)]);
    write(&offline, &NOTES);
    assert_understands(&offline);
    assert_eq!(hub.requests().len(), fetched);
}

#[track_caller]
fn assert_understands(node: &Node) {
    let hit = nearest(node, REFERENCE.0, 3);
    assert_eq!(hit["_id"], "0");
    assert!((hit["_score"].as_f64().unwrap() - REFERENCE.1).abs() < 0.002, "{hit}");
    assert_eq!(nearest(node, "Italian food", 3)["_id"], "1");
}
