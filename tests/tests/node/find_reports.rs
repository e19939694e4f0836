//! Tests `find` on long queries: bug reports, logs and stack traces.

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand};

const SHOP: &[(&str, &str)] = &[
    (
        "shop/tax.py",
        "import math\n\n\ndef rate_of(country):\n    rates = load_rates()\n    known = rates.keys()\n    \
         return rates[country]\n\n\ndef with_tax(prices, country):\n    total = sum(prices)\n    \
         total = math.floor(total)\n    return total * rate_of(country)\n",
    ),
    (
        "shop/cart.py",
        "from shop.tax import with_tax\n\n\nclass Cart:\n    def due(self):\n        \
         return with_tax(self.prices, self.country)\n",
    ),
    ("shop/net.py", "def send(peer):\n    log(f\"peer {peer} has left the table too early\")\n"),
    ("shop/decoder.py", "def decode(text):\n    return text\n"),
    (
        "tests/test_tax.py",
        "def test_total_with_tax():\n    assert with_tax([1.5], 'cents lost total')\n",
    ),
    (
        "CHANGELOG.md",
        "# Changes\n\nwith_tax loses the cents of the total, which is rounded down.\n",
    ),
    (
        ".github/ISSUE_TEMPLATE/bug.md",
        "### Describe the bug\n\n### Expected behavior\n\n### Versions\n",
    ),
    (
        "src/main/java/a/b/Web.java",
        "package a.b;\nclass Web {\n  void run() {\n    go();\n  }\n}\n",
    ),
    ("src/main/java/c/Web.java", "package c;\nclass Web {\n  void run() {\n    go();\n  }\n}\n"),
    ("deploy/docker-compose.yml", "services: {}\n"),
    ("empty/py.typed", ""),
];

const REPORT: &str = "with_tax loses the cents of the total\n### Describe the bug\nWhen I put two \
    things in the cart, the total is rounded down before the tax is added, so the cents are lost.\n\
    ### Expected behavior\nThe total keeps them.\n### Versions\npython 3.12.1\n";

fn shop() -> Node {
    let node = Node::insecure();
    let root = node.scratch.repository("shop", SHOP);
    node.autoindex(&root, "shop").run().exits(0);
    node
}

fn find(node: &Node, query: &str) -> Value {
    node.tool("shop-docs", "find", &json!({"query": query, "explain": true}))
}

fn frames(reply: &Value) -> Vec<String> {
    let hits = reply["hits"].as_array().unwrap().iter();
    let frames = hits.take_while(|hit| hit["frame_line"].is_u64());
    frames.map(|hit| format!("{}:{}", hit["path"].as_str().unwrap(), hit["frame_line"])).collect()
}

#[test]
fn a_report_leads_to_the_source_however_long_its_log_is() {
    let node = shop();
    let log: String =
        (0..6_000).map(|line| format!("INFO worker{line} is idle at 10:00\n")).collect();
    for query in [REPORT.to_owned(), format!("{REPORT}### Log\n```\n{log}```")] {
        let hit = &find(&node, &query)["hits"][0];
        assert_eq!((&hit["path"], &hit["symbol"]), (&json!("shop/tax.py"), &json!("with_tax")));
        let steps = hit["explanation"].as_array().unwrap();
        assert_eq!(steps.last().unwrap()["score"], hit["score"]);
    }
    let (status, reply) =
        node.call("POST", "/shop-docs/_find", &json!({"query": "tax ".repeat(66_000)}).to_string());
    assert_eq!(status, 400, "{reply}");
}

#[test]
fn frames_come_first_at_their_present_lines_and_others_are_counted() {
    let node = shop();
    let trace = "Traceback (most recent call last):\n  \
        File \"C:\\app\\shop\\cart.py\", line 90, in due\n  \
        File \"/srv/shop/tax.py\", line 3, in with_tax\n    return total * rate_of(country)\n  \
        File \"/srv/shop/tax.py\", line 7, in rate_of\n  \
        File \"/usr/lib/python3/json/decoder.py\", line 2, in decode\nKeyError: 'XX'\n";
    let reply = find(&node, trace);
    assert_eq!(frames(&reply), ["shop/tax.py:7", "shop/tax.py:13", "shop/cart.py:5"]);
    assert_eq!(reply["frames"], json!({"inside": 3, "outside": 1}));

    let trace =
        "java.lang.Error\n\tat a.b.Web.run(Web.java:4)\n\tat java.lang.Thread.run(Thread.java:8)";
    assert_eq!(frames(&find(&node, trace)), ["src/main/java/a/b/Web.java:4"]);
    let printed = node.xerj(&["find", trace, "--index", "shop-docs"]).run().exits(0).stdout;
    assert!(
        printed.contains("Web.run  (frame at line 4)") && printed.contains("1 elsewhere"),
        "{printed}"
    );
}

#[test]
fn a_frame_is_not_cited_in_a_file_that_only_has_a_similar_path() {
    let node = Node::insecure();
    node.index(
        "shop",
        &[
            ("src/lib.rs", "fn parse() {\n    run();\n}\n"),
            ("index.js", "function start() {\n  run();\n}\n"),
            ("acme/Thread.java", "package acme;\nclass Thread {\n  void run() {}\n}\n"),
            ("rules/manager.go", "package rules\n\nfunc Load() { g.Eval() }\n"),
            ("rules/group.go", "package rules\n\n\n\nfunc (g *Group) Eval() {}\n"),
        ],
    );
    for trace in [
        "   1: serde::parse\n      at /h/.cargo/registry/serde-1.0.1/src/lib.rs:2:5",
        "    at handler (/home/me/app/index.js:2:15)",
        "    at /srv/index.js:9999:1",
        "\tat java.base/java.lang.Thread.run(Thread.java:3)",
    ] {
        assert_eq!(find(&node, trace)["frames"], json!({"inside": 0, "outside": 1}), "{trace}");
    }
    let moved = "x.test/m/rules.(*Group).Eval(0xc0)\n\t/app/rules/manager.go:3 +0x25";
    assert_eq!(frames(&find(&node, moved)), ["rules/group.go:5"]);
    for name in ["rules.(*Group).Eval", "(*Group).Eval(0xc0)"] {
        assert_eq!(node.cited("shop-docs", "def", &json!({"name": name})), ["rules/group.go:5"]);
    }
}

#[test]
fn the_source_of_a_message_leads_for_a_log_and_is_cited_for_a_report() {
    let node = shop();
    let noise = "2024-05-01 10:00:01 INFO with_tax added the tax of the country to the total\n";
    let log =
        format!("{noise}{noise}2024-05-01 10:00:02 WARN peer 7 has left the table too early\n");
    assert_eq!(find(&node, &log)["hits"][0]["path"], "shop/net.py");
    let reply = find(&node, &format!("{REPORT}### Log\n{log}"));
    assert_eq!(reply["hits"][0]["path"], "shop/tax.py");
    assert!(reply["hits"].as_array().unwrap().iter().any(|hit| hit["path"] == "shop/net.py"));
}

#[test]
fn past_commits_decide_between_files_that_match_alike() {
    for fixed in ["left.py", "right.py"] {
        let node = Node::insecure();
        let text = "def export(invoice):\n    return invoice\n";
        let root =
            node.scratch.repository("repo", &[("app/left.py", text), ("app/right.py", text)]);
        for name in ["left.py", "right.py"] {
            node.scratch.tree("repo/app", &[(name, &format!("{text}\n"))]);
            let message = if name == fixed { "Fix the export of an invoice" } else { "Tidy up" };
            node.scratch.git(&root, &["commit", "--all", "--quiet", "--message", message]);
        }
        node.autoindex(&root.join("app"), "shop").run().exits(0);
        let report = "The export of an invoice is broken\nIt worked last week, and now it gives me \
                      nothing at all, whatever I choose in the dialog and however long I wait.";
        assert_eq!(find(&node, report)["hits"][0]["path"], fixed);
    }
}

#[test]
fn a_file_is_found_by_its_name_alone() {
    let node = shop();
    for (query, path) in [
        ("docker-compose.yml", "deploy/docker-compose.yml"),
        ("docker compose", "deploy/docker-compose.yml"),
        ("py.typed", "empty/py.typed"),
        ("test_tax.py", "tests/test_tax.py"),
        ("CHANGELOG.md", "CHANGELOG.md"),
    ] {
        assert_eq!(find(&node, query)["hits"][0]["path"], path);
    }
}

#[test]
fn a_hit_without_the_rarest_words_is_called_weak() {
    let node = shop();
    assert_eq!(find(&node, "kerberos ticket of the cart")["weak"], "it lacks `kerberos`, `ticket`");
    let foreign = "Espresso leaks from my portafilter\n".repeat(6);
    assert!(
        find(&node, &format!("{foreign}cart"))["weak"].as_str().unwrap().starts_with("no file has")
    );
    assert!(find(&node, "rate of a country")["weak"].is_null());
}

#[test]
fn a_folder_without_code_marks_no_file_down() {
    let node = Node::insecure();
    let text = "The boiler was inspected.\n";
    node.index("shop", &[("a.txt", text), ("docs/a.md", text), ("tests/a.txt", text)]);
    for query in ["boiler".to_owned(), "When was the boiler inspected?\n".repeat(9)] {
        let reply = find(&node, &query).to_string();
        assert!(
            reply.contains("tests/a.txt")
                && !reply.contains("a test")
                && !reply.contains("documentation"),
            "{reply}"
        );
    }
}
