//! Tests that a watched folder also picks up changes that raise no file system event.

use std::fs;

use serde_json::json;

use crate::freshness::assert_cites;
use crate::harness::{Node, RunCommand, ScratchDir, wait_for};

/// Returns a node that watches `live`, and a function that changes `a.py` there without an event.
fn watch_with_hard_link(failpoints: &str) -> (Node, impl Fn(&str) + use<>) {
    let node = Node::start_in(ScratchDir::new(), &["--insecure"], failpoints);
    let root = node.scratch.tree("live", &[("a.py", "def first(): pass\n")]);
    let link = node.scratch.tree("elsewhere", &[]).join("link.py");
    fs::hard_link(root.join("a.py"), &link).unwrap();
    node.autoindex(&root, "live").arg("--watch").run().exits(0);
    (node, move |text: &str| fs::write(&link, text).unwrap())
}

#[test]
fn periodic_rescan_finds_a_write_through_another_hard_link() {
    let (node, write) = watch_with_hard_link("always_rescan=live");
    write("def second(): pass\n");
    wait_for("a sweep", || (node.definitions("live-docs", "second") == ["a.py:1"]).then_some(()));
}

#[test]
fn network_disk_is_polled_for_each_query() {
    let (node, write) = watch_with_hard_link("remote_disk=");
    for edit in 0..3 {
        write(&format!("mark_{edit} = 1\n"));
        assert_cites(&node, "grep", json!({"pattern": format!("mark_{edit}")}), &["a.py:1"]);
    }
    wait_for("the status to say so", || {
        node.get("/_autoindex/live")["warnings"].to_string().contains("is on NFS").then_some(())
    });
}

#[test]
fn query_after_the_parent_folder_is_replaced_sees_the_new_folder() {
    let node = Node::insecure();
    let root = node.scratch.tree("outer/live", &[("a.py", "old = 1\n")]);
    node.autoindex(&root, "live").arg("--watch").run().exits(0);
    node.scratch.tree("next/live", &[("b.py", "new = 1\n")]);
    fs::rename(node.scratch.path("outer"), node.scratch.path("previous")).unwrap();
    fs::rename(node.scratch.path("next"), node.scratch.path("outer")).unwrap();
    assert_cites(&node, "grep", json!({"pattern": "new"}), &["b.py:1"]);

    node.scratch.tree("outer/live", &[("c.py", "newer = 1\n")]);
    assert_cites(&node, "grep", json!({"pattern": "newer"}), &["c.py:1"]);
}

#[cfg(target_os = "linux")]
#[test]
fn write_through_a_memory_map_is_seen_once_the_file_is_closed() {
    let node = Node::insecure();
    let root = node.scratch.tree("live", &[("a.txt", "before\n")]);
    node.autoindex(&root, "live").arg("--watch").run().exits(0);
    let file = fs::File::options().read(true).write(true).open(root.join("a.txt")).unwrap();
    // SAFETY: nothing else maps the file or changes its length.
    #[expect(unsafe_code, reason = "mapping a file is unsafe")]
    let mut map = unsafe { memmap2::MmapMut::map_mut(&file) }.unwrap();
    map.copy_from_slice(b"quasar\n");
    drop((map, file));
    assert_cites(&node, "grep", json!({"pattern": "quasar"}), &["a.txt:1"]);
}
