//! Tests how a folder's index behaves alongside mapped indices and aliases.

use serde_json::{Value, json};

use crate::harness::Node;
use crate::harness::trees::{CODE, CODE_PATHS};

/// Starts a node with a folder's index, and a mapped index whose name looks like a folder's.
fn node_with_both() -> Node {
    let node = Node::insecure();
    node.index("code", CODE);
    assert_eq!(node.call("PUT", "/notes-docs", "").0, 200);
    node
}

#[test]
fn folder_index_is_listed_but_cannot_be_modified() {
    let node = node_with_both();
    let listing = node.get("/_cat/indices?h=index,docs.count");
    assert_eq!(listing, format!("code-docs  {}\nnotes-docs 0\n", CODE_PATHS.len()));
    assert_eq!(
        node.get("/code-docs")["code-docs"]["mappings"]["properties"]["ax_path"]["type"],
        "keyword"
    );
    assert_eq!(node.get("/_stats")["_all"]["total"]["docs"]["count"], CODE_PATHS.len());
    assert_eq!(node.call("POST", "/_refresh", "").1["_shards"]["successful"], 2);

    for (method, path, body) in [
        ("PUT", "/code-docs", ""),
        ("DELETE", "/code-docs,notes-docs", ""),
        ("PUT", "/code-docs/_mapping", "{}"),
        ("PUT", "/code-docs/_settings", r#"{"refresh_interval": "5s"}"#),
        ("POST", "/_aliases", r#"{"actions": [{"remove_index": {"index": "code-docs"}}]}"#),
    ] {
        let (status, reply) = node.call(method, path, body);
        assert_eq!(status, 400, "{method} {path}: {reply}");
    }
    let (_, refusal) = node.call("DELETE", "/code-docs", "");
    assert!(refusal["error"]["reason"].as_str().unwrap().contains("autoindex"), "{refusal}");
    assert_eq!(node.get("/_cat/indices?h=index,docs.count"), listing);
}

#[test]
fn code_tools_reject_mapped_indices_and_filtered_aliases() {
    let node = node_with_both();
    let filtered = json!({"filter": {"term": {"language": "rust"}}}).to_string();
    assert_eq!(node.call("PUT", "/code-docs/_alias/current", "").0, 200);
    assert_eq!(node.call("PUT", "/code-docs/_alias/rust", &filtered).0, 200);
    let define = |index: &str| -> (u16, Value) {
        node.call("POST", &format!("/{index}/_def"), r#"{"name": "merge_all"}"#)
    };

    for index in ["current", "*-docs", "_all"] {
        assert_eq!(define(index).1["hits"][0]["index"], "code-docs", "{index}");
    }
    for (index, cause) in [("notes-docs", "holds documents"), ("rust", "has a filter")] {
        let (status, reply) = define(index);
        assert_eq!(status, 400);
        assert!(reply["error"]["reason"].as_str().unwrap().contains(cause), "{reply}");
    }
    let (status, reply) = define("notes-*");
    assert_eq!(status, 404);
    assert_eq!(reply["_xerj"]["hints"][0]["try"]["request"], "POST /code-docs/_def");
}
