//! Tests the `history` tool.

mod definitions;
mod lines;
mod messages;
mod repositories;
mod rules;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{McpSession, Node, RunCommand};

const TAX: &str = "RATE = 0.2\n\n\ndef with_tax(prices):\n    return sum(prices) * (1 + RATE)\n\n\n\
                   def old_rate():\n    return 0.175\n";

/// A repository in the folder `shop`, and a node that indexes it under the same prefix.
struct Shop {
    node: Node,
    root: PathBuf,
}

impl Shop {
    /// Starts with one commit of `files`, whose subject is `files`.
    fn new(files: &[(&str, &str)]) -> Self {
        let node = Node::insecure();
        let root = node.scratch.repository("shop", files);
        Self { node, root }
    }

    #[track_caller]
    fn git(&self, args: &[&str]) -> String {
        self.node.scratch.git(&self.root, args)
    }

    fn write(&self, files: &[(&str, &str)]) {
        self.node.scratch.tree("shop", files);
    }

    #[track_caller]
    fn commit(&self, message: &str, files: &[(&str, &str)]) {
        self.write(files);
        self.git(&["add", "--all", "--force"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    #[track_caller]
    fn index(&self) {
        self.index_as(&self.root, "shop");
    }

    #[track_caller]
    fn index_as(&self, folder: &Path, prefix: &str) {
        self.node.autoindex(folder, prefix).run().exits(0);
    }

    #[track_caller]
    fn ask(&self, arguments: Value) -> Value {
        self.node.tool("shop-docs", "history", &arguments)
    }

    #[track_caller]
    fn subjects(&self, arguments: Value) -> Vec<String> {
        subjects(&self.ask(arguments))
    }

    /// Returns the reason for which a request is refused with `status`.
    #[track_caller]
    fn error(&self, index: &str, status: u16, arguments: Value) -> String {
        let route = format!("/{index}/_history");
        let (actual, reply) = self.node.call("POST", &route, &arguments.to_string());
        assert_eq!(actual, status, "{arguments}: {reply}");
        reply["error"]["reason"].as_str().unwrap().to_owned()
    }

    /// Returns all that the command prints.
    #[track_caller]
    fn print(&self, index: &str, args: &[&str]) -> String {
        let run = self.node.xerj(&["history", "--index", index]).args(args).run().exits(0);
        run.stdout + &run.stderr
    }
}

fn subjects(reply: &Value) -> Vec<String> {
    let hits = reply["hits"].as_array().unwrap();
    hits.iter().map(|hit| hit["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_commit_is_shown_with_its_reason_over_http_mcp_and_the_command() {
    let shop = Shop::new(&[("tax.py", TAX), ("a.md", "a\n")]);
    let message =
        "Follow the budget\n\nThe rate rose\nin March.\n\nSigned-off-by: Test <t@localhost>";
    shop.commit(message, &[("tax.py", &TAX.replace("0.2", "0.21")), ("a.md", "b\n")]);
    shop.index();
    let logged = shop.git(&["log", "-1", "--format=%H %as"]);
    let (id, day) = logged.trim().split_once(' ').unwrap();

    let reply = shop.ask(json!({"path": "tax.py:1", "limit": 1}));
    let hit = &reply["hits"][0];
    assert_eq!(
        [&hit["commit"], &hit["author"], &hit["subject"]],
        [id, "Test", "Follow the budget"]
    );
    assert!(hit["date"].as_str().unwrap().starts_with(&format!("{day}T")), "{hit}");
    assert_eq!(hit["files"], json!(["tax.py", "a.md"]));
    assert_eq!(hit["body"], "The rate rose\nin March.");
    assert_eq!(reply["total_is_lower_bound"], true);

    let shown = format!(
        "{}  {day}  Test  Follow the budget\n  The rate rose in March.\n  files: tax.py, a.md\n",
        &id[..10]
    );
    let mut mcp = McpSession::connect(&mut shop.node.xerj(&["mcp"]));
    let text = mcp.call("xerj_history", json!({"path": "tax.py:1", "limit": 1})).unwrap();
    assert_eq!(text, format!("{shown}1 commit; limit=2 looks for more"));
    let printed = shop.print("shop-docs", &["tax.py:1"]);
    assert!(
        printed.starts_with(&shown) && printed.contains("2 commits, newest first"),
        "{printed}"
    );
    assert!(!printed.contains("RATE"), "{printed}");
}

#[test]
fn folders_globs_deleted_files_and_foreign_paths_have_a_history() {
    let shop = Shop::new(&[("src/tax.py", TAX), ("src/old.py", "x = 1\n"), ("a.md", "a\n")]);
    shop.commit("Write more", &[("a.md", "b\n"), ("docs/b.md", "b\n")]);
    shop.git(&["rm", "--quiet", "src/old.py"]);
    shop.commit("Drop the old module", &[("src/new.py", "something = 'else'\n")]);
    shop.index();
    assert_eq!(shop.subjects(json!({})), ["Drop the old module", "Write more", "files"]);
    assert_eq!(shop.subjects(json!({"path": "src"})), ["Drop the old module", "files"]);
    assert_eq!(shop.subjects(json!({"path": "*.md"})), ["Write more", "files"]);
    assert_eq!(shop.subjects(json!({"path": "src/old.py"})), ["Drop the old module", "files"]);
    assert_eq!(shop.subjects(json!({"path": "tax.py:1"})), ["files"]);
    assert_eq!(shop.subjects(json!({"path": "/builds/app/src/tax.py:1"})), ["files"]);
}

#[test]
fn bad_input_says_what_to_do() {
    let shop = Shop::new(&[("src/tax.py", TAX), ("src/b.py", "x = 1\n")]);
    shop.index();
    for (arguments, status, expected) in [
        (json!({"path": "src/tux.py"}), 404, "did you mean: src/tax.py"),
        (json!({"path": "../outside.py"}), 404, "no indexed file"),
        (json!({"path": "src/tax.py:99"}), 400, "ends at line 9"),
        (json!({"path": "src/tax.py:0"}), 400, "count from 1"),
        (json!({"path": "src/tax.py:5-2"}), 400, "first before the last"),
        (json!({"path": "src:3"}), 400, "such as src/b.py, src/tax.py"),
        (json!({"symbol": "with_tux"}), 404, "did you mean: with_tax"),
        (json!({"query": "?!"}), 400, "no words"),
        (json!({"limit": 0}), 400, "limit must be"),
    ] {
        let reason = shop.error("shop-docs", status, arguments);
        assert!(reason.contains(expected), "{reason}");
    }
}
