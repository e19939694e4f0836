//! Tests the kinds of checkout, and folders that have no history.

use serde_json::{Value, json};

use super::{Shop, TAX, subjects};
use crate::harness::RunCommand;

/// Returns a repository in which line 1 of `tax.py` was changed twice.
fn shop_with_three_commits() -> Shop {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.commit("Second", &[("tax.py", &TAX.replace("0.2", "0.21"))]);
    shop.commit("Third", &[("tax.py", &TAX.replace("0.2", "0.22"))]);
    shop
}

fn clone_and_index(shop: &Shop, flag: &str) {
    shop.git(&["config", "uploadpack.allowFilter", "true"]);
    shop.git(&["clone", "--quiet", flag, &format!("file://{}", shop.root.display()), "../clone"]);
    shop.index_as(&shop.node.scratch.path("clone"), "shop");
}

fn has_note(reply: &Value, words: &str) -> bool {
    reply["notes"].to_string().contains(words)
}

#[test]
fn a_shallow_clone_says_where_it_ends_until_it_is_deepened() {
    let shop = shop_with_three_commits();
    clone_and_index(&shop, "--depth=2");
    let reply = shop.ask(json!({"path": "tax.py:1"}));
    assert_eq!(subjects(&reply), ["Third", "Second"]);
    assert!(has_note(&reply, "shallow") && reply["hits"][1]["shallow_end"] == true, "{reply}");
    assert!(!has_note(&shop.ask(json!({"path": "tax.py:1", "limit": 1})), "shallow"));
    assert!(has_note(&shop.ask(json!({"query": "files"})), "shallow"));

    shop.git(&["-C", "../clone", "fetch", "--quiet", "--unshallow"]);
    let reply = shop.ask(json!({"query": "files"}));
    assert!(subjects(&reply) == ["files"] && !has_note(&reply, "shallow"), "{reply}");
}

#[test]
fn a_partial_clone_is_not_completed_and_no_configured_program_runs() {
    let shop = shop_with_three_commits();
    shop.commit("Attributes", &[(".gitattributes", "*.py diff=own filter=own\n")]);
    clone_and_index(&shop, "--filter=blob:none");
    let marker = shop.node.scratch.path("was-run");
    let command = format!("touch {}; cat", marker.display());
    let keys = ["core.fsmonitor", "diff.external", "diff.own.textconv", "filter.own.clean"];
    for key in keys.into_iter().chain(["remote.origin.uploadpack"]) {
        shop.git(&["-C", "../clone", "config", key, &command]);
    }
    assert_eq!(shop.subjects(json!({"path": "tax.py"})), ["Third", "Second", "files"]);
    assert!(has_note(&shop.ask(json!({"path": "tax.py:1"})), "partial clone"));
    assert!(!marker.exists());
}

#[test]
fn worktrees_and_submodules_have_their_own_history() {
    let shop = shop_with_three_commits();
    let library = shop.node.scratch.repository("library", &[("lib.py", "def lend():\n    pass\n")]);
    shop.node.scratch.git(&library, &["commit", "--quiet", "--amend", "--message", "Lend"]);
    let add = ["-c", "protocol.file.allow=always", "submodule", "--quiet", "add"];
    shop.git(&[&add[..], &[library.to_str().unwrap(), "deps/library"]].concat());
    shop.commit("Add the library", &[]);
    shop.git(&["worktree", "add", "--quiet", "--detach", "../older", "HEAD~2"]);
    shop.index();
    shop.index_as(&shop.node.scratch.path("older"), "older");

    let inside = shop.ask(json!({"symbol": "lend"}));
    assert_eq!(subjects(&inside), ["Lend"]);
    assert_eq!(inside["hits"][0]["files"], json!(["deps/library/lib.py"]));
    assert_eq!(shop.subjects(json!({"path": "deps/library"})), ["Lend"]);
    assert_eq!(shop.subjects(json!({"path": "deps"})), ["Add the library"]);
    let older = shop.node.tool("older-docs", "history", &json!({"path": "tax.py:1"}));
    assert_eq!(subjects(&older), ["Second", "files"]);
}

#[test]
fn folders_without_history_say_why_alone_and_among_others() {
    let shop = shop_with_three_commits();
    shop.index();
    shop.node.index("plain", &[("a.md", "a\n")]);
    shop.node.autoindex(&shop.root, "sent").arg("--push").run().exits(0);
    let unborn = shop.node.scratch.tree("unborn", &[("b.md", "b\n")]);
    shop.node.scratch.git(&unborn, &["init", "--quiet"]);
    shop.index_as(&unborn, "unborn");

    assert!(shop.error("plain-docs", 400, json!({})).contains("not in a Git repository"));
    assert!(shop.error("sent-docs", 400, json!({"path": "tax.py:1"})).contains("pushed"));
    assert!(shop.print("unborn-docs", &["b.md:1"]).contains("no commits yet"));

    let printed = shop.print("*-docs", &["--query", "third"]);
    let file = format!("files: {}/tax.py", shop.root.display());
    for expected in ["Third", &file, "not in a Git repository", "pushed", "no commits yet"] {
        assert!(printed.contains(expected), "{printed}");
    }
}
