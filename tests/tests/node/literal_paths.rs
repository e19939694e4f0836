//! Tests that a path is matched literally before it is tried as a glob, and in either Unicode
//! normalisation form.

use serde_json::json;

use crate::harness::Node;

#[test]
fn path_with_brackets_is_matched_literally() {
    let node = Node::insecure();
    node.index("app", &[("app/[id]/page.tsx", "// one\n"), ("app/d/page.tsx", "// two\n")]);
    for path in ["[id]/page.tsx", "app/[id]/page.tsx"] {
        assert_eq!(node.cited("app-docs", "read", &json!({"path": path})), ["app/[id]/page.tsx:1"]);
    }
    let grep = |key: &str, path: &str| {
        node.cited("app-docs", "grep", &json!({"pattern": "//", key: path}))
    };
    assert_eq!(grep("path", "app/[id]"), ["app/[id]/page.tsx:1"]);
    assert_eq!(grep("exclude", "app/[id]"), ["app/d/page.tsx:1"]);
    assert_eq!(grep("path", "app/[cd]/*.tsx"), ["app/d/page.tsx:1"]);
}

#[test]
fn name_is_found_in_either_unicode_normalisation_form() {
    let composed = "caf\u{e9}";
    let decomposed = "cafe\u{301}";
    let node = Node::insecure();
    for (prefix, stored, typed) in [("one", decomposed, composed), ("two", composed, decomposed)] {
        let path = format!("{stored}/{stored}.md");
        node.index(prefix, &[(&path, "quasar\n")]);
        let index = format!("{prefix}-docs");
        let expected = [format!("{path}:1")];
        for path in [format!("{typed}/{typed}.md"), format!("{typed}.md")] {
            assert_eq!(node.cited(&index, "read", &json!({"path": path})), expected);
        }
        for path in [typed.to_owned(), format!("{typed}/*.md")] {
            assert_eq!(
                node.cited(&index, "grep", &json!({"pattern": "quasar", "path": path})),
                expected
            );
        }
    }
}
