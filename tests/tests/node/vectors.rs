//! Tests vector stores across crashes, deletes, embedder failures and changes of embedder.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{MockReply, MockServer, Node, RunCommand, ScratchDir, wait_for};

const FILES: [(&str, &str); 2] =
    [("garage.md", "The automobile would not start"), ("kitchen.md", "We cooked pasta tonight")];

fn start_with(endpoint: &MockServer) -> Node {
    let scratch = ScratchDir::new();
    scratch.tree(".", &[("xerj.toml", &endpoint.embedder_config("first"))]);
    Node::start_in(scratch, &["--insecure", "-c", "xerj.toml"], "")
}

fn create_points(node: &Node) {
    let place = json!({"type": "dense_vector", "dims": 2, "similarity": "l2_norm"});
    let fields = json!({"place": place, "n": {"type": "long"}, "note": {"type": "semantic_text"}});
    let index = json!({"settings": {"refresh_interval": -1}, "mappings": {"properties": fields}});
    assert_eq!(node.call("PUT", "/points", &index.to_string()).0, 200);
}

/// Returns the coordinates of point `n` in a grid that is 100 points wide.
fn place(n: u32) -> [u32; 2] {
    [n % 100, n / 100]
}

fn write_points(node: &Node, numbers: Range<u32>, has_notes: bool) {
    let action = |n: u32| {
        let note = has_notes.then(|| format!("note{n}"));
        let source = json!({"place": place(n), "n": n, "note": note});
        format!("{{\"index\":{{\"_id\":\"{n}\"}}}}\n{source}\n")
    };
    let (_, reply) = node.call("POST", "/points/_bulk", &numbers.map(action).collect::<String>());
    assert_eq!(reply["errors"], false, "{reply}");
}

fn nearest_point(node: &Node, to: u32) -> Value {
    let knn = json!({"field": "place", "query_vector": place(to), "k": 1});
    node.search("points", &json!({"query": {"knn": knn}}))["hits"]["hits"][0]["_id"].clone()
}

fn nearest_text(node: &Node, index: &str, field: &str, question: &str) -> Value {
    let query = json!({"query": {"semantic": {"field": field, "query": question}}});
    node.search(index, &query)["hits"]["hits"][0]["_source"].clone()
}

fn wait_for_vectors(node: &Node, prefix: &str) -> Value {
    wait_for("a folder's vectors", || {
        let vectors = node.get(&format!("/_autoindex/{prefix}"))["vectors"].clone();
        (vectors["complete"] == true).then_some(vectors)
    })
}

fn vector_stats(node: &Node) -> Value {
    node.get("/points/_stats/vectors")["_all"]["total"]["vectors"].clone()
}

#[test]
fn committed_and_uncommitted_vectors_survive_a_kill() {
    let mut node = Node::insecure();
    create_points(&node);
    write_points(&node, 0..50, true);
    node.call("POST", "/points/_refresh", "");
    write_points(&node, 50..100, true);
    node.stop(Signal::KILL);
    node.start_again();
    node.call("POST", "/points/_refresh", "");
    for n in [7, 77] {
        assert_eq!(nearest_point(&node, n), n.to_string());
        assert_eq!(nearest_text(&node, "points", "note", &format!("note{n}"))["n"], n);
    }
    assert_eq!(vector_stats(&node)["done"], 100);
}

/// Returns the directory of the current generation of the `place` field's vector store.
fn generation_dir(node: &Node) -> PathBuf {
    let entries =
        |folder| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut generations = entries(node.data_dir.join("indices/1/vectors")).flat_map(entries);
    generations.find(|generation| generation.is_dir()).unwrap()
}

fn change_keys(files: &Path, change: fn(&mut Vec<u8>)) {
    let mut keys = fs::read(files.join("keys")).unwrap();
    change(&mut keys);
    fs::write(files.join("keys"), keys).unwrap();
}

#[test]
fn damaged_dense_vector_store_is_rebuilt_from_the_sources() {
    let damages: [fn(&Path); 7] = [
        |files| change_keys(files, |keys| keys[100] ^= 1),
        |files| change_keys(files, |keys| *keys.last_mut().unwrap() ^= 1),
        |files| change_keys(files, |keys| keys.truncate(120)),
        |files| fs::write(files.join("floats"), "").unwrap(),
        |files| fs::write(files.with_file_name("header"), "nonsense").unwrap(),
        |files| {
            let header = files.with_file_name("header");
            fs::write(&header, fs::read_to_string(&header).unwrap().replace("l2", "dot")).unwrap();
        },
        |files| fs::remove_dir_all(files.parent().unwrap()).unwrap(),
    ];
    let mut node = Node::insecure();
    create_points(&node);
    let mut count = 30;
    write_points(&node, 0..count, false);
    let assert_all_are_found = |node: &Node, count: u32| {
        assert_eq!(node.call("POST", "/points/_refresh", "").0, 200);
        (0..count).for_each(|n| assert_eq!(nearest_point(node, n), n.to_string()));
    };
    assert_all_are_found(&node, count);
    for damage in damages {
        node.stop(Signal::TERM);
        damage(&generation_dir(&node));
        node.start_again();
        assert_all_are_found(&node, count);

        damage(&generation_dir(&node));
        write_points(&node, count..count + 1, false);
        count += 1;
        assert_all_are_found(&node, count);
    }
    let intact = generation_dir(&node);
    node.stop(Signal::KILL);
    node.start_again();
    assert_all_are_found(&node, count);
    assert_eq!(generation_dir(&node), intact);
}

#[test]
fn texts_are_embedded_once_for_each_embedder() {
    let endpoint = MockServer::endpoint();
    let mut node = start_with(&endpoint);
    node.index("home", &FILES);
    let first = wait_for_vectors(&node, "home");
    let request_count = endpoint.requests().len();
    node.stop(Signal::KILL);
    node.start_again();
    assert_eq!(wait_for_vectors(&node, "home"), first);
    assert_eq!(endpoint.requests().len(), request_count);

    node.stop(Signal::TERM);
    node.scratch.tree(".", &[("xerj.toml", &endpoint.embedder_config("second"))]);
    node.start_again();
    wait_for("the second embedder", || {
        (wait_for_vectors(&node, "home")["embedder"] != first["embedder"]).then_some(())
    });
    let again = endpoint.requests().split_off(request_count);
    assert!(again.iter().all(|request| request.body["model"] == "second"));
    assert_eq!(again.iter().map(|request| request.texts().len()).sum::<usize>(), FILES.len());
    assert_eq!(fs::read_dir(node.data_dir.join("indices/1/vectors")).unwrap().count(), 1);
    assert_eq!(nearest_text(&node, "home-docs", "body", "a car")["ax_path"], "garage.md");
}

#[test]
fn text_search_works_while_embedding_is_stalled() {
    let is_released = Arc::new(AtomicBool::new(false));
    let gate = Arc::clone(&is_released);
    let node = start_with(&MockServer::start(move |request| {
        wait_for("the release", || gate.load(Ordering::Relaxed).then_some(()));
        MockReply::embeddings(request)
    }));
    let mut run = node.autoindex(&node.scratch.tree("home", &FILES), "home").start();
    wait_for("the phase", || run.stderr().contains("phase=vectors").then_some(()));
    assert!(run.stderr().contains("searchable by words now"));
    assert_eq!(node.matches("home-docs", json!({"match": {"body": "pasta"}})), ["kitchen.md"]);
    let other = node.scratch.tree("other", &FILES);
    node.autoindex(&other, "other").arg("--no-wait").run().exits(0);
    node.autoindex(&other, "bare").arg("--no-semantic").run().exits(0);
    assert!(!run.has_ended());

    is_released.store(true, Ordering::Relaxed);
    run.finish().exits(0);
    assert_eq!(nearest_text(&node, "home-docs", "body", "dinner")["ax_path"], "kitchen.md");
    assert_eq!(wait_for_vectors(&node, "other")["done"], 2);
    assert_eq!(node.get("/_autoindex/bare")["vectors"], Value::Null);
}

#[test]
fn refresh_reports_that_it_timed_out_waiting_for_vectors() {
    let is_released = Arc::new(AtomicBool::new(false));
    let gate = Arc::clone(&is_released);
    let endpoint = MockServer::start(move |request| {
        wait_for("the release", || gate.load(Ordering::Relaxed).then_some(()));
        MockReply::embeddings(request)
    });
    let scratch = ScratchDir::new();
    scratch.tree(".", &[("xerj.toml", &endpoint.embedder_config("first"))]);
    let flags = ["--insecure", "-c", "xerj.toml"];
    let node = Node::start_in(scratch, &flags, "impatient_refresh=points");
    create_points(&node);
    for (path, body) in [
        ("_doc/1?refresh", r#"{"note": "a car"}"#),
        ("_bulk?refresh=wait_for", "{\"index\": {}}\n{\"note\": \"rain\", \"n\": 2}\n"),
        ("_delete_by_query?refresh=true", r#"{"query": {"term": {"n": 2}}}"#),
        ("_refresh", ""),
    ] {
        let (status, reply) = node.call("POST", &format!("/points/{path}"), body);
        let hint = &reply["_xerj"]["hints"][0];
        assert!(status < 300 && hint["code"] == "vectors_incomplete", "{path}: {reply}");
        assert!(hint["reason"].as_str().unwrap().contains("stopped waiting"), "{hint}");
    }
    is_released.store(true, Ordering::Relaxed);
    wait_for("a refresh without a hint", || {
        node.call("POST", "/points/_refresh", "").1["_xerj"].is_null().then_some(())
    });
}

#[test]
fn failing_embedder_is_reported_and_retried() {
    let endpoint = MockServer::start(|_| MockReply::new(401, "no such key"));
    let node = start_with(&endpoint);
    let mut run = node.autoindex(&node.scratch.tree("home", &FILES), "home");
    run.run().exits(1).reports_error(&["searchable by words", "401"]);
    assert!(node.wait_for_health("yellow")["problems"].to_string().contains("cannot make vectors"));

    endpoint.set_handler(MockReply::embeddings);
    run.run().exits(0);
    node.wait_for_health("green");
}

/// Starts an embedding endpoint that rejects any request containing "pasta" with `status`.
fn refusing_pasta(status: u16) -> MockServer {
    MockServer::start(move |request| {
        if request.texts().concat().contains("pasta") {
            MockReply::new(status, "against the policy")
        } else {
            MockReply::embeddings(request)
        }
    })
}

#[test]
fn refused_file_is_reported_and_does_not_block_others() {
    let endpoint = refusing_pasta(400);
    let node = start_with(&endpoint);
    let mut run = node.autoindex(&node.scratch.tree("home", &FILES), "home");
    let stderr = run.run().exits(0).stderr;
    let words = ["refuses 1 text", "We cooked", "against the policy"];
    assert!(words.iter().all(|word| stderr.contains(word)), "{stderr}");
    let vectors = wait_for_vectors(&node, "home");
    assert_eq!([&vectors["done"], &vectors["refused"], &vectors["total"]], [1, 1, 2]);
    assert_eq!(nearest_text(&node, "home-docs", "body", "a car")["ax_path"], "garage.md");

    endpoint.set_handler(MockReply::embeddings);
    run.run().exits(0);
    let vectors = wait_for_vectors(&node, "home");
    assert_eq!([&vectors["done"], &vectors["refused"]], [2, 0]);
}

#[test]
fn a_refused_memory_is_kept_with_a_warning() {
    let endpoint = refusing_pasta(400);
    let node = start_with(&endpoint);
    let (_, stored) = node.call("POST", "/_memory/home", r#"{"text": "We cooked pasta"}"#);
    assert!(stored["warnings"][0].as_str().unwrap().contains("against the policy"), "{stored}");
    let (_, recalled) = node.call("POST", "/_memory/home/_recall", r#"{"query": "pasta"}"#);
    assert_eq!(recalled["hits"][0]["id"], stored["id"]);
}

#[test]
fn refused_text_is_counted_while_in_use_and_is_not_resent() {
    let endpoint = refusing_pasta(422);
    let node = start_with(&endpoint);
    create_points(&node);
    let put = |id: u32, note: &str| {
        let path = format!("/points/_doc/{id}?refresh");
        node.call("PUT", &path, &json!({"note": note}).to_string()).1
    };
    let counts = || ["done", "refused", "total"].map(|name| vector_stats(&node)[name].clone());
    write_points(&node, 10..50, true);
    let hint = put(0, "pasta")["_xerj"]["hints"][0].clone();
    assert!(hint["reason"].as_str().unwrap().contains("against the policy"), "{hint}");
    let request_count = endpoint.requests().len();
    put(1, "pasta");
    put(2, "rain");
    assert_eq!(counts(), [41, 2, 43]);
    assert_eq!(endpoint.requests().len(), request_count + 1);
    put(0, "a car");
    assert_eq!(put(1, "an engine")["_xerj"], Value::Null);
    assert_eq!(counts(), [43, 0, 43]);
}

#[test]
fn endpoint_that_refuses_every_text_fails_the_run() {
    let node = start_with(&MockServer::start(|_| MockReply::new(400, "no such model")));
    let mut run = node.autoindex(&node.scratch.tree("home", &FILES), "home");
    run.run().exits(1).reports_error(&["no such model", "default_model"]);
    assert_eq!(node.get("/_autoindex/home")["vectors"]["refused"], 0);
}

#[test]
fn deleted_documents_are_not_found_and_their_space_is_reclaimed() {
    let node = Node::insecure();
    create_points(&node);
    write_points(&node, 0..600, true);
    node.call("POST", "/points/_refresh", "");
    let bytes = || vector_stats(&node)["size_in_bytes"].as_u64().unwrap();
    let full = bytes();
    let most = json!({"query": {"range": {"n": {"gte": 10}}}}).to_string();
    assert_eq!(node.call("POST", "/points/_delete_by_query?refresh=true", &most).1["deleted"], 590);
    wait_for("the room to come back", || (bytes() < full / 40).then_some(()));
    assert_eq!(nearest_point(&node, 505), "5");
    assert_eq!(nearest_text(&node, "points", "note", "note3")["n"], 3);

    write_points(&node, 505..506, true);
    node.call("POST", "/points/_refresh", "");
    assert_eq!(nearest_point(&node, 505), "505");
    assert_eq!(nearest_text(&node, "points", "note", "note505")["n"], 505);
}

#[test]
fn field_suggested_for_an_unknown_one_suits_the_query() {
    let node = Node::insecure();
    let fields = json!({
        "about": {"type": "text"},
        "note": {"type": "semantic_text"},
        "vector2": {"type": "dense_vector", "dims": 2},
        "vector3": {"type": "dense_vector", "dims": 3, "similarity": "dot_product"},
        "wide": {"type": "dense_vector", "dims": 3},
    });
    node.call("PUT", "/mixed", &json!({"mappings": {"properties": fields}}).to_string());
    node.call("PUT", "/mixed/_doc/1?refresh", r#"{"note": "a car"}"#);
    let knn = |vector: &[u8]| json!({"field": "vector", "query_vector": vector, "k": 1});
    for (body, offered) in [
        (json!({"knn": knn(&[1, 2])}), "vector2"),
        (json!({"query": {"knn": knn(&[1, 0, 0])}}), "vector3"),
        (json!({"query": {"bool": {"must_not": {"knn": knn(&[1, 2, 3])}}}}), "wide"),
        (json!({"query": {"semantic": {"field": "abut", "query": "a car"}}}), "note"),
    ] {
        let again = &node.search("mixed", &body)["_xerj"]["hints"][0]["try"]["body"];
        assert!(again.to_string().contains(&format!("\"{offered}\"")), "{body}: {again}");
        assert_eq!(node.call("POST", "/mixed/_search", &again.to_string()).0, 200);
    }
    let hint = &node.search("mixed", &json!({"knn": knn(&[1; 5])}))["_xerj"]["hints"][0];
    assert_eq!(hint["try"], json!({"request": "GET /mixed/_mapping"}));
}

#[test]
fn a_large_store_gets_a_graph_and_newer_rows_are_still_found() {
    let node = Node::insecure();
    create_points(&node);
    write_points(&node, 0..10_000, false);
    node.call("POST", "/points/_refresh", "");
    let entries =
        |folder| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    wait_for("a graph", || {
        let mut generations = entries(node.data_dir.join("indices/1/vectors")).flat_map(entries);
        generations.find(|generation| generation.join("graph-0-10000").exists())
    });
    write_points(&node, 10_000..10_001, false);
    node.call("DELETE", "/points/_doc/99?refresh=true", "");
    assert_eq!(nearest_point(&node, 4242), "4242");
    assert_eq!(nearest_point(&node, 10_000), "10000");
    assert!(["98", "199"].map(Value::from).contains(&nearest_point(&node, 99)));
}
