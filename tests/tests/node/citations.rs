//! Tests the main use case: indexing a tree, and getting a definition's file and line.

use serde_json::{Value, json};

use crate::harness::trees::{CODE, NOTES};
use crate::harness::{McpSession, Node, RunCommand};

const DEFINITIONS: [&str; 2] = ["src/ingest.py:6 python function", "src/lib.rs:7 rust function"];

fn definition_search() -> Value {
    let query = json!({"match": {"defs": "merge_segments"}});
    json!({"query": query, "_source": ["ax_path", "language", "symbols"]})
}

fn citations(reply: &Value) -> Vec<String> {
    let cite = |hit: &Value| {
        let source = &hit["_source"];
        let symbols = source["symbols"].as_array().unwrap();
        let symbol = symbols.iter().find(|symbol| symbol["name"] == "merge_segments").unwrap();
        let path = &source["ax_path"];
        let language = &source["language"];
        format!("{path}:{} {language} {}", symbol["line"], symbol["kind"]).replace('"', "")
    };
    let mut citations: Vec<_> =
        reply["hits"]["hits"].as_array().unwrap().iter().map(cite).collect();
    citations.sort();
    citations
}

#[test]
fn a_definition_is_cited_over_http_and_mcp() {
    let node = Node::insecure();
    node.index("code", CODE);

    let reply = node.search("code-*", &definition_search());
    assert_eq!(citations(&reply), DEFINITIONS);
    assert_eq!(reply["hits"]["total"], json!({"value": 2, "relation": "eq"}));
    assert!(reply["_savings"]["bytes"].as_u64().unwrap() > 0);

    let mut arguments = definition_search();
    arguments["index"] = "code-*".into();
    let reply = McpSession::connect(&mut node.xerj(&["mcp"])).call_json("xerj_search", arguments);
    assert_eq!(citations(&reply), DEFINITIONS);
}

#[test]
fn phrase_query_finds_the_matching_note() {
    let node = Node::insecure();
    node.index("notes", NOTES);
    let query = json!({"match_phrase": {"body": "checkpoint journal"}});
    let reply = node.search(
        "notes-docs",
        &json!({"query": query, "_source": ["ax_path", "ax_format", "title"]}),
    );
    assert_eq!(reply["hits"]["total"]["value"], 1);
    let expected = json!({"ax_path": "runbook.md", "ax_format": "txt-prose", "title": "# Runbook"});
    assert_eq!(reply["hits"]["hits"][0]["_source"], expected);
}

#[test]
fn find_prints_the_lines_of_the_file() {
    let node = Node::insecure();
    node.index("code", CODE);
    let find = || node.xerj(&["find", "SegmentReader", "--index", "code-docs", "--limit", "1"]);

    let printed = find().run().exits(0).stdout;
    assert!(printed.starts_with("src/lib.rs:"), "{printed}");
    assert!(printed.contains("3  pub struct SegmentReader {\n"), "{printed}");
    let ending: Vec<_> = printed.lines().rev().take(2).collect();
    assert!(ending[1].starts_with("1 of ") && ending[0].contains("not watched"), "{printed}");

    let reply = find().arg("--json").run().exits(0).json();
    let hit = &reply["hits"][0];
    let line = |name: &str| hit[name].as_u64().unwrap() as usize;
    let file: Vec<&str> = CODE[0].1.lines().collect();
    let passage: Vec<&str> = hit["text"].as_str().unwrap().lines().collect();
    assert_eq!(passage, file[line("start_line") - 1..line("end_line")]);
}

#[test]
fn escape_sequences_in_files_are_not_printed() {
    let node = Node::insecure();
    let text = "The lantern is lit when the evening comes, \x1b[2J and put out again at dawn.\n";
    node.index("odd", &[("a\x1b[31m.txt", text)]);
    let printed = node.xerj(&["find", "lantern"]).run().exits(0).stdout;
    assert!(printed.contains("lantern") && !printed.contains('\x1b'), "{printed:?}");
}

#[test]
fn closed_stdout_pipe_is_not_an_error() {
    let node = Node::insecure();
    node.index("code", CODE);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = node.xerj(&["find", "merge_segments"]).stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
