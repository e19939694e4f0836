//! Tests that a request reaches nothing but its package, and that nothing else shows the package.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::json;

use super::{APP, MAIN, app_node, definitions, lines, refusal};
use crate::harness::{Node, RunCommand, wait_for};

/// Counts the indices in the node's data folder.
fn stored_indices(node: &Node) -> usize {
    fs::read_dir(node.scratch.path("data/indices")).unwrap().count()
}

#[test]
fn names_links_and_secrets_lead_nowhere_else() {
    let node = app_node();
    let outside = node.scratch.tree("outside", &[("package.json", "{}"), ("a.js", "walrus\n")]);
    let root = node.scratch.tree(
        "app",
        &[
            ("private/a.js", "walrus\n"),
            ("node_modules/.cache/a.js", "walrus\n"),
            ("node_modules/other/a.js", "walrus\n"),
            ("node_modules/sketch/.env", "KEY=walrus\n"),
            ("node_modules/sketch/node_modules/inner/a.js", "walrus\n"),
        ],
    );
    symlink(&outside, root.join("node_modules/linked")).unwrap();
    symlink("../private", root.join("node_modules/own")).unwrap();
    symlink(&outside, root.join("node_modules/sketch/folder")).unwrap();
    symlink(outside.join("a.js"), root.join("node_modules/sketch/file.js")).unwrap();

    assert!(lines(&node, "sketch", "walrus").is_empty());
    let absolute = outside.to_str().unwrap();
    for package in ["..", "../private", "sketch/../other", absolute, ".cache", "linked", "own"] {
        refusal(&node, "grep", &json!({"pattern": "walrus", "package": package}));
    }
    for path in ["../other/a.js", "../../private/a.js", "folder/a.js", "file.js", ".env"] {
        refusal(&node, "read", &json!({"path": path, "package": "sketch"}));
    }
    refusal(&node, "read", &json!({"path": "node_modules/linked/a.js"}));
    let secret = refusal(&node, "read", &json!({"path": "node_modules/sketch/.env"}));
    assert!(secret.contains("may hold secrets"), "{secret}");
}

#[test]
fn a_package_shows_only_when_asked_for_and_goes_with_its_folder() {
    let mut node = app_node();
    let listings = |node: &Node| {
        let folders = node.get("/_autoindex")["folders"].as_array().unwrap().len();
        let indices = node.get("/_cat/indices?format=json&h=index&expand_wildcards=all");
        json!([folders, indices, node.paths("*"), node.tool("*", "map", &json!({}))["hits"]])
    };
    let before = listings(&node);
    assert_eq!(definitions(&node, "erase"), [format!("{MAIN}:3")]);
    assert_eq!(stored_indices(&node), 2);

    node.stop(Signal::KILL);
    node.start_again();
    assert_eq!(listings(&node), before);
    assert!(node.cited("*", "grep", &json!({"pattern": "graphite"})).is_empty());
    assert_eq!(lines(&node, "sketch", "graphite"), [format!("{MAIN}:2")]);
    assert_eq!(stored_indices(&node), 2);

    node.xerj(&["autoindex", "remove", "app"]).run().exits(0);
    wait_for("no index on disk", || (stored_indices(&node) == 0).then_some(()));
}

#[test]
fn a_key_reads_the_packages_of_its_own_folders_alone() {
    let node = Node::start(&[]);
    node.index("app", APP);
    node.index("blog", &[("a.py", "x = 1\n")]);
    let key_for = |pattern: &str| {
        let role = json!({"indices": [{"names": [pattern], "privileges": ["read"]}]});
        let body = json!({"name": "agent", "role_descriptors": {"own": role}});
        let (_, reply) = node.call("POST", "/_security/api_key", &body.to_string());
        reply["encoded"].as_str().unwrap().to_owned()
    };
    let ask =
        |key: &str, path: &str, body: &str| node.try_call(Some(key), "POST", path, body).unwrap();
    let grep = r#"{"pattern": "graphite", "package": "sketch"}"#;
    let (_, reply) = ask(&key_for("app-*"), "/_grep", grep);
    assert_eq!(reply["hits"][0]["path"], MAIN, "{reply}");

    let other_key = key_for("blog-*");
    let read = json!({"path": node.scratch.path("app").join(MAIN)}).to_string();
    assert_eq!(ask(&other_key, "/app-docs/_grep", grep).0, 403);
    assert_eq!(ask(&other_key, "/_grep", grep).0, 404);
    assert_eq!(ask(&other_key, "/_read", &read).0, 404);
    assert_eq!(ask(&key_for(".*"), "/.*/_grep", r#"{"pattern": "graphite"}"#).0, 404);
}

#[test]
fn the_least_recently_used_packages_make_room() {
    let node = app_node();
    for number in 0..50 {
        let name = format!("part{number}");
        node.scratch.tree(&format!("app/node_modules/{name}"), &[("a.txt", "lantern\n")]);
        assert_eq!(lines(&node, &name, "lantern").len(), 1);
    }
    wait_for("48 packages and their folder", || (stored_indices(&node) == 49).then_some(()));
    assert_eq!(lines(&node, "part0", "lantern").len(), 1);
}
