//! Tests that symbolic links and `..` cannot expose files outside an indexed folder.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::harness::Node;

#[test]
fn dot_segments_and_swapped_in_symlinks_cannot_escape_the_folder() {
    for replaced in ["shop/sub/a.txt", "shop/sub", "shop"] {
        let node = Node::insecure();
        node.index("shop", &[("sub/a.txt", "lantern\n")]);
        let outside = node.scratch.tree("outside", &[("shop/sub/a.txt", "lantern walrus\n")]);
        let read = |path: &str| node.call("POST", "/_read", &json!({"path": path}).to_string());
        let detour = format!("{}/../shop/sub/a.txt", outside.canonicalize().unwrap().display());
        assert_eq!(read("sub/a.txt").0, 200);
        assert_ne!(read(&detour).0, 200);
        assert_ne!(read("../outside/shop/sub/a.txt").0, 200);

        fs::rename(node.scratch.path(replaced), node.scratch.path("moved")).unwrap();
        symlink(outside.join(replaced), node.scratch.path(replaced)).unwrap();
        let grep = node.call("POST", "/_grep", r#"{"pattern": "lantern"}"#);
        for (_, reply) in [grep, read("sub/a.txt"), node.call("GET", "/_search", "")] {
            assert!(!reply.to_string().contains("walrus"), "{replaced}: {reply}");
        }
    }
}
