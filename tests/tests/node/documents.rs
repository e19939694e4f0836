//! Tests that acknowledged writes are durable and are applied exactly once.
//!
//! `tests/rest/documents.rest` covers the replies of the document API.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::trees::CODE;
use crate::harness::{Node, RunCommand, ScratchDir, http_agent, wait_for};

const CLIENTS: usize = 4;

/// A client that makes random writes to its own documents, and tracks their expected state.
struct Client {
    name: usize,
    rng: fastrand::Rng,
    /// The expected source of each document, by id.
    sources: BTreeMap<String, Value>,
    /// The id and the intended source of a write that got no answer, and so may have been applied.
    unconfirmed: Option<(String, Option<Value>)>,
    last_seq_no: Option<u64>,
}

impl Client {
    fn new(name: usize) -> Self {
        let rng = fastrand::Rng::with_seed(name as u64);
        Self { name, rng, sources: BTreeMap::new(), unconfirmed: None, last_seq_no: None }
    }

    /// Makes one random write, and returns whether it was acknowledged. Each round uses new field
    /// names, so that the mapping keeps growing.
    fn write(&mut self, node: &Node, round: usize) -> bool {
        let id = format!("{}-{}", self.name, self.rng.usize(..25));
        let field = format!("f{round}_{}", self.rng.usize(..5));
        let value = self.rng.u32(..);
        let part = json!({ &field: value });
        let (method, route, body, after) = match (self.rng.usize(..4), self.sources.get(&id)) {
            (0, _) => ("DELETE", "_doc", String::new(), None),
            (1, Some(source)) => {
                let mut merged = source.clone();
                merged[&field] = json!(value);
                ("POST", "_update", json!({ "doc": part }).to_string(), Some(merged))
            }
            _ => ("PUT", "_doc", part.to_string(), Some(part)),
        };
        let refresh = self.rng.usize(..40) == 0;
        match node.try_call(None, method, &format!("/log/{route}/{id}?refresh={refresh}"), &body) {
            Ok((_, reply)) if reply["result"].is_string() => {
                assert!(reply["_seq_no"].as_u64() > self.last_seq_no, "{reply}");
                self.last_seq_no = reply["_seq_no"].as_u64();
                self.set(id, after);
                true
            }
            Ok((status, reply)) => panic!("{method} {id}: {status} {reply}"),
            Err(_) => {
                self.unconfirmed = Some((id, after));
                false
            }
        }
    }

    /// Asks the node whether the unconfirmed write was applied, and updates the expected state.
    fn resolve_unconfirmed(&mut self, node: &Node) {
        if let Some((id, after)) = self.unconfirmed.take()
            && node.call("GET", &format!("/log/_doc/{id}"), "").1.get("_source") == after.as_ref()
        {
            self.set(id, after);
        }
    }

    fn set(&mut self, id: String, source: Option<Value>) {
        match source {
            Some(source) => self.sources.insert(id, source),
            None => self.sources.remove(&id),
        };
    }
}

#[track_caller]
fn assert_index_matches(node: &Node, clients: &[Client]) {
    let expected: BTreeMap<_, _> =
        clients.iter().flat_map(|client| client.sources.clone()).collect();
    let reply = node.search("log", &json!({"size": 1000}));
    let hits = reply["hits"]["hits"].as_array().unwrap();
    let entry = |hit: &Value| (hit["_id"].as_str().unwrap().to_owned(), hit["_source"].clone());
    assert_eq!(hits.iter().map(entry).collect::<BTreeMap<_, _>>(), expected);
    assert_eq!(hits.len(), expected.len());

    // Query each document by its last field, which was added to the mapping most recently.
    let term = |source: &Value| {
        let (field, value) = source.as_object().unwrap().iter().next_back().unwrap();
        json!({"term": { field: value }})
    };
    let query = json!({"bool": {"should": expected.values().map(term).collect::<Vec<_>>()}});
    let reply = node.search("log", &json!({"query": query, "size": 0}));
    assert_eq!(reply["hits"]["total"]["value"], expected.len());
}

#[test]
fn acknowledged_writes_survive_a_kill_of_the_whole_node() {
    let mut node = Node::insecure();
    node.call("PUT", "/log", "");
    let mut clients: Vec<_> = (0..CLIENTS).map(Client::new).collect();
    for round in 0..3 {
        let stages = node.stage_processes();
        let acknowledged = AtomicUsize::new(0);
        let supervisor = rustix::process::Pid::from_raw(node.process.pid() as i32).unwrap();
        thread::scope(|scope| {
            for client in &mut clients {
                scope.spawn(|| {
                    while client.write(&node, round) {
                        acknowledged.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }
            wait_for("writes", || (acknowledged.load(Ordering::Relaxed) > 100).then_some(()));
            rustix::process::kill_process(supervisor, Signal::KILL).unwrap();
            stages.iter().for_each(|stage| stage.kill());
        });
        node.process.finish();
        wait_for("the stages to end", || {
            (!stages.iter().any(|stage| stage.is_running())).then_some(())
        });
        node.start_again();
        node.wait_for_health("green");
        clients.iter_mut().for_each(|client| client.resolve_unconfirmed(&node));
        node.call("POST", "/log/_refresh", "");
        assert_index_matches(&node, &clients);
    }
}

#[test]
fn clients_do_not_notice_that_the_indexer_dies() {
    let node = Node::insecure();
    node.call("PUT", "/log", "");
    let mut clients: Vec<_> = (0..CLIENTS).map(Client::new).collect();
    for round in 0..2 {
        let indexer = node.stage("indexer");
        let acknowledged = AtomicUsize::new(0);
        thread::scope(|scope| {
            for client in &mut clients {
                scope.spawn(|| {
                    for _ in 0..50 {
                        assert!(client.write(&node, round));
                        if acknowledged.fetch_add(1, Ordering::Relaxed) == 60 {
                            indexer.kill();
                        }
                    }
                });
            }
        });
    }
    // Each write takes one sequence number, so a duplicate write would raise the last one.
    let last_seq_no = clients.iter().map(|client| client.last_seq_no).max().flatten();
    assert_eq!(last_seq_no, Some(2 * 50 * CLIENTS as u64 - 1));
    node.call("POST", "/log/_refresh", "");
    assert_index_matches(&node, &clients);
}

#[test]
fn write_with_a_lost_reply_is_applied_once() {
    let node = Node::start_in(ScratchDir::new(), &["--insecure"], "crash_before_answering=fatal");
    let lines = [
        json!({"index": {"_index": "calm"}}),
        json!({"n": 1}),
        json!({"update": {"_index": "fatal", "_id": "a"}}),
        json!({"doc": {"n": 2}}),
        json!({"create": {"_index": "fatal", "_id": "a"}}),
        json!({"n": 3}),
        json!({"index": {"_index": "fatal"}}),
        json!({"n": 4}),
    ];
    let body: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let (_, reply) = node.call("POST", "/_bulk?refresh", &body);
    let items = reply["items"].as_array().unwrap().iter();
    let items = items.flat_map(|item| item.as_object().unwrap().values());
    let outcomes: Vec<_> = items.map(|item| json!([item["status"], item["_seq_no"]])).collect();
    assert_eq!(json!(outcomes), json!([[201, 0], [404, null], [201, 0], [201, 1]]));
    assert_eq!(node.get("/_pipeline/indexer")["processes"][0]["restarts"], 1);
    assert_eq!(node.get("/calm,fatal/_count")["count"], 3);
}

#[test]
fn concurrent_updates_of_one_document_lose_nothing() {
    let node = Node::insecure();
    node.call("PUT", "/counters/_doc/1", r#"{"count": 0}"#);
    let increment = || {
        let seen = node.get("/counters/_doc/1");
        let path = format!("/counters/_update/1?if_seq_no={}&if_primary_term=1", seen["_seq_no"]);
        let body = json!({"doc": {"count": seen["_source"]["count"].as_u64().unwrap() + 1}});
        let (status, reply) = node.call("POST", &path, &body.to_string());
        assert!(status == 200 || status == 409, "{reply}");
        (status == 200).then_some(())
    };
    thread::scope(|scope| {
        for client in 0..CLIENTS {
            let node = &node;
            scope.spawn(move || {
                for step in 0..10 {
                    wait_for("an increment", increment);
                    let body = json!({"doc": {"seen": { format!("{client}_{step}"): true }}});
                    assert_eq!(node.call("POST", "/counters/_update/1", &body.to_string()).0, 200);
                }
            });
        }
    });
    let document = node.get("/counters/_doc/1");
    assert_eq!(document["_source"]["count"], CLIENTS * 10);
    assert_eq!(document["_source"]["seen"].as_object().unwrap().len(), CLIENTS * 10);
    assert_eq!(document["_version"], CLIENTS * 20 + 1);
}

#[test]
fn indices_beyond_the_writer_limit_refresh_and_trim_their_journals() {
    let node = Node::insecure();
    let line =
        |n| format!("{}\n{}\n", json!({"index": {"_index": format!("i{n}")}}), json!({"n": n}));
    let (_, reply) = node.call("POST", "/_bulk", &(0..20).map(line).collect::<String>());
    assert_eq!(reply["errors"], false);
    wait_for("the refreshes", || (node.get("/i*/_count")["count"] == 20).then_some(()));

    // The next write confirms to the indexer that the gateway received the bulk's answer.
    node.call("PUT", "/i0/_doc/1", "{}");
    let journal = node.data_dir.join("indices/20/journal");
    wait_for("the journal to be trimmed", || {
        let mut segments = fs::read_dir(&journal).unwrap().flatten();
        segments.all(|file| file.metadata().is_ok_and(|file| file.len() == 0)).then_some(())
    });
}

#[test]
fn source_is_returned_byte_for_byte() {
    let node = Node::insecure();
    let source = "{ \"z\" : 1.10,\t\"a\": \"\\u00e9\", \"big\": 1E2 }";
    node.call("PUT", "/notes/_doc/1?refresh", source);
    for route in ["_source/1", "_doc/1", "_doc/1?realtime=false"] {
        let mut response = http_agent().get(format!("{}/notes/{route}", node.url)).call().unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(text.contains(source), "{route}: {text}");
    }
}

#[test]
fn folder_index_is_read_only() {
    let node = Node::insecure();
    node.index("shop", CODE);
    let (path, text) = CODE[0];
    let id = path.replace('/', "%2F");
    assert_eq!(node.get(&format!("/shop-docs/_doc/{id}"))["_source"]["body"], text);
    let (_, reply) =
        node.call("POST", "/shop-docs/_mget", &json!({"ids": [path, "no"]}).to_string());
    assert_eq!(
        (&reply["docs"][0]["found"], &reply["docs"][1]["found"]),
        (&json!(true), &json!(false))
    );

    node.call("PUT", "/shop-docs/_alias/code", "");
    for (method, route, body) in [
        ("PUT", "/shop-docs/_doc/1", "{}"),
        ("DELETE", "/code/_doc/1", ""),
        ("POST", "/code/_delete_by_query", r#"{"query": {"match_all": {}}}"#),
    ] {
        let (status, reply) = node.call(method, route, body);
        assert!(status == 400 && reply.to_string().contains("mirrors"), "{route}: {reply}");
    }
    node.call("DELETE", "/_autoindex/shop", "");
    assert_eq!(node.call("GET", "/code/_doc/1", "").0, 404);

    node.call("PUT", "/shop-docs/_doc/1", "{}");
    let folder = node.scratch.path("shop");
    node.autoindex(&folder, "shop").run().reports_error(&["`shop-docs`", "--prefix"]);
}
