//! Tests that the code tools answer for the current files, or say that the answer may be stale.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand, ScratchDir, wait_for};

/// Calls a code tool on the index `live-docs`.
#[track_caller]
pub(crate) fn ask(node: &Node, tool: &str, request: Value) -> Value {
    let (status, reply) = node.call("POST", &format!("/live-docs/_{tool}"), &request.to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

fn places(reply: &Value) -> Vec<String> {
    let hits = reply["hits"].as_array().unwrap().iter();
    hits.map(|hit| format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"])).collect()
}

/// Calls a tool until its reply is up to date. The node waits only a second for changes to be
/// indexed, which may not be enough on a loaded machine, and then marks the reply as stale.
#[track_caller]
pub(crate) fn ask_until_fresh(node: &Node, tool: &str, request: Value) -> Value {
    wait_for("a sure answer", || {
        let reply = ask(node, tool, request.clone());
        let state = &reply["indices"][0];
        let is_poll_old = state["watched"] == true && state["age_ms"].is_u64();
        (state["behind"] != true && !state["stale"].is_array() && !is_poll_old).then_some(reply)
    })
}

/// Asserts that an up-to-date reply cites exactly the `path:line` locations in `expected`.
#[track_caller]
pub(crate) fn assert_cites(node: &Node, tool: &str, request: Value, expected: &[&str]) {
    assert_eq!(places(&ask_until_fresh(node, tool, request)), expected);
}

#[test]
fn query_right_after_an_edit_sees_the_new_text() {
    for failpoints in ["", "no_watches=live"] {
        let node = Node::start_in(ScratchDir::new(), &["--insecure"], failpoints);
        node.autoindex(&node.scratch.tree("live", &[]), "live").arg("--watch").run().exits(0);
        for edit in 0..12 {
            let path = format!("folder{}/a.py", edit / 3);
            node.scratch
                .tree("live", &[(&path, &format!("{}mark_{edit} = 1\n", "\n".repeat(edit)))]);
            assert_cites(
                &node,
                "grep",
                json!({"pattern": format!(r"mark_{edit}\b")}),
                &[&format!("{path}:{}", edit + 1)],
            );
        }
    }
}

#[test]
fn unwatched_folder_rechecks_cited_files_and_reports_its_age() {
    let node = Node::insecure();
    node.index("live", &[("a.py", "def total(): pass\n"), ("b.py", "def total(): pass\n")]);
    let root = node
        .scratch
        .tree("live", &[("a.py", "\n\ndef total(): pass\n"), ("new.py", "x = 1\n"), (".env", "x")]);
    fs::remove_file(root.join("b.py")).unwrap();
    assert_cites(&node, "def", json!({"name": "total"}), &["a.py:3"]);
    assert!(ask(&node, "grep", json!({"pattern": "nowhere"}))["indices"][0]["age_ms"].is_u64());

    let read = |path| node.call("POST", "/live-docs/_read", &json!({"path": path}).to_string());
    let new =
        wait_for("the new file", || Some(read("new.py")).filter(|(status, _)| *status == 200));
    assert_eq!(new.1["hits"][0]["text"], "x = 1");
    assert_eq!(read(".env").0, 404);
}

#[test]
fn file_not_reindexed_in_time_is_marked_stale() {
    let node = Node::insecure();
    let root = node.scratch.tree("live", &[("a.py", "def total(): pass\n")]);
    node.autoindex(&root, "live").arg("--watch").run().exits(0);
    let frozen = node.stage("indexer").freeze();
    node.scratch.tree("live", &[("a.py", "\ndef total(): pass\n")]);
    let state = &ask(&node, "def", json!({"name": "total"}))["indices"][0];
    assert_eq!((&state["behind"], &state["stale"]), (&json!(true), &json!(["a.py"])));
    drop(frozen);
    assert_cites(&node, "def", json!({"name": "total"}), &["a.py:2"]);
}

#[test]
fn files_named_in_the_request_or_reply_are_rechecked() {
    let node = Node::insecure();
    node.index(
        "live",
        &[("lib/a.py", "def alpha(): pass\n"), ("b.py", "from lib.a import alpha\nalpha()\n")],
    );
    let edit = |blank_lines: usize, more: &str| {
        node.scratch.tree(
            "live",
            &[("lib/a.py", &format!("{}def alpha(): pass\n{more}", "\n".repeat(blank_lines)))],
        )
    };
    let ask_fresh = |tool, request| ask_until_fresh(&node, tool, request);
    edit(1, "");
    assert_eq!(
        ask_fresh("references", json!({"name": "alpha", "relation": "callers"}))["definitions"][0]
            ["line"],
        2
    );
    edit(2, "");
    assert_eq!(
        ask_fresh("def", json!({"name": "alpah"}))["suggestions"][0],
        "alpha (function in lib/a.py:3)"
    );
    edit(2, "gamma = 1\n");
    assert_cites(&node, "grep", json!({"pattern": "gamma", "path": "lib/a.py"}), &["lib/a.py:4"]);
}
