//! Tests the searches of `references` that take many steps: tests, and chains of calls.

use serde_json::{Value, json};

use crate::harness::{Node, RunCommand};

fn indexed(files: &[(&str, &str)]) -> Node {
    let node = Node::insecure();
    node.index("shop", files);
    node
}

/// Formats each hit as its symbol and its line, followed by `?` if it is only possible.
fn hits(node: &Node, request: &Value) -> Vec<String> {
    let (status, reply) = node.call("POST", "/shop-docs/_references", &request.to_string());
    assert_eq!(status, 200, "{reply}");
    let describe = |hit: &Value| {
        let mark = if hit["resolution"] == "by_name" { "?" } else { "" };
        format!("{}:{}{mark}", hit["symbol"].as_str().unwrap_or("-"), hit["line"])
    };
    reply["hits"].as_array().unwrap().iter().map(describe).collect()
}

fn tests_of(node: &Node, name: &str) -> Vec<String> {
    hits(node, &json!({"name": name, "relation": "tests"}))
}

#[test]
fn tests_are_found_through_other_code_and_through_helpers() {
    let node = indexed(&[
        (
            "tax.py",
            "def rate():\n    return 2\ndef total():\n    return rate()\nclass Cart:\n    \
             def __len__(self):\n        return rate()\ndef unused():\n    return 0\n",
        ),
        (
            "tests/test_tax.py",
            "from tax import Cart, rate, total\ndef helper():\n    return total()\ndef test_far():\n    \
             helper()\ndef test_near():\n    rate()\n    rate()\ndef test_size():\n    len(Cart())\n\
             def test_other():\n    pass\n",
        ),
    ]);
    assert_eq!(tests_of(&node, "rate"), ["test_near:7", "test_far:5", "test_size:10?"]);
    assert_eq!(
        hits(&node, &json!({"name": "rate", "relation": "tests", "depth": 1})),
        ["test_near:7"]
    );
    assert_eq!(tests_of(&node, "unused"), [""; 0]);
}

#[test]
fn each_language_has_its_own_way_to_declare_a_test() {
    let node = indexed(&[
        ("web/tax.ts", "export function webRate() { return 2 }\n"),
        (
            "web/tax.test.ts",
            "import { webRate } from './tax'\ndescribe('tax', () => {\n  it('is first', () => {})\n  \
             it.each([1])('is low', () => {\n    expect(webRate()).toBe(2)\n  })\n})\n",
        ),
        (
            "src/lib.rs",
            "fn rust_rate() {}\n#[cfg(test)]\nmod tests {\n    use super::*;\n    fn helper() { rust_rate() }\n    \
             #[tokio::test]\n    async fn is_low() { helper() }\n}\n",
        ),
        ("src/main/Tax.java", "class Tax {\n  static void javaRate() {}\n}\n"),
        (
            "src/test/TaxTest.java",
            "class TaxTest {\n  @Test\n  void isLow() {\n    Tax.javaRate();\n  }\n}\n",
        ),
        ("mill/tax.go", "package mill\nfunc goRate() {}\n"),
        (
            "mill/tax_test.go",
            "package mill\nfunc TestRate(t *T) {\n\tt.Run(\"a\", func() { goRate() })\n}\n",
        ),
    ]);
    assert_eq!(tests_of(&node, "webRate"), ["is low:5"]);
    assert_eq!(tests_of(&node, "rust_rate"), ["tests.is_low:7"]);
    assert_eq!(tests_of(&node, "javaRate"), ["TaxTest.isLow:4"]);
    assert_eq!(tests_of(&node, "goRate"), ["TestRate:3"]);
}

#[test]
fn the_tests_of_an_override_are_those_that_use_its_class() {
    let test_of = |class: &str| {
        let method = |n| format!("  @Test void case{n}() {{ testRun(new {class}()); }}\n");
        let methods: String = (0..5).map(method).collect();
        format!("class {class}Test {{\n{methods}  void testRun(Decoder d) {{ d.read(); }}\n}}\n")
    };
    let node = indexed(&[
        (
            "Decoder.java",
            "abstract class Decoder {\n  abstract void decode();\n  void read() { decode(); }\n}\n",
        ),
        (
            "Http.java",
            "class Http extends Decoder {\n  void decode() { split(); }\n  void split() {}\n}\n",
        ),
        ("Request.java", "class Request extends Http {}\n"),
        ("Mqtt.java", "class Mqtt extends Decoder {\n  void decode() {}\n}\n"),
        ("MqttTest.java", &test_of("Mqtt")),
        ("RequestTest.java", &test_of("Request")),
    ]);
    let expected: Vec<_> = (0..5).map(|n| format!("RequestTest.case{n}:{}?", n + 2)).collect();
    assert_eq!(tests_of(&node, "split"), expected);
}

#[test]
fn chains_of_calls_come_shortest_first_and_pass_through_interfaces() {
    let node = indexed(&[
        (
            "Shop.java",
            "class Shop {\n  void sell(Till till) {\n    audit();\n    till.ring();\n  }\n  \
             void audit() {\n    audit();\n    Log.write();\n  }\n}\n",
        ),
        ("Till.java", "interface Till {\n  void ring();\n}\n"),
        (
            "Card.java",
            "class Card implements Till {\n  public void ring() {\n    Log.write();\n  }\n}\n",
        ),
        ("Log.java", "class Log {\n  static void write() {}\n}\n"),
    ]);
    assert_eq!(
        hits(&node, &json!({"name": "sell", "to": "Log.write"})),
        ["Shop.sell:3", "Shop.audit:8", "Shop.sell:4?", "Card.ring:3"]
    );
    assert_eq!(
        hits(&node, &json!({"name": "sell", "to": "write", "exclude": "Card.java"})).len(),
        2
    );
    assert_eq!(hits(&node, &json!({"name": "sell", "to": "write", "depth": 1})), [""; 0]);

    let printed = |arguments: &[&str]| {
        node.xerj(&[&["refs", "--index", "shop-docs"], arguments].concat()).run()
    };
    let chain = printed(&["sell", "--to", "write"]).stdout;
    assert!(
        chain.starts_with(
            "Shop.sell -> Shop.audit -> Log.write\nShop.java:3  in Shop.sell  audit();\n"
        ),
        "{chain}"
    );
    assert!(printed(&["write", "--to", "sell"]).stdout.starts_with("no chain"));
    assert!(printed(&["sell", "--to", "wrote"]).stderr.contains("did you mean: Log.write"));
    assert!(
        printed(&["sell", "--to", "write", "-r", "imports"])
            .stderr
            .contains("leave `relation` out")
    );
}
