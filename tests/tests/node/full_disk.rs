//! A disk that fills up.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};

use crate::harness::trees::{self, CODE, CODE_PATHS};
use crate::harness::{Node, Run, Scratch, wait_for};

#[test]
#[ignore = "needs a file system of some tens of MB, named by XERJ_SMALL_DISK; .ci/run mounts one"]
fn a_full_disk_fails_the_run_and_the_node_carries_on() {
    let disk = tempfile::tempdir_in(PathBuf::from(env::var("XERJ_SMALL_DISK").unwrap())).unwrap();
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(disk.path(), scratch.path("data")).unwrap();
    let node = Node::start_in(scratch, &["--insecure"], "");
    let live = node.scratch.tree("live", CODE);
    node.autoindex(&live, "live").arg("--watch").run().exits(0);
    let tree = node.scratch.tree("tree", &[]);
    trees::write_many(&tree, 300);

    // With no room at all a run cannot start; with a little, it fails on the way.
    for room in [0, 100_000] {
        let mut ballast = fs::File::create(disk.path().join("ballast")).unwrap();
        let size =
            (0..1 << 16).take_while(|_| ballast.write_all(&[1; 4096]).is_ok()).count() * 4096;
        ballast.set_len(size as u64 - room).unwrap();
        node.autoindex(&tree, "tree").run().exits(1).complains_of(&["is full", "free some"]);
        assert_eq!(node.paths("live-docs"), CODE_PATHS);
    }
    trees::write_many(&live, 300);
    wait_for("the watch to fail", || node.get("/_autoindex/live")["error"].as_str().map(drop));

    fs::remove_file(disk.path().join("ballast")).unwrap();
    node.autoindex(&tree, "tree").run().exits(0).ends_with("files=300");
    wait_for("the watch to catch up", || (node.paths("live-docs").len() == 303).then_some(()));
    node.wait_for_health("green");
}
