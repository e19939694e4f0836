//! Tests memories under kills and concurrent writes, and the MCP tools other than the code tools.
//!
//! `tests/rest/memory.rest` covers the rest of the memory API.

use rustix::process::Signal;
use serde_json::{Map, Value, json};

use crate::harness::{ClosedPort, McpSession, MockServer, Node, RunCommand, ScratchDir, wait_for};

fn recall(node: &Node, request: &Value) -> Vec<Value> {
    let (status, reply) = node.call("POST", "/_memory/me/_recall", &request.to_string());
    assert_eq!(status, 200, "{reply}");
    reply["hits"].as_array().unwrap().iter().map(|hit| hit["id"].clone()).collect()
}

#[test]
fn what_is_acknowledged_is_recalled_in_every_mode_after_a_kill() {
    let mut node = Node::insecure();
    let memory = json!({"id": "a", "text": "Deployments happen on Tuesdays", "vector": [1, 2]});
    assert_eq!(node.call("POST", "/_memory/me", &memory.to_string()).0, 201);
    node.stop(Signal::KILL);
    node.start_again();
    for request in [
        json!({}),
        json!({"query": "tuesday"}),
        json!({"query": "deploying", "semantic": true}),
        json!({"vector": [2, 1]}),
    ] {
        assert_eq!(recall(&node, &request), ["a"], "{request}");
    }
}

#[test]
fn concurrent_stores_of_one_text_give_one_memory() {
    let node = Node::insecure();
    let store = || node.call("POST", "/_memory/me", r#"{"text": "Only once", "dedup": true}"#).1;
    let replies = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(store)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(replies.iter().filter(|reply| reply["created"] == true).count(), 1, "{replies:?}");
    assert!(replies.iter().all(|reply| reply["id"] == replies[0]["id"]), "{replies:?}");
    assert_eq!(node.get("/_memory/me")["count"], 1);
}

#[test]
fn metadata_accepts_many_keys_and_is_returned_verbatim() {
    let node = Node::insecure();
    let many: Map<_, _> = (0..3000).map(|key| (format!("key{key}"), json!(key))).collect();
    let memory = json!({"id": "many", "text": "Many keys", "metadata": many});
    assert_eq!(node.call("POST", "/_memory/me", &memory.to_string()).0, 201);
    let verbatim = r#"{"z": 1.10, "a": 123456789012345678901234}"#;
    let memory = format!(r#"{{"text": "Exact", "metadata": {verbatim}}}"#);
    assert_eq!(node.call("POST", "/_memory/me", &memory).0, 201);
    assert_eq!(recall(&node, &json!({"filter": {"term": {"metadata.key2999": 2999}}})), ["many"]);

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let reply = mcp.call("xerj_memory_recall", json!({"namespace": "me", "k": 1})).unwrap();
    assert!(reply.contains(verbatim), "{reply}");
}

#[test]
fn memories_are_stored_while_the_embedder_is_down() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let config = format!("[embedding]\ndefault_endpoint = {:?}\ndefault_model = \"m\"\n", port.url);
    let config = scratch.tree("config", &[("xerj.toml", &config)]).join("xerj.toml");
    let flags = ["--insecure", "--embed-mode", "proxy", "-c", config.to_str().unwrap()];
    let node = Node::start_in(scratch, &flags, "");
    let memory = r#"{"id": "a", "text": "Still stored", "dedup": true}"#;
    let (status, reply) = node.call("POST", "/_memory/me", memory);
    assert_eq!(status, 201, "{reply}");
    assert!(reply["warnings"][0].as_str().unwrap().contains("the memory is stored"), "{reply}");
    assert_eq!(recall(&node, &json!({"query": "stored"})), ["a"]);
    let again = r#"{"text": "Still stored", "dedup": true}"#;
    assert_eq!(node.call("POST", "/_memory/me", again).1["deduplicated"], true);
}

#[test]
fn a_real_embedder_drops_a_paraphrase_and_keeps_another_fact() {
    let scratch = ScratchDir::new();
    scratch.tree(".", &[("xerj.toml", &MockServer::endpoint().embedder_config("m"))]);
    let node = Node::start_with(scratch, &["--insecure", "-c", "xerj.toml"], &[]);
    let store = |text: &str| {
        node.call("POST", "/_memory/me", &json!({"text": text, "dedup": true}).to_string()).1
    };
    // The endpoint gives all of these one vector.
    let facts = ["The car is in bay 80", "The car is in bay 81", "The car is not in bay 81"];
    for fact in facts {
        assert_eq!(store(fact)["created"], true, "{fact}");
    }
    for fact in facts {
        let reply = store(&fact.replace("car", "automobile"));
        assert_eq!((&reply["deduplicated"], &reply["text"]), (&json!(true), &json!(fact)));
    }
}

#[test]
fn namespace_without_a_stems_field_is_searchable_and_gains_the_field() {
    let node = Node::insecure();
    assert_eq!(node.call("POST", "/_memory/model", r#"{"text": "x"}"#).0, 201);
    let mut definition = node.get("/.xerj-memory-model/_mapping")[".xerj-memory-model"].take();
    definition["mappings"]["properties"].as_object_mut().unwrap().remove("stems").unwrap();
    assert_eq!(node.call("PUT", "/.xerj-memory-me", &definition.to_string()).0, 200);
    let old = r#"{"text": "Tuesdays", "stored_at": 1}"#;
    assert_eq!(node.call("PUT", "/.xerj-memory-me/_doc/old?refresh", old).0, 201);
    assert_eq!(recall(&node, &json!({"query": "tuesday"})), ["old"]);

    assert_eq!(node.call("POST", "/_memory/me", r#"{"id": "new", "text": "Deployments"}"#).0, 201);
    assert_eq!(recall(&node, &json!({"query": "deploy"})), ["new"]);
    assert_eq!(recall(&node, &json!({"query": "tuesday"})), ["old"]);
}

#[test]
fn nested_arguments_may_arrive_as_strings_over_mcp() {
    let node = Node::insecure();
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    for (id, n) in [("a", 1), ("b", 2)] {
        let memory = json!({"namespace": "me", "id": id, "text": id, "metadata": {"n": n}});
        mcp.call_json("xerj_memory_store", memory);
    }
    let evidence = json!({"quote": 404, "source": "", "offset": "12", "line": "3"});
    let link = json!({"brain": "me", "src": "a", "dst": "b", "type": "t", "evidence": evidence});
    let edge = mcp.call_json("xerj_brain_link", link)["edge"].take();
    assert_eq!(edge["evidence"], json!({"quote": "404", "offset": 12, "line": 3}));

    let graph =
        json!({"mode": "blend", "seeds": "[\"a\"]", "hops": "2", "types": "t, u", "weight": "0.5"});
    let filter = json!([{"term": {"metadata.n": 2}}, r#"{"match_all": {}}"#]);
    for filter in [filter.to_string().into(), filter] {
        let request = json!({"namespace": "me", "graph": graph, "filter": filter});
        let hits = mcp.call_json("xerj_memory_recall", request)["hits"].take();
        assert_eq!((&hits[0]["id"], &hits[1]), (&json!("b"), &Value::Null));
    }
    let misspelt = json!({"namespace": "me", "graph": {"mode": "blend", "seeds": "a", "hop": 1}});
    assert!(mcp.call("xerj_memory_recall", misspelt).unwrap_err().contains("`hop`"));
}

#[test]
fn listing_of_all_eighteen_tools_is_small() {
    let scratch = ScratchDir::new();
    let port = ClosedPort::new();
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url]));
    let listing = mcp.request("tools/list", json!({}))["result"].take();
    let tools = listing["tools"].as_array().unwrap();
    assert_eq!((tools.len(), &tools[8]["name"]), (18, &json!("xerj_search")));
    assert!(listing.to_string().len() < 17_000, "{}", listing.to_string().len());
    for tool in tools {
        let name = tool["name"].as_str().unwrap();
        assert!(mcp.initialize_result["instructions"].as_str().unwrap().contains(name), "{name}");
    }

    let mut mcp =
        McpSession::connect(&mut scratch.xerj(&["mcp", "--url", &port.url, "--tools", "code"]));
    assert_eq!(
        mcp.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(),
        9
    );
    assert!(!mcp.initialize_result["instructions"].as_str().unwrap().contains("xerj_memory"));
}

#[test]
fn searches_over_mcp_leave_out_vectors_and_whole_files() {
    let node = Node::insecure();
    let mapping = r#"{"mappings": {"properties": {"v": {"type": "dense_vector", "dims": 2}}}}"#;
    assert_eq!(node.call("PUT", "/shapes", mapping).0, 200);
    for (name, vector) in [("east", [1, 0]), ("north", [0, 1]), ("between", [1, 1])] {
        let source = json!({"name": name, "v": vector}).to_string();
        assert_eq!(node.call("PUT", &format!("/shapes/_doc/{name}?refresh",), &source).0, 201);
    }
    node.index("notes", &[("a.md", "# A\n\nThe journal is replayed after a crash.\n")]);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));

    let mut nearest = json!({"index": "shapes", "field": "v", "query_vector": "[1, 0]", "k": "1"});
    let hits = mcp.call_json("xerj_vector_search", nearest.clone())["hits"]["hits"].take();
    assert_eq!((&hits[0]["_source"], &hits[1]), (&json!({"name": "east"}), &Value::Null));
    nearest["_source"] = json!(["v"]);
    let reply = mcp.call_json("xerj_vector_search", nearest);
    assert_eq!(reply["hits"]["hits"][0]["_source"], json!({"v": [1, 0]}));

    let knn = json!({"knn": {"field": "v", "query_vector": [1, 0], "k": 2}});
    let queries = json!([{"query": {"match": {"name": "between"}}}, {"query": knn}]);
    let reply = mcp.call_json("xerj_hybrid_search", json!({"index": "shapes", "queries": queries}));
    assert_eq!(reply["hits"]["hits"][0]["_source"], json!({"name": "between"}));

    let mut near = json!({"index": "notes-docs", "field": "body", "query": "replaying crashes"});
    let hit = mcp.call_json("xerj_semantic_search", near.clone())["hits"]["hits"][0].take();
    assert_eq!(
        (&hit["_source"]["ax_path"], &hit["_source"]["body"]),
        (&json!("a.md"), &Value::Null)
    );
    assert!(hit["fields"]["_passage"].to_string().contains("replayed"), "{hit}");
    near["index"] = json!("note-docs");
    assert!(mcp.call("xerj_semantic_search", near).unwrap_err().contains("notes-docs"));
}

#[test]
fn the_personal_node_needs_no_index_and_exports_its_memories() {
    let scratch = ScratchDir::new();
    let folder = scratch.tree("notes", &[("a.md", "The journal is replayed after a crash.\n")]);
    let mut mcp =
        McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", folder.to_str().unwrap()]));
    wait_for("the folder's vectors", || {
        let near = json!({"field": "body", "query": "replaying crashes"});
        mcp.call("xerj_semantic_search", near).ok().filter(|reply| reply.contains("a.md"))
    });
    mcp.call_json("xerj_memory_store", json!({"namespace": "me", "text": "Metric units"}));
    mcp.close().exits(0);
    scratch.xerj(&["stop"]).run().exits(0);
    assert!(scratch.xerj(&["export", "--personal"]).run().exits(0).stdout.contains("Metric units"));
}

#[test]
fn memories_and_links_work_over_mcp() {
    let node = Node::insecure();
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let memory = json!({"namespace": "me", "text": "Metric units", "id": "", "metadata": "{}"});
    let id = mcp.call_json("xerj_memory_store", memory)["id"].take();
    let reply = mcp.call_json("xerj_memory_recall", json!({"namespace": "me", "query": "unit"}));
    assert_eq!(reply["hits"][0]["id"], id);

    let link = json!({"brain": "me", "src": id, "dst": "a b&c", "type": "t", "valid_at": "1000"});
    let edge_id = mcp.call_json("xerj_brain_link", link)["edge_id"].take();
    let unlink =
        json!({"brain": "me", "edge_id": edge_id, "invalid_at": "2020-01-01T01:00:00+01:00"});
    assert_eq!(mcp.call_json("xerj_brain_unlink", unlink)["invalidated"], true);
    let ego = json!({"brain": "me", "node": "a b&c", "as_of": 2000, "types": ["t", "u"]});
    assert_eq!(mcp.call_json("xerj_brain_ego", ego)["edges"][0]["edge_id"], edge_id);
    let overview = mcp.call_json("xerj_brain_overview", json!({"brain": "me"}));
    assert_eq!(overview["edges"]["invalidated"], 1);
}
