//! Tests the formats that are stored in a compound file.

use xerj_documents::Flaw;
use xerj_documents::fixtures::{MsgBody, doc, msg, ppt};
use xerj_input::Unreadable;
use xerj_input::fixtures::{compound_file, zip};

use crate::{is_document, lines, read};

#[test]
fn a_doc_keeps_what_its_formatting_means() {
    let document = read("lease", &compound_file(&doc())).unwrap();
    let expected = [
        "#Lease",
        "Pay $500[^1] in ~~30~~60 days for 10^6 cells.",
        "(a) Keys",
        "Ship\t\tПорт",
        "(b) Pets",
        "footnotes| [^1] Net.",
        "header| Draft",
    ];
    assert_eq!(lines(&document), expected);
    assert_eq!(document.flaw, None);
}

#[test]
fn an_encrypted_or_incomplete_doc_is_reported() {
    let mut encrypted = doc();
    encrypted[0].1[0x0B] |= 1;
    assert!(matches!(read("a.doc", &compound_file(&encrypted)), Err(Unreadable::Encrypted)));
    let mut incomplete = doc();
    incomplete[0].1.truncate(2100);
    assert_eq!(read("a.doc", &compound_file(&incomplete)).unwrap().flaw, Some(Flaw::Damaged));
    assert!(matches!(read("a.doc", &compound_file(&doc())[..700]), Err(Unreadable::Damaged(_))));
}

#[test]
fn a_ppt_has_the_current_text_of_each_slide() {
    let document = read("a.ppt", &compound_file(&ppt())).unwrap();
    assert_eq!(lines(&document), ["1| #Harbour", "1| Ferries", "1| Tugs", "2| #Cargo", "2| Café"]);
}

#[test]
fn an_outlook_message_reads_alike_with_any_body() {
    let expected = [
        "From: Ann <ann@example.org>",
        "Cc: Bo",
        "Date: Mon, 4 Mar 2024 10:00:00 +0000",
        "Subject: Orchard",
        "Attachments: deed.txt, Offer",
        "Да, sold.",
        "deed.txt| Twelve acres",
        "Offer| Subject: Offer",
        "Offer| Will you sell?",
    ];
    for body in [MsgBody::Plain, MsgBody::Html, MsgBody::Rtf] {
        let document = read("saved", &compound_file(&msg(body))).unwrap();
        assert_eq!(lines(&document), expected);
        assert_eq!(document.title.as_deref(), Some("Orchard"));
    }
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let package = zip(&[("Index/Document.iwa", "")]);
    let reason = read("talk.key", &package).unwrap_err().to_string();
    assert_eq!(reason, "Keynote files are not read; export it as PPTX");
    assert!(!is_document("server.key", b"\x30\x82\0\0"));
    assert!(!is_document("readme.doc", b"Plain text under an old name.\n"));
}
