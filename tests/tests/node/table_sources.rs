//! Tests how rows and hits say which file, sheet and block they come from, and when files changed.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::harness::folders::copy;
use crate::harness::{McpSession, Node, RunCommand, ScratchDir, trees, wait_for};

const BUDGETS: &[(&str, &str)] = &[
    ("budget.csv", "item,cost\nrent,800\nfood,200\n"),
    ("old/a.csv", "item,cost\nrent,700\ncar,50\n"),
    ("old/b.csv", "item,cost\nrent,600\nfood,10\n"),
];

fn sum_of_costs(query: &Value) -> Value {
    json!({"query": query, "aggs": {"total": {"sum": {"field": "cost"}}}})
}

fn hint<'a>(reply: &'a Value, code: &str) -> Option<&'a Value> {
    reply["_xerj"]["hints"].as_array()?.iter().find(|hint| hint["code"] == code)
}

/// Sends a request that a reply has offered.
#[track_caller]
fn follow(node: &Node, offered: &Value) -> Value {
    let (method, path) = offered["request"].as_str().unwrap().split_once(' ').unwrap();
    let (status, reply) = node.call(method, path, &offered["body"].to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

/// Returns the `total` of each bucket of an aggregation, by the bucket's key.
fn totals(aggregation: &Value) -> Value {
    let buckets = aggregation["buckets"].as_array().unwrap().iter();
    buckets
        .map(|bucket| (bucket["key"].as_str().unwrap(), bucket["total"]["value"].clone()))
        .collect()
}

fn touch(path: &Path, seconds: u64) {
    File::open(path).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

#[test]
fn the_query_of_a_map_sums_only_its_files() {
    let node = Node::insecure();
    node.index("home", BUDGETS);
    for (arguments, sum, rows) in [
        (json!({"path": "budget.csv"}), 1000.0, 2),
        (json!({"path": "old"}), 1360.0, 4),
        (json!({"exclude": "old/a.csv"}), 1610.0, 4),
        (json!({}), 2360.0, 6),
    ] {
        let dataset = &node.tool("home-docs", "map", &arguments)["datasets"][0];
        assert_eq!((&dataset["rows"], &dataset["other_rows"]), (&json!(rows), &json!(6 - rows)));
        assert_eq!(follow(&node, &dataset["query"])["aggregations"]["cost"]["sum"], sum);
    }
}

#[test]
fn a_sum_of_several_files_says_so() {
    let node = Node::insecure();
    node.index("home", BUDGETS);
    let rent = sum_of_costs(&json!({"term": {"item": "rent"}}));
    for index in ["home-budget", "home-*"] {
        let reply = node.search(index, &rent);
        let mixed = hint(&reply, "several_tables").unwrap();
        assert!(
            mixed["reason"].as_str().unwrap().contains("3 files [budget.csv, old/a"),
            "{mixed}"
        );
        let separated = follow(&node, &mixed["try"]);
        assert_eq!(
            totals(&separated["aggregations"]["by_file"]),
            json!({"budget.csv": 800.0, "old/a.csv": 700.0, "old/b.csv": 600.0})
        );
        assert_eq!(separated["_xerj"], Value::Null);
    }
    let in_one_file = sum_of_costs(&json!({"term": {"item": "car"}}));
    assert_eq!(node.search("home-budget", &in_one_file)["_xerj"], Value::Null);

    let items = json!({"composite": {"sources": [{"item": {"terms": {"field": "item"}}}]}});
    let reply = node.search("home-budget", &json!({"aggs": {"items": items}}));
    let one_file = follow(&node, &hint(&reply, "several_tables").unwrap()["try"]);
    assert_eq!(one_file["hits"]["total"]["value"], 2);

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let reply = mcp.call_json("xerj_search", json!({"index": "home-budget", "aggs": rent["aggs"]}));
    assert!(hint(&reply, "several_tables").is_some(), "{reply}");
}

#[test]
fn rows_carry_their_sheet() {
    let node = Node::insecure();
    let root = node.scratch.tree("home", &[("note.md", "Costs by month.\n")]);
    let database = rusqlite::Connection::open(root.join("costs.db")).unwrap();
    let statements = "create table jan(item text, cost int); create table feb(item text, cost int);
        insert into jan values ('rent', 800), ('food', 100);
        insert into feb values ('rent', 810), ('soap', 230);";
    database.execute_batch(statements).unwrap();
    drop(database);
    node.autoindex(&root, "home").run().exits(0);

    let sorted = node.search("home-costs", &json!({"sort": [{"ax_sheet": "desc"}]}));
    assert_eq!(sorted["hits"]["hits"][0]["_source"]["ax_sheet"], "jan");
    let february = node.search("home-costs", &sum_of_costs(&json!({"term": {"ax_sheet": "feb"}})));
    assert_eq!(february["aggregations"]["total"]["value"], 1040.0);
    assert_eq!(february["_xerj"], Value::Null);
    let both = node.search("home-costs", &sum_of_costs(&json!({"match_all": {}})));
    let separated = follow(&node, &hint(&both, "several_tables").unwrap()["try"]);
    assert_eq!(
        totals(&separated["aggregations"]["by_sheet"]),
        json!({"feb": 1040.0, "jan": 900.0})
    );

    let map = node.tool("home-docs", "map", &json!({}));
    assert_eq!(map["datasets"][0]["columns"][2]["name"], "ax_sheet");
    let found = node.tool("home-docs", "grep", &json!({"pattern": "soap"}));
    assert_eq!(
        found["tables"],
        json!([{"index": "home-docs", "path": "costs.db", "sheet": "feb",
                "columns": ["item", "cost"], "rows": 2, "dataset": "home-costs"}])
    );
}

#[test]
fn a_sum_names_the_remark_on_its_column() {
    let node = Node::insecure();
    let rows = (1..=30).map(|n| format!("part {n},{},7\n", n * 7)).collect::<String>();
    let doubtful = format!("item,cost,stock\n{rows}lamp,about ten,7\n");
    node.index("home", &[("a.csv", &doubtful), ("b.csv", "item,cost,stock\nrug,5,1\nbed,9,4\n")]);
    let reply = node.search("home-a", &sum_of_costs(&json!({"match_all": {}})));
    let remark = hint(&reply, "table_remark").unwrap();
    assert!(remark["reason"].as_str().unwrap().starts_with("a.csv, column [cost]: "), "{remark}");
    assert_eq!(follow(&node, &remark["try"])["hits"][0]["path"], "a.csv");

    let other_file = sum_of_costs(&json!({"term": {"ax_path": "b.csv"}}));
    let other_column = json!({"aggs": {"total": {"sum": {"field": "stock"}}}});
    for body in [other_file, other_column] {
        assert_eq!(hint(&node.search("home-a", &body), "table_remark"), None);
    }
}

#[test]
fn a_hit_names_its_columns_and_dataset_once() {
    let node = Node::insecure();
    node.index("home", BUDGETS);
    let fixture = ("tests/data/case.csv", "word,weight\nrent,1\nlease,5\n");
    node.index("home", &[("main.py", "def pay():\n    pass\n"), fixture]);
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    for (tool, arguments) in [
        ("xerj_find", json!({"query": "rent"})),
        ("xerj_grep", json!({"pattern": "rent"})),
        ("xerj_read", json!({"path": "budget.csv:3-3"})),
    ] {
        let text = mcp.call(tool, arguments).unwrap();
        assert_eq!(text.matches("columns of ").count(), 1, "{text}");
        assert!(text.contains(": item, cost; dataset home-budget"), "{text}");
    }
    let text = mcp.call("xerj_grep", json!({"pattern": "rent", "path": "tests"})).unwrap();
    assert!(text.contains("tests/data/case.csv: word, weight; dataset home-case"), "{text}");
}

#[test]
fn mcp_searches_many_datasets_of_its_own_folder() {
    let scratch = ScratchDir::new();
    for n in 0..45 {
        scratch.tree("shop", &[(&format!("t{n}.csv"), &format!("name,c{n}\nOslo,4\nRome,9\n"))]);
    }
    let mut mcp = McpSession::connect(&mut scratch.xerj(&["mcp", "--folder", "shop"]));
    let arguments = json!({"index": "*", "size": 0, "query": {"term": {"name": "Oslo"}}});
    wait_for("a row of each table", || {
        mcp.call("xerj_search", arguments.clone())
            .ok()
            .filter(|reply| reply.contains(r#""value":45"#))
    });
}

#[test]
fn a_file_has_its_own_date_after_a_touch_and_in_a_second_worktree() {
    let node = Node::insecure();
    let first = node.scratch.tree("first", &[("a.md", "Roof.\n"), BUDGETS[0]]);
    trees::write_many(&first, 100);
    touch(&first.join("a.md"), 1_000_000_000);
    touch(&first.join("budget.csv"), 1_100_000_000);
    node.autoindex(&first, "first").run().exits(0);
    let dates = |index: &str| -> Value {
        let body =
            json!({"query": {"range": {"ax_modified": {"lt": "2010"}}}, "sort": ["ax_modified"]});
        let reply = node.search(index, &body);
        let hits = reply["hits"]["hits"].as_array().unwrap().iter();
        hits.map(|hit| json!([hit["_id"], hit["_source"]["ax_modified"]])).collect()
    };
    let budget = json!(["budget.csv", "2004-11-09T11:33:20.000Z"]);
    assert_eq!(dates("first-docs"), json!([["a.md", "2001-09-09T01:46:40.000Z"], budget]));

    touch(&first.join("a.md"), 1_200_000_000);
    node.autoindex(&first, "first").run().exits(0);
    let touched = json!([budget, ["a.md", "2008-01-10T21:20:00.000Z"]]);
    assert_eq!(dates("first-docs"), touched);
    assert_eq!(node.get("/first-docs/_doc/a.md")["_source"]["ax_modified"], touched[1][1]);
    let oldest =
        node.search("first-docs", &json!({"aggs": {"a": {"min": {"field": "ax_modified"}}}}));
    assert_eq!(oldest["aggregations"]["a"]["value_as_string"], budget[1]);

    let second = node.scratch.path("second");
    copy(&first, &second);
    touch(&second.join("a.md"), 900_000_000);
    touch(&second.join("budget.csv"), 1_700_000_000);
    node.autoindex(&second, "second").run().exits(0);
    assert_eq!(dates("second-docs"), json!([["a.md", "1998-07-09T16:00:00.000Z"]]));
    assert_eq!(dates("first-docs"), touched);
}
