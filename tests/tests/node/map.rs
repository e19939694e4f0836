//! Tests the overview of a tree that the `map` tool returns.

use serde_json::json;

use crate::harness::{Node, RunCommand};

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

#[test]
fn test_data_is_only_counted_until_its_folder_is_asked_for() {
    let node = Node::insecure();
    let data = [
        ("prices.csv", "item,price\ntea,3\ncake,4\n"),
        ("shop/test-data/orders.csv", "customer,quantity\nAnna,1\nBen,2\n"),
        ("shop/test-data/invoice.md", "An invoice.\n"),
    ];
    let docs =
        [("ARCHITECTURE.md", "Parts.\n"), ("docs/setup.rst", "Run.\n"), ("Makefile", "a:\n")];
    node.index("shop", &[SHOP, &data, &docs].concat());
    node.index("plain", &data);
    let map = |index: &str, paths: &[&str]| {
        node.xerj(&["map", "--index", index]).args(paths).run().exits(0).stdout
    };
    let whole = map("shop-docs", &[]);
    for part in [
        "\nfiles: prices.csv, Makefile\ndocuments: README.md, ARCHITECTURE.md, docs/setup.rst\n",
        "  price long",
        "1 table of test data left out; --path shop/test-data",
    ] {
        assert!(whole.contains(part), "{whole}");
    }
    assert!(!(whole + &map("shop-docs", &["shop"])).contains("quantity"));
    for shown in [map("shop-docs", &["shop/test-data", "shop/cart.py"]), map("plain-docs", &[])] {
        assert!(shown.contains("quantity long") && shown.contains("invoice.md"), "{shown}");
    }
}

#[test]
fn a_terminal_gets_a_bounded_description_of_wide_tables() {
    let node = Node::insecure();
    let header: Vec<_> = (0..400).map(|number| format!("measure_{number}")).collect();
    let row = format!("{}\n", vec!["1"; 400].join(","));
    let table = format!("{}\n{row}{row}", header.join(","));
    node.index("shop", &[SHOP, &[("data/wide.csv", &table)]].concat());
    let printed = node.xerj(&["map"]).run().exits(0).stdout;
    assert!(printed.lines().count() < 30 && printed.contains("measure_0 long"), "{printed}");
}

#[test]
fn the_opening_of_a_readme_has_no_markup() {
    let node = Node::insecure();
    let readme = "<h1 align=\"center\">The very best little shop</h1>\n\n\
                  [Docs for users](a) | [Chat with the team](b)\n\n## About\n\
                  <p>A <b>shop</b> that sells [gifts](https://example.test) online.</p>\n";
    node.index("shop", &[("README.md", readme)]);
    assert_eq!(
        node.tool("shop-docs", "map", &json!({}))["about"],
        "A shop that sells gifts online."
    );
}

#[test]
fn a_map_of_code_skips_referrals_and_keeps_its_room_for_the_code() {
    let node = Node::insecure();
    let folder = "module/src/main/resources/META-INF/native-image/com.shop/shop-codec-native";
    let columns: Vec<_> = (0..40).map(|number| format!("reachable_condition_{number}")).collect();
    let row = vec!["word"; columns.len()].join(",");
    let mut files = vec![
        (format!("{folder}/reflect.csv"), format!("{}\n{row}\n{row}\n", columns.join(","))),
        ("playground/rows.csv".into(), "name,size\na,1\nb,2\n".into()),
        ("README.md".into(), "Visit our site for the guides.\n\nA shop that sells gifts.\n".into()),
    ];
    files
        .extend((0..6).map(|number| (format!("m{number}.py"), format!("class C{number}: pass\n"))));
    node.index("shop", &files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let mut agent = crate::harness::McpSession::connect(&mut node.xerj(&["mcp"]));
    let text = agent.call("xerj_map", json!({"max_tokens": 300})).unwrap();
    assert!(text.contains("A shop that sells") && text.contains("1 dataset, such as"), "{text}");
    assert!(!text.contains("reachable_condition") && text.contains("m5.py  C5:1"), "{text}");
}
