//! Tests that definitions are followed when they move, and back to their introduction.

use serde_json::json;

use super::{Shop, TAX, subjects};

const DUE: &str = "def due(cart):\n    net = sum(cart.prices)\n    gross = net * 1.2\n    \
                   return round(gross, 2)\n";

#[test]
fn moved_lines_are_followed_and_copied_ones_are_not() {
    let shop = Shop::new(&[("tax.py", TAX), ("cart.py", "import tax\n")]);
    shop.commit("Add due", &[("tax.py", &format!("{TAX}{DUE}"))]);
    let raised = DUE.replace("1.2", "1.25");
    shop.commit("Raise", &[("tax.py", &format!("{TAX}{raised}"))]);
    shop.commit("Copy", &[("copy.py", &raised), ("tax.py", &format!("# Tax\n{TAX}{raised}"))]);
    let indented = format!("import tax\nclass Cart:\n    {}\n", raised.replace('\n', "\n    "));
    shop.commit("Move", &[("tax.py", TAX), ("cart.py", &indented)]);
    shop.index();

    let moved = shop.ask(json!({"symbol": "Cart.due"}));
    assert_eq!(subjects(&moved), ["Move", "Raise", "Add due"]);
    assert_eq!(moved["hits"][0]["renamed_from"], "tax.py");
    assert_eq!(moved["definitions"][0]["introduced_by"]["subject"], "Add due");
    assert_eq!(shop.subjects(json!({"path": "copy.py:1-4"})), ["Copy"]);
}

#[test]
fn the_introducing_commit_is_named_beyond_the_limit() {
    let shop = Shop::new(&[("a.py", "def overdue(cart):\n    return 0\n")]);
    for number in 1..5 {
        let text = format!("def due(cart):\n    return {number}\n");
        shop.commit(&format!("Step {number}"), &[("a.py", &text)]);
    }
    shop.index();
    let id = shop.git(&["rev-parse", "HEAD~3"]);
    for limit in ["1", "9"] {
        let printed = shop.print("shop-docs", &["--symbol", "due", "--limit", limit]);
        assert!(printed.contains(&format!("introduced by {}", &id[..10])), "{printed}");
    }
}

#[test]
fn one_line_is_followed_when_it_is_indented_or_moved_within_its_file() {
    let line = "threshold = average_interval * 1.1\n";
    let shop = Shop::new(&[("a.py", &format!("a = 1\nb = 2\n{line}{TAX}"))]);
    shop.commit("Edit a neighbour", &[("a.py", &format!("a = 1\nb = 3\n{line}{TAX}"))]);
    shop.commit("Move", &[("a.py", &format!("a = 1\n{TAX}if a:\n    {line}"))]);
    shop.index();
    assert_eq!(shop.subjects(json!({"path": "a.py:12"})), ["Move", "files"]);
}
