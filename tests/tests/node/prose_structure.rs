//! Tests that the titles, headings and formatting of prose reach the replies.

use serde_json::json;

use crate::harness::{McpSession, Node, RunCommand};

#[test]
fn front_matter_org_and_latex_give_titles_and_sections() {
    let node = Node::insecure();
    let files = [
        ("a.md", "---\ntitle: Boiler\n---\n# Service\n\nIn autumn.\0\n"),
        ("a.org", "#+TITLE: Garden\n* Roses\nPrune.\n* Lawn\nMow.\n"),
        ("a.tex", "\\title{Tides}\n\\section{Ebb}\nOut.\n\\section{Flood}\nIn.\n"),
    ];
    node.autoindex(&node.scratch.tree("desk", &files), "desk").run().exits(0);
    let mut session = McpSession::connect(&mut node.xerj(&["mcp"]));
    for (path, title, section, inside, outside) in [
        ("a.md", "Boiler", "Service", "autumn", "title:"),
        ("a.org", "Garden", "Roses", "Prune", "Mow"),
        ("a.tex", "Tides", "Flood", "In.", "Out."),
    ] {
        let found = node.search("desk-docs", &json!({"query": {"term": {"ax_path": path}}}));
        assert_eq!(found["hits"]["hits"][0]["_source"]["title"], title);
        let text = session.call("xerj_read", json!({"path": path, "symbol": section})).unwrap();
        assert!(text.contains(inside) && !text.contains(outside), "{text}");
    }
}

#[test]
fn a_power_is_not_found_as_another_number() {
    let node = Node::insecure();
    let files = [("a.html", "<p>10<sup>6</sup> cells in 5 m<sup>2</sup> of H<sub>2</sub>O</p>")];
    node.autoindex(&node.scratch.tree("desk", &files), "desk").run().exits(0);
    for (word, count) in [("106", 0), ("10", 1), ("m2", 1), ("m²", 1), ("H2O", 1)] {
        let found = node.matches("desk-docs", json!({"match": {"body": word}}));
        assert_eq!(found.len(), count, "{word}");
    }
}
