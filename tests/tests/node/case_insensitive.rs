//! Tests that on a case-insensitive disk a file is known only by its name in directory listings.

use std::fs;

use serde_json::json;

use crate::freshness::assert_cites;
use crate::harness::{Node, RunCommand};

#[test]
#[ignore = "needs XERJ_CASE_INSENSITIVE_DISK, a folder on such a disk; .ci/run mounts one"]
fn different_case_neither_bypasses_ignore_rules_nor_duplicates_a_file() {
    for flags in [&[][..], &["--watch"]] {
        let disk = std::env::var("XERJ_CASE_INSENSITIVE_DISK").unwrap();
        let folder = tempfile::tempdir_in(disk).unwrap();
        let root = folder.path();
        fs::create_dir(root.join("private")).unwrap();
        fs::write(root.join(".gitignore"), "secrets.json\nprivate/\n").unwrap();
        for path in ["secrets.json", "private/a.md", "notes.md"] {
            fs::write(root.join(path), "quasar\n").unwrap();
        }
        assert!(root.join("Secrets.json").exists(), "the disk is case-sensitive");
        let node = Node::insecure();
        node.autoindex(root, "live").args(flags).run().exits(0);

        for path in ["Secrets.json", "Private/a.md", "NOTES.md"] {
            node.call("POST", "/live-docs/_read", &json!({"path": path}).to_string());
        }
        assert_cites(&node, "grep", json!({"pattern": "quasar"}), &["notes.md:1"]);

        // Some drivers ignore a rename that changes only the case, so this one takes two steps.
        fs::rename(root.join("notes.md"), root.join("moved")).unwrap();
        fs::rename(root.join("moved"), root.join("Notes.md")).unwrap();
        fs::write(root.join("Notes.md"), "\nquasar\n").unwrap();
        assert_eq!(node.cited("live-docs", "read", &json!({"path": "Notes.md"})), ["Notes.md:1"]);
        assert_cites(&node, "grep", json!({"pattern": "quasar"}), &["Notes.md:2"]);
    }
}
