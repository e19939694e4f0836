//! Tests the links that `autoindex` derives from files, such as wikilinks and imports.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::brains::{edges, link, unlink};
use crate::harness::{Node, RunCommand, wait_for};

const NOTE: &str = "# A

See [[B]], [[c|the third]], [[sub/d#Part]], ![[e]] and [[The Title]].
Also [f](sub/my%20f.md#top), [g][ref], [h](/sub/h.py) and [the folder](sub/).
Not `[[no]]`, [web](https://example.com/no.md), [[missing]] or [[#A]].

```
[no](no.md)
```

[ref]: ./g.md
";

#[track_caller]
fn only_edge(node: &Node, brain: &str, query: &str) -> Value {
    let ego = node.get(&format!("/_graph/{brain}/ego?{query}"));
    let [edge] = &ego["edges"].as_array().unwrap()[..] else { panic!("{ego}") };
    edge.clone()
}

#[test]
fn notes_link_by_name_path_and_title() {
    let node = Node::insecure();
    let others = "b.md sub/c.md sub/d.md d.md e.md g.md no.md sub/h.py sub/README.md";
    let mut files: Vec<_> = others.split(' ').map(|path| (path, "words\n")).collect();
    files.extend([
        ("a.md", NOTE),
        ("sub/my f.md", "[up](../b.md)\n"),
        ("t.md", "---\ntitle: the title\n---\n# Heading\n"),
    ]);
    node.index("vault", &files);
    let by_path = ["g.md", "sub/README.md", "sub/h.py", "sub/my f.md"].map(|dst| ("mdlink", dst));
    let by_name = ["b.md", "e.md", "sub/c.md", "sub/d.md", "t.md"].map(|dst| ("wikilink", dst));
    let expected =
        by_path.into_iter().chain(by_name).map(|(kind, dst)| format!("a.md {kind} {dst}"));
    let expected: Vec<_> = expected.collect();
    assert_eq!(edges(&node, "vault", "node=a.md"), expected);
    for edge in expected {
        let dst = edge.splitn(3, ' ').last().unwrap().replace(' ', "%20");
        assert!(
            edges(&node, "vault", &format!("node={dst}&direction=in")).contains(&edge),
            "{dst}"
        );
    }

    let ego = node.get("/_graph/vault/ego?node=./t.md");
    let quote = NOTE.lines().nth(2);
    let offset = NOTE.find("[[The Title");
    let evidence = json!({"quote": quote, "source": "a.md", "offset": offset, "line": 3});
    assert_eq!(ego["edges"][0]["evidence"], evidence);
    assert_eq!(ego["nodes"]["t.md"]["title"], "the title");
    assert_eq!(node.get("/_graph/vault/ego?node=c.md")["close_names"][0], "sub/c.md");
    assert_eq!(node.get("/_graph/vault/overview")["hubs"]["in"][0]["path"], "b.md");
}

#[test]
fn link_keeps_its_id_across_edits_and_is_invalidated_when_removed() {
    let mut node = Node::insecure();
    node.index("vault", &[("a.md", "[[b]] and [[c]]\n"), ("b.md", "b\n"), ("c.md", "c\n")]);
    let kept = only_edge(&node, "vault", "node=b.md");
    let before = format!("as_of={}", kept["valid_at"]);

    node.index("vault", &[("a.md", "Moved down.\n\n[[B|respelt]] and [[d]]\n"), ("d.md", "d\n")]);
    node.stop(Signal::KILL);
    node.start_again();
    let moved = only_edge(&node, "vault", "node=b.md&include_expired");
    assert_eq!((&moved["edge_id"], &moved["evidence"]["line"]), (&kept["edge_id"], &json!(3)));
    assert_eq!(edges(&node, "vault", "node=a.md"), ["a.md wikilink b.md", "a.md wikilink d.md"]);
    let past = edges(&node, "vault", &format!("node=a.md&{before}"));
    assert_eq!(past, ["a.md wikilink b.md", "a.md wikilink c.md"]);
    let retired = only_edge(&node, "vault", "node=c.md&include_expired");
    assert_eq!(retired["evidence"], json!({"source": "a.md", "line": 1}));
    assert_eq!(unlink(&node, "vault", &retired, "")["already_invalid_at"], retired["invalid_at"]);

    for deleted in ["b.md", "a.md"] {
        fs::remove_file(node.scratch.path("vault").join(deleted)).unwrap();
        node.index("vault", &[]);
        assert_eq!(edges(&node, "vault", "node=b.md"), [""; 0]);
        let past = only_edge(&node, "vault", &format!("node=b.md&{before}"));
        assert_eq!(past["edge_id"], kept["edge_id"]);
    }
    let counts = &node.get("/_graph/vault/overview")["edges"];
    assert_eq!(*counts, json!({"total": 3, "live": 0, "invalidated": 3}));
}

#[test]
fn imports_follow_a_watched_folder_through_a_rename() {
    let node = Node::insecure();
    let files = [
        ("shop/__init__.py", ""),
        ("shop/cart.py", "import os\nfrom .tax import rate, total\n"),
        ("shop/tax.py", "rate = 1\ndef total(): pass\n"),
    ];
    let root = node.scratch.tree("code", &files);
    node.autoindex(&root, "code").arg("--watch").run().exits(0);
    let first = only_edge(&node, "code", "node=shop/tax.py");
    assert_eq!(first["evidence"]["quote"], "from .tax import rate, total");

    fs::rename(root.join("shop/tax.py"), root.join("shop/vat.py")).unwrap();
    node.scratch.tree("code", &[("shop/cart.py", "from .vat import rate\n")]);
    let imports = |query: &str| edges(&node, "code", &format!("node=shop/cart.py&{query}"));
    wait_for("the rename", || {
        let is_gone = node.paths("code-docs").iter().all(|path| path != "shop/tax.py");
        (is_gone && imports("") == ["shop/cart.py imports shop/vat.py"]).then_some(())
    });
    let before = format!("as_of={}", first["valid_at"]);
    assert_eq!(imports(&before), ["shop/cart.py imports shop/tax.py"]);
    let retired = only_edge(&node, "code", "node=shop/tax.py&include_expired");
    assert_eq!(retired["edge_id"], first["edge_id"]);
}

#[test]
fn import_of_an_item_is_found_from_both_files() {
    let node = Node::insecure();
    let files = [
        ("src/lib.rs", "mod paint;\nmod shade;\n"),
        ("src/paint.rs", "use crate::shade::Colour::Red;\n"),
        ("src/shade.rs", "pub enum Colour { Red }\n"),
    ];
    node.index("code", &files);
    for end in ["src/paint.rs", "src/shade.rs"] {
        let edges = edges(&node, "code", &format!("node={end}"));
        assert!(edges.contains(&"src/paint.rs imports src/shade.rs".into()), "{edges:?}");
    }
}

#[test]
fn caller_can_repeat_and_invalidate_a_derived_link() {
    let mut node = Node::insecure();
    node.index("vault", &[("a.md", "[[b]]\n"), ("b.md", "b\n")]);
    let derived = only_edge(&node, "vault", "node=a.md");
    let again = link(&node, "vault", json!({"src": "./a.md", "dst": "b.md", "type": "wikilink"}));
    assert_eq!((&again["created"], &again["edge_id"]), (&json!(false), &derived["edge_id"]));
    assert_eq!(unlink(&node, "vault", &derived, "")["invalidated"], true);

    node.index("vault", &[("a.md", "Still [[b]]\n")]);
    node.stop(Signal::KILL);
    node.start_again();
    assert_eq!(edges(&node, "vault", "node=a.md"), [""; 0]);
    let counts = &node.get("/_graph/vault/overview")["edges"];
    assert_eq!(*counts, json!({"total": 1, "live": 0, "invalidated": 1}));
}

#[test]
fn caller_changes_to_a_derived_link_survive_reindexing_and_export() {
    let old = Node::insecure();
    let new = Node::insecure();
    let files = [("a.md", "[[b]] [[c]] [b](b.md)\n"), ("b.md", "b\n"), ("c.md", "c\n")];
    old.index("vault", &files);
    let wikilink = |dst: &str, quote: &str| {
        let evidence = json!({"quote": quote});
        json!({"src": "a.md", "dst": dst, "type": "wikilink", "evidence": evidence})
    };
    unlink(&old, "vault", &link(&old, "vault", wikilink("b.md", "wrong")), "");
    link(&old, "vault", wikilink("c.md", "one"));

    let path = old.scratch.path("all.ndjson");
    old.xerj(&["export", path.to_str().unwrap()]).run().exits(0);
    new.xerj(&["import", path.to_str().unwrap()]).run().exits(0);
    new.index("vault", &files);
    old.autoindex(&old.scratch.path("vault"), "vault").arg("--fresh").run().exits(0);
    for node in [&old, &new] {
        assert_eq!(edges(node, "vault", "node=a.md"), ["a.md mdlink b.md", "a.md wikilink c.md"]);
        let retired = only_edge(node, "vault", "node=b.md&types=wikilink&include_expired");
        assert_eq!(retired["invalid_at"], retired["valid_at"]);
        link(node, "vault", wikilink("c.md", "two"));
        let evidence = only_edge(node, "vault", "node=c.md")["more_evidence"].take();
        assert_eq!(evidence, json!([{"quote": "one"}, {"quote": "two"}]));
        assert_eq!(link(node, "vault", wikilink("b.md", "right"))["created"], true);
        assert_eq!(edges(node, "vault", "node=b.md&types=wikilink"), ["a.md wikilink b.md"]);
    }
}

#[test]
fn folders_share_a_brain_or_have_none() {
    let node = Node::insecure();
    let index = |name: &str, dst: &str, flags: &[&str]| {
        let root = node.scratch.tree(name, &[("a.md", &format!("[x]({dst})\n")), (dst, "x\n")]);
        node.autoindex(&root, name).args(flags).run()
    };
    index("one", "b.md", &["--brain", "both"]).exits(0);
    index("two", "c.md", &["--brain", "both"]).exits(0);
    index("none", "d.md", &["--no-graph"]).exits(0);
    index("bad", "e.md", &["--brain", "Bad Name"]).reports_error(&["Bad Name", "lower-case"]);
    assert_eq!(edges(&node, "both", "node=a.md"), ["a.md mdlink b.md"]);
    assert_eq!(edges(&node, "both", "node=two:a.md"), ["two:a.md mdlink c.md"]);
    for brain in ["one", "none"] {
        assert_eq!(node.get(&format!("/_graph/{brain}/overview"))["exists"], false);
    }
}
