//! Tests the definitions and uses in components and templates, and the report of unparsed lines.

use serde_json::{Value, json};

use crate::harness::{McpSession, Node};

fn indexed(files: &[(&str, &str)]) -> Node {
    let node = Node::insecure();
    node.index("shop", files);
    node
}

fn ask(node: &Node, route: &str, request: &Value) -> Value {
    let (status, reply) = node.call("POST", &format!("/shop-docs/{route}"), &request.to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

/// Returns the sorted `path:line` of each hit.
fn places(node: &Node, route: &str, request: &Value) -> Vec<String> {
    let reply = ask(node, route, request);
    let place = |hit: &Value| format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"]);
    let mut places: Vec<_> = reply["hits"].as_array().unwrap().iter().map(place).collect();
    places.sort();
    places
}

fn callers(node: &Node, name: &str) -> Vec<String> {
    places(node, "_references", &json!({"name": name, "relation": "callers"}))
}

#[test]
fn a_component_is_defined_by_its_file_and_called_by_its_tags() {
    let importer = |name: &str, tag: &str| {
        format!("<script setup>\nimport {name} from './PieDial.vue'\n</script>\n<{tag} />\n")
    };
    let node = indexed(&[
        ("PieDial.vue", "<script>\nexport default {}\n</script>\n<template><p /></template>\n"),
        ("Shop.vue", &importer("PieDial", "pie-dial")),
        ("Till.svelte", &importer("Gauge", "Gauge")),
        ("Page.astro", "---\nimport PieDial from './PieDial.vue'\n---\n<PieDial />\n"),
    ]);
    assert_eq!(places(&node, "_def", &json!({"name": "PieDial"})), ["PieDial.vue:1"]);
    assert_eq!(callers(&node, "PieDial"), ["Page.astro:4", "Shop.vue:4", "Till.svelte:4"]);
}

#[test]
fn server_templates_call_their_code() {
    let node = indexed(&[
        ("Till.cs", "class Till { public static int Total() => 1; }\n"),
        ("till.cshtml", "<h1>Total()</h1>\n<p>@Till.Total()</p>\n"),
        ("scale.rb", "def weigh(pie)\nend\n"),
        ("scale.html.erb", "<h1>weigh</h1>\n<p><%= weigh @pie %></p>\n"),
    ]);
    assert_eq!(callers(&node, "Total"), ["till.cshtml:2"]);
    assert_eq!(callers(&node, "weigh"), ["scale.html.erb:2"]);
}

#[test]
fn mdx_and_angular_templates_hold_uses_and_remain_documents() {
    let guide = "import { weigh } from './scale'\nexport const size = 1\n\n# Pies\n\n{weigh(1)}\n";
    let node = indexed(&[
        ("scale.ts", "export function weigh() {}\nexport class Cart {\n  pay() {}\n}\n"),
        ("guide.mdx", guide),
        ("cart.component.html", "<h1>Cart</h1>\n<a (click)=\"pay()\">Checkout</a>\n"),
    ]);
    assert_eq!(callers(&node, "weigh"), ["guide.mdx:6"]);
    assert_eq!(callers(&node, "Cart.pay"), ["cart.component.html:2"]);
    for (path, language, format, heading) in [
        ("guide.mdx", "mdx", "txt-prose", "Pies"),
        ("cart.component.html", "angular", "html", "Cart"),
    ] {
        let outline = ask(&node, "_read", &json!({"path": path, "outline": true}));
        let entries = outline["hits"].as_array().unwrap();
        assert_eq!((entries.len(), &entries[0]["symbol"]), (1, &json!(heading)), "{outline}");
        let found = ask(&node, "_search", &json!({"query": {"term": {"language": language}}}));
        assert_eq!(found["hits"]["hits"][0]["_source"]["ax_format"], format, "{found}");
    }
}

#[test]
fn an_attribute_that_a_constructor_sets_is_defined_and_used() {
    let code = "class Box:\n    def __init__(self):\n        self.hinge = 1\n\n    \
                def open(self):\n        return self.hinge\n";
    let node = indexed(&[("box.py", code)]);
    assert_eq!(places(&node, "_def", &json!({"name": "Box.hinge"})), ["box.py:3"]);
    assert_eq!(places(&node, "_references", &json!({"name": "Box.hinge"})), ["box.py:6"]);
}

#[test]
fn an_outline_names_the_lines_that_could_not_be_parsed() {
    let broken = "fn before() {}\n\n?? lost ?? one\n?? lost ?? two\n\nfn after() {}\n";
    let node = indexed(&[("broken.rs", broken), ("whole.rs", "fn whole() {}\n")]);
    let outline = |path: &str| json!({"path": path, "outline": true});
    let reply = ask(&node, "_read", &outline("broken.rs"));
    assert_eq!(reply["unparsed_lines"], json!([{"start_line": 3, "end_line": 4}]));
    assert_eq!(ask(&node, "_read", &outline("whole.rs")).get("unparsed_lines"), None);

    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let text = mcp.call("xerj_read", outline("broken.rs")).unwrap();
    assert!(text.contains("lines 3-4 could not be parsed"), "{text}");
}
