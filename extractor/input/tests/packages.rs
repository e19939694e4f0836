//! Tests the reading of ZIP and OLE files, and of the XML in them.

#![allow(clippy::unwrap_used)]

use std::io::{self, Read, Write};

use xerj_input::fixtures::zip;
use xerj_input::{ContainerKind, Input, Package, Result, Unreadable, Xml};

/// Builds an OLE file that has a stream at each of these paths.
fn ole(streams: &[&str]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(io::Cursor::new(Vec::new())).unwrap();
    file.create_storage("Attachment").unwrap();
    for path in streams {
        file.create_stream(path).unwrap().write_all(&[1; 20_000]).unwrap();
    }
    file.flush().unwrap();
    file.into_inner().into_inner()
}

fn kind(bytes: &[u8]) -> Option<ContainerKind> {
    Input::from_bytes("unnamed", bytes).unwrap().kind()
}

fn text(bytes: impl Read) -> Result<String> {
    let mut xml = Xml::new(bytes)?;
    let root = xml.root()?;
    xml.text(&root)
}

#[test]
fn kinds_are_detected_by_content() {
    let open_document = "application/vnd.oasis.opendocument.text-template";
    assert_eq!(kind(&zip(&[("mimetype", open_document)])), Some(ContainerKind::Odt));
    assert_eq!(kind(&zip(&[("META-INF/MANIFEST.MF", "")])), None);
    let links = "<r><r Type='a/officeDocument' Target='/Any/name.xml'/></r>";
    let workbook = [("_rels/.rels", links), ("any\\Name.xml", "<x:workbook/>")];
    assert_eq!(kind(&zip(&workbook)), Some(ContainerKind::Xlsx));
    assert_eq!(kind(&ole(&["EncryptedPackage"])), Some(ContainerKind::Encrypted));
    assert_eq!(kind(&ole(&["A", "WordDocument"])), Some(ContainerKind::Doc));
    assert_eq!(kind(&ole(&["Attachment/Workbook"])), None);
}

#[test]
fn a_truncated_ole_file_is_detected_by_its_extension() {
    let bytes = ole(&["WordDocument"]);
    for length in (8..bytes.len()).step_by(997) {
        assert_eq!(
            Input::from_bytes("a.doc", &bytes[..length]).unwrap().kind(),
            Some(ContainerKind::Doc)
        );
    }
}

#[test]
fn lock_files_and_placeholders_are_not_damaged_documents() {
    let is_docx = |name, bytes| {
        ContainerKind::Docx.matches(&Input::from_bytes(name, bytes).unwrap(), &["docx"])
    };
    assert!(is_docx("cut.docx", b"PK\x03\x04 and no more"));
    assert!(is_docx("zeroed.DOCX", &[0; 99]));
    assert!(!is_docx("~$lock.docx", &[0; 162]));
    assert!(!is_docx("._fork.docx", &[0; 99]));
    assert!(!is_docx("empty.docx", b""));
    assert!(!is_docx("pointer.docx", b"version https://git-lfs.github.com/spec/v1\n"));
}

#[test]
fn all_parts_share_one_decompression_budget() {
    let bytes = zip(&[("padding", &" ".repeat(1 << 20))]);
    let input = Input::from_bytes("a.zip", &bytes).unwrap();
    let mut package = Package::open(&input).unwrap();
    let failure = (0..40).find_map(|_| package.read_part("padding", u32::MAX.into()).err());
    assert!(matches!(failure, Some(Unreadable::TooLarge(_))));
}

#[test]
fn too_many_entries_are_refused_before_they_are_listed() {
    let mut bytes = zip(&[("a", "")]);
    let count = bytes.len() - 12;
    bytes[count..count + 2].copy_from_slice(&60_000_u16.to_le_bytes());
    let input = Input::from_bytes("a.zip", &bytes).unwrap();
    assert!(matches!(Package::open(&input), Err(Unreadable::TooLarge(_))));
}

#[test]
fn xml_is_read_in_any_encoding() {
    let xml = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?><a>façade</a>");
    assert_eq!(text(&*encoding_rs::WINDOWS_1252.encode(&xml("latin1")).0).unwrap(), "façade");
    assert_eq!(text(xml("UTF-16").as_bytes()).unwrap(), "façade");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let xml = format!("\u{feff}{}", xml("UTF-16"));
        let bytes: Vec<_> = xml.encode_utf16().flat_map(to_bytes).collect();
        assert_eq!(text(&*bytes).unwrap(), "façade");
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
fn unbounded_or_truncated_xml_is_rejected() {
    let is_too_large = |text| matches!(text, Err(Unreadable::TooLarge(_)));
    assert!(is_too_large(text(b"<a>".chain(io::repeat(b'x')))));
    assert!(is_too_large(text("<a>".repeat(1000).as_bytes())));
    assert!(matches!(text(&b"<a><b/>"[..]), Err(Unreadable::Damaged(_))));
}
