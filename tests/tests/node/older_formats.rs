//! Tests DOC, PPT, RTF, Outlook messages and archives, and the documents that are not read.
//!
//! The details of each format are tested next to its reader.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::harness::{McpSession, Node, ProcessOutput, RunCommand};

const DEED: &[u8] = br"{\rtf1\ansi The orchard in Z\'fcrich is sold.\par}";

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn indexed(files: &[(&str, &[u8])]) -> (Node, ProcessOutput) {
    let node = Node::insecure();
    let folder = node.scratch.tree("desk", &[("tool.py", "def harvest():\n    pass\n")]);
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    let run = node.autoindex(&folder, "desk").run();
    (node, run)
}

fn ask(node: &Node, tool: &str, arguments: Value) -> String {
    let mut session = McpSession::connect(&mut node.xerj(&["mcp"]));
    session.call(&format!("xerj_{tool}"), arguments).unwrap_or_else(|refusal| refusal)
}

#[track_caller]
fn assert_has(answer: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| answer.contains(part)), "{answer}");
}

#[test]
fn a_document_in_an_archive_is_cited_by_its_part() {
    let archive = zip(&[("2024/deed.doc", DEED), ("cut.docx", b"PK\x03\x04\0")]);
    let (node, run) = indexed(&[("papers.zip", &archive)]);
    run.exits(0);
    let answer = ask(&node, "find", json!({"query": "orchard Zürich"}));
    let warning = "1 archive not searched in full: papers.zip (cut.docx: it is damaged";
    assert_has(&answer, &["papers.zip:1", "2024/deed.doc", "in Zürich is sold.", warning]);
    assert_has(&ask(&node, "read", json!({"path": "papers.zip"})), &["The orchard"]);
}

#[test]
fn archives_in_a_repository_do_not_disturb_it() {
    let source = zip(&[("a.py", b"def orchard(): pass"), ("README.md", b"orchard")]);
    let (node, run) = indexed(&[
        ("backup.7z", b"7z\xBC\xAF\x27\x1C\0\x04\0\0"),
        ("cut.tar.gz", b"\x1F\x8B\x08\0\0"),
        ("cut.zip", &source[..40]),
        ("lib.jar", &zip(&[("deed.rtf", DEED)])),
        ("source.zip", &source),
    ]);
    run.exits(0);
    assert_eq!(node.paths("desk-docs"), ["tool.py"]);
    let answer = ask(&node, "grep", json!({"pattern": "harvest"}));
    assert!(answer.contains("tool.py") && !answer.contains("not searched"), "{answer}");
    let warning = "3 archives not searched in full: backup.7z (only ZIP archives are read)";
    assert_has(&ask(&node, "grep", json!({"pattern": "orchard"})), &[warning]);
    assert_has(&ask(&node, "read", json!({"path": "cut.zip"})), &["not a complete ZIP file"]);
}

#[test]
fn a_document_that_is_not_read_is_named_with_its_reason() {
    let (node, run) = indexed(&[("will.pages", &zip(&[("Index/Document.iwa", b"\0")]))]);
    run.exits(3);
    let warning = "1 unreadable file not searched: will.pages (Pages files are not read)";
    assert_has(&ask(&node, "find", json!({"query": "harvest"})), &[warning]);
    assert_has(&ask(&node, "read", json!({"path": "will.pages"})), &["export it as DOCX"]);
}
