//! Tests the `changes` tool.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand};

const TAX: &str = "RATE = 0.2\n\n\ndef with_tax(prices):\n    return sum(prices) * (1 + RATE)\n\n\n\
                   def old_rate():\n    return 0.175\n";

const SHOP: &[(&str, &str)] = &[
    ("shop/tax.py", TAX),
    (
        "shop/cart.py",
        "from shop.tax import with_tax\n\n\nclass Cart:\n    def due(self):\n        \
         return with_tax(self.prices)\n",
    ),
    (
        "shop/report.py",
        "from shop.cart import Cart\nfrom shop.tax import old_rate, with_tax\n\n\ndef monthly():\n    \
         return Cart().due() * old_rate()\n\n\ndef yearly():\n    return with_tax(\n        [1],\n    )\n",
    ),
    (
        "tests/test_cart.py",
        "from shop.cart import Cart\n\n\ndef test_due():\n    assert Cart().due() == 0\n",
    ),
    ("tests/test_other.py", "def test_nothing():\n    assert 1\n"),
];

/// An indexed repository. It is not watched, so every edit is one that the index does not have.
struct Repository {
    node: Node,
    root: PathBuf,
}

impl Repository {
    fn new(files: &[(&str, &str)]) -> Self {
        let node = Node::insecure();
        let root = node.scratch.repository("shop", files);
        node.index("shop", &[]);
        Self { node, root }
    }

    fn git(&self, arguments: &[&str]) -> String {
        self.node.scratch.git(&self.root, arguments)
    }

    fn write(&self, path: &str, text: &str) {
        self.node.scratch.tree("shop", &[(path, text)]);
    }

    #[track_caller]
    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "{path} lacks {old}");
        self.write(path, &text.replacen(old, new, 1));
    }

    fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", "more"]);
    }

    fn call(&self, request: &Value) -> (u16, Value) {
        self.node.call("POST", "/shop-docs/_changes", &request.to_string())
    }

    /// Formats each hit as its kind, path and symbol, followed by its callers.
    #[track_caller]
    fn changes(&self, request: &Value) -> Vec<String> {
        let (status, reply) = self.call(request);
        assert_eq!(status, 200, "{reply}");
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        let describe = |hit: &Value| {
            let callers = hit["callers"].as_array().unwrap().iter().map(|place| {
                let mark = if place["resolution"] == "by_name" { "?" } else { "" };
                format!(" {}:{}{mark}", text(&place["path"]), place["line"])
            });
            let callers: String = callers.collect();
            format!(
                "{} {} {}{callers}",
                text(&hit["change"]),
                text(&hit["path"]),
                text(&hit["symbol"])
            )
        };
        reply["hits"].as_array().unwrap().iter().map(describe).collect()
    }

    #[track_caller]
    fn uncommitted(&self) -> Vec<String> {
        self.changes(&json!({}))
    }

    #[track_caller]
    fn error(&self, request: &Value) -> String {
        let (status, reply) = self.call(request);
        assert!((400..500).contains(&status), "{reply}");
        reply["error"]["reason"].as_str().unwrap().to_owned()
    }
}

#[test]
fn the_command_names_what_breaks_and_the_tests_to_run() {
    let shop = Repository::new(SHOP);
    shop.edit("shop/tax.py", "(prices):", "(prices, region):");
    shop.edit("shop/tax.py", "\n\ndef old_rate():\n    return 0.175\n", "");
    shop.edit("shop/report.py", "[1],\n", "[1],\n        'north',\n");
    let printed = shop.node.xerj(&["changes", "--index", "shop-docs"]).run().exits(0);
    assert_eq!(
        printed.stdout.lines().take(5).collect::<Vec<_>>(),
        [
            "removed    shop/tax.py  old_rate: still used at shop/report.py:6 in monthly, 2",
            "signature  shop/tax.py:4  with_tax: 2 callers, 1 not changed: shop/cart.py:6 in Cart.due",
            "body       shop/report.py:9  yearly: no callers; changed at 12",
            "tests: tests/test_cart.py:5 test_due",
            "no test was found for yearly",
        ]
    );
}

#[test]
fn blank_lines_line_ends_order_and_wrapping_break_nothing() {
    let shop = Repository::new(SHOP);
    let reordered = "RATE = 0.2\n\ndef old_rate():\n\n    return 0.175\ndef with_tax(prices):\n    \
                     return sum(prices) * (1 + RATE)\n";
    shop.write("shop/tax.py", &reordered.replace('\n', "\r\n"));
    assert_eq!(shop.uncommitted(), [""; 0]);

    shop.write(
        "shop/tax.py",
        &TAX.replace("(prices):", "(\n    prices,  # net\n):").replace("0.2", "0.3"),
    );
    shop.edit("shop/cart.py", "from", "import os\nfrom");
    assert_eq!(
        shop.uncommitted(),
        [
            "body shop/tax.py RATE shop/tax.py:7",
            "body shop/tax.py with_tax shop/cart.py:7 shop/report.py:10",
            "body shop/cart.py -"
        ]
    );
}

#[test]
fn a_signature_is_told_from_a_body_in_each_style_of_language() {
    let cases = [
        ("a.c", "static int\nf(int a)\n{\n    return 1;\n}\n", "static int"),
        ("a.go", "package a\n\nfunc f(a int) int {\n\treturn 1\n}\n", ") int"),
        ("a.rs", "fn f<'a, T>(a: &'a T) -> u8\nwhere\n    T: Into<int>,\n{\n    1\n}\n", "<int"),
        ("a.ts", "export const f = (a: int, b = {}) => {\n  return 1\n}\n", ": int"),
        ("b.ts", "export const f = (a: int) => 1\n", ": int"),
        ("A.java", "class A {\n  void f()\n      throws int_ {\n    g(1);\n  }\n}\n", "throws int"),
        ("a.kt", "fun f(a: int) = 1\n", ": int"),
        ("a.py", "def f(a: int) -> None: return 1\n", ": int"),
        ("a.rb", "def f(int)\n  1\nend\n", "(int"),
    ];
    let shop = Repository::new(&cases.map(|(path, text, _)| (path, text)));
    let kinds = || {
        let changes = shop.uncommitted();
        changes
            .iter()
            .map(|change| change.split(' ').take(2).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };
    let expected = |kind: &str| {
        let mut expected = cases.map(|(path, ..)| format!("{kind} {path}"));
        expected.sort();
        expected
    };
    cases.iter().for_each(|(path, text, _)| shop.write(path, &text.replace('1', "2")));
    let mut found = kinds();
    found.sort();
    assert_eq!(found, expected("body"));
    for (path, text, part) in cases {
        shop.write(path, &text.replace(part, &part.replace("int", "long")));
    }
    let mut found = kinds();
    found.sort();
    assert_eq!(found, expected("signature"));
}

#[test]
fn the_callers_of_an_old_signature_are_found_although_they_no_longer_fit() {
    let shop = Repository::new(&[
        (
            "Till.java",
            "class Till {\n  void ring(int a) {}\n  void ring(String a, int b, int c) {}\n  \
             void shut() {}\n  void close() { shut(); }\n}\n",
        ),
        ("Card.java", "class Card extends Till {\n  void ring(int a) {}\n}\n"),
        (
            "Shop.java",
            "class Shop {\n  void sell(Till till) {\n    till.ring(1);\n    till.ring(\"\", 1, 2);\n  }\n}\n",
        ),
    ]);
    shop.edit("Till.java", "ring(int a)", "ring(int a, int b)");
    shop.edit("Till.java", "  void shut() {}\n", "");
    let changes = shop.uncommitted();
    assert_eq!(changes[0], "removed Till.java Till.shut Till.java:4");
    assert!(changes[1].starts_with("signature Till.java Till.ring Shop.java:3"), "{changes:?}");
    let (_, reply) = shop.call(&json!({}));
    assert_eq!(reply["hits"][1]["overrides"][0]["path"], "Card.java", "{reply}");
}

#[test]
fn what_was_moved_dangles_only_where_its_old_place_is_named() {
    let shop = Repository::new(SHOP);
    shop.edit(
        "shop/tax.py",
        "def old_rate():\n    return 0.175\n",
        "from shop.rates import old_rate\n",
    );
    shop.write("shop/rates.py", "def old_rate():\n    return 0.175\n");
    assert_eq!(
        shop.uncommitted(),
        [
            "removed shop/tax.py old_rate",
            "added shop/rates.py old_rate shop/report.py:6",
            "body shop/tax.py -"
        ]
    );
    assert_eq!(shop.call(&json!({})).1["hits"][0]["moved"], "shop/rates.py");

    shop.commit();
    shop.git(&["mv", "shop/cart.py", "shop/basket.py"]);
    shop.edit("shop/report.py", "shop.cart", "shop.basket");
    assert_eq!(
        shop.uncommitted(),
        [
            "removed shop/cart.py - tests/test_cart.py:1",
            "body shop/report.py -",
            "added shop/basket.py -",
        ]
    );
    assert_eq!(shop.changes(&json!({"path": "shop/cart.py"})).len(), 2);
    assert_eq!(shop.changes(&json!({"path": ["shop/cart.py", "report.py"]})).len(), 3);
    assert!(shop.error(&json!({"path": "shop/bsket.py"})).contains("shop/basket.py"));
}

#[test]
fn a_call_that_falls_to_another_overload_is_still_reported() {
    let shop = Repository::new(&[
        (
            "Check.java",
            "class Check {\n  static int of(int a) { return a; }\n  static long of(long a) { return a; }\n}\n",
        ),
        ("Shop.java", "class Shop {\n  int size = Check.of(1);\n}\n"),
    ]);
    shop.edit("Check.java", "int a)", "int a, int b)");
    assert_eq!(shop.uncommitted(), ["signature Check.java Check.of Shop.java:2?"]);
}

#[test]
fn a_change_to_an_interface_names_the_types_that_must_follow() {
    let shop = Repository::new(&[
        ("Till.java", "interface Till {\n  void ring();\n  void shut();\n}\n"),
        (
            "Card.java",
            "class Card implements Till {\n  public void ring() {}\n  public void shut() {}\n}\n",
        ),
        ("Shop.java", "class Shop {\n  void sell(Till till) { till.ring(); }\n}\n"),
        (
            "store.go",
            "package store\ntype Store interface {\n\tGet() int\n}\ntype Mem struct{}\nfunc (Mem) Get() int { return 1 }\n\
             type Disk struct{}\nfunc (Disk) Get() int { return 1 }\nfunc (Disk) Flush() {}\n",
        ),
    ]);
    shop.edit("Till.java", "void shut();", "void open();");
    shop.edit("Card.java", "  public void ring() {}\n", "");
    shop.edit("store.go", "\tGet() int\n", "\tGet() int\n\tFlush()\n");
    let printed = shop.node.xerj(&["changes", "--index", "shop-docs"]).run().exits(0).stdout;
    for expected in [
        "Till.shut: no use is left; 1 override left: Card.java:2 in Card.shut\n",
        "Till.open: no callers; missing in 1 implementation: Card.java:1 in Card\n",
        "Store.Flush: no callers; missing in 1 implementation: store.go:6 in Mem\n",
        "Card.ring: possibly still used at Shop.java:2 ? in Shop.sell\n",
    ] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
}

#[test]
fn an_import_or_an_export_that_is_still_needed_is_reported() {
    let shop = Repository::new(&[
        ("pay.py", "def pay():\n    pass\ndef refund():\n    pass\n"),
        ("till.py", "import os\nfrom pay import pay, refund\n\npay()\n"),
        ("web/tax.ts", "export function rate() {}\nexport function total() {}\n"),
        ("web/index.ts", "export { rate, total } from './tax'\n"),
        ("web/page.ts", "import { total } from './index'\ntotal()\n"),
        ("web/form.ts", "import { rate } from './tax'\nrate()\n"),
    ]);
    shop.write("till.py", "pay()\n");
    shop.edit("web/index.ts", ", total", "");
    fs::create_dir(shop.root.join("web/parts")).unwrap();
    shop.git(&["mv", "web/form.ts", "web/parts"]);
    assert_eq!(
        shop.uncommitted(),
        [
            "body till.py - till.py:1",
            "body web/index.ts - web/page.ts:1",
            "added web/parts/form.ts - web/parts/form.ts:1"
        ]
    );
}

#[test]
fn comments_affect_no_callers_and_many_changes_share_lines() {
    let many: String = (0..90)
        .map(|n| format!("def a_function_with_a_long_name_{n}():\n    return 1\n"))
        .collect();
    let path = format!("{}many.py", "a_folder_with_a_long_name/".repeat(6));
    let shop = Repository::new(&[SHOP, &[(&path, &many)]].concat());
    shop.edit("shop/tax.py", "    return sum", "    # Net prices.\n    return sum");
    shop.write(&path, &many.replace("return 1", "return 2"));
    let printed = shop.node.xerj(&["changes", "--index", "shop-docs"]).run().exits(0).stdout;
    assert!(
        printed.contains("with_tax: only comments") && !printed.contains("test_due"),
        "{printed}"
    );
    assert!(
        printed.contains("name_89:179") && printed.matches("many.py").count() == 1,
        "{printed}"
    );
}

#[test]
fn a_branch_is_compared_with_its_merge_base() {
    let shop = Repository::new(SHOP);
    shop.git(&["checkout", "--quiet", "-b", "trunk"]);
    shop.edit("shop/tax.py", "0.2", "0.25");
    shop.commit();
    shop.git(&["checkout", "--quiet", "-b", "topic", "HEAD~1"]);
    shop.edit("shop/tax.py", "0.175", "0.15");
    shop.commit();
    assert_eq!(shop.uncommitted(), [""; 0]);
    for base in ["trunk", "trunk...HEAD", "HEAD~1"] {
        assert_eq!(
            shop.changes(&json!({"base": base})),
            ["body shop/tax.py old_rate shop/report.py:6"]
        );
    }
    assert_eq!(shop.changes(&json!({"base": "trunk", "exclude": "tax.py"})), [""; 0]);
    assert!(shop.error(&json!({"base": "trunc"})).ends_with("did you mean: trunk"));

    shop.git(&["checkout", "--quiet", "--orphan", "fresh"]);
    let changes = shop.uncommitted();
    assert!(
        changes.len() > 5 && changes.iter().all(|change| change.starts_with("added")),
        "{changes:?}"
    );
    shop.commit();
    assert!(shop.error(&json!({"base": "trunk"})).contains("no common ancestor"));
}

#[test]
fn no_file_that_the_rules_leave_out_is_named() {
    let key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0tRgeLezV6ffAt0gun\n\
               -----END RSA PRIVATE KEY-----\n";
    let hidden = [".env", "prod.env", "private/a.py", "private/b.py", "deploy", "backup"];
    let mut files = vec![
        (".xerjignore", "private/\n"),
        (".gitignore", "*.log\n"),
        ("logo.png", "\0a"),
        ("gone.txt", "a\n"),
    ];
    files.extend(hidden.map(|path| (path, if path.contains('.') { "A = 1\n" } else { key })));
    let shop = Repository::new(&files);
    for pair in hidden.chunks(2) {
        shop.edit(pair[0], "A", "B");
        fs::remove_file(shop.root.join(pair[1])).unwrap();
    }
    shop.write("deploy", &key.replace("u1SU", "u2SU"));
    shop.write("run.log", "a\n");
    shop.write("logo.png", "\0b");
    fs::remove_file(shop.root.join("gone.txt")).unwrap();
    shop.node.index("shop", &[]);
    assert_eq!(shop.uncommitted(), ["removed gone.txt -", "body logo.png -"]);
}

#[test]
fn no_program_of_the_repository_is_run() {
    let shop =
        Repository::new(&[("a.py", "A = 1\n"), (".gitattributes", "* diff=own filter=own\n")]);
    let marker = shop.node.scratch.path("was-run");
    for key in ["core.fsmonitor", "diff.external", "diff.own.textconv", "filter.own.clean"] {
        shop.git(&["config", key, &format!("touch {}; cat", marker.display())]);
    }
    shop.write("a.py", "A = 2\n");
    assert_eq!(shop.uncommitted(), ["body a.py A"]);
    assert!(!marker.exists());
}

#[test]
fn submodules_sparse_checkouts_and_nested_repositories_are_no_false_changes() {
    let shop = Repository::new(&[("a.py", "A = 1\n"), ("far/b.py", "B = 1\n"), ("lib/keep", "")]);
    let library = shop.node.scratch.repository("library", &[("c.py", "C = 1\n")]);
    let url = library.to_str().unwrap();
    shop.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", url, "lib/own"]);
    shop.commit();
    shop.git(&["sparse-checkout", "set", "--sparse-index", "lib"]);
    shop.node.scratch.repository("shop/lib/nested", &[("d.py", "D = 1\n")]);
    assert_eq!(shop.uncommitted(), [""; 0]);
    shop.write("lib/own/c.py", "C = 2\n");
    shop.write("lib/nested/d.py", "D = 2\n");
    assert_eq!(shop.uncommitted(), ["body lib/own/c.py C"]);
    assert_eq!(shop.changes(&json!({"path": "lib/nested"})), ["body lib/nested/d.py D"]);
}

#[test]
fn worktrees_subfolders_shallow_clones_and_plain_folders_each_get_an_answer() {
    let shop = Repository::new(SHOP);
    shop.git(&["branch", "trunk"]);
    for (old, new) in [("0.2", "0.25"), ("0.25", "0.3")] {
        shop.edit("shop/tax.py", old, new);
        shop.commit();
    }
    let ask = |folder: &Path, request: Value| {
        let arguments = ["autoindex", folder.to_str().unwrap(), "--prefix", "other", "--fresh"];
        shop.node.xerj(&arguments).run().exits(0);
        shop.node.call("POST", "/other-docs/_changes", &request.to_string()).1
    };
    let linked = shop.node.scratch.path("linked");
    shop.git(&["worktree", "add", "--quiet", linked.to_str().unwrap()]);
    fs::write(linked.join("tests/test_other.py"), "").unwrap();
    let reply = ask(&linked.join("shop"), json!({"base": "trunk"}));
    assert_eq!(
        (&reply["total"], &reply["hits"][0]["path"]),
        (&json!(1), &json!("tax.py")),
        "{reply}"
    );

    let shallow = shop.node.scratch.path("shallow");
    let url = format!("file://{}", shop.root.display());
    shop.git(&[
        "clone",
        "--quiet",
        "--depth=1",
        "--no-single-branch",
        &url,
        shallow.to_str().unwrap(),
    ]);
    assert!(ask(&shallow, json!({"base": "origin/trunk"})).to_string().contains("--unshallow"));

    let plain = shop.node.scratch.tree("plain", &[("a.py", "A = 1\n")]);
    assert!(ask(&plain, json!({})).to_string().contains("is not in a Git repository"));
    let (_, both) = shop.node.call("POST", "/*-docs/_changes", r#"{"base": "trunk"}"#);
    assert_eq!(both["total"], 1, "{both}");
    assert!(both["warnings"][0].as_str().unwrap().contains("not in a Git repository"));
}
