//! Tests the detection of PDFs, their metadata, and the handling of damaged and oversized files.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use xerj_input::{Input, Unreadable};

use super::{PAGE_TREE, PdfBuilder, at, column, read};
use crate::Heading;

const PICTURE: &str = "612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI";

fn with_pages(contents: &[&str]) -> PdfBuilder {
    let mut pdf = PdfBuilder::new();
    for content in contents {
        pdf.page(content);
    }
    pdf
}

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_pdf_is_detected_by_content() {
    let matches =
        |name, bytes| (crate::pdf::FORMAT.matches)(&Input::from_bytes(name, bytes).unwrap());
    assert!(matches("report", b"%PDF-1.4\n"));
    assert!(matches("a.pdf", b"\r\n%PDF-1.4\n"));
    assert!(matches("a.pdf", &[0; 100]));
    assert!(!matches("a.pdf", b""));
    assert!(!matches("a.pdf", b"version https://git-lfs.github.com/spec/v1\n"));
    assert!(!matches("a.c", b"puts(\"%PDF-1.4\");"));
}

#[test]
fn pages_keep_their_numbers_and_those_without_text_are_reported() {
    let unmapped = at(50, 700, "four") + "BT /X 10 Tf 50 600 Td <00010002> Tj ET";
    let document = with_pages(&[&at(50, 700, "one"), "", PICTURE, &unmapped]).read().unwrap();
    assert_eq!(document.text, "one\n\nfour\n\n");
    let places: Vec<_> = document.places.iter().map(|(line, place)| (*line, place.page)).collect();
    assert_eq!(places, [(1, 1), (3, 4)]);
    let [pictures, unmapped] = &document.omissions[..] else { panic!("{document:?}") };
    assert!(pictures.starts_with("page 3: pictures"));
    assert!(unmapped.starts_with("page 4: 2 of the characters"));
}

#[test]
fn a_title_is_kept_unless_a_program_made_it_up() {
    let title_of = |written: &str| {
        let mut pdf = with_pages(&[&at(50, 700, "text")]);
        pdf.trailer = format!("/Info {} 0 R", pdf.add(&format!("<< /Title {written} >>")));
        pdf.read().unwrap().title
    };
    assert_eq!(title_of(r"(Caf\351 \204 menu \240)").as_deref(), Some("Café — menu €"));
    assert_eq!(title_of("<FEFF67714EAC>").as_deref(), Some("東京"));
    for junk in ["(Untitled-1)", "(Microsoft Word - x)", "(paper.dvi)", "( )", r"(\(anonymous\))"] {
        assert_eq!(title_of(junk), None, "{junk}");
    }
}

#[test]
fn bookmarks_are_headings_even_in_a_loop() {
    let mut pdf = PdfBuilder::new();
    let page = pdf.page(&column(50, 700, &["1 Rivers", "They run.", "1.1 Deltas"]));
    let outer = page + 1;
    let inner = page + 2;
    pdf.add(&format!("<< /Title (Rivers) /Dest [{page} 0 R /Fit] /First {inner} 0 R >>"));
    pdf.add(&format!("<< /Title (Deltas) /A << /S /GoTo /D (d) >> /Next {outer} 0 R >>"));
    pdf.catalog = format!(
        "/Outlines << /First {outer} 0 R >> \
         /Names << /Dests << /Names [(d) [{page} 0 R /Fit]] >> >>"
    );
    let heading = |line, level, text: &str| Heading { line, level, text: text.into() };
    assert_eq!(pdf.read().unwrap().headings, [heading(1, 1, "Rivers"), heading(3, 2, "Deltas")]);
}

#[test]
fn a_scan_and_a_locked_file_are_refused() {
    assert!(matches!(with_pages(&[PICTURE]).read(), Err(Unreadable::Scanned)));
    let mut pdf = with_pages(&[&at(50, 700, "text")]);
    let key = "ab".repeat(32);
    let lock = pdf.add(&format!("<< /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"));
    pdf.trailer = format!("/Encrypt {lock} 0 R /ID [<{key}> <{key}>]");
    assert!(matches!(pdf.read(), Err(Unreadable::Encrypted)));
}

#[test]
fn a_truncated_file_is_rejected_or_reports_the_loss() {
    let bytes = with_pages(&[&at(50, 700, "one"), &at(50, 700, "two")]).bytes();
    let mut recovered = 0;
    for length in (9..bytes.len() - 6).step_by(53) {
        match read(&bytes[..length]) {
            Ok(document) => {
                assert!(document.omissions[0].contains("end is missing"));
                recovered += 1;
            }
            Err(reason) => assert!(matches!(reason, Unreadable::Damaged(_)), "{reason}"),
        }
    }
    assert!(recovered > 0);
}

#[test]
fn lost_pages_and_a_loop_of_pages_are_reported() {
    let mut pdf = with_pages(&[&at(50, 700, "one")]);
    pdf.page_of(999, "", "");
    pdf.pages.push(PAGE_TREE);
    let omissions = pdf.read().unwrap().omissions;
    assert!(omissions[0].starts_with("only 2 of its 3 pages"));
    assert!(omissions[1].starts_with("page 2: damaged"));

    let mut pdf = PdfBuilder::new();
    pdf.pages.push(PAGE_TREE);
    assert!(matches!(pdf.read(), Err(Unreadable::Damaged(_))));
}

#[test]
fn bombs_and_recursive_forms_are_rejected() {
    let mut pdf = PdfBuilder::new();
    // Each pair of bytes expands to 128 spaces.
    let runs = deflated(&deflated(&[129, b' '].repeat(1_100_000)));
    let bomb = pdf.stream("/Filter [/FlateDecode /FlateDecode /RunLengthDecode]", &runs);
    pdf.page_of(bomb, "", "");
    assert!(matches!(pdf.read(), Err(Unreadable::TooLarge(_))));

    let clips = "q 0 0 m 9 0 l 0 9 l W n Q ".repeat(1_000);
    for content in [clips, at(50, 700, &"x".repeat(20_000))] {
        let mut pdf = PdfBuilder::new();
        let content = content + "/Form Do /Form Do";
        let form = pdf.stream("/Subtype /Form /BBox [0 0 9 9]", content.as_bytes());
        pdf.page_of(form, "", &format!("/XObject << /Form {form} 0 R >>"));
        assert!(matches!(pdf.read(), Err(Unreadable::TooLarge(_))));
    }
}

#[test]
fn changed_bytes_never_panic() {
    let bytes = with_pages(&[&column(50, 700, &["some hy-", "phen", "שלום"])]).bytes();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let mut changed = bytes.clone();
        for _ in 0..4 {
            changed[bytes.len() - random.usize(1..900)] = random.u8(b' '..b'z');
        }
        let input = Input::from_bytes("test.pdf", &changed).unwrap();
        let _ = crate::pdf::read_bytes(changed.clone(), &input, &mut crate::Document::default());
    }
}
