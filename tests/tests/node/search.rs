//! Tests which files `_search` matches, and the extra information in its replies.

use serde_json::{Value, json};

use crate::harness::trees::{CODE, NOTES};
use crate::harness::{McpSession, Node, RunCommand, ScratchDir, wait_for};

#[test]
fn queries_match_the_fields_of_files() {
    let node = Node::insecure();
    node.index("mixed", &[CODE, NOTES, &[("zh.md", "数据库连接超时以后请重试。\n")]].concat());
    let python = json!({"term": {"language": "python"}});
    let has_defs = json!({"exists": {"field": "symbol_count"}});
    let either = json!([{"match": {"body": "journal"}}, {"match": {"body": "crash"}}]);
    let cases = [
        (json!({"match": {"defs": "MERGE_ALL"}}), "src/caller.py"),
        (json!({"match": {"defs": "merge"}}), ""),
        (json!({"match": {"defs": "function"}}), ""),
        (
            json!({"match": {"defs": {"query": "function merge_all", "operator": "and"}}}),
            "src/caller.py",
        ),
        (json!({"match_phrase": {"body": "struct segmentreader { offset"}}), "src/lib.rs"),
        (json!({"match_phrase": {"body": "the CheckPoint journal"}}), "runbook.md"),
        (json!({"match_phrase": {"body": "struct segment offset"}}), ""),
        (json!({"match": {"body": "连接库连"}}), ""),
        (json!({"term": {"_id": "zh.md"}}), "zh.md"),
        (json!({"exists": {"field": "lang*"}}), "src/caller.py src/ingest.py src/lib.rs"),
        (json!({"exists": {"field": "symbols.nope"}}), ""),
        (json!({"match_phrase": {"defs": "struct SegmentReader"}}), "src/lib.rs"),
        (json!({"match": {"body": "segmentreader"}}), "src/lib.rs"),
        (json!({"match": {"body": "pipeline"}}), "src/ingest.py"),
        (json!({"match": {"body": "merge_all"}}), "src/caller.py"),
        (json!({"match": {"body": "连接"}}), "zh.md"),
        (json!({"match": {"body": "接连"}}), ""),
        (json!({"match": {"body": {"query": "lead journal", "operator": "and"}}}), "onboarding.md"),
        (
            json!({"match": {"body": {"query": "crash node zebra", "minimum_should_match": "-1"}}}),
            "runbook.md",
        ),
        (json!({"match_phrase": {"body": "def merge_segments(parts)"}}), "src/ingest.py"),
        (
            json!({"match_phrase": {"body": {"query": "replays checkpoint", "slop": 1}}}),
            "runbook.md",
        ),
        (
            json!({"multi_match": {"query": "runbook merge_all", "fields": ["title^2", "d*"]}}),
            "runbook.md src/caller.py",
        ),
        (json!({"term": {"ax_path": "src/lib.rs"}}), "src/lib.rs"),
        (json!({"term": {"body": "Runbook"}}), ""),
        (json!({"term": {"symbol_count": 1}}), "src/caller.py"),
        (json!({"match": {"nowhere": "journal"}}), ""),
        (json!({"bool": {"must_not": has_defs}}), "onboarding.md runbook.md zh.md"),
        (json!({"bool": {"filter": python, "should": either}}), "src/caller.py src/ingest.py"),
        (
            json!({"bool": {"filter": python, "should": either, "minimum_should_match": 1}}),
            "src/ingest.py",
        ),
        (json!({"bool": {"should": either, "minimum_should_match": 2}}), "runbook.md"),
        (json!({"bool": {"should": either, "minimum_should_match": 3}}), ""),
        (json!({"match_phrase_prefix": {"defs": "struct SegmentR"}}), "src/lib.rs"),
        (json!({"match_phrase_prefix": {"body": "checkpoint jour"}}), "runbook.md"),
        (json!({"match": {"defs": {"query": "merge_al", "fuzziness": 1}}}), "src/caller.py"),
        (json!({"wildcard": {"defs": "*struct"}}), ""),
        (json!({"ids": {"values": ["zh.md", "runbook.md#1"]}}), "zh.md"),
        (json!({"query_string": {"query": "defs:Merge_* -ax_path:*.py"}}), "src/lib.rs"),
        (json!({"query_string": {"query": "连接 OR symbol_count:<2"}}), "src/caller.py zh.md"),
    ];
    let mut wrong = Vec::new();
    for (query, expected) in cases {
        let found = node.matches("mixed-*", query.clone()).join(" ");
        wrong.extend(
            (found != expected).then(|| format!("{query} gives [{found}], not [{expected}]")),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn index_expressions_select_indices_and_pages_do_not_overlap() {
    let node = Node::insecure();
    node.index("code", CODE);
    node.index("notes", NOTES);
    for (expression, count) in [("*", 5), ("_all,-code-*", 2), ("code-docs,notes-*", 5), ("x*", 0)]
    {
        assert_eq!(node.get(&format!("/{expression}/_count"))["count"], count, "{expression}");
    }
    let id = |from| {
        node.get(&format!("/_search?size=1&from={from}"))["hits"]["hits"][0]["_id"].to_string()
    };
    assert_eq!((0..5).map(id).collect::<std::collections::HashSet<_>>().len(), 5);
    assert_eq!(node.call("GET", "/_search?sise=3", "").0, 400);
}

#[test]
fn an_agent_sorts_highlights_and_aggregates_files() {
    let node = Node::insecure();
    node.index("code", CODE);
    let reply = McpSession::connect(&mut node.xerj(&["mcp"])).call_json(
        "xerj_search",
        json!({
            "index": "code-*",
            "query": {
                "query_string": {"query": "body:segments AND (defs:merge_all OR language:rust)"}
            },
            "sort": r#"[{"symbol_count": "asc"}]"#,
            "_source": false,
            "highlight": {"fields": {"body": {"fragment_size": 0}, "defs": {}}},
            "aggs": {"by": {"terms": {"field": "language"}}},
        }),
    );
    let first = &reply["hits"]["hits"][0];
    assert_eq!((&first["_id"], &first["sort"]), (&json!("src/caller.py"), &json!([1])), "{reply}");
    assert_eq!(first["highlight"]["body"][0], "from ingest import merge_<em>segments</em>");
    assert_eq!(first["highlight"]["defs"], json!(["function <em>merge_all</em>"]));
    let buckets = json!([{"key": "python", "doc_count": 1}, {"key": "rust", "doc_count": 1}]);
    assert_eq!(reply["aggregations"]["by"]["buckets"], buckets);

    let of_symbols = r#"{"aggs": {"by": {"terms": {"field": "symbols.kind"}}}}"#;
    assert_eq!(node.call("POST", "/code-docs/_search", of_symbols).0, 400);
}

#[test]
fn scroll_slices_return_each_document_once_and_an_idle_scroll_expires() {
    let node = Node::insecure();
    let bulk: String = (0..500).map(|n| format!("{{\"index\":{{}}}}\n{{\"n\":{n}}}\n")).collect();
    assert_eq!(node.call("POST", "/rows/_bulk?refresh", &bulk).1["errors"], false);
    let next = |reply: &Value, keep: &str| {
        let body = json!({"scroll_id": reply["_scroll_id"], "scroll": keep});
        node.call("POST", "/_search/scroll", &body.to_string())
    };
    let mut seen = Vec::new();
    for id in 0..3 {
        let body = json!({"size": 7, "slice": {"id": id, "max": 3}});
        let mut reply = node.call("POST", "/rows/_search?scroll=1m", &body.to_string()).1;
        while let Some(hits) = reply["hits"]["hits"].as_array().filter(|hits| !hits.is_empty()) {
            seen.extend(hits.iter().map(|hit| hit["_source"]["n"].as_u64().unwrap()));
            reply = next(&reply, "1m").1;
        }
        wait_for("the scroll to run out", || (next(&reply, "1ms").0 == 404).then_some(()));
    }
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..500));
}

#[test]
fn top_hits_do_not_depend_on_track_total_hits() {
    let node = Node::insecure();
    let mut rng = fastrand::Rng::with_seed(5);
    let mut words = |count| {
        let word = |_| format!("w{} ", (rng.f32().powi(4) * 300.0) as u32);
        (0..count).map(word).collect::<String>()
    };
    let line = |n| format!("{{\"index\":{{}}}}\n{}\n", json!({"text": words(3 + n % 9)}));
    let bulk: String = (0..7000).map(line).collect();
    assert_eq!(node.call("POST", "/many/_bulk?refresh", &bulk).1["errors"], false);
    for count in (2..6).cycle().take(40) {
        let query = json!({"match": {"text": words(count)}});
        let hits = |total: bool| {
            node.search("many", &json!({"query": query, "track_total_hits": total}))["hits"]["hits"]
                .take()
        };
        assert_eq!(hits(false), hits(true), "{query}");
    }
}

#[test]
fn savings_are_the_bytes_that_were_not_sent() {
    let node = Node::insecure();
    node.index("code", CODE);
    let source_bytes = |reply: &Value| -> usize {
        reply["hits"]["hits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["_source"].to_string().len())
            .sum()
    };
    let whole = node.search("code-docs", &json!({}));
    let narrow = node.search("code-docs", &json!({"_source": ["ax_path", "symbols.name"]}));
    assert_eq!(whole["_savings"], Value::Null);
    assert_eq!(narrow["_savings"]["bytes"], source_bytes(&whole) - source_bytes(&narrow));
    assert_eq!(narrow["_savings"]["measured"], "exact");
    assert_eq!(narrow["hits"]["hits"][0]["_source"]["symbols"][0].as_object().unwrap().len(), 1);
}

#[test]
fn request_suggested_by_a_hint_works_unchanged() {
    let node = Node::insecure();
    node.index("code", CODE);
    for (index, field) in [("cod-docs", "defs"), ("cod-*", "defs"), ("code-docs", "def")] {
        let body = json!({"query": {"match": {field: "merge_all"}}}).to_string();
        let (_, reply) = node.call("POST", &format!("/{index}/_search"), &body);
        let attempt = &reply["_xerj"]["hints"][0]["try"];
        let (method, path) = attempt["request"].as_str().unwrap().split_once(' ').unwrap();
        let (_, again) = node.call(method, path, &attempt["body"].to_string());
        assert_eq!(again["hits"]["hits"][0]["_id"], "src/caller.py", "{reply}");
    }
}

#[test]
fn extractor_caps_are_configurable_and_files_over_them_stay_searchable() {
    let scratch = ScratchDir::new();
    let settings = "[extractor]\nmax_symbols = 1\nmax_parse_bytes = 100\nspeed = 11\n";
    scratch.tree("etc", &[("xerj.toml", settings)]);
    let node = Node::start_in(scratch, &["--insecure", "-c", "etc/xerj.toml"], "");
    assert!(node.process.stderr().contains("extractor.speed"));

    let long = format!("def far():\n    pass\n{}", "# filler\n".repeat(20));
    let files = [("two.py", "def one(): pass\ndef two(): pass\n"), ("long.py", &long)];
    let run = node.autoindex(&node.scratch.tree("code", &files), "code").run().exits(0);
    assert!(
        run.stderr.contains("max_symbols") && run.stderr.contains("max_parse_bytes"),
        "{run:#?}"
    );
    assert_eq!(node.matches("code-docs", json!({"match": {"defs": "one two far"}})), ["two.py"]);
    assert_eq!(node.definitions("code-docs", "two"), [""; 0]);
    assert_eq!(
        node.matches("code-docs", json!({"match": {"body": "two far"}})),
        ["long.py", "two.py"]
    );
}
