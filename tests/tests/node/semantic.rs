//! Tests semantic matching in `find` and `_search`, and their replies when it is unavailable.

use serde_json::{Value, json};

use crate::harness::{MockReply, MockServer, Node, RunCommand, ScratchDir};

const NOTES: &[(&str, &str)] = &[
    ("fleet/garage.md", "# Garage\n\nThe automobile is serviced in March.\n"),
    ("home/list.md", "# List\n\nBuy milk and bread.\n"),
];

fn node_with(mock: &MockServer) -> Node {
    let scratch = ScratchDir::new();
    scratch.tree("etc", &[("xerj.toml", &mock.embedder_config("small"))]);
    Node::start_in(scratch, &["--insecure", "--embed-mode", "proxy", "-c", "etc/xerj.toml"], "")
}

fn find(node: &Node, request: Value) -> Value {
    let (status, reply) = node.call("POST", "/notes-docs/_find", &request.to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

#[test]
fn find_matches_semantically_and_falls_back_to_words_when_the_embedder_fails() {
    let mock = MockServer::endpoint();
    let node = node_with(&mock);
    node.index("notes", NOTES);
    let reply = find(&node, json!({"query": "my car", "explain": true}));
    assert_eq!(
        (&reply["hits"][0]["path"], &reply["total"]),
        (&json!("fleet/garage.md"), &json!(1))
    );
    assert!(reply["hits"][0]["explanation"].to_string().contains("meaning"), "{reply}");
    assert_eq!(find(&node, json!({"query": "my car", "path": "home"}))["hits"], json!([]));

    mock.set_handler(|_| MockReply::new(401, "no key"));
    let reply = find(&node, json!({"query": "bread"}));
    assert_eq!(reply["hits"][0]["path"], "home/list.md");
    assert!(reply["words_only"].is_string(), "{reply}");
    let semantic = json!({"query": {"semantic": {"field": "body", "query": "car"}}});
    assert_eq!(node.call("POST", "/notes-docs/_search", &semantic.to_string()).0, 503);
}

#[test]
fn semantic_search_reports_that_a_folder_has_no_vectors() {
    let node = Node::insecure();
    node.autoindex(&node.scratch.tree("notes", NOTES), "notes").arg("--no-semantic").run().exits(0);
    let by_words = node.search("notes-docs", &json!({"query": {"match": {"body": "milk"}}}));
    assert_eq!(by_words["_xerj"], Value::Null);
    let semantic = json!({"query": {"semantic": {"field": "body", "query": "milk"}}});
    let hint = &node.search("notes-docs", &semantic)["_xerj"]["hints"][0];
    assert_eq!(hint["code"], "vectors_incomplete");
    assert!(hint["reason"].as_str().unwrap().contains("--no-semantic"), "{hint}");
}
