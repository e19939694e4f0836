//! Tests that an outline fills its budget, is paged, and can be limited to one symbol.

use serde_json::json;

use super::{Shop, all_pages, column};

#[test]
fn a_long_outline_fills_its_budget_and_its_pages_cover_everything() {
    let methods: String =
        (0..400).map(|number| format!("  void handleRequest{number}(int a) {{}}\n")).collect();
    let source = format!("class Big {{\n{methods}}}\nclass Last {{\n  void close() {{}}\n}}\n");
    let shop = Shop::with(&[("Big.java", &source)]);
    let pages = all_pages(&mut shop.agent(), json!({"path": "Big.java", "outline": true}));
    assert!((4_500..5_000).contains(&pages[0].len()), "{}", pages[0]);
    assert!(pages[0].contains("class Last") && pages[1].contains(", in Big\n"), "{pages:?}");
    let text = pages.join("\n");
    let count = |number| {
        let endings = ["\n", "("].map(|ending| format!("handleRequest{number}{ending}"));
        endings.iter().map(|entry| text.matches(entry).count()).sum::<usize>()
    };
    assert!((0..400).all(|number| count(number) == 1) && text.contains("close"));

    let page = shop.read(json!({"path": "Big.java", "outline": true, "offset": 3, "limit": 2}));
    assert_eq!(column(&page, "name"), ["handleRequest2", "handleRequest3"]);
    assert_eq!(page["total"], 403);
}

#[test]
fn an_outline_takes_a_symbol() {
    let go = "package a\ntype Cart struct {\n\tn int\n}\nfunc Other() {}\nfunc (c Cart) Due() {}\n";
    let notes = "# Top\n## Use\n### v1.2\n## Other\n";
    let shop = Shop::with(&[("a.go", go), ("a.md", notes)]);
    let names = |path, symbol| {
        let reply = shop.read(json!({"path": path, "symbol": symbol, "outline": true}));
        column(&reply, "name").join(" ")
    };
    assert_eq!(names("a.go", "Cart"), "Cart n Due");
    assert_eq!(names("a.md", "Use"), "Use v1.2");
    assert!(shop.print(&["a.go", "--symbol", "x/a.(*Cart).Due.func1"]).starts_with("a.go:6-6"));
    let misspelt = json!({"path": "a.go", "symbol": "Cartt", "outline": true});
    assert!(shop.refusal(misspelt).contains("did you mean: Cart"));
}

#[test]
fn keys_have_an_outline_and_can_be_read() {
    let workflow = "on: push\njobs:\n  # Checks style.\n  lint:\n    steps:\n      - run: ruff\n";
    let shop = Shop::with(&[("ci.yml", workflow)]);
    assert_eq!(
        shop.print(&["ci.yml", "--outline"]),
        "ci.yml: 6 lines, 6 keys\n1  on: push\n2-6  jobs\n  4-6  lint\n    5-6  steps\n      \
         6  [0]\n        6  run: ruff\n"
    );
    let job = shop.print(&["ci.yml", "--symbol", "jobs.lint"]);
    assert!(job.starts_with("ci.yml:3-6  jobs.lint\n"), "{job}");
    let steps = shop.read(json!({"path": "ci.yml", "symbol": "steps", "outline": true}));
    assert_eq!(column(&steps, "name"), ["steps", "0", "run"]);
}

#[test]
fn lines_limit_an_outline_and_a_symbol_may_be_a_list() {
    let shop = Shop::with(&[("a.py", "def one(): pass\ndef two(): pass\ndef three(): pass\n")]);
    let symbols = |arguments| column(&shop.read(arguments), "symbol").join(" ");
    assert_eq!(symbols(json!({"path": "a.py:1-2", "outline": true})), "one two");
    assert_eq!(symbols(json!({"path": "a.py:2", "outline": true})), "two three");
    assert_eq!(symbols(json!({"path": "a.py", "symbol": "three, one"})), "one three");
    assert!(shop.refusal(json!({"path": "a.py", "symbol": "four, one"})).contains("no `four`"));
}
