//! Tests how the neural embedder handles failed downloads and damaged model files.

use std::fs;

use super::{assert_fails_with, embedder, start};
use crate::harness::{ClosedPort, MockReply, MockServer, ScratchDir};

pub(super) const NEURAL: &str = "[embedding]\nmode = 'neural'\n";
pub(super) const CACHE: &str = "home/cache/xerj/models/all-MiniLM-L6-v2";

const MODEL_BYTES: usize = 90_387_606;

#[test]
fn failed_download_is_reported_discarded_and_retried() {
    let hub = MockServer::start(|_| MockReply::new(404, ""));
    let node = start(ScratchDir::new(), NEURAL, &[("HF_ENDPOINT", &hub.url)]);
    assert!(hub.requests().is_empty(), "nothing is fetched before its first use");
    assert_fails_with(&node, &[&hub.url, "404", "local_model_dir"]);
    assert_eq!(hub.requests()[0].path, "/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx");

    for (bytes, withheld, message) in [
        (1000, MODEL_BYTES - 1000, "broke off"),
        (1000, 0, "incomplete"),
        (MODEL_BYTES, 0, "checksum"),
        (MODEL_BYTES + 1, 0, "more than"),
    ] {
        hub.set_handler(move |_| MockReply { status: 200, body: vec![0; bytes], withheld });
        assert_fails_with(&node, &[message]);
    }
    let kept =
        fs::read_dir(node.scratch.path(CACHE)).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(kept.collect::<Vec<_>>(), ["download.lock"]);
    assert_eq!(embedder(&node).unwrap()["restarts"], 0);
}

#[test]
fn unreachable_hub_is_reported() {
    let hub = ClosedPort::new();
    let node = start(ScratchDir::new(), NEURAL, &[("HF_ENDPOINT", &hub.url)]);
    assert_fails_with(&node, &["cannot download", &hub.url]);
}

#[test]
fn damaged_local_model_is_reported() {
    let scratch = ScratchDir::new();
    let tokenizer = r###"{"version": "1.0",
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
            "strip_accents": null, "lowercase": true},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": {"[CLS]": 0, "[SEP]": 1, "[UNK]": 2}}}"###;
    scratch.tree("model", &[("model.onnx", "not a model"), ("tokenizer.json", tokenizer)]);
    let node = start(scratch, &format!("{NEURAL}local_model_dir = 'model'"), &[]);
    assert_fails_with(&node, &["cannot load", "model/model.onnx"]);
}
