//! Tests that a folder or a glob lists its files.

use std::fs;

use serde_json::json;

use super::{Shop, all_pages, column};
use crate::harness::Node;

const FILES: &[(&str, &str)] = &[
    (".gitignore", "*.log\nout/\n"),
    ("app/.env", "TOKEN=1\n"),
    ("app/cart.py", "x = 1\n"),
    ("app/deep/test_cart.py", "y = 2\n"),
    ("app/logo.png", "\0\0\0\u{1}"),
    ("app/run.log", "started\n"),
    ("out/test_hidden.py", "z = 3\n"),
];

#[test]
fn a_folder_lists_sizes_dates_and_reasons() {
    let shop = Shop::with(FILES);
    fs::create_dir(shop.node.scratch.path("shop/app/empty")).unwrap();
    let reply = shop.read(json!({"path": "app"}));
    let included = ["app/cart.py", "app/deep/test_cart.py", "app/empty", "app/logo.png"];
    assert_eq!(column(&reply, "path"), [&included[..], &["app/.env", "app/run.log"]].concat());
    assert_eq!(reply["hits"][0]["size"], 6);
    assert!(column(&reply, "modified")[0].ends_with('Z'));
    let reasons = column(&reply, "unread");
    assert_eq!(reasons[..4], ["", "", "", "a binary file"]);
    assert_eq!(reasons[5], "left out by the rule .gitignore: *.log");
    assert_eq!(reply["hits"][4].get("size"), None);
    assert_eq!(reply["listing"]["files"], 3);

    let top = shop.print(&["."]);
    assert!(top.contains("app/cart.py  6 B  20") && top.contains("out/  unread: left"), "{top}");
    assert!(!top.contains("test_hidden"), "{top}");
    assert!(shop.print(&["app/empty"]).contains("is an empty folder"));
    assert!(shop.refusal(json!({"path": "out"})).contains("left out by the rule"));
    assert_eq!(column(&shop.read(json!({"path": "deep/"})), "path"), ["app/deep/test_cart.py"]);
}

#[test]
fn a_glob_lists_its_matches_and_names_the_folders_that_it_skips() {
    let shop = Shop::with(FILES);
    let text = shop.agent().call("xerj_read", json!({"path": "test_*.py"})).unwrap();
    assert!(text.starts_with("app/deep/test_cart.py  6 B"), "{text}");
    assert!(text.ends_with("not searched: out/") && !text.contains("hidden"), "{text}");
    for (glob, path) in [("*.png", "app/logo.png"), ("app/*.log", "app/run.log")] {
        assert_eq!(column(&shop.read(json!({"path": glob})), "path"), [path]);
    }
    assert_eq!(column(&shop.read(json!({"path": "test_*.py:1"})), "text"), ["y = 2"]);
    for glob in ["*.rs", "out/*", "../*"] {
        assert!(!shop.refusal(json!({"path": glob})).contains("hidden"));
    }
    assert!(shop.refusal(json!({"path": "*.{c"})).contains("no valid glob"));
}

#[test]
fn a_listing_shows_the_disk_as_it_is_now() {
    let shop = Shop::with(FILES);
    shop.node.scratch.tree("shop", &[("app/deep/new.py", "n = 1\n")]);
    fs::remove_file(shop.node.scratch.path("shop/app/cart.py")).unwrap();
    let listed = shop.read(json!({"path": "app/**/*.py"}));
    assert_eq!(column(&listed, "path"), ["app/deep/new.py", "app/deep/test_cart.py"]);
}

#[test]
fn a_deleted_folder_is_not_called_empty() {
    let shop = Shop { node: Node::insecure() };
    shop.node.index("shop", FILES);
    fs::remove_dir_all(shop.node.scratch.path("shop/app")).unwrap();
    assert!(shop.refusal(json!({"path": "app"})).contains("no longer on disk"));
}

#[test]
fn a_listing_does_not_follow_a_link_out_of_the_folder() {
    let shop = Shop::with(FILES);
    let outside = shop.node.scratch.tree("outside", &[("walrus.txt", "")]);
    std::os::unix::fs::symlink(outside, shop.node.scratch.path("shop/link")).unwrap();
    assert!(!shop.print(&["."]).contains("walrus"));
    for path in ["link", "link/*", "../outside"] {
        assert!(!shop.refusal(json!({"path": path})).contains("walrus"));
    }
}

#[test]
fn a_large_folder_is_summarised_and_a_glob_is_paged() {
    let file = |number: usize| (format!("src/part{}/file_{number}.txt", number % 3), "a\n".into());
    let mut files: Vec<_> = (0..450).map(file).collect();
    files.push(("src/main.txt".into(), "b\n".into()));
    files.push(("java/com/shop/a/A.txt".into(), "c\n".into()));
    files.push(("java/com/shop/B.txt".into(), "c\n".into()));
    let shop = Shop::with_generated(&files);
    assert_eq!(column(&shop.read(json!({"path": "."})), "path"), ["java/com/shop", "src"]);
    let summary = shop.read(json!({"path": "src"}));
    assert_eq!(column(&summary, "path"), ["src/part0", "src/part1", "src/part2", "src/main.txt"]);
    assert_eq!([&summary["hits"][1]["files"], &summary["hits"][1]["size"]], [150, 300]);
    assert_eq!(shop.read(json!({"path": "part*"}))["total"], 3);

    let pages = all_pages(&mut shop.agent(), json!({"path": "src/**"}));
    assert!(pages[0].contains("in src/part0/\n  file_0.txt  2 B\n"), "{}", pages[0]);
    assert!(pages.len() > 1 && pages.iter().all(|page| page.len() <= 8_000));
    assert!(pages[0].contains("most are in src/part0/ 150"), "{}", pages[0]);
    let text = pages.concat();
    assert!((0..450).all(|number| text.matches(&format!("file_{number}.txt ")).count() == 1));
    assert!(shop.print(&["src/**"]).contains("src/part0/file_0.txt  2 B  20"));
    let page = shop.read(json!({"path": "src", "offset": 2, "limit": 1}));
    assert_eq!(column(&page, "path"), ["src/part2"]);
    assert!(shop.refusal(json!({"path": "src", "offset": 4})).contains("skips every entry"));
}

#[test]
fn the_index_answers_if_the_walker_does_not() {
    let shop = Shop::with(FILES);
    let _frozen = shop.node.stage("walker").freeze();
    let reply = shop.read(json!({"path": "app"}));
    assert_eq!(column(&reply, "path"), ["app/cart.py", "app/deep/test_cart.py", "app/logo.png"]);
    assert_eq!(reply["listing"]["from_index"], true);
}
