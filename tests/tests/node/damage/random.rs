//! Corrupts random bytes of a data folder, and checks that every answer is correct or an error.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::start_command;
use crate::harness::folders::{contents, copy};
use crate::harness::trees::CODE;
use crate::harness::{Node, RunCommand, http_agent, wait_for};

/// The number of rounds, unless `XERJ_DAMAGE_ROUNDS` sets another.
const DEFAULT_ROUNDS: u64 = 24;

/// The requests to send, each as a path, a body, and a JSON pointer to the part of the reply that
/// must not change.
const REQUESTS: &[(&str, &str, &str)] = &[
    ("/_memory/ops/_recall", r#"{"query": "port"}"#, "/hits"),
    ("/_memory/ops/_recall", r#"{"vector": [1, 2]}"#, "/hits"),
    ("/books/_search", r#"{"sort": "pages"}"#, "/hits"),
    (
        "/books/_search",
        r#"{"query": {"match_phrase": {"title": "volume 3"}}}"#,
        "/hits/hits/0/_source",
    ),
    (
        "/library/_search",
        r#"{"size": 0, "aggs": {"sum": {"sum": {"field": "pages"}}}}"#,
        "/aggregations",
    ),
    ("/books/_mget", r#"{"ids": ["1", "2", "3"]}"#, "/docs"),
    ("/code-docs/_grep", r#"{"pattern": "merge"}"#, "/hits"),
    ("/code-docs/_def", r#"{"name": "merge_segments"}"#, "/hits"),
    ("/code-docs/_search", r#"{"query": {"match": {"body": "segments"}}}"#, "/hits/total"),
];

fn populate(node: &Node) {
    node.index("code", CODE);
    for (number, vector) in [[1, 0], [3, 4]].iter().enumerate() {
        let memory = json!({"text": format!("The port is 5432{number}"), "vector": vector});
        assert_eq!(node.call("POST", "/_memory/ops", &memory.to_string()).0, 201);
    }
    for id in 1..=8 {
        let book = json!({"title": format!("Volume {id}"), "pages": id * 111});
        assert_eq!(node.call("PUT", &format!("/books/_doc/{id}"), &book.to_string()).0, 201);
    }
    node.call("POST", "/books/_refresh", "");
    assert_eq!(node.call("DELETE", "/books/_doc/2?refresh", "").0, 200);
    assert_eq!(node.call("PUT", "/books/_alias/library", "").0, 200);
}

/// Sends every request, and returns its answer or `None` for an error. A status of 200 is not
/// enough for success, because single items of `_mget` can fail.
fn answers(url: &str) -> Vec<Option<Value>> {
    let ask = |&(path, body, pointer): &(&str, &str, &str)| {
        let request = http_agent().post(format!("{url}{path}")).content_type("application/json");
        let mut response = request.send(body).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        let reply: Value = serde_json::from_str(&text).unwrap();
        let is_success = response.status() == 200 && !text.contains("\"error\"");
        assert!(response.status() == 200 || response.status().is_server_error(), "{path}: {text}");
        is_success.then(|| reply.pointer(pointer).cloned().unwrap_or_default())
    };
    REQUESTS.iter().map(ask).collect()
}

/// Groups the non-empty files by kind, so that each kind is damaged equally often.
fn files_by_kind(files: &BTreeMap<PathBuf, Option<Vec<u8>>>) -> Vec<Vec<&PathBuf>> {
    let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, _) in
        files.iter().filter(|(_, bytes)| bytes.as_ref().is_some_and(|bytes| !bytes.is_empty()))
    {
        kinds.entry(path.extension().or(path.file_name())).or_default().push(path);
    }
    kinds.into_values().collect()
}

#[test]
fn random_corruption_never_gives_a_wrong_answer_with_status_200() {
    let mut node = Node::insecure();
    populate(&node);
    let expected = answers(&node.url);
    assert!(expected.iter().all(|answer| answer.as_ref().is_some_and(|value| !value.is_null())));
    node.stop(Signal::TERM).exits(0);
    fs::remove_dir_all(node.data_dir.join("run")).unwrap();
    let pristine = node.scratch.path("pristine");
    fs::rename(&node.data_dir, &pristine).unwrap();
    let files = contents(&pristine);
    let kinds = files_by_kind(&files);

    let rounds =
        std::env::var("XERJ_DAMAGE_ROUNDS").map_or(DEFAULT_ROUNDS, |text| text.parse().unwrap());
    let mut errors = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        copy(&pristine, &node.data_dir);
        let mut damaged = Vec::new();
        for kind in [seed as usize % kinds.len(), random.usize(..kinds.len())]
            .iter()
            .take(random.usize(1..=2))
        {
            let path = node.data_dir.join(random.choice(&kinds[*kind]).unwrap());
            let mut bytes = fs::read(&path).unwrap();
            let position = random.usize(..bytes.len());
            bytes[position] ^= random.u8(1..);
            fs::write(&path, bytes).unwrap();
            damaged.push((path, position));
        }

        let mut process = start_command(&node).start();
        let url = wait_for("the node to start or to refuse", || {
            let node_info = fs::read(node.data_dir.join("node.json")).unwrap_or_default();
            let node_info: Value = serde_json::from_slice(&node_info).unwrap_or_default();
            let url = node_info["url"].as_str().map(String::from);
            (url.is_some() || process.has_ended()).then_some(url)
        });
        for (answer, right) in url.iter().flat_map(|url| answers(url)).zip(&expected) {
            errors += usize::from(answer.is_none());
            assert!(
                answer.is_none() || answer == *right,
                "seed {seed}, {damaged:?}: {answer:?} for {right:?}"
            );
        }
        drop(process);
        fs::remove_dir_all(&node.data_dir).unwrap();
    }
    assert!(errors > 0, "no damage was ever met");
}
