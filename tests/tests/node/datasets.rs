//! Tests datasets, which expose the rows of tables as the indices `<prefix>-<dataset>`.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{McpSession, Node, RunCommand, ScratchDir, wait_for};

const SALES: &str = "City,Amount,Day,Paid\nNew York,10,2024-03-15,true\nOslo,30,2024-03-16,false\n\
                     York,20,2024-03-17,true\n";
const MORE_SALES: &str =
    "paid,day,amount,city\ntrue,2024-04-01,2.5,Rome\nfalse,2024-04-02,1.5,Oslo\n";
/// A table whose columns, once sorted, take the same positions as those of [`SALES`].
const STAFF: &str = "age,body,title\n41,Anna,7\n52,Oslo,8\n";
const SHOP: &[(&str, &str)] =
    &[("notes.md", "# Offices\n\nWe sell in Oslo.\n"), ("sales.csv", SALES), ("staff.csv", STAFF)];

/// Runs a search, and returns the field `name` of each hit as a JSON array.
#[track_caller]
fn column(node: &Node, index: &str, body: Value, name: &str) -> Value {
    let reply = node.search(index, &body);
    reply["hits"]["hits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["_source"][name].clone())
        .collect()
}

#[track_caller]
fn aggregated(node: &Node, index: &str, aggregation: Value) -> Value {
    node.search(index, &json!({"size": 0, "aggs": {"a": aggregation}}))["aggregations"]["a"].take()
}

/// Returns the name, the mapping and the rows (with their ids) of each dataset under `prefix`.
fn dump_datasets(node: &Node, prefix: &str) -> Vec<(String, Value, Vec<Value>)> {
    let mappings = node.get(&format!("/{prefix}-*,-{prefix}-docs/_mapping"));
    let describe = |(index, mapping): (&String, &Value)| {
        let reply = node.search(index, &json!({"size": 100}));
        let hits = reply["hits"]["hits"].as_array().unwrap().iter();
        let rows = hits.map(|hit| json!([hit["_id"], hit["_source"]])).collect();
        (index[prefix.len() + 1..].to_owned(), mapping.clone(), rows)
    };
    mappings.as_object().unwrap().iter().map(describe).collect()
}

fn dataset_names(node: &Node, prefix: &str) -> Vec<String> {
    dump_datasets(node, prefix).into_iter().map(|(name, ..)| name).collect()
}

#[test]
fn rows_are_typed_records() {
    let node = Node::insecure();
    let run = node.index("shop", SHOP);
    assert!(format!("{run:?}").contains("files=3 records=8 datasets=3 junk_files=0"), "{run:?}");
    let cities = |query: Value| column(&node, "shop-sales", json!({"query": query}), "city");
    assert_eq!(cities(json!({"match_all": {}})), json!(["New York", "Oslo", "York"]));
    assert_eq!(cities(json!({"range": {"amount": {"gt": 15}}})), json!(["Oslo", "York"]));
    assert_eq!(cities(json!({"range": {"day": {"lt": "2024-03-16"}}})), json!(["New York"]));
    assert_eq!(cities(json!({"term": {"paid": false}})), json!(["Oslo"]));
    assert_eq!(cities(json!({"term": {"city": "York"}})), json!(["York"]));
    assert_eq!(cities(json!({"term": {"city.keyword": "New York"}})), json!(["New York"]));
    assert_eq!(cities(json!({"match": {"city": "york"}})), json!(["York", "New York"]));
    assert_eq!(cities(json!({"match_phrase": {"city": "new york"}})), json!(["New York"]));
    assert_eq!(cities(json!({"query_string": {"query": "oslo AND amount:>5"}})), json!(["Oslo"]));
    assert_eq!(cities(json!({"bool": {"must_not": {"term": {"paid": true}}}})), json!(["Oslo"]));
    assert_eq!(cities(json!({"term": {"ax_locator": "line 3"}})), json!(["Oslo"]));
    assert_eq!(
        cities(json!({"ids": {"values": ["sales.csv#0.3", "staff.csv#0.1"]}})),
        json!(["York"])
    );
    let sorted = column(&node, "shop-sales", json!({"sort": [{"city": "desc"}]}), "amount");
    assert_eq!(sorted, json!([20, 30, 10]));

    assert_eq!(aggregated(&node, "shop-sales", json!({"sum": {"field": "amount"}}))["value"], 60.0);
    let all = json!({"terms": {"field": "body", "min_doc_count": 0}});
    assert_eq!(aggregated(&node, "shop-staff", all)["buckets"].as_array().unwrap().len(), 2);
    let marked =
        json!({"query": {"match": {"city": "new"}}, "highlight": {"fields": {"city": {}}}});
    let hit = node.search("shop-sales", &marked)["hits"]["hits"][0].take();
    assert_eq!(hit["highlight"]["city"], json!(["<em>New</em> York"]));
    assert_eq!(
        node.get("/shop-sales/_doc/sales.csv%230.2")["_source"],
        json!({"city": "Oslo", "amount": 30, "day": "2024-03-16", "paid": false,
               "ax_path": "sales.csv", "ax_locator": "line 3"})
    );
    assert_eq!(node.call("GET", "/shop-sales/_doc/staff.csv%230.1", "").0, 404);
    assert_eq!(node.get("/shop-staff/_count")["count"], 2);
    assert_eq!(node.get("/_cat/indices/shop-sales?format=json")[0]["docs.count"], "3");
    assert!(node.get("/shop-*/_field_caps?fields=day")["fields"]["day"]["date"].is_object());
    for (method, path) in [("PUT", "/shop-sales/_doc/1"), ("DELETE", "/shop-sales")] {
        let (status, reply) = node.call(method, path, if method == "PUT" { "{}" } else { "" });
        assert!(status == 400 && reply.to_string().contains("mirrors the folder"), "{reply}");
    }
}

#[test]
fn a_value_that_does_not_fit_is_kept_and_not_indexed() {
    let node = Node::insecure();
    let rows = (1..=60).map(|n| format!("{n},2024-03-15\n")).collect::<String>();
    node.index("odd", &[("t.csv", &format!("n,day\n{rows}several,2024\n"))]);
    for (name, kept) in [("n", "several"), ("day", "2024")] {
        let without = json!({"query": {"bool": {"must_not": {"exists": {"field": name}}}}});
        assert_eq!(column(&node, "odd-t", without, name), json!([kept]));
    }
}

#[test]
fn incremental_changes_give_the_same_datasets_as_a_fresh_index() {
    let mut node = Node::insecure();
    node.index("shop", SHOP);
    let root = node.scratch.path("shop");
    node.index("shop", &[("april_sales.csv", MORE_SALES)]);
    assert_eq!(dataset_names(&node, "shop"), ["sales", "staff"]);
    let amounts = column(&node, "shop-sales", json!({}), "amount");
    assert_eq!(amounts, json!([2.5, 1.5, 10, 30, 20]));
    assert_eq!(aggregated(&node, "shop-*", json!({"sum": {"field": "amount"}}))["value"], 64.0);

    node.index("shop", &[("staff.csv", "age,body,title\n63,Cleo,9\n")]);
    assert_eq!(column(&node, "shop-staff", json!({}), "age"), json!([63]));
    fs::rename(root.join("staff.csv"), root.join("Docs.csv")).unwrap();
    node.index("shop", &[("z/sales.csv", "city,amount,day,paid\nBern,2024-01-01,true,1.5\n")]);
    assert_eq!(dataset_names(&node, "shop"), ["docs_2", "sales", "sales_2"]);
    node.autoindex(&root, "fresh").run().exits(0);
    assert_eq!(dump_datasets(&node, "shop"), dump_datasets(&node, "fresh"));

    node.stop(Signal::KILL);
    node.start_again();
    assert_eq!(dump_datasets(&node, "shop"), dump_datasets(&node, "fresh"));

    fs::remove_file(root.join("april_sales.csv")).unwrap();
    fs::remove_file(root.join("Docs.csv")).unwrap();
    node.index("shop", &[]);
    let datasets = dump_datasets(&node, "shop");
    assert_eq!((datasets.len(), datasets[0].2.len()), (2, 3));
    assert_eq!(datasets[0].1["mappings"]["properties"]["amount"]["type"], "long");
}

#[test]
fn every_table_gets_a_dataset() {
    let node = Node::insecure();
    let table =
        |n: usize| (format!("t{n:02}.csv"), format!("name,c{n}\n{}", "Oslo,1\n".repeat(n + 2)));
    let tables: Vec<_> = (0..70).map(table).collect();
    let files: Vec<_> = tables.iter().map(|(path, text)| (&**path, &**text)).collect();
    node.index("many", &files);
    let status = node.get("/_autoindex/many");
    assert_eq!((&status["datasets"], &status["text_only_tables"]), (&json!(71), &json!(0)));
    assert_eq!(aggregated(&node, "many-t00", json!({"sum": {"field": "c0"}}))["value"], 2.0);

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let map = mcp.call("xerj_map", json!({})).unwrap();
    assert!(map.len() < 2500 && map.contains("dataset many-t69: 71 rows"), "{map}");

    // A dataset is opened only if it can match.
    let reply = node.search("many-*", &json!({"query": {"term": {"c60": 1}}}));
    assert_eq!(reply["hits"]["total"]["value"], 62);
    assert_eq!(
        (&reply["_shards"]["total"], &reply["_shards"]["skipped"]),
        (&json!(71), &json!(37))
    );
    let without = json!({"query": {"bool": {"must_not": {"term": {"c60": 1}}}}});
    assert_eq!(node.search("many-*", &without)["_shards"]["skipped"], 0);
}

#[test]
fn index_pattern_covers_files_and_dataset_rows() {
    let node = Node::insecure();
    let root = node.scratch.tree("shop", SHOP);
    node.autoindex(&root, "shop").run().exits(0);
    let semantic = json!({"semantic": {"field": "body", "query": "offices"}});
    let words = json!({"match": {"body": "oslo"}});
    let hybrid = json!({"hybrid": {"queries": [{"query": semantic}, {"query": words}]}});
    for query in [&semantic, &words, &hybrid] {
        let body = json!({"query": query, "fields": ["_passage"], "_source": ["ax_path"]});
        wait_for("the note", || {
            let reply = node.search("shop-*", &body);
            assert_eq!(reply["_shards"]["failed"], 0);
            reply["hits"].to_string().contains("We sell").then_some(())
        });
    }
    let reply = node.search("shop-*", &json!({"query": {"term": {"city": "Oslo"}}}));
    assert_eq!((&reply["hits"]["total"]["value"], &reply["_xerj"]), (&json!(1), &Value::Null));

    let sorted = json!({"sort": [{"amount": "desc"}]});
    assert_eq!(column(&node, "shop-*", sorted.clone(), "amount"), json!([30, 20, 10]));
    assert_eq!(node.search("shop-*", &sorted)["_shards"]["failed"], 2);
    let titled = json!({"query": {"match": {"title": "offices"}}});
    assert_eq!(column(&node, "shop-*", titled, "ax_path"), json!(["notes.md"]));
    let wrong_type = r#"{"query": {"term": {"amount": "much"}}}"#;
    assert_eq!(node.call("POST", "/shop-*/_search", wrong_type).0, 400);

    for index in ["shop-*", "shop-sales"] {
        let (_, found) = node.call("POST", &format!("/{index}/_grep"), r#"{"pattern": "We sell"}"#);
        assert_eq!(found["total"], 1, "{found}");
    }
}

#[test]
fn map_shows_columns_and_a_working_example_query() {
    let node = Node::insecure();
    node.index("shop", SHOP);
    let (_, map) = node.call("POST", "/shop-docs/_map", r#"{"path": "sales.csv"}"#);
    let [sales] = &map["datasets"].as_array().unwrap()[..] else { panic!("{map}") };
    assert_eq!(
        sales["columns"][1],
        json!({"name": "amount", "type": "long", "examples": [10, 30, 20]})
    );
    let (method, path) = sales["query"]["request"].as_str().unwrap().split_once(' ').unwrap();
    let (_, reply) = node.call(method, path, &sales["query"]["body"].to_string());
    assert_eq!(reply["aggregations"]["amount"]["sum"], 60.0);

    let text = node.xerj(&["autoindex", "map", "shop"]).run().exits(0).stdout;
    assert!(
        text.contains("dataset shop-sales: 3 rows of sales.csv\n  city keyword: \"New York\""),
        "{text}"
    );
}

#[test]
fn dataset_avoids_name_clashes_and_supports_aliases_scrolls_and_exports() {
    let node = Node::insecure();
    let other = Node::insecure();
    assert_eq!(node.call("PUT", "/shop-staff/_doc/1?refresh=true", "{}").0, 201);
    node.index("shop", SHOP);
    assert_eq!(node.get("/shop-staff/_count")["count"], 1);
    assert_eq!(node.get("/shop-staff_2/_count")["count"], 2);

    node.call("PUT", "/shop-sales/_alias/paid", r#"{"filter": {"term": {"paid": true}}}"#);
    assert_eq!(node.get("/paid/_count")["count"], 2);
    let (_, page) = node.call("POST", "/shop-sales/_search?scroll=1m", r#"{"size": 2}"#);
    let next = json!({"scroll_id": page["_scroll_id"]}).to_string();
    let (_, page) = node.call("POST", "/_search/scroll", &next);
    assert_eq!(page["hits"]["hits"][0]["_source"]["city"], "York");

    let path = node.scratch.path("sales.ndjson");
    node.xerj(&["export", path.to_str().unwrap(), "--index", "shop-sales"]).run().exits(0);
    other.xerj(&["import", path.to_str().unwrap()]).run().exits(0);
    assert_eq!(dump_datasets(&other, "shop")[0], dump_datasets(&node, "shop")[0]);

    fs::remove_file(node.scratch.path("shop/sales.csv")).unwrap();
    node.index("shop", &[]);
    assert_eq!(node.call("GET", "/_alias/paid", "").0, 404);
}

#[test]
fn large_table_keeps_its_row_order_and_ids() {
    let node = Node::insecure();
    let rows = (1..=9000).map(|n| format!("{n},{}\n", "x".repeat(60))).collect::<String>();
    node.index("long", &[("t.csv", &format!("n,padding\n{rows}"))]);
    assert_eq!(column(&node, "long-t", json!({"from": 8998}), "n"), json!([8999, 9000]));
    assert_eq!(node.get("/long-t/_doc/t.csv%230.7777")["_source"]["n"], 7777);
    assert_eq!(aggregated(&node, "long-t", json!({"sum": {"field": "n"}}))["value"], 40_504_500.0);
}

#[test]
fn mcp_searches_the_datasets_of_its_folder() {
    let scratch = ScratchDir::new();
    scratch.tree("shop", SHOP);
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let arguments = json!({"index": "ax-shop-sales", "query": {"term": {"amount": 30}}});
    let reply = wait_for("the dataset", || mcp.call("xerj_search", arguments.clone()).ok());
    assert!(reply.contains("Oslo"), "{reply}");
}
