//! Tests the search of commit messages.

use std::fmt::Write;
use std::fs;

use serde_json::json;

use super::{Shop, TAX};
use crate::harness::McpSession;

#[test]
fn words_ids_and_issue_numbers_find_their_commits() {
    let shop = Shop::new(&[("tax.py", TAX), ("docs/a.md", "a\n")]);
    shop.commit("Round the budget down (#12)", &[("tax.py", &TAX.replace("0.2", "0.21"))]);
    let id = shop.git(&["rev-parse", "HEAD"]).trim().to_owned();
    shop.commit("Describe budgets (#123)", &[("docs/a.md", "b\n")]);
    shop.commit(&format!("Undo 12 things\n\nThis reverts commit {id}."), &[("c.md", "c\n")]);
    shop.git(&["switch", "--quiet", "--create", "other"]);
    shop.commit("A budget on another branch", &[("d.md", "d\n")]);
    shop.git(&["switch", "--quiet", "-"]);
    shop.index();

    let rounding = "Round the budget down (#12)";
    let describing = "Describe budgets (#123)";
    assert_eq!(shop.subjects(json!({"query": "rounding of the budget"})), [rounding, describing]);
    assert_eq!(shop.subjects(json!({"query": "budget", "path": "docs"})), [describing]);
    assert_eq!(shop.subjects(json!({"query": "budget", "path": "tax.py:1"})), [rounding]);
    assert_eq!(shop.ask(json!({"query": "budget", "symbol": "old_rate"}))["hits"], json!([]));
    assert_eq!(shop.subjects(json!({"query": "#12"})), [rounding]);
    for query in [&id[..7], &id] {
        assert_eq!(shop.subjects(json!({"query": query})), [rounding, "Undo 12 things"]);
    }
    shop.commit("Set SameSite", &[("e.md", "e\n")]);
    assert_eq!(shop.ask(json!({"query": "samesite"}))["hits"][0]["files"], json!(["e.md"]));
}

#[test]
fn one_squashed_commit_shows_its_files_and_no_repeated_items() {
    let shop = Shop::new(&[("a.txt", "a\n")]);
    let names: Vec<_> = (10..30).map(|number| format!("pages/page_{number}.txt")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), name.as_str())).collect();
    shop.commit(
        "Add pages (#7)\n\n* Add pages\n* Lint\n* Number them\n* Lint\n\n---------",
        &files,
    );
    shop.index();
    let printed = shop.print("shop-docs", &["--query", "#7"]);
    assert!(printed.contains("\n  * Lint * Number them\n"), "{printed}");
    assert!(printed.contains("page_29.txt"), "{printed}");
}

#[test]
fn the_whole_of_a_long_history_is_searched() {
    let shop = Shop::new(&[("a.txt", "a\n")]);
    shop.commit("The ancient quasar", &[("a.txt", "b\n")]);
    let branch = shop.git(&["symbolic-ref", "HEAD"]);
    let mut stream = format!("reset {branch}from {}", shop.git(&["rev-parse", "HEAD"]));
    for number in 0..10_100 {
        let committer = format!("committer Test <test@localhost> {} +0000", 2_000_000_000 + number);
        write!(stream, "commit {branch}{committer}\ndata 5\nnoise\n").unwrap();
    }
    let stream_file = shop.node.scratch.path("stream");
    fs::write(&stream_file, stream).unwrap();
    let mut import = shop.node.scratch.program("git", &["fast-import", "--quiet"]);
    import.current_dir(&shop.root).stdin(fs::File::open(stream_file).unwrap());
    assert!(import.status().unwrap().success());
    shop.index();
    assert_eq!(shop.subjects(json!({"query": "quasar"})), ["The ancient quasar"]);
    assert_eq!(shop.subjects(json!({"path": "a.txt:1"})), ["The ancient quasar", "files"]);
}

#[test]
fn long_messages_share_a_budget_and_show_the_words_asked_for() {
    let shop = Shop::new(&[("a.txt", "a\n")]);
    let filler = "Some more words about it. ".repeat(100);
    for number in 0..6 {
        let message = format!("Step {number}\n\n{filler}The quasar is why. {filler}");
        shop.commit(&message, &[("a.txt", &number.to_string())]);
    }
    shop.index();
    let mut mcp = McpSession::connect(&mut shop.node.xerj(&["mcp"]));
    let text = mcp.call("xerj_history", json!({"query": "quasar"})).unwrap();
    assert!(text.len() <= 3_000 && text.matches("The quasar is why").count() == 5, "{text}");
    assert!(text.contains("limit=10") && text.contains("gives more of a message"), "{text}");
}
