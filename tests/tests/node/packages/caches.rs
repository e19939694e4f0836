//! Tests the crates and modules in the user's caches, which only the personal node may read.

use std::process::Command;

use serde_json::json;

use super::refusal;
use crate::harness::{Node, RunCommand, ScratchDir};

const CARGO_LOCK: &str = r#"
[[package]]
name = "app"
version = "0.1.0"
dependencies = ["ink-json 1.0.0", "nib"]

[[package]]
name = "ink-json"
version = "1.0.0"
source = "registry+https://registry.test/index"

[[package]]
name = "ink-json"
version = "2.0.0"
source = "registry+https://registry.test/index"

[[package]]
name = "nib"
version = "0.3.0"
source = "git+https://git.test/pens#abcdef0123456789"

[[package]]
name = "crooked"
version = "1.0.0/../../../../private"
source = "registry+https://registry.test/index"
"#;

const GO_MOD: &str = "module example.test/app

require (
\texample.test/markup.v3 v3.0.1 // indirect
\texample.test/wire v1.0.0
\texample.test/local v1.0.0
\texample.test/missing v1.0.0
)

replace example.test/wire => example.test/Fork/wire v1.1.0
replace example.test/local => ../private
";

const PROJECT: &[(&str, &str)] = &[
    ("Cargo.toml", "[dependencies]\njson = { package = \"ink-json\", version = \"1\" }\n"),
    ("Cargo.lock", CARGO_LOCK),
    ("src/lib.rs", "use nib::Tip;\n\npub fn parse(_: Tip) -> json::Value {}\n"),
    ("go.mod", GO_MOD),
    ("a.go", "package a\n\nimport w \"example.test/wire/frames\"\n\nvar _ = w.Split()\n"),
];

const CACHES: &[(&str, &str)] = &[
    ("cargo/registry/src/main/ink-json-1.0.0/src/lib.rs", "pub enum Value { Old }\n"),
    ("cargo/registry/src/main/ink-json-2.0.0/src/lib.rs", "pub enum Value { New }\n"),
    ("cargo/registry/src/main/crooked-1.0.0/src/lib.rs", ""),
    ("cargo/registry/src/main/unlocked-1.0.0/src/lib.rs", "pub struct Value;\n"),
    ("cargo/git/checkouts/pens-0123abcd/abcdef0/nib/Cargo.toml", "[package]\nname = \"nib\"\n"),
    ("cargo/git/checkouts/pens-0123abcd/abcdef0/nib/src/lib.rs", "pub struct Tip;\n"),
    ("cargo/private/a.rs", "pub struct Value;\n"),
    ("go/pkg/mod/example.test/markup.v3@v3.0.1/a.go", "package markup\n\nfunc Unmarshal() {}\n"),
    ("go/pkg/mod/example.test/wire@v1.0.0/frames/a.go", "package frames\n\nfunc Split() {}\n"),
    ("go/pkg/mod/example.test/!fork/wire@v1.1.0/frames/a.go", "package frames\nfunc Split() {}\n"),
];

fn command(scratch: &ScratchDir, args: &[&str]) -> Command {
    let mut command = scratch.xerj(args);
    command.args(["--folder", "app"]).env("CARGO_HOME", scratch.path("caches/cargo"));
    command.env("GOPATH", scratch.path("caches/go")).env_remove("GOMODCACHE");
    command
}

#[test]
fn the_personal_node_reads_the_locked_versions() {
    let scratch = ScratchDir::new();
    scratch.tree("app", PROJECT);
    let caches = scratch.tree("caches", CACHES);
    let run = |args: &[&str]| command(&scratch, args).run().exits(0).stdout;
    for (name, file, package) in [
        ("Value", CACHES[0].0, "ink-json 1.0.0"),
        ("ink_json::Value", CACHES[0].0, "ink-json 1.0.0"),
        ("Tip", CACHES[5].0, "nib 0.3.0"),
        ("markup.Unmarshal", CACHES[7].0, "example.test/markup.v3 v3.0.1"),
        ("w.Split", CACHES[9].0, "example.test/wire v1.1.0"),
    ] {
        let text = run(&["def", name]);
        let location = text.split_whitespace().next().unwrap();
        assert!(location.starts_with(caches.join(file).to_str().unwrap()), "{name}: {text}");
        assert!(text.contains(package), "{text}");
        assert!(run(&["read", location]).contains(package));
    }
    assert!(run(&["read", "src/lib.rs", "--package", "ink-json@2"]).contains("New"));
    for (package, words) in [
        ("unlocked", "no package"),
        ("crooked", "invalid entry"),
        ("local", "../private"),
        ("missing", "go mod download"),
    ] {
        command(&scratch, &["def", "Value", "--package", package]).run().reports_error(&[words]);
    }
}

#[test]
fn a_shared_node_stays_out_of_the_caches() {
    let scratch = ScratchDir::new();
    let cargo_home = scratch.tree("caches", CACHES).join("cargo");
    let variables = [("CARGO_HOME", cargo_home.to_str().unwrap())];
    let node = Node::start_with(scratch, &["--insecure"], &variables);
    node.index("app", PROJECT);
    let reason = refusal(&node, "def", &json!({"name": "Value", "package": "ink-json"}));
    assert!(reason.contains("only the personal node"), "{reason}");
    refusal(&node, "read", &json!({"path": node.scratch.path("caches").join(CACHES[0].0)}));
}
