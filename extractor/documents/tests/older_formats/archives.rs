//! Tests the reading of documents in ZIP archives.

use xerj_input::fixtures::zip;

use crate::{is_document, lines, read};

const DEED: &[u8] = br"{\rtf1 Sold}";

#[test]
fn members_are_parts_at_any_depth() {
    let inner = zip(&[("note.txt", "Signed")]);
    let members: [(&str, &[u8]); 4] = [
        ("Verträge/deed.rtf", DEED),
        ("__MACOSX/._deed.rtf", b"\0"),
        ("old.zip", &inner),
        ("photo.jpg", b"\0"),
    ];
    let document = read("papers.zip", &zip(&members)).unwrap();
    assert_eq!(lines(&document), ["Verträge/deed.rtf| Sold", "old.zip > note.txt| Signed"]);
    assert_eq!(document.omissions, ["it also holds files that are not read, 1 in all"]);
    assert_eq!(document.flaw, None);
}

#[test]
fn secrets_are_left_out_by_name_and_by_content() {
    let key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";
    let members = [("key.txt", key), ("app.tfstate.txt", "AAAA"), (".aws/a.txt", "AAAA")];
    let document = read("a.zip", &zip(&members)).unwrap();
    assert_eq!(document.text, "");
    assert_eq!(document.omissions.len(), 2, "{:?}", document.omissions);
}

#[test]
fn software_yields_only_its_documents() {
    let source: [(&str, &[u8]); 3] = [("a.py", b"x"), ("README.md", b"x"), ("deed.rtf", DEED)];
    assert_eq!(lines(&read("a.zip", &zip(&source)).unwrap()), ["deed.rtf| Sold"]);
    assert!(!is_document("a.zip", &zip(&source[..2])));
    assert!(!is_document("a.jar", &zip(&source)));
}

#[test]
fn limits_hold_across_nested_archives() {
    let deep = (0..12).fold(zip(&[("deed.rtf", DEED)]), |inner, _| zip(&[("a.zip", &inner)]));
    let document = read("a.zip", &deep).unwrap();
    assert!(document.flaw.is_some() && document.omissions[0].contains("8 deep"));

    let names: Vec<_> = (0..300).map(|number| format!("{number}.rtf")).collect();
    let many = zip(&names.iter().map(|name| (name.as_str(), DEED)).collect::<Vec<_>>());
    let document = read("a.zip", &zip(&[("a.zip", &many), ("b.zip", &many)])).unwrap();
    assert_eq!(lines(&document).len(), 498);
    assert_eq!(document.omissions, ["b.zip: only 500 files in it are read"]);
}
