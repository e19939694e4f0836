//! Tests files with different line endings and with stray zero bytes.

use serde_json::json;

use crate::harness::Node;

#[test]
fn all_line_endings_give_the_same_line_numbers_and_anchors() {
    let node = Node::insecure();
    let source = "# Mill\nclass Mill:\n    def grind(self):\n        pass\n";
    let [cr, crlf] = ["\r", "\r\n"].map(|line_end| source.replace('\n', line_end));
    node.index("app", &[("cr.py", &cr), ("crlf.py", &crlf), ("lf.py", source)]);
    let everywhere = ["cr.py:3", "crlf.py:3", "lf.py:3"];
    assert_eq!(node.cited("app-docs", "def", &json!({"name": "grind"})), everywhere);
    assert_eq!(node.cited("app-docs", "grep", &json!({"pattern": r"\(self\):$"})), everywhere);
    assert_eq!(node.cited("app-docs", "grep", &json!({"pattern": r"\s$"})), [""; 0]);
}

#[test]
fn a_zero_byte_does_not_drop_a_source_file_or_a_note() {
    let node = Node::insecure();
    let source =
        "export function pairKey(a, b) {\n  return a + '\0' + b\n}\nexport function later() {}\n";
    node.index("app", &[("keys.ts", source), ("note.md", "# Note\n\nPasted\0 from a quasar.\n")]);
    assert_eq!(node.cited("app-docs", "def", &json!({"name": "later"})), ["keys.ts:4"]);
    assert_eq!(node.cited("app-docs", "grep", &json!({"pattern": "quasar"})), ["note.md:3"]);
}
