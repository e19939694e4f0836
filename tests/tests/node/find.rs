//! Tests the ranking rules of `find`, on trees small enough that the right order is obvious.

use serde_json::{Value, json};

use crate::harness::Node;

const SHOP: &[(&str, &str)] = &[
    (
        "shop/cart.py",
        "from shop.tax import add_tax\n\nMAX_ITEMS = 40\n\n\nclass Cart:\n    \
         def due(self):\n        \
         return add_tax(add_tax(self.prices))\n\n    def check(self, item):\n        \
         if len(self.items) > MAX_ITEMS or MAX_ITEMS < item.count:\n            \
         raise ValueError(f\"item {item} cannot be wrapped for {self.owner}\")\n",
    ),
    ("shop/tax.py", "def add_tax(prices):\n    return sum(prices) * 1.2\n"),
    (
        "shop/guest.py",
        "def guest_item(guest, item):\n    # A guest cannot keep an item.\n    \
         return wrapped(guest, item, ValueError)\n",
    ),
    ("shop/auth.py", "def verify(user, secret):\n    return user.secret == secret\n"),
    ("shop/mail.py", "def notify(user):\n    send(user.address)\n"),
    ("tests/test_tax.py", "def test_add_tax():\n    assert add_tax([1]) == add_tax([1])\n"),
    ("web/price.js", "function showPrice(cart) {\n  return addTax(cart.prices);\n}\n"),
    ("docs/guide.md", "# Guide\n\nWelcome.\n\n## Refunds\n\nMoney goes back within a week.\n"),
];

fn shop() -> Node {
    let node = Node::insecure();
    node.index("shop", SHOP);
    node
}

fn find(node: &Node, request: Value) -> Value {
    let (status, reply) = node.call("POST", "/*/_find", &request.to_string());
    assert_eq!(status, 200, "{reply}");
    reply
}

fn places(node: &Node, request: Value) -> Vec<String> {
    let place = |hit: &Value| format!("{}:{}", hit["path"].as_str().unwrap(), hit["start_line"]);
    find(node, request)["hits"].as_array().unwrap().iter().map(place).collect()
}

fn first(node: &Node, query: &str) -> String {
    places(node, json!({"query": query})).remove(0)
}

#[test]
fn without_code_no_folder_is_marked_down() {
    let node = Node::insecure();
    let text = "The cleaning contract ends with ninety days notice.\n";
    let paths = ["Misc/a.md", "Vendor/a.md", "Tests/a.md", "Examples/a.md"];
    node.index("papers", &paths.map(|path| (path, text)));
    let reply = find(&node, json!({"query": "cleaning contract notice"}));
    let hits = reply["hits"].as_array().unwrap();
    assert_eq!(hits.len(), paths.len());
    assert!(hits.iter().all(|hit| hit["score"] == hits[0]["score"]), "{reply}");
}

#[test]
fn each_kind_of_query_finds_its_passage_first() {
    let node = shop();
    for (query, place) in [
        ("add_tax", "shop/tax.py:1"),
        ("AddTax", "shop/tax.py:1"),
        ("where is the tax added", "shop/tax.py:1"),
        ("show price", "web/price.js:1"),
        ("MAX_ITEMS", "shop/cart.py:1"),
        ("Cart.due", "shop/cart.py:7"),
        ("authentication of a user", "shop/auth.py:1"),
        ("test of the tax", "tests/test_tax.py:1"),
        ("how do refunds work", "docs/guide.md:5"),
        ("ValueError: item 4711 cannot be wrapped for guest", "shop/cart.py:10"),
    ] {
        assert_eq!(first(&node, query), place, "{query}");
    }
}

#[test]
fn hit_includes_its_symbol_text_and_explanation() {
    let node = shop();
    let reply = find(&node, json!({"query": "item 7 cannot be wrapped for me", "explain": true}));
    let hit = &reply["hits"][0];
    assert_eq!((&hit["symbol"], &hit["best_lines"][0]), (&json!("Cart.check"), &json!(12)));
    let lines: Vec<_> = SHOP[0].1.lines().collect();
    assert_eq!(hit["text"], lines[9..12].join("\n"));
    let steps = hit["explanation"].as_array().unwrap();
    assert!(steps.iter().any(|step| step["reason"].as_str().unwrap().starts_with("quotes")));
    assert_eq!(steps.last().unwrap()["score"], hit["score"]);
    assert!(find(&node, json!({"query": "item"}))["hits"][0].get("explanation").is_none());
}

#[test]
fn arguments_narrow_the_hits() {
    let node = shop();
    let with = |name: &str, value: Value| places(&node, json!({"query": "add_tax", name: value}));
    assert_eq!(with("path", json!("tests")), ["tests/test_tax.py:1"]);
    assert_eq!(with("language", json!("js")), ["web/price.js:1"]);
    assert_eq!(with("exclude", json!("*.py")), ["web/price.js:1"]);
    assert_eq!(with("limit", json!(2)).len(), 2);
    assert_eq!(with("max_tokens", json!(1)), ["shop/tax.py:1"]);
    assert_eq!(find(&node, json!({"query": "add_tax", "limit": 1}))["total"], 5);
    for bad in [json!({"query": "?!"}), json!({"query": "tax ".repeat(70_000)})] {
        assert_eq!(node.call("POST", "/*/_find", &bad.to_string()).0, 400);
    }
}

#[test]
fn misspelt_name_gets_suggestions() {
    let node = shop();
    for (query, close) in [("verfy", "verify"), ("guest_itme", "guest_item")] {
        let reply = find(&node, json!({"query": query}));
        assert!(reply["suggestions"][0].as_str().unwrap().starts_with(close), "{reply}");
    }
    assert!(find(&node, json!({"query": "verify"})).get("suggestions").is_none());
}

#[test]
fn contiguous_cjk_match_outranks_scattered_bigrams() {
    let node = Node::insecure();
    node.index(
        "notes",
        &[
            ("a.txt", "连接很慢。数据很多，据库存记录，库连着门，连接数据。\n"),
            ("b.txt", "启动的时候我们先建立数据库连接，然后再读取全部的配置文件。\n"),
        ],
    );
    assert_eq!(places(&node, json!({"query": "数据库连接"})), ["b.txt:1", "a.txt:1"]);
}

#[test]
fn hits_from_several_indices_are_ranked_together() {
    let node = shop();
    node.index("tiny", &[("tax.py", SHOP[1].1)]);
    let reply = find(&node, json!({"query": "add_tax"}));
    let [best, second] = [0, 1].map(|rank| &reply["hits"][rank]);
    assert!(
        best["symbol"] == "add_tax"
            && second["symbol"] == "add_tax"
            && best["index"] != second["index"]
    );
}

#[test]
fn search_returns_the_best_passage_of_each_hit() {
    let node = shop();
    let search = |query: Value| {
        let reply = node.search("shop-docs", &json!({"query": query, "fields": ["_passage"]}));
        reply["hits"]["hits"][0]["fields"]["_passage"][0].clone()
    };
    let text = "## Refunds\n\nMoney goes back within a week.";
    assert_eq!(
        search(json!({"match": {"body": "money"}})),
        json!({"field": "body", "text": text, "start_offset": 19, "end_offset": 19 + text.len(),
            "start_line": 5, "end_line": 7})
    );
    assert_eq!(search(json!({"match": {"defs": "due"}}))["start_line"], 7);
    assert_eq!(search(json!({"term": {"ax_path": "docs/guide.md"}}))["start_line"], 1);
}

#[test]
fn a_message_is_found_among_many_files_that_are_named_after_its_words() {
    let function = "int remove_extent_error(void)\n{\n\treturn remove_extent(error);\n}\n";
    let names: Vec<_> = (0..150).map(|number| format!("fs{number}/extent.c")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), function)).collect();
    files.push((
        "io.c",
        "void flush(void)\n{\n\twarn(\"cannot remove the extent %d: error\\n\", n);\n}\n",
    ));
    let node = Node::insecure();
    node.index("kernel", &files);
    assert_eq!(first(&node, "cannot remove the extent 22: error"), "io.c:1");
}

#[test]
fn generated_file_ranks_lower() {
    let function = "package p\n\nfunc Encode() {\n\twrite()\n}\n";
    let generated = format!("// Code generated by a tool. DO NOT EDIT.\n{function}");
    let node = Node::insecure();
    node.index("go", &[("a.go", &generated), ("b.go", function)]);
    assert_eq!(places(&node, json!({"query": "Encode"})), ["b.go:3", "a.go:4"]);
}

#[test]
fn one_of_many_long_names_in_a_large_file_is_found_and_grepped() {
    let name = |number: u32| format!("DISPLAY_ENGINE_CONTROL_REGISTER_LANE{number}_MASK");
    let define = |number| format!("#define {} {number}\n", name(number));
    let node = Node::insecure();
    node.index("chip", &[("lanes.h", &(1..=2000).map(define).collect::<String>())]);
    let hit = &find(&node, json!({"query": name(1234)}))["hits"][0];
    assert!(hit["text"].as_str().unwrap().contains(&name(1234)), "{hit}");
    for (pattern, lines) in [("TER_LANE1234_MA", 1), ("(?i)lane199._mask 1", 10), ("LANE2001", 0)] {
        let (_, reply) = node.call("POST", "/*/_grep", &json!({"pattern": pattern}).to_string());
        assert_eq!(reply["total"], lines, "{pattern}");
    }
}

#[test]
fn long_names_with_a_common_prefix_are_distinguished() {
    let name = "device_queue_flush_entry_without_waiting";
    let mut files = vec![("z.c".to_owned(), format!("void {name}(void)\n{{\n}}\n"))];
    for number in 0..150 {
        let calls = format!("\t{name}();\n").repeat(3);
        files.push((format!("use{number}.c"), format!("void use{number}(void)\n{{\n{calls}}}\n")));
        files.push((format!("note{number}.md"), format!("serial {number:040}\n")));
    }
    let node = Node::insecure();
    node.index(
        "long",
        &files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>(),
    );
    assert_eq!(find(&node, json!({"query": name}))["hits"][0]["path"], "z.c");
    assert_eq!(
        find(&node, json!({"query": format!("{:040}", 77)}))["hits"][0]["path"],
        "note77.md"
    );
}
