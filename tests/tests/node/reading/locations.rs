//! Tests several locations in one call, hosts' arguments, and locations from other machines.

use serde_json::json;

use super::{Shop, column};

const FILES: &[(&str, &str)] = &[
    (".gitignore", "/tax.py\nout/\n"),
    ("lib/one/util.py", "one = 1\n"),
    ("lib/two/util.py", "two = 2\n"),
    ("main.py", "a = 1\nb = 2\nc = 3\nd = 4\n"),
    ("out/main.py", "ignored = 1\n"),
    ("shop/tax.py", "RATE = 2\n\n\ndef total():\n    return RATE\n"),
    ("tax.py", "ignored = 1\n"),
];

#[test]
fn a_bad_location_does_not_lose_the_others() {
    let shop = Shop::with(FILES);
    let paths = ["/ci/shop/tax.py:5", "mian.py", "tax.py", "lib/one", "main.py:2-2"];
    let reply = shop.read(json!({"paths": paths}));
    assert_eq!(column(&reply, "path"), ["shop/tax.py", "lib/one/util.py", "main.py"]);
    let error = |position: usize| reply["locations"][position]["error"].as_str().unwrap();
    assert!(error(1).contains("did you mean: main.py"));
    assert_eq!(error(2), "`tax.py` is not indexed: it is left out by the rule .gitignore: /tax.py");
    assert_eq!(shop.read(json!({"path": paths}))["hits"], reply["hits"]);

    let text = shop.print(&paths);
    assert!(text.starts_with("shop/tax.py:4-5\n4  def total():"), "{text}");
    assert!(text.contains("main.py:2-2\n2  b = 2\n\nnot read: "), "{text}");
    let failure = shop.refusal(json!({"paths": ["mian.py", "main.py:9"]}));
    assert!(failure.contains("mian.py") && failure.contains("has lines 1-4"), "{failure}");
    let many: Vec<_> = (0..41).map(|line| format!("main.py:{line}")).collect();
    assert!(shop.refusal(json!({"paths": many})).contains("up to 40"));
}

#[test]
fn locations_share_the_budget() {
    let long = "a line of some forty characters, or near\n".repeat(900);
    let shop = Shop::with(&[("a.txt", &long), ("b.txt", &long), ("c.txt", "short\n")]);
    let text = shop.print(&["a.txt", "b.txt:1-900", "c.txt", "--max-tokens", "1000"]);
    assert!((3_000..4_000).contains(&text.len()), "{text}");
    let sizes: Vec<_> = text.split("\n\n").map(|block| block.lines().count()).collect();
    assert!(sizes[0].abs_diff(sizes[1]) <= 1 && text.ends_with("1  short\n"), "{text}");
    assert_eq!(text.matches("for the rest").count(), 2);
}

#[test]
fn offset_and_limit_count_lines() {
    let shop = Shop::with(FILES);
    let file_path = shop.node.scratch.path("shop/main.py");
    let text = |arguments| column(&shop.read(arguments), "text").concat();
    assert_eq!(text(json!({"file_path": file_path, "offset": 2, "limit": 2})), "b = 2\nc = 3");
    assert_eq!(text(json!({"path": "main.py", "offset": 0, "limit": 1})), "a = 1");
    assert_eq!(text(json!({"path": "main.py:4", "limit": 9})), "d = 4");
    assert!(shop.print(&["main.py", "--offset", "2", "--limit", "1"]).contains("--offset 3 for"));
    for (arguments, remedy) in [
        (json!({"path": "main.py", "offset": 2, "start_line": 3}), "give one"),
        (json!({"path": "main.py", "limit": 2, "symbol": "a"}), "not several"),
        (json!({"path": "main.py", "limit": "x"}), "limit"),
        (json!({"path": "main.py", "lines": 1}), "unknown field"),
        (json!({}), "the path is empty"),
    ] {
        assert!(shop.refusal(arguments).contains(remedy), "{remedy}");
    }
}

#[test]
fn mcp_takes_paths_and_the_arguments_of_hosts() {
    let shop = Shop::with(FILES);
    let mut agent = shop.agent();
    let both = agent.call("xerj_read", json!({"paths": ["main.py:1-1", "shop/tax.py:5"]})).unwrap();
    assert!(both.contains("1  a = 1") && both.contains("5      return RATE"), "{both}");
    let lines = agent.call("xerj_read", json!({"file_path": "main.py", "offset": 4, "limit": 1}));
    assert_eq!(lines.unwrap(), "main.py:4-4\n4  d = 4");
}

#[test]
fn a_location_from_another_machine_means_its_longest_end() {
    let shop = Shop::with(FILES);
    for path in [
        "/builds/team/app/shop/tax.py:5",
        r"C:\work\app\shop\tax.py:5",
        r"shop\tax.py(5,3)",
        "file:///builds/my%20app/shop/tax.py:5:1",
        r#"  File "/srv/app/shop/tax.py", line 5, in total"#,
        "example.test/team/app/shop/tax.py#L4-L5",
        "tax.py-is-not-here/../b/shop/tax.py:5",
    ] {
        let reply = shop.read(json!({"path": path}));
        assert_eq!(column(&reply, "text"), ["def total():\n    return RATE"], "{path}");
    }
    assert!(shop.print(&["/builds/x/two/util.py"]).contains("took lib/two/util.py for `/builds"));
    let ambiguous = shop.refusal(json!({"path": "/builds/x/util.py:1"}));
    assert!(ambiguous.contains("lib/one/util.py, lib/two/util.py"), "{ambiguous}");
}

#[test]
fn a_path_on_this_machine_is_never_answered_with_another_file() {
    let shop = Shop::with(FILES);
    let outside = shop.node.scratch.tree("copy", &[("main.py", "other = 1\n")]).join("main.py");
    let outside = outside.display();
    let missing = shop.node.scratch.path("shop/gone/main.py").display().to_string();
    for path in [
        &format!("{outside}:1"),
        &format!("file://{outside}"),
        &missing,
        "../copy/main.py",
        "lib/main.py",
        "out/main.py",
        "tax.py",
    ] {
        assert!(shop.refusal(json!({"path": path})).contains("indexed"), "{path}");
    }
}

#[test]
fn a_reader_cannot_learn_which_paths_exist_outside_the_folder() {
    let mut node = crate::harness::Node::start(&[]);
    node.index("shop", &[("main.py", "own = 1\n")]);
    let outside = node.scratch.tree("copy", &[("main.py", "other = 1\n")]);
    let roles = json!({"reader": {"indices": [{"names": ["shop-*"], "privileges": ["read"]}]}});
    let request = json!({"name": "reader", "role_descriptors": roles});
    let (_, key) = node.call("POST", "/_security/api_key", &request.to_string());
    node.key = Some(key["encoded"].as_str().unwrap().to_owned());
    for path in [outside.join("main.py"), outside.join("absent/main.py")] {
        let reply = node.tool("shop-docs", "read", &json!({"path": path}));
        assert_eq!(column(&reply, "text"), ["own = 1"]);
    }
}

#[test]
fn a_trace_or_a_list_in_a_string_gives_every_location() {
    let shop = Shop::with(FILES);
    let trace = "Error: no\n    at total (/ci/shop/tax.py:5:1)\n    at go (/ci/main.py:2:1)";
    assert_eq!(column(&shop.read(json!({"path": trace})), "path"), ["shop/tax.py", "main.py"]);
    let text = shop.agent().call("xerj_read", json!({"path": r#"["main.py", "shop/tax.py"]"#}));
    assert!(text.unwrap().contains("RATE = 2"));
}
