//! Tests unusual files: other encodings, odd names, very large sizes and concurrent writes.

use std::fs;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::harness::{Node, RunCommand};

#[test]
fn encodings_and_line_ends_change_neither_words_nor_lines() {
    let node = Node::insecure();
    let source = "# la façade déjà créée\r\n\r\ndef check():\r\n    pass\r\n";
    let root = node.scratch.tree("tree", &[("marked.py", &format!("\u{feff}{source}"))]);
    let utf16: Vec<u8> =
        format!("\u{feff}{source}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    fs::write(root.join("utf16.py"), utf16).unwrap();
    fs::write(
        root.join("latin.py"),
        source.chars().map(|character| character as u8).collect::<Vec<_>>(),
    )
    .unwrap();
    node.index("tree", &[("decomposed.py", &source.replace('ç', "c\u{327}"))]);

    let paths = ["decomposed.py", "latin.py", "marked.py", "utf16.py"];
    assert_eq!(node.matches("tree-docs", json!({"match_phrase": {"body": "Façade déjà"}})), paths);
    assert_eq!(node.definitions("tree-docs", "check"), paths.map(|path| format!("{path}:3")));
}

#[cfg(target_os = "linux")]
#[test]
fn unusual_names_stay_distinct_and_skipped_files_are_reported() {
    use std::os::unix::ffi::OsStrExt;

    let node = Node::insecure();
    let key = format!("-----BEGIN {0}-----\nAAAA\n-----END {0}-----\n", "PRIVATE KEY");
    let root = node.scratch.tree("tree", &[("logo.png", "PNG\0\0"), ("id", &key)]);
    for name in [&b"a\xff.c"[..], b"a\\xff.c", b"new\nline.c"] {
        fs::write(root.join(std::ffi::OsStr::from_bytes(name)), "int twin(void) {}\n").unwrap();
    }
    std::os::unix::fs::symlink(".", root.join("loop")).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, root.join("pipe.c"), rustix::fs::Mode::RWXU).unwrap();

    let run = node.autoindex(&root, "tree").arg("--follow-symlinks").run().exits(0);
    for rule in ["link loops", "special files", "private keys", "binary files"] {
        assert!(run.stderr.contains(rule), "{rule}: {run:#?}");
    }
    assert_eq!(node.paths("tree-docs"), ["a\\x5cxff.c", "a\\xff.c", "new\nline.c"]);
    node.autoindex(&root, "tree").run().has_summary("files=3 junk_files=0");
    assert_eq!(node.get("/_autoindex/tree")["unchanged"], 5);
}

#[test]
fn very_large_file_is_split_into_documents_with_correct_line_numbers() {
    let node = Node::insecure();
    let filler = format!("{}\n", " ".repeat(1023)).repeat(9 << 10);
    let one_line = format!("{}haystack", " ".repeat(9 << 20));
    let log = format!("opening\n{filler}closing\n");
    node.index("tree", &[("big.log", &log), ("line.txt", &one_line)])
        .has_summary("files=2 records=4");
    for (word, line) in [("opening", 1), ("closing", (9 << 10) + 2), ("haystack", 1)] {
        let (_, reply) = node.call("POST", "/tree-docs/_find", &json!({"query": word}).to_string());
        assert_eq!(reply["hits"][0]["start_line"], line, "{word}");
    }
    node.index("tree", &[("big.log", "rotated\n")]).has_summary("files=2 records=3");
}

#[test]
fn file_modified_while_being_read_is_correct_after_the_next_run() {
    let node = Node::insecure();
    let path = node.scratch.tree("tree", &[("busy.log", "")]).join("busy.log");
    let is_indexed = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut file = fs::File::create(&path).unwrap();
            for line in (0..20_000).take_while(|_| !is_indexed.load(Ordering::Relaxed)) {
                writeln!(file, "line {line}").unwrap();
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        node.index("tree", &[]).has_summary("files=1");
        is_indexed.store(true, Ordering::Relaxed);
    });
    node.index("tree", &[]);
    let reply = node.search("tree-docs", &json!({}));
    assert_eq!(reply["hits"]["hits"][0]["_source"]["body"], fs::read_to_string(&path).unwrap());
}
