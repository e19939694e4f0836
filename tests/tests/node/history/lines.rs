//! Tests that lines and definitions are followed through edits, renames and merges.

use fastrand::Rng;
use serde_json::json;

use super::{Shop, TAX, subjects};

#[test]
fn lines_are_those_on_disk_and_follow_renames() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    let raised = TAX.replace("0.2", "0.21");
    shop.commit("Raise the rate", &[("tax.py", &raised)]);
    shop.git(&["mv", "tax.py", "vat.py"]);
    let edited = raised.replace("0.175", "0.15");
    shop.commit("Rename and edit", &[("vat.py", &edited)]);
    shop.index();
    shop.write(&[("vat.py", &format!("import os\n\n{}", edited.replace("0.15", "0.1")))]);

    assert_eq!(shop.subjects(json!({"path": "vat.py:3"})), ["Raise the rate", "files"]);
    assert_eq!(shop.subjects(json!({"symbol": "with_tax"})), ["files"]);
    let whole = shop.ask(json!({"path": "vat.py"}));
    assert_eq!(subjects(&whole), ["Rename and edit", "Raise the rate", "files"]);
    assert_eq!(whole["hits"][0]["renamed_from"], "tax.py");
    assert_eq!(
        [&whole["hits"][0]["files"][0], &whole["hits"][1]["files"][0]],
        ["vat.py", "tax.py"]
    );

    let printed = shop.print("shop-docs", &["vat.py", "--symbol", "old_rate"]);
    for expected in ["(was tax.py)", "old_rate at vat.py:10-11", "not committed yet: vat.py:11"] {
        assert!(printed.contains(expected), "{printed}");
    }
    let inserted = shop.ask(json!({"path": "vat.py:1-2"}));
    assert_eq!(inserted["hits"], json!([]));
    assert_eq!(inserted["uncommitted"][0]["end_line"], 2);
}

#[test]
fn files_that_git_has_in_another_form_or_not_at_all() {
    let shop = Shop::new(&[("crlf.py", TAX), ("moved.txt", "one\ntwo\n"), ("cr.txt", "a\rb\r")]);
    let raised = TAX.replace("0.2", "0.21");
    shop.commit("Edit", &[("crlf.py", &raised), ("moved.txt", "one\n2\n"), ("cr.txt", "a\rc\r")]);
    shop.git(&["mv", "moved.txt", "here.txt"]);
    shop.write(&[("crlf.py", &raised.replace('\n', "\r\n")), ("new.py", "fresh = True\n")]);
    shop.index();

    let converted = shop.ask(json!({"path": "crlf.py:5"}));
    assert_eq!(subjects(&converted), ["files"]);
    assert!(converted.get("uncommitted").is_none(), "{converted}");
    assert_eq!(shop.subjects(json!({"path": "cr.txt:1"})), ["files"]);
    assert_eq!(shop.subjects(json!({"path": "cr.txt:2"})), ["Edit", "files"]);
    assert_eq!(shop.subjects(json!({"path": "here.txt:2"})), ["Edit", "files"]);
    for location in ["new.py", "new.py:1"] {
        assert!(shop.print("shop-docs", &[location]).contains("not committed yet: new.py"));
    }
}

#[test]
fn a_file_is_followed_through_a_move_that_leaves_a_stub() {
    let shop = Shop::new(&[("tax.py", TAX)]);
    shop.commit("Move", &[("tax.py", "from vat import *\n"), ("vat.py", &TAX.replace("0.2", "1"))]);
    shop.index();
    let reply = shop.ask(json!({"path": "vat.py"}));
    assert_eq!(subjects(&reply), ["Move", "files"]);
    assert_eq!(reply["hits"][0]["files"], json!(["vat.py", "tax.py"]));
}

#[test]
fn a_merge_is_listed_only_for_lines_of_its_own() {
    let text = |first: &str, last: &str| format!("{first}\n2\n3\n4\n5\n6\n{last}\n");
    let shop = Shop::new(&[("a.txt", &text("1", "7"))]);
    let merge = |name: &str, ours: String, theirs: String, result: String| {
        shop.git(&["switch", "--quiet", "--create", name]);
        shop.commit(&format!("{name} theirs"), &[("a.txt", &theirs)]);
        shop.git(&["switch", "--quiet", "-"]);
        shop.commit(&format!("{name} ours"), &[("a.txt", &ours)]);
        shop.git(&["merge", "--quiet", "--no-commit", "--strategy=ours", name]);
        shop.commit(&format!("{name} merge"), &[("a.txt", &result)]);
    };
    merge("clean", text("a", "7"), text("1", "b"), text("a", "b"));
    merge("dropped", text("c", "b"), text("d", "b"), text("c", "b"));
    merge("conflict", text("c", "e"), text("c", "f"), text("c", "g"));
    shop.index();

    assert_eq!(shop.subjects(json!({"path": "a.txt:1"})), ["dropped ours", "clean ours", "files"]);
    let last_line = shop.subjects(json!({"path": "a.txt:7"}));
    assert_eq!(last_line[0], "conflict merge");
    assert_eq!(last_line[3..], ["clean theirs", "files"]);
    for path in ["a.txt", "a.txt:1-7", "."] {
        let all = shop.subjects(json!({"path": path, "limit": 20}));
        let unwanted = ["clean merge", "dropped merge", "dropped theirs"];
        assert!(all.len() == 7 && all.iter().all(|one| !unwanted.contains(&&**one)), "{all:?}");
        assert_eq!([&all[0], &all[6]], ["conflict merge", "files"]);
    }
}

#[test]
fn random_edits_give_the_commits_of_git_log() {
    let mut rng = Rng::with_seed(7);
    let mut lines: Vec<_> = (0..40).map(|number| format!("first line {number}\n")).collect();
    let mut name = "0.txt".to_owned();
    let shop = Shop::new(&[(&name, &lines.concat())]);
    for commit in 1..=25 {
        if commit % 8 == 0 {
            let old_name = std::mem::replace(&mut name, format!("{commit}.txt"));
            shop.git(&["mv", &old_name, &name]);
        }
        let start = rng.usize(..lines.len() - 3);
        let removed = start..start + rng.usize(..3);
        let added = (0..rng.usize(..4)).map(|number| format!("line {number} of {commit}\n"));
        lines.splice(removed, added);
        shop.commit(&format!("edit {commit}"), &[(&name, &lines.concat())]);
    }
    shop.git(&["commit-graph", "write", "--reachable"]);
    shop.index();

    let git_log = |args: &[&str]| -> Vec<String> {
        let output = shop.git(&[&["log", "--no-patch", "--format=%s"], args].concat());
        output.lines().map(str::to_owned).collect()
    };
    assert_eq!(shop.subjects(json!({"path": name, "limit": 50})), git_log(&["--follow", &name]));
    for start in 1..lines.len() - 4 {
        let end = start + rng.usize(..5);
        let found = shop.subjects(json!({"path": format!("{name}:{start}-{end}"), "limit": 50}));
        assert_eq!(found, git_log(&[&format!("-L{start},{end}:{name}")]), "{start}-{end}");
    }
}
