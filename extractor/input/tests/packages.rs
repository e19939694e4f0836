//! ZIP and OLE files, and the XML in them.

#![allow(clippy::unwrap_used)]

use std::io::{
    Read, {self},
};

use xerj_input::fixtures::zip;
use xerj_input::{Input, Kind, Package, Result, Unreadable, Xml};

/// A directory of one sector, with each entry's name, right sibling and child.
fn ole(entries: &[(&str, i32, i32)]) -> Vec<u8> {
    let mut file = vec![0; 3 * 512];
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1");
    put(48, &[1]);
    put(512 + 4, &(-2_i32).to_le_bytes());
    for (at, (name, right, child)) in (1024..).step_by(128).zip(entries) {
        put(at, &name.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        put(at + 68, [-1, *right, *child].map(i32::to_le_bytes).as_flattened());
    }
    file
}

fn kind(bytes: &[u8]) -> Option<Kind> {
    Input::of_bytes("unnamed", bytes).unwrap().kind()
}

fn text(bytes: impl Read) -> Result<String> {
    let mut xml = Xml::new(bytes)?;
    let root = xml.root()?;
    xml.text(&root)
}

#[test]
fn kinds_are_told_by_content() {
    let open_document = "application/vnd.oasis.opendocument.text-template";
    assert_eq!(kind(&zip(&[("mimetype", open_document)])), Some(Kind::Odt));
    assert_eq!(kind(&zip(&[("META-INF/MANIFEST.MF", "")])), None);
    let links = "<r><r Type='a/officeDocument' Target='/Any/name.xml'/></r>";
    let workbook = [("_rels/.rels", links), ("any\\Name.xml", "<x:workbook/>")];
    assert_eq!(kind(&zip(&workbook)), Some(Kind::Xlsx));
    assert_eq!(kind(&ole(&[("Root", -1, 1), ("EncryptedPackage", -1, -1)])), Some(Kind::Encrypted));
    assert_eq!(
        kind(&ole(&[("Root", -1, 1), ("A", 2, -1), ("WordDocument", 1, -1)])),
        Some(Kind::Doc)
    );
    assert_eq!(kind(&ole(&[("Root", -1, 1), ("Attachment", -1, 2), ("Workbook", -1, -1)])), None);
}

#[test]
fn only_what_should_be_a_document_is_a_damaged_one() {
    let claims = |name, bytes| Kind::Docx.claims(&Input::of_bytes(name, bytes).unwrap(), &["docx"]);
    assert!(claims("cut.docx", b"PK\x03\x04 and no more"));
    assert!(claims("zeroed.DOCX", &[0; 99]));
    assert!(!claims("~$lock.docx", &[0; 162]));
    assert!(!claims("._fork.docx", &[0; 99]));
    assert!(!claims("empty.docx", b""));
    assert!(!claims("pointer.docx", b"version https://git-lfs.github.com/spec/v1\n"));
}

#[test]
fn all_that_is_unpacked_counts_towards_one_limit() {
    let bytes = zip(&[("padding", &" ".repeat(1 << 20))]);
    let input = Input::of_bytes("a.zip", &bytes).unwrap();
    let mut package = Package::open(&input).unwrap();
    let failure = (0..40).find_map(|_| package.whole("padding", u32::MAX.into()).err());
    assert!(matches!(failure, Some(Unreadable::TooLarge(_))));
}

#[test]
fn too_many_entries_are_refused_before_they_are_listed() {
    let mut bytes = zip(&[("a", "")]);
    let count = bytes.len() - 12;
    bytes[count..count + 2].copy_from_slice(&60_000_u16.to_le_bytes());
    let input = Input::of_bytes("a.zip", &bytes).unwrap();
    assert!(matches!(Package::open(&input), Err(Unreadable::TooLarge(_))));
}

#[test]
fn xml_is_read_in_any_encoding() {
    let xml = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?><a>façade</a>");
    assert_eq!(text(&*encoding_rs::WINDOWS_1252.encode(&xml("latin1")).0).unwrap(), "façade");
    assert_eq!(text(xml("UTF-16").as_bytes()).unwrap(), "façade");
    for mark in ["", "\u{feff}"] {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let xml = mark.to_owned() + &xml("UTF-16");
            let bytes: Vec<_> = xml.encode_utf16().flat_map(unit).collect();
            assert_eq!(text(&*bytes).unwrap(), "façade");
        }
    }
    let long = "数".repeat(50_000);
    assert_eq!(text(format!("<a>{long}</a>").as_bytes()).unwrap(), long);
}

#[test]
fn entities_of_a_dtd_are_not_expanded() {
    let xml = "<!DOCTYPE a [<!ENTITY e 'expanded'>]><a>&e; &lt;&#xE9;<![CDATA[&]]></a>";
    assert_eq!(text(xml.as_bytes()).unwrap(), "&e; <é&");
}

#[test]
fn xml_without_end_is_refused() {
    let is_too_large = |text| matches!(text, Err(Unreadable::TooLarge(_)));
    assert!(is_too_large(text(b"<a>".chain(io::repeat(b'x')))));
    assert!(is_too_large(text("<a>".repeat(1000).as_bytes())));
    assert!(matches!(text(&b"<a><b/>"[..]), Err(Unreadable::Damaged(_))));
}
