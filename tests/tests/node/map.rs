//! Tests the overview of a tree that the `map` tool returns.

use serde_json::json;

use crate::harness::Node;

const SHOP: &[(&str, &str)] = &[
    (
        "README.md",
        "# Shop\n\n[![ci](x.svg)](y)\n\nA small shop that sells\ngifts online.\n\nMore.\n",
    ),
    ("shop/audit.py", "from shop.money import Amount\n\ndef audit_all():\n    return Amount()\n"),
    ("shop/cart.py", "from shop.money import Amount\n\ndef cart_total():\n    return Amount()\n"),
    ("shop/money.py", "def seldom_used():\n    pass\n\nclass Amount:\n    pass\n"),
    ("tests/helpers.py", "class Fixture:\n    pass\n"),
    ("tests/test_a.py", "from tests.helpers import Fixture\n"),
    ("tests/test_b.py", "from tests.helpers import Fixture\n"),
    ("tests/test_c.py", "from tests.helpers import Fixture\n"),
];

#[test]
fn the_most_used_source_comes_first() {
    let node = Node::insecure();
    node.index("shop", SHOP);
    let (_, map) = node.call("POST", "/shop-docs/_map", "");
    assert_eq!(map["about"], "A small shop that sells gifts online.");
    assert_eq!(map["languages"], json!([{"language": "python", "files": 7}]));
    assert_eq!(
        map["folders"],
        json!([{"path": "shop", "files": 3}, {"path": "tests", "files": 4}])
    );
    assert_eq!(map["hits"][0]["path"], "shop/money.py");
    assert_eq!(
        map["hits"][0]["symbols"][0],
        json!({"name": "Amount", "kind": "class", "line": 4, "used_in": 2})
    );

    let (_, tests) = node.call("POST", "/shop-docs/_map", r#"{"path": "tests", "max_tokens": 1}"#);
    assert_eq!((&tests["total"], tests["hits"].as_array().unwrap().len()), (&json!(4), 1));
}
