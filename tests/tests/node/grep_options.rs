//! Tests paging, context, patterns that span lines, lists of paths and hosts' arguments in `grep`.

use serde_json::{Value, json};

use crate::harness::{McpSession, Node, RunCommand};

const TREE: &[(&str, &str)] = &[
    ("README.md", "A needle.\n"),
    ("chart.js/notes.txt", "needle\n"),
    ("src/a.py", "one\ntwo\nneedle = 1\nfour\nfive\nneedle = 2\n"),
    ("src/b.js", "needle\n"),
    ("web/c.js", "needle\n"),
    ("web/d.ts", "needle\nNEEDLE\n"),
];

fn indexed(files: &[(&str, &str)]) -> (Node, McpSession) {
    let node = Node::insecure();
    node.index("tree", files);
    let mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    (node, mcp)
}

/// Returns the locations that start the lines of a text reply.
fn locations(text: &str) -> Vec<String> {
    let words = text.lines().filter_map(|line| line.split(' ').next());
    words.filter(|word| word.contains(':') && word.contains('.')).map(str::to_owned).collect()
}

/// Searches for `needle` with further arguments, and returns the names of the files that have it.
#[track_caller]
fn files_with_needle(mcp: &mut McpSession, mut arguments: Value) -> String {
    arguments["pattern"] = "needle".into();
    arguments["output_mode"] = "files_with_matches".into();
    let found = locations(&mcp.call("xerj_grep", arguments).unwrap());
    let names = found.iter().filter_map(|location| location.rsplit(['/', ':']).nth(1));
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn pages_neither_overlap_nor_skip() {
    let call = format!("    needle(\"{}\");\n", "x".repeat(140)).repeat(20);
    let source = format!("mod tests {{\nfn check() {{\n{call}}}\n}}\nfn run() {{\n{call}}}\n");
    let paths = ["a.rs", "b.rs", "docs/c.rs", "tests/d.rs"];
    let (node, mut mcp) = indexed(&paths.map(|path| (path, source.as_str())));
    let page = |mut arguments: Value| {
        arguments["pattern"] = "needle".into();
        node.tool("tree-docs", "grep", &arguments)
    };
    for (files_only, limit, total) in [(false, 7, 160), (true, 1, 4)] {
        let whole = page(json!({"files_only": files_only, "limit": 1000}));
        let mut hits = Vec::new();
        let mut offset = Some(0);
        while offset.is_some() {
            let reply = page(json!({"files_only": files_only, "limit": limit, "offset": offset}));
            assert_eq!(reply["total"], total);
            hits.extend(reply["hits"].as_array().unwrap().clone());
            offset = reply["next_offset"].as_u64();
        }
        assert_eq!((hits.len(), json!(hits)), (total, whole["hits"].clone()));
    }

    // A text reply is cut by its size, before the limit is reached.
    let mut seen = Vec::new();
    loop {
        let arguments = json!({"pattern": "needle", "offset": seen.len()});
        let text = mcp.call("xerj_grep", arguments).unwrap();
        assert!(locations(&text).len() < 50, "{text}");
        seen.extend(locations(&text));
        if !text.contains(&format!("offset={} for the next", seen.len())) {
            break;
        }
    }
    assert_eq!([&seen[0], &seen[20], &seen[60]], ["a.rs:26", "b.rs:26", "a.rs:3"]);
    seen.sort();
    assert_eq!(seen, node.cited("tree-docs", "grep", &json!({"pattern": "needle", "limit": 999})));
    let past = mcp.call("xerj_grep", json!({"pattern": "needle", "offset": 160})).unwrap();
    assert!(past.starts_with("offset=160 is past the last of 160 lines"), "{past}");
}

#[test]
fn a_match_spans_lines_with_either_line_ending() {
    let unix = "zero\nlet first_\nsecond = 1\nlast\n";
    let (node, mut mcp) = indexed(&[("a.txt", unix), ("b.txt", &unix.replace('\n', "\r\n"))]);
    let spanning = |pattern: &str| json!({"pattern": pattern, "multiline": true});
    for pattern in [r"first_\nsecond", r"first_$\s^second", r"(?s)first.*?1$", "first_\nsecond"] {
        let reply = node.tool("tree-docs", "grep", &spanning(pattern));
        assert_eq!((&reply["total"], &reply["lines"]), (&json!(2), &json!(4)), "{pattern}");
        for hit in reply["hits"].as_array().unwrap() {
            assert_eq!(
                json!([hit["line"], hit["end_line"], hit["text"], hit["match_start"]]),
                json!([2, 3, "let first_\nsecond = 1", 4])
            );
        }
    }
    assert_eq!(node.cited("tree-docs", "grep", &spanning(r"last\r\n")), ["b.txt:4"]);
    assert_eq!(node.tool("tree-docs", "grep", &spanning("^"))["total"], 8);

    let printed = node.xerj(&["grep", "-U", r"_\ns", "-B1", "-A", "1", "b.txt"]).run().exits(0);
    assert_eq!(printed.stdout, "b.txt:2-3\n1  zero\n2> let first_\n3> second = 1\n4  last\n");
    node.xerj(&["grep", r"_\ns"]).run().exits(2).reports_error(&["--multiline"]);
    assert!(mcp.call("xerj_grep", spanning("first.*second")).unwrap().contains("(?s)"));
}

#[test]
fn a_literal_wraps_in_a_document_and_nowhere_else() {
    let text = "Give three months written\n  notice of a well-\nknown kind. 提前\n通知\n";
    let mail = format!(
        "From: a@example.test\nTo: b@example.test\nSubject: Lease\n\
         Content-Type: text/plain; charset=utf-8\n\n{text}"
    );
    let (node, _) = indexed(&[("lease.eml", &mail), ("lease.md", text)]);
    for arguments in [
        json!({"pattern": "written notice"}),
        json!({"pattern": "WELL-known kind.", "literal": true, "ignore_case": true}),
        json!({"pattern": "提前通知"}),
    ] {
        let reply = node.tool("tree-docs", "grep", &arguments);
        let [hit] = &reply["hits"].as_array().unwrap()[..] else { panic!("{reply}") };
        assert_eq!(hit["path"], "lease.eml");
        assert_eq!(hit["end_line"].as_u64(), hit["line"].as_u64().map(|line| line + 1));
    }
}

#[test]
fn the_arguments_of_hosts_are_accepted_and_not_listed() {
    let (_node, mut mcp) = indexed(TREE);
    for (arguments, expected) in [
        (json!({"glob": "*.js", "wait_for_previous": true, "-n": true}), "b.js c.js"),
        (json!({"glob": "*.{js,ts}", "path": "web"}), "c.js d.ts"),
        (json!({"glob": "*.py,*.ts", "head_limit": 0}), "a.py d.ts"),
        (json!({"glob": "*.js !src"}), "c.js"),
        (json!({"glob": "!*.js", "path": "web"}), "d.ts"),
        (json!({"glob": "src/**", "head_limit": 1}), "a.py"),
        (json!({"glob": "*.ts", "path": ["src/a.py", "web"]}), "a.py d.ts"),
        (json!({"type": "md"}), "README.md"),
        (json!({"type": "javascript", "exclude": ["src", "nowhere"]}), "c.js"),
        (json!({"type": "js", "glob": "web/*"}), "c.js"),
        (json!({"dir_path": "web", "include_pattern": "*.ts", "total_max_matches": 9}), "d.ts"),
    ] {
        assert_eq!(files_with_needle(&mut mcp, arguments.clone()), expected, "{arguments}");
    }
    let mut grep = |arguments| mcp.call("xerj_grep", arguments);
    let text = grep(json!({"pattern": "NEEDLE = 1", "-i": true, "-C": 2, "-B": 1})).unwrap();
    assert!(text.contains("\n2  two\n3> needle = 1\n4  four\n5  five\n1 line"), "{text}");
    let arguments = json!({"pattern": "needle", "path": "*.ts", "case_sensitive": false});
    assert_eq!(locations(&grep(arguments).unwrap()), ["web/d.ts:1", "web/d.ts:2"]);
    let arguments = json!({"pattern": "needle", "path": "*.py", "max_matches_per_file": 1});
    assert_eq!(locations(&grep(arguments).unwrap()), ["src/a.py:3"]);
    for (arguments, error) in [
        (json!({"pattern": "a", "type": "pyton"}), "did you mean: python"),
        (json!({"pattern": "a", "glob": "*.py", "path": "web"}), "in `web` matches the glob"),
        (json!({"pattern": "a", "output_mode": "all"}), "one of content"),
        (json!({"pattern": "a", "limit": 1, "head_limit": 2}), "give only one"),
        (json!({"pattern": "a", "colour": true}), "unknown argument `colour`"),
    ] {
        let message = grep(arguments).unwrap_err();
        assert!(message.contains(error), "{message}");
    }
    let read = mcp.call("xerj_read", json!({"file_path": "web/d.ts", "wait_for_previous": false}));
    assert!(read.unwrap().contains("NEEDLE"));
    let explained = mcp.call("xerj_find", json!({"query": "needle", "explain": true}));
    assert!(explained.unwrap().contains("score"));

    let listing = mcp.request("tools/list", json!({}));
    let tools = listing["result"]["tools"].as_array().unwrap();
    let schema = &tools.iter().find(|tool| tool["name"] == "xerj_grep").unwrap()["inputSchema"];
    assert_eq!(schema["required"], json!(["pattern"]));
    assert_eq!(schema["properties"]["path"]["type"], "string");
    assert!(["glob", "type", "-i"].iter().all(|name| schema["properties"][name].is_null()));
}

#[test]
fn paths_may_be_lists_and_one_that_matches_nothing_is_reported() {
    let (node, mut mcp) = indexed(TREE);
    let arguments =
        json!({"pattern": "needle", "path": ["src", "web"], "exclude": ["*.py", "d.ts"]});
    assert_eq!(node.cited("tree-docs", "grep", &arguments), ["src/b.js:1", "web/c.js:1"]);
    let printed = node
        .xerj(&["grep", "-l", "-e", "NEEDLE", "-e", "= 1", "src", "web", "wep", "--type", "py"])
        .args(["--type", "ts"])
        .run()
        .exits(0);
    assert_eq!(printed.stdout, "src/a.py\nweb/d.ts\n");
    assert!(printed.stderr.contains("no indexed file matches `wep`"), "{printed:?}");

    for (tool, mut arguments) in
        [("xerj_find", json!({"query": "needle"})), ("xerj_map", json!({}))]
    {
        arguments["path"] = json!(["src/b.js", "web/c.js", "gone"]);
        let text = mcp.call(tool, arguments.clone()).unwrap();
        assert!(text.contains("no indexed file matches `gone`"), "{text}");
        assert!(text.contains("2 files") || text.contains("2 passages"), "{text}");
        arguments["path"] = json!(["lost", "gone"]);
        let message = mcp.call(tool, arguments).unwrap_err();
        assert!(message.contains("`lost`") && message.contains("`gone`"), "{message}");
    }
    for path in [json!(7), json!([["src"]]), json!(vec!["src"; 1001]), json!(["a".repeat(5000)])] {
        let body = json!({"pattern": "a", "path": path}).to_string();
        assert_eq!(node.call("POST", "/tree-docs/_grep", &body).0, 400);
    }
}
