//! Downloads and model files that are bad.

use std::fs;

use super::{assert_fails_with, embedder, start};
use crate::harness::{ClosedPort, Mock, Reply, Scratch};

pub(super) const NEURAL: &str = "[embedding]\nmode = 'neural'\n";
pub(super) const CACHE: &str = "home/cache/xerj/models/all-MiniLM-L6-v2";

const MODEL_BYTES: usize = 90_387_606;

#[test]
fn a_bad_download_is_named_kept_nowhere_and_tried_again() {
    let hub = Mock::start(|_| Reply::new(404, ""));
    let node = start(Scratch::new(), NEURAL, &[("HF_ENDPOINT", &hub.url)]);
    assert!(hub.requests().is_empty(), "nothing is fetched before its first use");
    assert_fails_with(&node, &[&hub.url, "404", "local_model_dir"]);
    assert_eq!(hub.requests()[0].path, "/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx");

    for (bytes, withheld, complaint) in [
        (1000, MODEL_BYTES - 1000, "broke off"),
        (1000, 0, "incomplete"),
        (MODEL_BYTES, 0, "checksum"),
        (MODEL_BYTES + 1, 0, "more than"),
    ] {
        hub.answer_with(move |_| Reply { status: 200, body: vec![0; bytes], withheld });
        assert_fails_with(&node, &[complaint]);
    }
    let kept = fs::read_dir(node.scratch.path(CACHE)).unwrap().map(|f| f.unwrap().file_name());
    assert_eq!(kept.collect::<Vec<_>>(), ["download.lock"]);
    assert_eq!(embedder(&node).unwrap()["restarts"], 0);
}

#[test]
fn a_hub_that_is_down_is_named() {
    let hub = ClosedPort::new();
    let node = start(Scratch::new(), NEURAL, &[("HF_ENDPOINT", &hub.url)]);
    assert_fails_with(&node, &["cannot download", &hub.url]);
}

#[test]
fn a_local_model_that_is_damaged_is_named() {
    let scratch = Scratch::new();
    let tokenizer = r#"{"normalizer": {"lowercase": true},
        "model": {"vocab": {"[CLS]": 0, "[SEP]": 1, "[UNK]": 2}}}"#;
    scratch.tree("model", &[("model.onnx", "not a model"), ("tokenizer.json", tokenizer)]);
    let node = start(scratch, &format!("{NEURAL}local_model_dir = 'model'"), &[]);
    assert_fails_with(&node, &["cannot load", "model/model.onnx"]);
}
