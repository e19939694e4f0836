//! Tests the layouts in which package managers install into a project.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{definitions, lines, refusal};
use crate::harness::Node;

#[test]
fn workspaces_pnpm_links_and_type_declarations() {
    let node = Node::insecure();
    let real = "node_modules/.pnpm/@art+ink@1.0.0/node_modules/@art/ink";
    node.scratch.tree(
        &format!("app/{real}"),
        &[("package.json", r#"{"version": "1.0.0"}"#), ("index.js", "export function dry() {}\n")],
    );
    node.index(
        "app",
        &[
            ("web/package.json", "{}"),
            ("web/a.ts", "import { dry } from '@art/ink/extra'\ndry()\n"),
            ("web/node_modules/@art/ink/package.json", r#"{"version": "2.0.0"}"#),
            ("web/node_modules/@art/ink/new.js", "export function dry() {}\n"),
            ("b.ts", "import type { Shade } from '@art/ink'\nlet shade: Shade\n"),
            ("node_modules/@types/art__ink/index.d.ts", "export interface Shade {}\n"),
            ("node_modules/@art/.keep", ""),
        ],
    );
    symlink(node.scratch.path("app").join(real), node.scratch.path("app/node_modules/@art/ink"))
        .unwrap();

    assert_eq!(definitions(&node, "dry"), ["web/node_modules/@art/ink/new.js:1"]);
    assert_eq!(definitions(&node, "Shade"), ["node_modules/@types/art__ink/index.d.ts:1"]);
    assert_eq!(lines(&node, "@art/ink", "dry"), [format!("{real}/index.js:1")]);
    assert_eq!(lines(&node, "@art/ink@2", "dry"), ["web/node_modules/@art/ink/new.js:1"]);
    let reply = node.tool("app-docs", "grep", &json!({"pattern": "dry", "package": "@art/ink"}));
    assert_eq!(reply["indices"][0]["package"]["others"], json!(["@art/ink@2.0.0"]));
    for path in [format!("{real}/index.js"), "node_modules/@art/ink/index.js".to_owned()] {
        let cited = node.cited("app-docs", "read", &json!({"path": path}));
        assert_eq!(cited, [format!("{real}/index.js:1")]);
    }
}

#[test]
fn python_distributions_by_either_name() {
    let node = Node::insecure();
    let site = "tools/lib/python3.13/site-packages";
    node.scratch.tree(
        &format!("app/{site}"),
        &[
            ("PyMarkup-6.0.dist-info/RECORD", "markup/__init__.py,,\n../../../../own.py,,\n"),
            ("markup/__init__.py", "def load():\n    pass\n"),
            ("seven-1.17.dist-info/RECORD", "seven.py,,\n"),
            ("seven.py", "def load():\n    pass\n\n\ndef wrap():\n    pass\n"),
            ("acme_auth-1.0.dist-info/RECORD", "acme/auth/__init__.py,,\n"),
            ("acme/auth/__init__.py", "class Client:\n    pass\n"),
            ("acme_store-1.0.dist-info/RECORD", "acme/store/__init__.py,,\n"),
            ("acme/store/__init__.py", "class Client:\n    pass\n"),
            ("local-0.1.dist-info/RECORD", "__editable__.local-0.1.pth,,\n"),
        ],
    );
    let own = "import markup as mk\nfrom seven import wrap\nfrom acme import store\n\n\
               mk.load()\nstore.Client()\n";
    node.index("app", &[("tools/pyvenv.cfg", ""), ("own.py", own)]);

    let markup = [format!("{site}/markup/__init__.py:1")];
    for package in ["markup", "pymarkup", "PyMarkup@6"] {
        assert_eq!(lines(&node, package, "load"), markup);
    }
    for name in ["load", "mk.load", "markup.load"] {
        assert_eq!(definitions(&node, name), markup, "{name}");
    }
    assert_eq!(definitions(&node, "wrap"), [format!("{site}/seven.py:5")]);
    assert_eq!(definitions(&node, "Client"), [format!("{site}/acme/store/__init__.py:1")]);
    assert_eq!(lines(&node, "acme-auth", "Client"), [format!("{site}/acme/auth/__init__.py:1")]);
    assert_eq!(node.cited("app-docs", "read", &json!({"path": markup[0]})), markup);
    assert!(refusal(&node, "def", &json!({"name": "a", "package": "local"})).contains("editable"));
}

#[test]
fn vendor_directories_of_go_cargo_and_composer() {
    let node = Node::insecure();
    let composer = r#"{"packages": [{"name": "acme/log", "version": "3.1.0",
        "autoload": {"psr-4": {"Acme\\Log\\": "src"}}}]}"#;
    let lock = "[[package]]\nname = \"ink\"\nversion = \"1.0.0\"\nsource = \"registry+x\"\n";
    node.index(
        "app",
        &[
            (".ignore", "vendor\n"),
            ("go.mod", "module example.test/app\n\nrequire example.test/wire v1.0.0\n"),
            ("a.go", "package a\n\nimport \"example.test/wire\"\n\nvar _ = wire.Parse()\n"),
            ("vendor/example.test/wire/a.go", "package wire\n\nfunc Parse() {}\n"),
            ("Cargo.lock", lock),
            ("vendor/ink/Cargo.toml", "[package]\nname = \"ink\"\nversion = \"1.0.0\"\n"),
            ("vendor/ink/src/lib.rs", "pub struct Nib;\n"),
            ("a.php", "<?php\nuse Acme\\Log\\Logger;\nnew Logger();\n"),
            ("vendor/composer/installed.json", composer),
            ("vendor/acme/log/src/Logger.php", "<?php\nnamespace Acme\\Log;\nclass Logger {}\n"),
        ],
    );
    for (name, location) in [
        ("Parse", "vendor/example.test/wire/a.go:3"),
        ("ink::Nib", "vendor/ink/src/lib.rs:1"),
        ("Logger", "vendor/acme/log/src/Logger.php:3"),
    ] {
        assert_eq!(definitions(&node, name), [location]);
        let reply = node.tool("app-docs", "read", &json!({"path": location}));
        assert!(location.starts_with(reply["hits"][0]["path"].as_str().unwrap()));
    }
}
