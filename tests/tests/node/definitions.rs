//! Tests `def` with several names, names from stack traces, and key paths.

use serde_json::{Value, json};

use crate::harness::{McpSession, Node, RunCommand, ScratchDir, wait_for};

const CONFIGURATION: &[(&str, &str)] = &[
    ("package.json", "{\n  \"scripts\": {\n    \"build\": \"tsc\"\n  }\n}\n"),
    ("package-lock.json", "{\n  \"scripts\": {\n    \"build\": \"tsc\"\n  }\n}\n"),
    ("tsconfig.json", "{\n  // Aliases\n  \"compilerOptions\": {\n    \"paths\": {},\n  }\n}\n"),
    ("settings.json", "{\n  \"[python]\": {\n    \"editor.tabSize\": 4\n  }\n}\n"),
    ("ci.yml", "jobs:\n  lint:\n    steps:\n      - run: a\n      - run: b\n---\nkind: Pod\n"),
    ("pyproject.toml", "[tool.ruff]\nline-length = 100\n\n[[bin]]\nname = \"a\"\n"),
    ("tests/fixture.yml", "build: 1\n"),
    ("docs.yml", "docs.build:\n  os: linux\n"),
    ("make.py", "def build():\n    pass\n"),
];

/// Returns the locations of a reply's hits, in order and separated by spaces.
fn places(reply: &Value) -> String {
    let hits = reply["hits"].as_array().unwrap().iter();
    let places = hits.map(|hit| format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"]));
    places.collect::<Vec<_>>().join(" ")
}

fn define(node: &Node, name: &str) -> Value {
    node.tool("app-docs", "def", &json!({"name": name}))
}

#[test]
fn several_names_share_a_reply_and_a_missing_one_gets_suggestions() {
    let node = Node::insecure();
    let long = format!("def long():\n{}", "    call_something_with(an_argument)\n".repeat(400));
    let header =
        "template <class K, class V> class Map {\n  int operator,(int a) { return a; }\n};\n";
    node.index(
        "app",
        &[("a.py", &long), ("b.py", "def monthly():\n    return 7\n"), ("m.hpp", header)],
    );
    let reply = define(&node, "monthly, Map<K, V>, Map::operator,, montly");
    assert_eq!(places(&reply), "b.py:1 m.hpp:1 m.hpp:2");
    assert_eq!(reply["names"][3]["suggestions"][0], "monthly (function in b.py:1)");
    let limited = node.tool("app-docs", "def", &json!({"name": "long,monthly", "limit": 1}));
    assert_eq!(places(&limited), "a.py:1 b.py:1");

    let mut agent = McpSession::connect(&mut node.xerj(&["mcp"]));
    let text = agent.call("xerj_def", json!({"name": "long, monthly, montly"})).unwrap();
    assert!(text.len() < 8_000 && text.contains("… xerj_read path=a.py:"), "{text}");
    assert!(text.contains("2      return 7\n"), "{text}");
    assert!(text.contains("no definition of `montly`") && text.contains("mean: monthly"), "{text}");
    for name in [json!(["monthly", "Map"]), json!("at b.monthly(b.py:1)\nMap")] {
        let text = agent.call("xerj_def", json!({"name": name})).unwrap();
        assert!(text.contains("b.py:1-2") && text.contains("m.hpp:1-3"), "{text}");
    }
    let printed = node.xerj(&["def", "monthly,Map"]).run().exits(0).stdout;
    assert!(printed.contains("monthly: 1 definition; Map: 1 definition"), "{printed}");
}

#[test]
fn names_are_found_as_stack_traces_spell_them() {
    let node = Node::insecure();
    let java = "package com.a;\nclass B {\n  B() {}\n  class C {\n    void run() {}\n  }\n}\n";
    let rust = "struct T;\nimpl Tr for T {\n    fn m() {}\n}\ntrait Tr {\n    \
                fn d() {}\n}\nfn free() {}\n";
    let cpp = "namespace ns {\ntemplate <class T> struct Buf {\n  void read(T a) {}\n  \
               int operator()(int a) { return a; }\n};\n}\n";
    let csharp =
        "namespace N;\nclass D {\n  D() {}\n  class E {\n    async Task Run() {}\n  }\n}\n";
    let files = [
        ("src/com/a/B.java", java),
        ("rules/load.go", "package rules\nfunc (m *Manager) Load() {}\nfunc Parse() {}\n"),
        ("src/cart.rs", rust),
        ("buf.cpp", cpp),
        ("D.cs", csharp),
        ("a.py", "def outer():\n    def inner():\n        pass\n"),
        ("foo.js", "class Foo {\n  constructor() {}\n  bar() {}\n  #own() {}\n}\n"),
        ("a.rb", "module A\n  class G\n    def c; end\n  end\nend\n"),
        ("h.php", "<?php\nnamespace A;\nclass H {\n  function c() {}\n}\n"),
    ];
    node.index("app", &files);
    for (name, expected) in [
        ("com.a.B$C.lambda$run$0", "src/com/a/B.java:5"),
        ("at com.a.B$C.run(B.java:5)", "src/com/a/B.java:5"),
        ("com.a.B.<init>", "src/com/a/B.java:3"),
        ("com.a.B$C.<init>", "src/com/a/B.java:4"),
        ("rules.(*Manager).Load.func1", "rules/load.go:2"),
        ("example.test/mill/rules.Parse(0x0, 0x1)", "rules/load.go:3"),
        ("<shop::cart::T as Tr>::m::{{closure}}::h0123456789abcdef", "src/cart.rs:3"),
        ("<T as Tr>::d", "src/cart.rs:6"),
        ("shop::free::h0123456789abcdef", "src/cart.rs:8"),
        ("void ns::Buf<std::pair<int, int> >::read(int const&) const", "buf.cpp:3"),
        ("ns::Buf<int>::operator()(int)", "buf.cpp:4"),
        ("N.D+E.<Run>d__4.MoveNext()", "D.cs:5"),
        ("N.D..ctor", "D.cs:3"),
        ("outer.<locals>.inner", "a.py:2"),
        ("async Foo.bar [as baz]", "foo.js:3"),
        ("at Foo.#own (/app/foo.js:4:3)", "foo.js:4"),
        ("new Foo", "foo.js:2"),
        ("block in A::G#c", "a.rb:3"),
        (r"A\H->c()", "h.php:4"),
        ("com.a.Other.run", ""),
    ] {
        assert_eq!(places(&define(&node, name)), expected, "{name}");
    }
    assert_eq!(define(&node, "org.other.Foo.bar")["names"][0]["matched_as"], "Foo.bar");
}

#[test]
fn key_paths_are_found_after_definitions_in_code() {
    let node = Node::insecure();
    node.index("app", CONFIGURATION);
    for (name, expected) in [
        ("scripts.build", "package.json:3"),
        ("build", "make.py:1 docs.yml:1 package.json:3"),
        ("compilerOptions.paths", "tsconfig.json:4"),
        ("editor.tabSize", "settings.json:3"),
        (r#"["[python]"]."editor.tabSize""#, "settings.json:3"),
        (r#"build["os"]"#, "docs.yml:2"),
        ("jobs.lint", "ci.yml:2"),
        ("jobs.lint.steps.run", "ci.yml:4 ci.yml:5"),
        (".jobs.*.steps[1].run", "ci.yml:5"),
        ("kind", "ci.yml:7"),
        ("tool.ruff.line-length, bin.name", "pyproject.toml:2 pyproject.toml:5"),
        ("jobs.steps", ""),
    ] {
        assert_eq!(places(&define(&node, name)), expected, "{name}");
    }
    let only_keys = node.tool("app-docs", "def", &json!({"name": "build", "kind": "key"}));
    assert_eq!(places(&only_keys), "docs.yml:1 package.json:3 tests/fixture.yml:1");
    let suggestions = &define(&node, "scripts.biuld")["suggestions"];
    assert_eq!(suggestions[0], "scripts.build (key in package.json:3)");
    let printed = node.xerj(&["def", "tool.ruff"]).run().exits(0).stdout;
    assert!(printed.starts_with("pyproject.toml:1-2  key tool.ruff\n1  [tool.ruff]"), "{printed}");

    let uses = node.tool("app-docs", "references", &json!({"name": "build"}));
    assert_eq!(uses["definitions"].as_array().unwrap().len(), 1);
}

#[test]
fn keys_are_found_in_files_that_are_not_indexed_yet() {
    let node = Node::start_in(ScratchDir::new(), &["--insecure"], "hold_indexing=");
    let body = json!({"folder": node.scratch.tree("app", CONFIGURATION), "prefix": "app"});
    assert_eq!(node.call("POST", "/_autoindex", &body.to_string()).0, 200);
    let reply = wait_for("the extractors", || {
        let reply = define(&node, "scripts.build, jobs.lint");
        reply["indices"][0]["searched_on_disk"].is_u64().then_some(reply)
    });
    assert_eq!(places(&reply), "package.json:3 ci.yml:2");
}
