//! Tests semantic matching in `find` and `_search`, and their replies when it is unavailable.

use serde_json::{Value, json};

use crate::harness::{MockReply, MockServer, Node, RunCommand, ScratchDir, wait_for};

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
fn the_nearest_passage_is_among_the_first_hits_however_many_match_by_words() {
    let endpoint = MockServer::endpoint();
    let node = node_with(&endpoint);
    let names: Vec<_> = (0..30).map(|number| format!("blue_wagon{number}.md")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "A blue wagon.\n")).collect();
    files.push(("garage.md", "The automobile is in the garage.\n"));
    node.index("notes", &files);
    let reply = find(&node, json!({"query": "blue wagon car"}));
    assert!(
        reply["hits"].as_array().unwrap().iter().any(|hit| hit["path"] == "garage.md"),
        "{reply}"
    );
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

#[test]
fn a_renamed_file_and_a_second_clone_are_not_embedded_again() {
    let mock = MockServer::endpoint();
    let node = node_with(&mock);
    let code = "def start_automobile():\n    return 'engine'\n";
    let root = node.scratch.tree("notes", &[("old/car.py", code), NOTES[0], NOTES[1]]);
    node.autoindex(&root, "notes").run().exits(0);
    let requests = mock.requests().len();
    assert!(requests > 0);

    std::fs::rename(root.join("old"), root.join("new")).unwrap();
    node.autoindex(&root, "notes").run().exits(0);
    let clone = node.scratch.tree("clone", &[("new/car.py", code), NOTES[0], NOTES[1]]);
    node.autoindex(&clone, "clone").run().exits(0);
    for prefix in ["notes", "clone"] {
        wait_for("the vectors", || {
            (node.get(&format!("/_autoindex/{prefix}"))["vectors"]["done"] == 3).then_some(())
        });
    }
    assert_eq!(mock.requests().len(), requests);
    let semantic = json!({"semantic": {"field": "body", "query": "car"}});
    assert!(node.matches("clone-docs", semantic).contains(&"new/car.py".to_owned()));
}

#[test]
fn the_same_passage_in_two_files_has_a_vector_for_each_path() {
    let mock = MockServer::endpoint();
    let node = node_with(&mock);
    let code = "def run():\n    return 1\n";
    node.index("notes", &[("automobile.py", code), ("dinner.py", code)]);
    for (query, path) in [("car", "automobile.py"), ("dinner", "dinner.py")] {
        let search = json!({"query": {"semantic": {"field": "body", "query": query}}});
        assert_eq!(
            node.search("notes-docs", &search)["hits"]["hits"][0]["_source"]["ax_path"],
            path
        );
    }
}

#[test]
fn a_large_folder_gets_its_lexical_vectors_at_the_first_semantic_query() {
    let node = Node::insecure();
    let root = node.scratch.tree("notes", NOTES);
    (0..1000).for_each(|number| std::fs::write(root.join(format!("{number}.cfg")), "x").unwrap());
    node.autoindex(&root, "notes").run().exits(0);
    let vectors = || node.get("/_autoindex/notes")["vectors"].clone();
    assert_eq!((&vectors()["on_demand"], &vectors()["complete"]), (&json!(true), &json!(true)));

    let semantic =
        json!({"query": {"semantic": {"field": "body", "query": "buy milk"}}, "size": 1});
    let reply = node.search("notes-docs", &semantic);
    assert_eq!(reply["hits"]["hits"][0]["_source"]["ax_path"], "home/list.md", "{reply}");
    assert_eq!(reply["_xerj"]["hints"], Value::Null);
    assert_eq!((&vectors()["on_demand"], &vectors()["done"]), (&Value::Null, &json!(1002)));
}
