//! Tests the code tools on installed dependencies.

mod caches;
mod exports;
mod isolation;
mod layouts;

use std::fs;

use serde_json::{Value, json};

use crate::harness::{McpSession, Node, RunCommand, ScratchDir};

const MAIN: &str = "node_modules/sketch/dist/main.js";

/// A project that ignores its one package in every way.
const APP: &[(&str, &str)] = &[
    (".gitignore", "node_modules\ndist\n*.d.ts\n"),
    (".xerjignore", "node_modules\n"),
    ("package.json", r#"{"dependencies": {"sketch": "1"}, "Pencil": true}"#),
    ("a.ts", "import { Pencil, erase as rub } from 'sketch'\nconst pencil = new Pencil()\nrub()\n"),
    ("own.ts", "export function lantern() {}\n"),
    ("node_modules/sketch/package.json", r#"{"name": "sketch", "version": "1.2.0"}"#),
    ("node_modules/sketch/.gitignore", "dist\n"),
    (MAIN, "\nexport class Pencil { graphite() {} }\nexport function erase() {}\n"),
    ("node_modules/sketch/dist/main.js.map", r#"{"sourcesContent": ["graphite"]}"#),
];

fn app_node() -> Node {
    let node = Node::insecure();
    node.index("app", APP);
    node
}

/// Calls a tool on the folder `app`, and returns the reason why it is refused.
#[track_caller]
fn refusal(node: &Node, tool: &str, arguments: &Value) -> String {
    let (status, reply) = node.call("POST", &format!("/app-docs/_{tool}"), &arguments.to_string());
    assert!([400, 404].contains(&status), "{arguments}: {reply}");
    reply["error"]["reason"].as_str().unwrap().to_owned()
}

#[track_caller]
fn definitions(node: &Node, name: &str) -> Vec<String> {
    node.cited("app-docs", "def", &json!({"name": name}))
}

#[track_caller]
fn lines(node: &Node, package: &str, pattern: &str) -> Vec<String> {
    node.cited("app-docs", "grep", &json!({"pattern": pattern, "package": package}))
}

#[test]
fn each_tool_answers_from_a_package_and_its_citation_can_be_read() {
    let node = app_node();
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let location = format!("{MAIN}:2");
    for (tool, arguments) in [
        ("xerj_find", json!({"query": "graphite pencil", "package": "sketch"})),
        ("xerj_grep", json!({"pattern": "graphite", "package": "sketch"})),
        ("xerj_grep", json!({"pattern": "graphite", "path": "node_modules/sketch"})),
        ("xerj_def", json!({"name": "graphite", "package": "sketch@1.2"})),
        ("xerj_read", json!({"path": location})),
        ("xerj_read", json!({"path": location, "package": "sketch"})),
        ("xerj_read", json!({"path": "dist/main.js:2", "package": "sketch"})),
    ] {
        let text = mcp.call(tool, arguments).unwrap();
        assert!(text.starts_with(MAIN) && text.contains("graphite"), "{text}");
        assert!(text.contains("package sketch 1.2.0") && !text.contains("autoindex"), "{text}");
    }
    let reply = node.tool("app-docs", "grep", &json!({"pattern": "graphite", "package": "sketch"}));
    assert_eq!(reply["total"], 1);
    assert_eq!(reply["hits"][0]["index"], "app-docs");
    assert_eq!(reply["indices"][0]["package"]["version"], "1.2.0");
}

#[test]
fn the_first_command_answers_and_does_not_mistake_the_projects_file_for_the_packages() {
    let scratch = ScratchDir::new();
    let root = scratch.repository("app", &APP[..5]);
    scratch.tree("app", APP);
    let run = |args: &[&str]| scratch.xerj(args).current_dir(&root).run().exits(0).stdout;
    assert!(run(&["def", "Pencil"]).starts_with(&format!("{MAIN}:2")));
    assert!(run(&["read", "package.json", "--package", "sketch"]).contains(r#""1.2.0""#));
    assert!(run(&["read", &format!("{MAIN}:3")]).contains("erase"));
}

#[test]
fn def_follows_imports_aliases_and_reexports() {
    let node = Node::insecure();
    let more = [
        ("b.js", "const { Brush } = require('easel')\nconst kit = require('sketch')\n"),
        ("node_modules/easel/package.json", r#"{"version": "2.0.0"}"#),
        ("node_modules/easel/index.js", "export * from '@art/brushes'\n"),
        ("node_modules/easel/rack.js", "export class Rack { Brush = 1 }\n"),
        ("node_modules/@art/brushes/index.js", "export class Brush {}\n"),
    ];
    node.index("app", &[APP, &more].concat());
    for name in ["Pencil", "sketch.Pencil", "kit.Pencil", "Pencil.graphite"] {
        let reply = node.tool("app-docs", "def", &json!({"name": name}));
        assert_eq!(reply["hits"][0]["path"], MAIN, "{name}: {reply}");
        assert_eq!(reply["hits"][0]["line"], 2);
    }
    assert_eq!(definitions(&node, "rub"), [format!("{MAIN}:3")]);
    assert!(definitions(&node, "Brush").contains(&"node_modules/@art/brushes/index.js:1".into()));
    assert_eq!(definitions(&node, "lantern"), ["own.ts:1"]);
    assert!(definitions(&node, "graphite").is_empty(), "nothing imports or calls it");
}

#[test]
fn a_method_or_a_shim_does_not_hide_an_imported_function() {
    let node = Node::insecure();
    let own =
        [("c.ts", "import { erase } from 'sketch'\nclass Board {\n  erase() { erase() }\n}\n")];
    node.index("app", &[APP, &own].concat());
    assert_eq!(definitions(&node, "erase"), ["c.ts:3".to_owned(), format!("{MAIN}:3")]);
    assert_eq!(definitions(&node, "Board.erase"), ["c.ts:3"]);

    let shimmed = [
        ("shims.ts", "declare module 'wire' {\n  const any: any\n}\n"),
        ("d.ts", "import wire from 'wire'\nwire()\n"),
        ("node_modules/wire/index.js", "export default function open() {}\n"),
    ];
    node.index("app", &shimmed);
    assert_eq!(definitions(&node, "wire"), ["node_modules/wire/index.js:1", "shims.ts:1"]);
}

#[test]
fn a_reinstall_an_upgrade_and_a_removal_are_noticed() {
    let node = app_node();
    assert!(lines(&node, "sketch", "charcoal").is_empty());
    node.scratch.tree("app", &[("node_modules/sketch/dist/new.js", "charcoal\n")]);
    assert_eq!(lines(&node, "sketch", "charcoal"), ["node_modules/sketch/dist/new.js:1"]);

    let installed = node.scratch.path("app/node_modules/sketch");
    fs::remove_dir_all(&installed).unwrap();
    let upgrade = [("package.json", r#"{"version": "2.0.0"}"#), ("b.js", "\ncharcoal\n")];
    node.scratch.tree("app/node_modules/sketch", &upgrade);
    assert_eq!(lines(&node, "sketch", "charcoal|graphite"), ["node_modules/sketch/b.js:2"]);
    let old_version = json!({"pattern": "a", "package": "sketch@1"});
    assert!(refusal(&node, "grep", &old_version).ends_with("use sketch@2.0.0"));

    fs::remove_dir_all(&installed).unwrap();
    let removed = refusal(&node, "grep", &json!({"pattern": "a", "package": "sketch"}));
    assert!(removed.contains("install its dependencies"), "{removed}");
}

#[test]
fn unknown_packages_and_paths_get_close_names() {
    let node = app_node();
    assert_eq!(
        refusal(&node, "def", &json!({"name": "Pencil", "package": "skecth"})),
        "no package `skecth` is installed; did you mean: sketch"
    );
    let reason = refusal(&node, "read", &json!({"path": "mian.js", "package": "sketch"}));
    assert!(reason.contains("sketch 1.2.0") && reason.contains(MAIN), "{reason}");
}

#[test]
fn a_pushed_folder_says_why_it_has_no_packages() {
    let node = Node::insecure();
    node.autoindex(&node.scratch.tree("app", APP), "app").arg("--push").run().exits(0);
    let reason = refusal(&node, "grep", &json!({"pattern": "graphite", "package": "sketch"}));
    assert!(reason.contains("was pushed"), "{reason}");
    assert!(definitions(&node, "erase").is_empty());
}

#[test]
fn several_names_and_locations_mix_the_folder_and_its_packages() {
    let node = app_node();
    let mut mcp = McpSession::connect(&mut node.xerj(&["mcp"]));
    let text = mcp.call("xerj_def", json!({"name": "lantern, Pencil, rub"})).unwrap();
    for location in ["own.ts:1", "dist/main.js:2", "dist/main.js:3"] {
        assert!(text.contains(location) && !text.contains("no definition"), "{text}");
    }
    let cited = node.cited("app-docs", "read", &json!({"paths": ["own.ts", MAIN]}));
    assert_eq!(cited, [format!("{MAIN}:1"), "own.ts:1".to_owned()]);
    let frame = format!("at draw (/builds/app/{MAIN}:2:7)");
    assert!(mcp.call("xerj_read", json!({"path": frame})).unwrap().contains("graphite"));
    let listing = mcp.call("xerj_read", json!({"path": ".", "package": "sketch"})).unwrap();
    assert!(listing.contains("main.js") && !listing.contains("own.ts"), "{listing}");
}
