//! Tests each relation of the `references` tool, and name resolution in each supported language.

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand};

fn indexed(files: &[(&str, &str)]) -> Node {
    let node = Node::insecure();
    node.index("shop", files);
    node
}

fn ask(node: &Node, request: &Value) -> Value {
    let (status, reply) = node.call("POST", "/shop-*/_references", &request.to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

/// Formats each hit as `path:line`, followed by `?` if the hit was matched only by name.
fn cited(reply: &Value) -> String {
    let cite = |hit: &Value| {
        let mark = if hit["resolution"] == "by_name" { "?" } else { "" };
        format!("{}:{}{mark}", hit["path"].as_str().unwrap(), hit["line"])
    };
    reply["hits"].as_array().unwrap().iter().map(cite).collect::<Vec<_>>().join(" ")
}

fn related(node: &Node, relation: &str, name: &str) -> String {
    cited(&ask(node, &json!({"name": name, "relation": relation})))
}

fn callers(node: &Node, name: &str, path: &str) -> String {
    cited(&ask(node, &json!({"name": name, "path": path, "relation": "callers"})))
}

const PYTHON: &[(&str, &str)] = &[
    ("shop/__init__.py", "from .tax import total as grand\n"),
    ("shop/tax.py", "def total(prices):\n    return sum(prices)\n"),
    ("shop/stats.py", "def total(values):\n    return total(values[1:])\n"),
    (
        "shop/cart.py",
        "from shop.tax import total as with_tax\nclass Cart:\n    def due(self):\n        \
         return with_tax(len(self))\n    def pay(self, total):\n        return total(self.due())\n\
         class Gift(Cart):\n    def due(self):\n        return super().due()\nclass Other:\n    \
         def due(self):\n        return self.due()\n",
    ),
    (
        "shop/till.py",
        "import shop\nfrom . import cart\ndef ring(basket: cart.Cart, thing):\n    \
         basket.pay(shop.grand([]))\n    thing.total([])\nclass Card(cart.Gift): pass\n",
    ),
    ("a/test_tax.py", "from shop.tax import *\ntotal([])\n"),
];

#[test]
fn python_follows_aliases_reexports_and_classes() {
    let node = indexed(PYTHON);
    let reply = ask(&node, &json!({"name": "total", "path": "shop/tax.py", "relation": "callers"}));
    assert_eq!(cited(&reply), "shop/cart.py:4 shop/till.py:4 a/test_tax.py:2 shop/till.py:5?");
    assert_eq!(reply["hits"][0]["symbol"], "Cart.due");
    assert_eq!(reply["left_out"][0]["definition"]["path"], "shop/stats.py");
    assert_eq!(reply["left_out"][0]["count"], 1);
    assert_eq!(related(&node, "callers", "Cart.due"), "shop/cart.py:6 shop/cart.py:9");
    // The receiver of `self.due()` in `Cart` may be a `Gift`.
    assert_eq!(related(&node, "callers", "Gift.due"), "shop/cart.py:6?");
    assert_eq!(related(&node, "uses", "Cart"), "shop/cart.py:7 shop/till.py:3");
}

#[test]
fn each_relation_is_followed_to_the_requested_depth() {
    let node = indexed(PYTHON);
    let deep =
        |relation, name| ask(&node, &json!({"name": name, "relation": relation, "depth": 2}));
    let reply = deep("callers", "Cart.due");
    assert_eq!(cited(&reply), "shop/cart.py:6 shop/cart.py:9 shop/till.py:4");
    assert_eq!(
        (&reply["hits"][2]["depth"], &reply["hits"][2]["via"]),
        (&json!(2), &json!("Cart.pay"))
    );
    assert_eq!(cited(&deep("callees", "Cart.pay")), "shop/cart.py:3 shop/tax.py:1");
    assert_eq!(deep("callees", "Cart.due")["external"], json!(["len"]));
    assert_eq!(cited(&deep("implementations", "Cart")), "shop/cart.py:7 shop/till.py:6");
    assert_eq!(related(&node, "implementations", "Cart.due"), "shop/cart.py:8");
    assert_eq!(
        cited(&deep("importers", "shop/tax.py")),
        "shop/__init__.py:1 shop/cart.py:1 a/test_tax.py:1 shop/till.py:1 shop/till.py:2"
    );
    let reply = deep("imports", "till.py");
    assert_eq!(cited(&reply), "shop/till.py:1 shop/till.py:2 shop/__init__.py:1 shop/cart.py:1");
    assert_eq!(reply["hits"][1]["imported"], json!(["shop/cart.py"]));
}

#[test]
fn filters_narrow_results_and_bad_requests_get_a_remedy() {
    let node = indexed(PYTHON);
    let reply = ask(&node, &json!({"name": "total", "exclude": "shop", "limit": 1}));
    assert_eq!(cited(&reply), "a/test_tax.py:2");
    let reply = ask(&node, &json!({"name": "totl"}));
    assert!(reply["suggestions"][0].as_str().unwrap().starts_with("total"));
    for (request, remedy) in [
        (json!({"name": " "}), "the name is empty"),
        (json!({"name": "total", "depth": 4}), "from 1 to 3"),
        (json!({"name": "shop/taks.py", "relation": "importers"}), "shop/tax.py"),
    ] {
        let (status, reply) = node.call("POST", "/shop-*/_references", &request.to_string());
        assert!((400..500).contains(&status) && reply.to_string().contains(remedy), "{reply}");
    }
}

#[test]
fn a_package_may_be_the_indexed_folder() {
    let node = indexed(&[
        ("__init__.py", ""),
        ("json.py", "def dumps(): pass\n"),
        ("sub/a.py", "import json\njson.dumps()\n"),
        ("b.py", "from shop import json\njson.dumps()\n"),
    ]);
    assert_eq!(related(&node, "callers", "dumps"), "b.py:2");
}

#[test]
fn instance_of_an_external_type_may_be_any_subtype() {
    let node = indexed(&[(
        "a.py",
        "import click\nclass Mine(click.Context):\n    def exit(self): pass\n\
         def f(context: click.Context):\n    context.exit()\n    click.exit()\n",
    )]);
    assert_eq!(related(&node, "callers", "exit"), "a.py:5?");
}

#[test]
fn javascript_and_typescript_follow_es_module_and_commonjs_exports() {
    let node = indexed(&[
        ("src/tax.ts", "export function total() {}\nexport default class Rate { apply() {} }\n"),
        ("src/index.ts", "export { total as grand } from './tax.js';\nexport * from './tax';\n"),
        (
            "src/page.tsx",
            "import { grand } from '.';\nimport Price from '@/tax';\nconst a = grand();\n\
             const b = <Price />;\nfunction f(rate: Price) { rate.apply(); }\n",
        ),
        (
            "src/view.vue",
            "<p>{{ total() }}</p>\n<script>import { total } from './index';</script>\n",
        ),
        ("lib/sum.js", "function total() {}\nmodule.exports = { sum: total };\n"),
        ("lib/one.js", "module.exports = function only() {};\n"),
        (
            "lib/use.js",
            "const { sum } = require('./sum');\nsum();\nconst it = require('./one');\nit();\n",
        ),
    ]);
    assert_eq!(callers(&node, "total", "src/tax.ts"), "src/page.tsx:3 src/view.vue:1");
    assert_eq!(callers(&node, "total", "lib/sum.js"), "lib/use.js:2");
    assert_eq!(related(&node, "callers", "only"), "lib/use.js:4");
    assert_eq!(related(&node, "callers", "Rate"), "src/page.tsx:4");
    assert_eq!(related(&node, "callers", "apply"), "src/page.tsx:5");
    assert_eq!(related(&node, "importers", "src/index.ts"), "src/page.tsx:1 src/view.vue:2");
}

#[test]
fn rust_follows_modules_impls_and_macro_arguments() {
    let node = indexed(&[
        (
            "src/lib.rs",
            "mod cart;\nmod tax;\npub use tax::total as grand;\nfn total() { total() }\n",
        ),
        ("src/tax.rs", "pub fn total() {}\npub struct Rate;\npub trait Due { fn due(&self); }\n"),
        (
            "src/cart/mod.rs",
            "use crate::tax::{self, Due, Rate};\nimpl Rate { fn new() -> Self { tax::total() } }\n\
             impl Due for Rate {\n    fn due(&self) { assert!(super::grand()); }\n}\n\
             fn f() { Rate::new().due(); }\n",
        ),
        ("tests/all.rs", "use shop::grand;\nfn f() { grand(); }\n"),
    ]);
    assert_eq!(
        callers(&node, "total", "src/tax.rs"),
        "src/cart/mod.rs:2 src/cart/mod.rs:4 tests/all.rs:2"
    );
    assert_eq!(related(&node, "callers", "Rate::due"), "src/cart/mod.rs:6");
    assert_eq!(related(&node, "implementations", "Due"), "src/cart/mod.rs:3");
    assert_eq!(related(&node, "importers", "src/tax.rs"), "src/cart/mod.rs:1 src/lib.rs:2");
}

#[test]
fn go_follows_packages_and_receivers() {
    let node = indexed(&[
        (
            "tax/a.go",
            "package tax\nfunc Total() {}\ntype Rate struct{}\nfunc New() *Rate { return nil }\n",
        ),
        ("tax/b.go", "package tax\nfunc (r *Rate) Apply() { Total() }\n"),
        (
            "cart/c.go",
            "package cart\nimport t \"example.com/shop/tax\"\nfunc Total() {\n\tt.Total()\n\
             \tTotal()\n\tr := t.New()\n\tr.Apply()\n}\ntype Applier interface{ Apply() }\n",
        ),
    ]);
    assert_eq!(callers(&node, "Total", "tax"), "cart/c.go:4 tax/b.go:2");
    assert_eq!(related(&node, "callers", "Rate.Apply"), "cart/c.go:7");
    assert_eq!(related(&node, "implementations", "Applier"), "tax/a.go:3");
    assert_eq!(related(&node, "importers", "tax/a.go"), "cart/c.go:2");
}

#[test]
fn java_follows_packages_and_supertypes() {
    let node = indexed(&[
        (
            "a/Tax.java",
            "package a;\npublic class Tax {\n  static int total() {}\n  void apply() {}\n}\n",
        ),
        (
            "a/Vat.java",
            "package a;\nclass Vat extends Tax {\n  void f(int total) { total(); }\n}\n",
        ),
        ("b/Tax.java", "package b;\nclass Tax {\n  int total() { return total(); }\n}\n"),
        (
            "c/Cart.java",
            "package c;\nimport a.Tax;\nimport static a.Tax.total;\nclass Cart {\n  Tax tax;\n  \
             void f() { total(); }\n  void g() { tax.apply(); }\n}\n",
        ),
    ]);
    assert_eq!(callers(&node, "total", "a"), "a/Vat.java:3 c/Cart.java:6");
    assert_eq!(related(&node, "callers", "apply"), "c/Cart.java:7");
    assert_eq!(related(&node, "implementations", "Tax"), "a/Vat.java:2");
    assert_eq!(related(&node, "importers", "a/Tax.java"), "c/Cart.java:2");
}

#[test]
fn c_keeps_static_functions_apart_and_reads_macros_and_unparsed_files() {
    let huge = format!("void big(void) {{ grab(1); }}\n{}", "/* filler */\n".repeat(200_000));
    let node = indexed(&[
        (
            "a.c",
            "#include <lib/m.h>\nstatic void step(void) {}\nvoid f(void) { step(); grab(1); }\n",
        ),
        ("b.c", "#include <other/m.h>\nstatic void step(void) {}\nvoid g(void) { step(); }\n"),
        ("c.c", "void h(void) { step(); }\n"),
        ("include/lib/m.h", "void *grab(int);\n#define GRAB(n) \\\n  grab(n) /* grab() */\n"),
        ("huge.c", &huge),
    ]);
    assert_eq!(callers(&node, "step", "a.c"), "a.c:3");
    assert_eq!(related(&node, "callers", "grab"), "a.c:3? huge.c:1? include/lib/m.h:3?");
    assert_eq!(related(&node, "importers", "include/lib/m.h"), "a.c:1?");
    assert_eq!(related(&node, "callees", "f"), "a.c:2 include/lib/m.h:1?");
}

#[test]
fn import_and_inheritance_cycles_terminate() {
    let node = indexed(&[
        (
            "a.py",
            "from b import *\nfrom b import B, x\nclass A(B):\n    \
             def f(self): self.g(); x(); g()\n",
        ),
        ("b.py", "from a import *\nfrom a import A, x\nclass B(A): pass\nv = v.v\nv.g()\n"),
    ]);
    assert_eq!(related(&node, "callers", "g"), "a.py:4? b.py:5?");
    assert_eq!(related(&node, "callers", "x"), "a.py:4?");
}

#[test]
fn macro_beyond_the_symbol_cap_is_not_a_use_of_itself() {
    let macros: String = (0..5010).map(|number| format!("#define REG_{number} 1\n")).collect();
    let node = indexed(&[("regs.h", &macros), ("a.c", "int f(void) { return REG_5005; }\n")]);
    assert_eq!(related(&node, "uses", "REG_5005").replace('?', ""), "a.c:1");
}

#[test]
fn within_or_a_path_without_a_definition_limits_the_uses() {
    let node = indexed(PYTHON);
    let total = json!({"name": "total", "path": "shop/tax.py", "within": "shop/till.py"});
    // The file calls it by a name that another file gives it.
    assert_eq!(cited(&ask(&node, &total)), "shop/till.py:4 shop/till.py:5?");
    let reply = ask(&node, &json!({"name": "pay", "path": "shop/till.py"}));
    assert_eq!(cited(&reply), "shop/till.py:4");
    assert_eq!((&reply["within"], &reply["resolved"]), (&json!("shop/till.py"), &json!(1)));
}

#[test]
fn each_use_that_is_left_out_has_a_reason() {
    let node = indexed(&[
        ("a/Cart.java", "package a;\npublic class Cart { int total(int tax) { return 0; } }\n"),
        (
            "a/Till.java",
            "package a;\nclass Till { void f(String text) {\nany().total();\ntext.total(1); } }\n",
        ),
        ("b/Till.java", "package b;\nclass Till { void f() { any().total(1); } }\n"),
        ("till.py", "thing.total(1)\n"),
    ]);
    let reply = ask(&node, &json!({"name": "total", "relation": "callers"}));
    let reasons = ["other_receiver", "argument_count", "not_visible", "other_language"];
    let groups = reasons.map(|reason| json!({"reason": reason, "count": 1}));
    assert_eq!((cited(&reply).as_str(), &reply["left_out"]), ("", &json!(groups)));
}

#[test]
fn a_changed_manifest_shows_in_the_next_answer() {
    let node = Node::insecure();
    let mapping = |folder: &str| {
        format!(r#"{{"compilerOptions": {{"paths": {{"tax": ["{folder}/tax"]}}}}}}"#)
    };
    let tree = node.scratch.tree(
        "shop",
        &[
            ("tsconfig.json", &mapping("new")),
            ("new/tax.ts", "export function total() {}\n"),
            ("old/tax.ts", "export function total() {}\n"),
            ("cart.ts", "import { total } from 'tax'\ntotal()\n"),
        ],
    );
    node.autoindex(&tree, "shop").arg("--watch").run().exits(0);
    assert_eq!([callers(&node, "total", "new"), callers(&node, "total", "old")], ["cart.ts:2", ""]);
    std::fs::write(tree.join("tsconfig.json"), mapping("./old")).unwrap();
    assert_eq!([callers(&node, "total", "new"), callers(&node, "total", "old")], ["", "cart.ts:2"]);
}

#[test]
fn callees_and_implementations_follow_overloads_and_signatures() {
    let node = indexed(&[
        (
            "Cart.java",
            "class Cart {\n  void add(int id) {}\n  void add(String name) {}\n  void fill() { add(\"\"); }\n}\nclass Gift extends Cart {\n  void add(int id) {}\n  void add(String name) {}\n}\n",
        ),
        (
            "a.go",
            "package a\ntype Scale interface{ Weigh(grams int) int }\ntype Exact struct{}\nfunc (Exact) Weigh(grams int) int { return 0 }\ntype Other struct{}\nfunc (Other) Weigh() int { return 0 }\n",
        ),
    ]);
    assert_eq!(related(&node, "callees", "fill"), "Cart.java:3");
    let overrides = json!({"name": "add", "path": "Cart.java:2", "relation": "implementations"});
    assert_eq!(cited(&ask(&node, &overrides)), "Cart.java:7");
    assert_eq!(related(&node, "implementations", "Scale"), "a.go:3");
}

#[test]
fn constants_and_lazy_imports_are_aliases() {
    let node = indexed(&[
        ("scale.ts", "export function weigh() {}\nexport const heft = weigh\n"),
        ("Dial.tsx", "export default function Dial() { return null }\n"),
        ("lazy.tsx", "export const Knob = lazy(() => import('./Dial'))\n"),
        (
            "app.tsx",
            "import { heft } from './scale'\nimport { Knob } from './lazy'\nheft()\nconst knob = <Knob />\n",
        ),
    ]);
    assert_eq!(related(&node, "callers", "weigh"), "app.tsx:3");
    assert_eq!(related(&node, "callers", "Dial"), "app.tsx:4");
}

#[test]
fn an_inherited_constructor_is_called_by_the_names_of_subclasses() {
    let node = indexed(&[(
        "cart.py",
        "class Cart:\n    def __init__(self): pass\nclass Gift(Cart): pass\n\
         class Own(Cart):\n    def __init__(self): pass\nCart()\nGift()\nOwn()\n",
    )]);
    assert_eq!(callers(&node, "__init__", "cart.py:2"), "cart.py:6 cart.py:7");
}

#[test]
fn a_type_may_implement_an_interface_with_methods_that_it_embeds_or_inherits() {
    let node = indexed(&[
        (
            "store.go",
            "package store\ntype Store interface{ Read() int; Write() }\ntype Reader struct{}\n\
             func (Reader) Read() int { return 0 }\ntype Writer struct{}\nfunc (Writer) Write() {}\n\
             type Both struct { Reader; Writer }\n",
        ),
        (
            "Shape.java",
            "interface Shape { int area(); }\nclass Base { public int area() { return 0; } }\n\
             class Square extends Base implements Shape {}\nenum Tile implements Shape {\n  \
             SMALL { public int area() { return 1; } }\n}\n",
        ),
    ]);
    assert_eq!(related(&node, "implementations", "Store"), "store.go:7");
    assert_eq!(related(&node, "implementations", "Store.Read"), "store.go:4");
    assert_eq!(related(&node, "implementations", "Shape.area"), "Shape.java:2 Shape.java:5");
}

#[test]
fn a_deep_search_passes_through_files_outside_its_filter() {
    let node = indexed(&[
        ("core/cell.py", "class Cell: pass\nclass Base(Cell): pass\n"),
        ("xml/cell.py", "from core.cell import Base\nclass XmlCell(Base): pass\n"),
    ]);
    let request =
        json!({"name": "Cell", "relation": "implementations", "depth": 2, "within": "xml"});
    assert_eq!(cited(&ask(&node, &request)), "xml/cell.py:2");
}

#[test]
fn a_qualifier_may_be_a_subclass_or_a_package() {
    let node = indexed(&[
        ("cart.py", "class Cart:\n    def due(self): pass\nclass Gift(Cart): pass\nGift().due()\n"),
        ("repository.go", "package git\nfunc Open() {}\nfunc load() { Open() }\n"),
        ("tsdb/db.go", "package tsdb\nfunc Close() {}\nfunc stop() { Close() }\n"),
        ("tsdb/wal/log.go", "package wal\nfunc Close() {}\nfunc stop() { Close() }\n"),
    ]);
    assert_eq!(related(&node, "callers", "Gift.due"), "cart.py:4");
    assert_eq!(related(&node, "callers", "git.Open"), "repository.go:3");
    assert_eq!(related(&node, "callers", "tsdb.Close"), "tsdb/db.go:3");
}

#[test]
fn a_line_selects_the_overload_around_it_or_is_refused() {
    let node = indexed(&[(
        "Cell.java",
        "class Cell {\n  void set(int value) {\n  }\n  void set(String value) {}\n  \
         void fill() {\n    set(1);\n    set(\"\");\n  }\n}\n",
    )]);
    assert_eq!(callers(&node, "set", "Cell.java:3"), "Cell.java:6");
    let both = ask(&node, &json!({"name": "Cell.set", "relation": "callers"}));
    assert_eq!(both["definitions"][1]["text"], "void set(String value) {}");
    let request = json!({"name": "set", "path": "Cell.java:9"}).to_string();
    let (status, reply) = node.call("POST", "/shop-*/_references", &request);
    assert_eq!(status, 400);
    assert!(reply.to_string().contains("give one of the lines 2, 4"), "{reply}");
}

#[test]
fn a_bare_python_name_also_finds_the_method_of_a_library() {
    let node = indexed(&[(
        "cli.py",
        "import click\nclass Shell:\n    def exit(self): pass\n\
         def stop(context: click.Context):\n    context.exit()\n",
    )]);
    assert_eq!(related(&node, "callers", "exit"), "cli.py:5?");
    assert_eq!(related(&node, "callers", "Shell.exit"), "");
}
