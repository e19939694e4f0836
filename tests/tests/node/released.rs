//! What a release stored opens whole in this build, and what a later one stored is left alone.
//!
//! `tests/released` has a sample of each format version that was released. Never write one again:
//! a build that cannot pass needs a migration.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;

use crate::harness::{Node, Run, Scratch};
use crate::rest::Server;

/// Oldest first.
fn samples() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("released");
    let names = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut versions: Vec<u32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    assert!(!versions.is_empty());
    versions.sort_unstable();
    versions.iter().map(|version| folder.join(version.to_string())).collect()
}

/// Each file and folder below `root`; a folder has no bytes.
fn contents(root: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = path.is_file().then(|| fs::read(&path).unwrap());
            found.insert(path.strip_prefix(root).unwrap().to_owned(), bytes);
            folders.extend(path.is_dir().then_some(path));
        }
    }
    found
}

fn copy_data(sample: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for (path, bytes) in contents(&sample.join("data")) {
        match bytes {
            Some(bytes) => fs::write(to.join(path), bytes).unwrap(),
            None => fs::create_dir(to.join(path)).unwrap(),
        }
    }
}

#[track_caller]
fn check(node: &Node, script: &Path) {
    let failures = Server::of(node).run(script);
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_released_data_folder_opens_whole_and_takes_writes() {
    for sample in samples() {
        let scratch = Scratch::new();
        copy_data(&sample, &scratch.path("data"));
        let mut node = Node::start_in(scratch, &[], "");
        let check_all = |node: &Node| {
            check(node, &sample.join("exported.rest"));
            check(node, &sample.join("stored.rest"));
            let status = |key: &str, path: &str| {
                let key = fs::read_to_string(sample.join(key)).unwrap();
                node.try_call(Some(key.trim()), "GET", path, "").unwrap().0
            };
            assert_eq!(status("data/admin.key", "/shop-docs/_count"), 200);
            assert_eq!(status("reader.key", "/books/_count"), 200);
            assert_eq!(status("reader.key", "/shop-docs/_count"), 403);
            assert_eq!(status("revoked.key", "/books/_count"), 401);
        };
        check_all(&node);

        // What this build has made of it must open too.
        node.stop(Signal::KILL);
        node.start_again();
        node.wait_for_health("green");
        check_all(&node);
        check(&node, &sample.join("writes.rest"));
    }
}

#[test]
fn a_released_export_is_imported_whole() {
    for sample in samples() {
        let node = Node::insecure();
        node.xerj(&["import"]).arg(sample.join("export.ndjson")).run().exits(0);
        check(&node, &sample.join("exported.rest"));
    }
}

#[test]
fn the_format_that_this_build_writes_has_a_sample() {
    let written = fs::read_to_string(Node::insecure().data_dir.join("xerj.format")).unwrap();
    let newest = samples().pop().unwrap();
    assert!(newest.ends_with(written.trim()), "make one with tests/released/write");
}

#[test]
fn a_data_folder_of_an_unknown_version_is_refused_untouched() {
    for (marker, cure) in [("9999\n", "upgrade xerj"), ("1\n", "export it"), ("?", "backup")] {
        let scratch = Scratch::new();
        let data = scratch.path("data");
        copy_data(&samples()[0], &data);
        fs::write(data.join("xerj.format"), marker).unwrap();
        let before = contents(&data);
        let refused = scratch.xerj(&["--port", "0", "--data-dir", "data"]).run().exits(1);
        assert!(refused.stderr.contains(cure), "{refused:?}");
        assert!(contents(&data) == before, "{marker:?} was touched");
    }
}
