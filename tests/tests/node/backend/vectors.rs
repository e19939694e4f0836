//! Tests vector search on a backend.
//!
//! The test cluster has no kNN plugin, so a proxy simulates one. This checks what the node sends
//! and how it reads the reply, but not that a real plugin accepts the requests.

use serde_json::{Value, json};

use super::{cluster, forward, node_on, post};
use crate::harness::{MockReply, MockRequest, MockServer, trees};

#[test]
#[ignore = "needs OpenSearch"]
fn without_knn_vector_queries_are_rejected_but_lexical_hybrid_search_works() {
    let cluster = cluster();
    let node = node_on(&cluster.url);
    node.index("notes", trees::NOTES);
    let semantic = json!({"query": {"semantic": {"field": "body", "query": "crash"}}});
    let (status, reply) = node.call("POST", "/notes-docs/_search", &semantic.to_string());
    assert!(
        status == 400 && reply["error"]["reason"].as_str().unwrap().contains("no kNN"),
        "{reply}"
    );

    let queries = ["journal", "crash"].map(|word| json!({"query": {"match": {"body": word}}}));
    let fused = node.search(
        "notes-docs",
        &json!({"query": {"hybrid": {"queries": queries}}, "highlight": {"fields": {"body": {}}}}),
    );
    let best = &fused["hits"]["hits"][0];
    assert!(best["_id"] == "runbook.md" && best["_score"].as_f64() > Some(2.0 / 63.0), "{fused}");
    assert!(best["highlight"]["body"][0].as_str().unwrap().contains("<em>crash</em>"));
    assert_eq!(
        node.search("notes-docs", &json!({"query": {"match": {"body": "crash"}}}))["_xerj"],
        Value::Null
    );
}

/// Removes everything that needs the kNN plugin from a request. A kNN query is replaced by its
/// filter, with a constant score.
fn without_plugin(json: &mut Value) {
    if let Some((_, knn)) = json["knn"].as_object().and_then(|fields| fields.iter().next()) {
        *json = json!({"constant_score": {"filter": knn["filter"], "boost": 0.75}});
    } else if json["type"] == "knn_vector" {
        *json = json!({"type": "float"});
    } else if let Value::Object(members) = json {
        members.remove("index.knn");
        members.values_mut().for_each(without_plugin);
    }
}

#[test]
#[ignore = "needs OpenSearch"]
fn with_knn_vectors_are_stored_but_never_returned() {
    let cluster = cluster();
    let url = cluster.url.clone();
    let proxy = MockServer::start(move |request| {
        if request.path.starts_with("/_cat/plugins") {
            return MockReply::new(200, r#"[{"component": "opensearch-knn"}]"#);
        }
        let rewrite = |line: &str| {
            let mut json = serde_json::from_str(line).unwrap();
            without_plugin(&mut json);
            format!("{json}\n")
        };
        let bytes =
            String::from_utf8_lossy(&request.bytes).lines().map(rewrite).collect::<String>().into();
        forward(&url, &MockRequest { bytes, ..request.clone() })
    });
    let node = node_on(&proxy.url);
    let has_sent = |text: &str| {
        proxy
            .requests()
            .iter()
            .any(|request| String::from_utf8_lossy(&request.bytes).contains(text))
    };

    node.index("notes", trees::NOTES);
    let found = node.search(
        "notes-docs",
        &json!({"query": {"semantic": {"field": "body", "query": "crash", "k": 1}}}),
    );
    assert_eq!(
        (&found["hits"]["total"]["value"], &found["hits"]["max_score"]),
        (&json!(1), &json!(0.75))
    );
    assert!(has_sent(r#""index.knn":true"#) && has_sent(r#"{"knn":{"xerj_vector_"#));

    post(&node, "/_memory/me", json!({"id": "a", "text": "Lunch is at noon", "vector": [1, 0]}));
    assert!(has_sent(r#""vector":{"type":"knn_vector","dimension":2,"#));
    for recall in [json!({"vector": [0, 1]}), json!({"query": "lunch", "semantic": true})] {
        assert_eq!(post(&node, "/_memory/me/_recall", recall)["hits"][0]["id"], "a");
    }
    assert!(
        cluster.call("GET", "/.xerj-memory-me/_doc/a", "").1.to_string().contains("xerj_vector_")
    );
    for shown in [found, node.get("/.xerj-memory-me/_doc/a"), node.get("/.xerj-memory-me/_search")]
    {
        assert!(!shown.to_string().contains("xerj_vector_"), "{shown}");
    }
}
