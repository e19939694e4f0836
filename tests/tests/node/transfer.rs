//! Tests `xerj export` and `xerj import`.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand, ScratchDir};

#[track_caller]
fn send(node: &Node, method: &str, path: &str, body: &str) -> Value {
    let (status, reply) = node.call(method, path, body);
    assert!(status < 300, "{reply}");
    reply
}

#[test]
fn memories_and_links_survive_a_round_trip() {
    let old = Node::insecure();
    let new = Node::start(&[]);
    let scratch = ScratchDir::new();
    let first = "{\"id\": \"a\", \"text\": \"Metric\\nunits\", \"metadata\": {\n\"n\": 1.50}}";
    send(&old, "POST", "/_memory/me", first);
    send(&old, "POST", "/_memory/me", r#"{"id": "b", "text": "Tuesdays", "vector": [1, 2]}"#);
    let link =
        r#"{"src": "a", "dst": "b", "type": "t", "valid_at": 1, "evidence": {"quote": "q"}}"#;
    let edge = send(&old, "POST", "/_graph/me/link", link)["edge_id"].take();
    send(&old, "DELETE", &format!("/_graph/me/link/{}?invalid_at=9", edge.as_str().unwrap()), "");
    send(&old, "PUT", "/other/_doc/1", "{}");

    let path = scratch.path("all.ndjson");
    let file = path.to_str().unwrap();
    old.xerj(&["export", file]).run().exits(0);
    new.xerj(&["import"]).stdin(File::open(&path).unwrap()).run().exits(0);
    for route in ["/_memory/me", "/_graph/me/ego?node=a&as_of=5", "/.xerj-memory-me/_mapping"] {
        assert_eq!(new.get(route), old.get(route), "{route}");
    }
    assert_eq!(new.get("/_graph/me/overview")["edges"]["invalidated"], 1);
    assert_eq!(new.call("GET", "/other", "").0, 404);
    for request in [
        r#"{"vector": [1, 2]}"#,
        r#"{"query": "metrics", "semantic": true}"#,
        r#"{"filter": {"term": {"metadata.n": 1.5}}}"#,
    ] {
        let recall = |node| send(node, "POST", "/_memory/me/_recall", request);
        assert_eq!(recall(&new), recall(&old), "{request}");
    }

    let again = new.xerj(&["import", file]).run().exits(0);
    assert!(again.stderr.contains("added=0 unchanged=3 replaced=0"), "{again:?}");
    assert_eq!(new.get("/.xerj-memory-me/_doc/a")["_version"], 1);

    send(&new, "POST", "/_memory/me", r#"{"id": "a", "text": "Newer"}"#);
    assert!(new.xerj(&["import", file]).run().exits(0).stderr.contains("kept=1"));
    assert_eq!(new.get("/_memory/me")["entries"][0]["text"], "Newer");
    new.xerj(&["import", file, "--replace"]).run().exits(0);
    assert_eq!(new.get("/_memory/me"), old.get("/_memory/me"));
}

#[test]
fn index_is_transferred_with_its_settings_and_aliases() {
    let old = Node::insecure();
    let new = Node::insecure();
    let scratch = ScratchDir::new();
    let definition = json!({"settings": {"max_result_window": 700}, "aliases": {"all": {}}});
    send(&old, "PUT", "/logs", &definition.to_string());
    let line = |n| format!("{{\"index\": {{\"_id\": \"{n}\"}}}}\n{{\"n\": {n}}}\n");
    send(&old, "POST", "/logs/_bulk", &(0..2500).map(line).collect::<String>());
    send(&old, "PUT", "/logs/_settings", r#"{"blocks.write": true}"#);
    old.index("code", &[("a.py", "def total():\n    pass\n")]);

    let exported = old.xerj(&["export", "--index", "*"]).run().exits(0).stdout;
    let path = scratch.tree("in", &[("all", &exported)]).join("all");
    let file = path.to_str().unwrap();
    for _ in 0..2 {
        new.xerj(&["import", file]).run().exits(0);
    }
    assert_eq!(new.get("/all/_count")["count"], 2500);
    assert_eq!(new.get("/logs/_mapping"), old.get("/logs/_mapping"));
    assert_eq!(new.call("PUT", "/logs/_doc/more", "{}").0, 403);
    assert_eq!(new.matches("code-docs", json!({"match": {"body": "total"}})), ["a.py"]);
    send(&new, "PUT", "/code-docs/_doc/more", "{}");

    old.xerj(&["import", file, "--rename", "logs=copy"]).run().exits(0);
    assert_eq!(old.paths("imported-code-docs"), ["a.py"]);
    assert_eq!(old.get("/copy/_count"), old.get("/all/_count"));
}

#[test]
fn damaged_export_file_is_reported_with_a_line_number() {
    let node = Node::insecure();
    let scratch = ScratchDir::new();
    let header = r#"{"xerj_export":1}"#;
    let index = r#"{"index":{"name":"a","mappings":{},"settings":{},"aliases":{}}}"#;
    let good = r#"{"document":{"id":"1","source":{"n":1}}}"#;
    let unfit = r#"{"document":{"id":"2","source":{"n":"x"}}}"#;
    let end = r#"{"end":{"indices":1,"documents":2}}"#;
    let cases: [(&[&str], &[&str]); 9] = [
        (&[], &["line 1", "empty"]),
        (&[good], &["line 1", "not what `xerj export` writes"]),
        (&[r#"{"xerj_export":2}"#], &["line 1", "format 2"]),
        (&[header, good], &["line 2", "before any index"]),
        (&[header, index, good], &["truncated", "line 3"]),
        (&[header, index, &good[..20]], &["line 3 is truncated"]),
        (&[header, index, "nonsense", end], &["line 3 cannot be read"]),
        (&[header, index, good, end], &["line 4", "2 documents"]),
        (&[header, index, good, unfit, end], &["line 4", "refuses"]),
    ];
    for (lines, words) in cases {
        let path = scratch.tree("in", &[("file", &lines.join("\n"))]).join("file");
        node.xerj(&["import", path.to_str().unwrap()]).run().exits(1).reports_error(words);
    }
    assert_eq!(node.get("/a/_count")["count"], 1);
}

#[test]
fn failed_export_keeps_the_previous_file() {
    let node = Node::insecure();
    let scratch = ScratchDir::new();
    let folder = scratch.tree("out", &[("backup", "the last one")]);
    let path = folder.join("backup");
    let export = |index| node.xerj(&["export", path.to_str().unwrap(), "--index", index]).run();
    export("none-*").exits(1).reports_error(&["no index matches"]);

    // Using up all points in time makes the export fail after it has started to write.
    send(&node, "PUT", "/logs/_doc/1", "{}");
    while node.call("POST", "/logs/_pit?keep_alive=5m", "").0 == 200 {}
    export("logs").exits(1).reports_error(&["the export of logs failed"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "the last one");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}
