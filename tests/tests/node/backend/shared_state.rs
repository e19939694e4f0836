//! Tests that nodes which share a cluster see each other's changes.

use std::fs;

use serde_json::{Value, json};

use super::{cluster, node_on, post};
use crate::harness::{Node, RunCommand, trees};

#[test]
#[ignore = "needs OpenSearch"]
fn shards_combine_into_the_whole_tree_for_any_shard_count() {
    let cluster = cluster();
    let nodes = [(); 3].map(|()| node_on(&cluster.url));
    let embedded = Node::insecure();
    // Each node has its own copy of the tree, at a different path.
    let roots = nodes.each_ref().map(|node| node.scratch.path("tree"));
    roots.iter().for_each(|root| trees::write_many(root, 40));
    // The copies' documents are compared below, and they include the files' dates.
    for (root, file) in roots.iter().flat_map(|root| (0..40).map(move |file| (root, file))) {
        let opened = fs::File::open(root.join(format!("part{}/m{file}.py", file % 7))).unwrap();
        opened.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let start = |number: usize, shard: &str| {
        nodes[number].autoindex(&roots[number], "tree").args(["--shard", shard]).start()
    };
    let grep = |number: usize| {
        post(&nodes[number], "/tree-docs/_grep", json!({"pattern": r"def step_\d+_3\b"}))
    };

    start(0, "1/2").finish().exits(0);
    assert_eq!(grep(2)["indices"][0]["unfinished_shards"], json!(["2/2"]));
    assert_eq!(
        nodes[2].search("tree-docs", &json!({"size": 0}))["_xerj"]["hints"][0]["code"],
        "index_incomplete"
    );
    start(1, "2/2").finish().exits(0).has_summary("files=40");
    for number in 0..3 {
        let reply = grep(number);
        let state = &grep(number)["indices"][0];
        assert_eq!(
            (&reply["total"], &state["unchecked"], &state["stale"]),
            (&json!(40), &json!(true), &Value::Null)
        );
    }

    for (root, file) in roots.iter().flat_map(|root| (0..10).map(move |file| (root, file))) {
        fs::remove_file(root.join(format!("part{}/m{file}.py", file % 7))).unwrap();
    }
    start(0, "1/2").finish().exits(0);
    assert!((31..40).contains(&nodes[2].paths("tree-docs").len()));
    for mut run in [start(0, "3/3"), start(1, "1/3"), start(2, "2/3")] {
        run.finish().exits(0);
    }
    embedded.autoindex(&roots[0], "tree").run().exits(0);
    assert_eq!(nodes[1].contents("tree-docs"), embedded.contents("tree-docs"));
    assert_eq!(nodes[0].get("/_autoindex/tree")["unfinished_shards"], Value::Null);

    let mut fresh = nodes[0].autoindex(&roots[0], "tree");
    fresh.args(["--shard", "1/2", "--fresh"]).run().exits(1).reports_error(&["other shards"]);
    nodes[1].xerj(&["autoindex", "remove", "tree"]).run().exits(0);
    assert_eq!(nodes[0].get("/_autoindex")["folders"], json!([]));
    assert_eq!(
        cluster.call("GET", "/_cat/indices?format=json&expand_wildcards=all&h=index", "").1,
        json!([{"index": ".xerj-catalogue"}])
    );
}

#[test]
#[ignore = "needs OpenSearch"]
fn node_without_the_files_answers_every_tool_and_marks_replies_unchecked() {
    let cluster = cluster();
    let writer = node_on(&cluster.url);
    let reader = node_on(&cluster.url);
    let embedded = Node::insecure();
    let root = writer.scratch.tree("shop", trees::SHOP);
    writer.scratch.tree("shop", &[("sales.csv", "city,sum\nNew York,3\n")]);
    for node in [&writer, &embedded] {
        node.autoindex(&root, "shop").run().exits(0);
    }
    for (tool, arguments) in [
        ("find", json!({"query": "what the user pays", "path": "*.py"})),
        ("grep", json!({"pattern": "sum\\(\\w+"})),
        ("def", json!({"name": "total"})),
        ("references", json!({"name": "total", "relation": "callers"})),
        ("read", json!({"path": "cart.py", "symbol": "due"})),
        ("map", json!({})),
    ] {
        let [own, shared, alone] = [&writer, &reader, &embedded]
            .map(|node| post(node, &format!("/shop-docs/_{tool}"), arguments.clone()));
        let places = |reply: &Value| {
            let mut hits = reply["hits"].as_array().unwrap().clone();
            hits.iter_mut().for_each(|hit| hit["score"] = Value::Null);
            hits
        };
        assert!(!places(&alone).is_empty());
        assert_eq!(places(&shared), places(&alone), "{tool}");
        assert_eq!(
            (&own["indices"][0]["unchecked"], &shared["indices"][0]["unchecked"]),
            (&Value::Null, &json!(true))
        );
    }
    let query = json!({"match": {"body": "refund"}});
    let search = json!({"query": query, "_source": ["ax_path"], "fields": ["_passage"]});
    let [shared, alone] = [&reader, &embedded].map(|node| node.search("shop-docs", &search));
    assert_eq!(
        (&shared["_savings"], &shared["hits"]["hits"][0]["fields"]),
        (&alone["_savings"], &alone["hits"]["hits"][0]["fields"])
    );
    assert_eq!(reader.matches("shop-*", json!({"match": {"city": "york"}})), ["sales.csv"]);

    // The indices have the same names in the cluster as on the nodes.
    for (index, field, word) in [("shop-docs", "defs", "open_drawer"), ("shop-sales", "sum", "3")] {
        assert!(
            cluster.call("GET", &format!("/{index}/_count?q={field}:{word}"), "").1["count"]
                .as_u64()
                > Some(0)
        );
    }
    let other = reader.scratch.tree("other", trees::NOTES);
    reader.autoindex(&other, "shop").run().exits(1).reports_error(&["belongs to"]);
}

#[test]
#[ignore = "needs OpenSearch"]
fn keys_memories_and_links_are_visible_on_every_node_immediately() {
    let cluster = cluster();
    let [one, other] = [(); 2].map(|()| Node::start(&["--backend", &cluster.url]));
    post(&one, "/_memory/mine", json!({"id": "a", "text": "Deployments go out on Monday"}));
    post(&one, "/_memory/theirs", json!({"text": "A secret"}));
    post(&other, "/_graph/mine/link", json!({"src": "a", "dst": "b", "type": "about"}));
    assert_eq!(one.get("/_graph/mine/ego?node=a")["edges"][0]["dst"], "b");

    let role = json!({"indices": [{"names": [".xerj-memory-mine"], "privileges": ["read"]}]});
    let key = post(
        &one,
        "/_security/api_key",
        json!({"name": "agent", "role_descriptors": {"own": role}}),
    );
    let recall = |namespace| {
        other
            .try_call(
                key["encoded"].as_str(),
                "POST",
                &format!("/_memory/{namespace}/_recall"),
                r#"{"query": "deploy"}"#,
            )
            .unwrap()
    };
    assert_eq!((&recall("mine").1["hits"][0]["id"], recall("theirs").0), (&json!("a"), 403));
    one.call("DELETE", "/_security/api_key", &json!({"ids": [key["id"]]}).to_string());
    assert_eq!(recall("mine").0, 401);
}

#[test]
#[ignore = "needs OpenSearch"]
fn concurrent_writers_share_one_index_and_one_mapping() {
    let cluster = cluster();
    let nodes = [(); 3].map(|()| node_on(&cluster.url));
    std::thread::scope(|scope| {
        for (number, node) in nodes.iter().enumerate() {
            scope.spawn(move || {
                (0..5).for_each(|n| {
                    drop(post(node, "/log/_doc?refresh", json!({format!("f{number}{n}"): n})))
                })
            });
        }
    });
    assert_eq!(nodes[0].get("/log/_count")["count"], 15);
    assert_eq!(
        nodes[1].get("/log/_mapping")["log"]["mappings"]["properties"].as_object().unwrap().len(),
        15
    );
    assert_eq!(nodes[2].get("/log/_count?q=f03:3")["count"], 1);
}

#[test]
#[ignore = "needs OpenSearch"]
fn foreign_indices_are_hidden_and_never_modified() {
    let cluster = cluster();
    for index in ["orders", "code-docs"] {
        cluster.call("PUT", &format!("/{index}/_doc/1?refresh"), r#"{"a": 1}"#);
    }
    let node = node_on(&cluster.url);
    assert_eq!(node.get("/_count")["count"], 0);
    assert_eq!(node.call("DELETE", "/orders", "").0, 404);
    let (status, reply) = node.call("PUT", "/orders/_doc/1", "{}");
    assert!(status == 400 && reply.to_string().contains("did not make"), "{reply}");
    assert_eq!(node.call("PUT", "/.xerj-catalogue", "").0, 400);
    let mut fresh = node.autoindex(&node.scratch.tree("code", trees::CODE), "code");
    fresh.arg("--fresh").run().exits(1).reports_error(&["did not make"]);
    assert_eq!(cluster.call("GET", "/orders,code-docs/_count?q=a:1", "").1["count"], 2);
}

#[test]
#[ignore = "needs OpenSearch"]
fn takeover_requires_the_same_tree_and_reports_an_ended_watch() {
    let cluster = cluster();
    let [one, other] = [(); 2].map(|()| node_on(&cluster.url));
    let root = one.scratch.path("tree");
    trees::write_many(&root, 12);
    one.autoindex(&root, "tree").args(["--shard", "1/2", "--watch"]).run().exits(0);
    let state = &post(&one, "/tree-docs/_grep", json!({"pattern": "nowhere"}))["indices"][0];
    assert_eq!([&state["watched"], &state["unchecked"]], [false, true]);

    let mut unrelated = other.autoindex(&other.scratch.tree("notes", trees::NOTES), "tree");
    unrelated.args(["--shard", "1/2"]).run().exits(1).reports_error(&["has only 0 of"]);
    let taken = other.autoindex(&root, "tree").args(["--shard", "1/3"]).run().exits(0);
    assert!(taken.stderr.contains("ended a watch"), "{taken:?}");
    assert!(one.get("/_autoindex/tree")["warnings"][0].as_str().unwrap().contains("watch rests"));
    one.autoindex(&root, "tree").args(["--shard", "2/3"]).run().exits(0);
    assert_eq!(one.get("/_autoindex/tree")["watch"], true);
}
