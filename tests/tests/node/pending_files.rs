//! Tests that the code tools are complete while the index is behind the disk.

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand, ScratchDir, wait_for};

const FILES: &[(&str, &str)] = &[
    ("shop/tax.py", "def with_tax(amount):\n    return amount * 2\n"),
    (
        "shop/cart.py",
        "from shop.tax import with_tax\n\ndef due(total):\n    return with_tax(total)\n",
    ),
    ("shop/__init__.py", "RATE = 2\n"),
    ("shop/till.py", "from . import RATE\n\ndef cafe\u{301}():\n    pass\n"),
    ("call.c", "SYSCALL_DEFINE1(frob, int, a)\n{\n\treturn a;\n}\n"),
    ("script", "#!/usr/bin/env ruby\ndef polish\nend\n"),
    ("windows.txt", "first\r\ncalls with_tax\r\n"),
    ("page.html", "<html><body><p>About with_tax</p></body></html>\n"),
    ("lease.eml", "From: a@example.test\nTo: b@example.test\nSubject: Lease\n\nwritten\nnotice\n"),
    (".env", "with_tax=secret\n"),
    (".gitignore", "ignored.py\n"),
    ("ignored.py", "def with_tax(): pass\n"),
    ("blob.bin", "with_tax\0\0"),
];

/// Starts a node that never indexes a file whose path ends in `held_suffix`.
fn start_node(held_suffix: &str) -> Node {
    Node::start_in(ScratchDir::new(), &["--insecure"], &format!("hold_indexing={held_suffix}"))
}

fn requests() -> Vec<(&'static str, Value)> {
    vec![
        ("grep", json!({"pattern": "with_tax"})),
        ("grep", json!({"pattern": "WITH_TAX$", "ignore_case": true})),
        ("grep", json!({"pattern": "return", "language": "python", "path": "*cart.py"})),
        ("grep", json!({"pattern": r"first\ncalls|tax\(amount\):\s+return", "multiline": true})),
        ("grep", json!({"pattern": "written notice", "glob": "*.eml"})),
        ("def", json!({"name": "with_tax"})),
        ("references", json!({"name": "with_tax", "relation": "callers"})),
        ("references", json!({"name": "shop/tax.py", "relation": "importers"})),
        ("references", json!({"name": "shop/__init__.py", "relation": "importers"})),
        ("def", json!({"name": "sys_frob"})),
        ("def", json!({"name": "café"})),
        ("def", json!({"name": "polish", "language": "ruby"})),
        ("read", json!({"path": "cart.py", "symbol": "due"})),
    ]
}

#[test]
fn a_first_run_answers_as_the_finished_index_does() {
    let mut node = start_node("");
    let root = node.scratch.tree("tree", FILES);
    let body = json!({"folder": root, "prefix": "early"}).to_string();
    assert_eq!(node.call("POST", "/_autoindex", &body).0, 200);
    let ask =
        |node: &Node, (tool, arguments): &(&str, Value)| node.tool("early-docs", tool, arguments);
    wait_for("the extractors", || {
        ask(&node, &requests()[0])["indices"][0]["searched_on_disk"].as_u64()
    });

    let early: Vec<_> = requests().iter().map(|request| ask(&node, request)).collect();
    assert!(node.paths("early-docs").is_empty());
    let expected = ["shop/cart.py:1", "shop/cart.py:4", "shop/tax.py:1"];
    let cited = node.cited("early-docs", "grep", &requests()[0].1);
    assert!(expected.iter().all(|line| cited.contains(&(*line).to_owned())), "{cited:?}");
    let printed = node.xerj(&["grep", "with_tax", "--index", "early-docs"]).run().exits(0);
    assert!(!format!("{printed:?}").contains("ask again"), "{printed:?}");

    node.stop(rustix::process::Signal::KILL);
    node.set_failpoints("");
    node.start_again();
    node.autoindex(&root, "early").run().exits(0);
    for (request, early) in requests().iter().zip(early) {
        let late = ask(&node, request);
        assert_ne!(late["hits"], json!([]), "{request:?}");
        assert_eq!(early["hits"], late["hits"], "{request:?}");
        assert_eq!(early["indices"][0]["state"], "running");
        assert!(early["indices"][0]["searched_on_disk"].is_u64(), "{early}");
    }
}

#[test]
fn a_watch_that_is_behind_hides_old_versions_and_shows_new_ones() {
    let node = start_node("held.py");
    let old = [("a.py", "def moved():\n    pass\n"), ("b.py", "def kept():\n    pass\n")];
    let root = node.scratch.tree("live", &old);
    node.autoindex(&root, "live").arg("--watch").run().exits(0);

    node.scratch.tree("live", &[("held.py", "\n\ndef moved():\n    kept()\n")]);
    std::fs::remove_file(root.join("a.py")).unwrap();
    assert_eq!(node.cited("live-docs", "def", &json!({"name": "moved"})), ["held.py:3"]);
    let reply =
        node.tool("live-docs", "references", &json!({"name": "kept", "relation": "callers"}));
    assert_eq!(
        (&reply["hits"][0]["path"], &reply["hits"][0]["line"]),
        (&json!("held.py"), &json!(4))
    );
    assert!(reply["indices"][0]["behind"].is_null(), "{reply}");
    assert!(!node.paths("live-docs").contains(&"held.py".to_owned()));
}
