//! Tests the code tools on the command line.

use crate::harness::trees::SHOP;
use crate::harness::{ClosedPort, Node, ProcessOutput, RunCommand, ScratchDir};

/// Runs a command line in a subfolder of the test repository, against the personal node.
fn run_in(scratch: &ScratchDir, folder: &str, line: &str) -> ProcessOutput {
    let words: Vec<_> = line.split(' ').collect();
    scratch.xerj(&words).current_dir(scratch.path("home/shop").join(folder)).run()
}

fn repository() -> ScratchDir {
    let scratch = ScratchDir::new();
    scratch.tree("home/shop", &[SHOP, &[(".git/HEAD", "")]].concat());
    scratch
}

/// Returns the first word of each output line, which is normally a `path:line` location.
fn places(run: ProcessOutput) -> Vec<String> {
    let stdout = run.exits(0).stdout;
    stdout.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

#[test]
fn grep_has_the_flags_and_exit_codes_of_grep() {
    let scratch = repository();
    let run = |line| run_in(&scratch, ".", line);
    let found = run("grep -rnFi SUM(P").exits(0);
    assert_eq!(found.stdout, "shop/tax.py:2  in total  return sum(prices) * 1.2\n");
    assert_eq!(found.stderr, "1 line in 1 file\n");
    assert_eq!(run("grep -l return -g *.c -g tax.py").stdout, "shop/tax.py\ntill/usb/drawer.c\n");
    assert_eq!(places(run("grep sum -g *.py -g !shop")), ["a_test.py:2"]);
    assert_eq!(places(run("grep -e open till -g *.h")), ["till/drawer.h:1"]);
    assert_eq!(places(run("grep -C1 pays")), ["shop/cart.py:6", "5", "6>", "7"]);
    assert_eq!(run("grep pays --json").exits(0).json()["hits"][0]["line"], 6);

    let none = run("grep PAYS").exits(1);
    assert!(none.stdout.is_empty() && none.stderr.contains("--ignore-case"), "{none:#?}");
    assert_eq!(run("grep PAYS --json").exits(1).json()["total"], 0);
    run("grep sum(").exits(2).reports_error(&["invalid regex", "--literal"]);
    run("grep sum nowhere").exits(2).reports_error(&["no indexed file matches `nowhere`"]);
    let port = ClosedPort::new();
    scratch.xerj(&["grep", "a", "--url", &port.url]).run().exits(2).reports_error(&["no node"]);
}

#[test]
fn paths_are_relative_to_the_current_folder_or_the_repository_root() {
    let scratch = repository();
    let first = |line| places(run_in(&scratch, "till/usb", line)).remove(0);
    assert_eq!(first("grep open_drawer ."), "till/usb/drawer.c:2");
    assert_eq!(first("grep open_drawer ../*.h"), "till/drawer.h:1");
    assert_eq!(first("def open_drawer --exclude ."), "till/drawer.h:1-1");
    assert_eq!(first("read ../drawer.h:1"), "till/drawer.h:1-1");
    assert_eq!(first("read shop/cart.py --symbol due"), "shop/cart.py:5-7");
    assert!(first("find sum --path ../../shop/tax.py").starts_with("shop/tax.py:1"));
    let importers = run_in(&scratch, "shop", "refs ./tax.py --relation importers");
    assert!(
        importers.stdout.contains("1 importer of shop/tax.py\nshop/cart.py:1 "),
        "{}",
        importers.stdout
    );
}

#[test]
fn commands_support_json_and_autoindex_map_equals_map() {
    let node = Node::insecure();
    node.autoindex(&node.scratch.tree("shop", SHOP), "shop").arg("--watch").run().exits(0);
    let run = |words: &[&str]| node.xerj(words).run();
    for words in [&["def", "Cart"][..], &["refs", "total"], &["read", "README.md"], &["map"]] {
        let reply = run(&[words, &["--json"]].concat()).exits(0).json();
        assert_eq!(reply["hits"][0]["index"], "shop-docs", "{words:?}");
    }
    assert_eq!(run(&["autoindex", "map", "shop"]).exits(0).stdout, run(&["map"]).exits(0).stdout);
    run(&["autoindex", "map", "shoq"]).exits(1).reports_error(&["shop-docs"]);
    run(&["read", "shop/kart.py"]).exits(1).reports_error(&["did you mean: shop/cart.py"]);
}

#[test]
fn grep_matches_whole_words_with_source_first_and_outline_shows_method_types() {
    let node = Node::insecure();
    let tests = "mod peer_tests {\n    fn a() {\n        Peer::new();\n    }\n}\n";
    let source = "impl Peer {\n    fn new() {}\n}\nstruct Peers;\n";
    node.index("rust", &[("a.rs", tests), ("b.rs", source)]);
    let hits = node.xerj(&["grep", "-w", "Peer"]).run().exits(0).stdout;
    let places: Vec<_> = hits.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(places, ["b.rs:1", "a.rs:3"]);
    let outline = node.xerj(&["read", "b.rs", "--outline"]).run().exits(0).stdout;
    assert!(outline.contains("2  Peer: fn new() {}"), "{outline}");
}
