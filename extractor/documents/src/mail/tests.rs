//! Tests the reading of email messages and mailboxes.

use xerj_input::{Input, Unreadable};

use crate::Document;

const HEADERS: &str = "From: ann@example.org\nTo: bo@example.org\nSubject: Plans\n";

fn format(name: &str, text: &str) -> Option<&'static str> {
    crate::detect(&Input::from_bytes(name, text.as_bytes()).unwrap()).map(|format| format.name)
}

fn read(bytes: impl AsRef<[u8]>) -> Document {
    let input = Input::from_bytes("1700000000.M1P2.host:2,S", bytes.as_ref()).unwrap();
    crate::detect(&input).unwrap().read(&input).unwrap()
}

fn multipart(subtype: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--cut\n{part}\n")).collect();
    format!("{HEADERS}Content-Type: multipart/{subtype}; boundary=cut\n\n{parts}--cut--\n")
}

fn attached(name: &str, content: &str) -> String {
    format!("Content-Type: application/octet-stream; name=\"{name}\"\n\n{content}")
}

fn part_of(document: &Document, word: &str) -> String {
    let line = document.text.lines().position(|line| line.contains(word)).unwrap() as u32 + 1;
    let place = document.places.iter().rfind(|(first, _)| *first <= line);
    place.map(|(_, place)| place.part.clone()).unwrap_or_default()
}

#[test]
fn headers_and_body_are_decoded() {
    let mail = read(
        "Subject: =?utf-8?B?Q2Fmw6k=?=\r\nFrom: =?iso-8859-1?Q?Ren=E9?= <r@example.org>\r\n\
         To: a@example.org,\r\n b@example.org\r\nDate: Mon, 4 Mar 2024 10:00:00 +0100\r\n\
         Content-Type: text/plain; charset=koi8-r\r\n\
         Content-Transfer-Encoding: quoted-printable\r\n\r\n=C4=C1, to=\r\nday\r\n",
    );
    assert_eq!(mail.title.as_deref(), Some("Café"));
    assert_eq!(
        mail.text,
        "From: René <r@example.org>\nTo: a@example.org, b@example.org\n\
         Date: Mon, 4 Mar 2024 10:00:00 +0100\nSubject: Café\n\nда, today\n"
    );
}

#[test]
fn a_wrong_or_missing_charset_is_corrected() {
    let body = |rest: &[u8]| read([HEADERS.as_bytes(), rest].concat()).text;
    assert!(body(b"\nd\xe9j\xe0 cr\xe9\xe9 \xe0 c\xf4t\xe9").ends_with("déjà créé à côté\n"));
    let mislabelled = "Content-Type: text/plain; charset=iso-8859-1\n\ndéjà";
    assert!(body(mislabelled.as_bytes()).ends_with("déjà\n"));
}

#[test]
fn the_html_body_is_used_if_the_plain_one_is_empty() {
    let html = "Content-Type: text/html\n\n<style>p{}</style><p>rich</p>";
    assert!(read(multipart("alternative", &["\nplain", html])).text.ends_with("\n\nplain\n"));
    assert!(read(multipart("alternative", &["\n ", html])).text.ends_with("\n\nrich\n"));
}

#[test]
fn attachments_are_parts_and_bad_ones_are_omissions() {
    let key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----";
    let mail = read(multipart(
        "mixed",
        &[
            "\nSee these.",
            &attached("cut.ipynb", "{\"cells\": ["),
            &attached("id.pem", key),
            &attached("page.html", "<title>Other</title><p>walrus"),
            "Content-Type: message/rfc822\n\nSubject: Earlier\n\nnarwhal",
            "Content-Type: application/gzip; name=a.txt.gz\n\
             Content-Transfer-Encoding: base64\n\nH4sIAAAAAAAAA0tKzSlNTwQAYbnvlgYAAAA=",
        ],
    ));
    let parts = ["See", "walrus", "narwhal", "beluga"].map(|word| part_of(&mail, word));
    assert_eq!(parts, ["", "page.html", "Earlier", "a.txt.gz"]);
    assert!(mail.omissions[0].starts_with("cut.ipynb: it is damaged"));
    assert_eq!(mail.omissions[1..], ["id.pem: it is a private key, and is left out"]);
    assert!(!mail.text.contains("AAAA") && mail.markup.is_none());
    assert_eq!(mail.title.as_deref(), Some("Plans"));
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| format!("{HEADERS}Content-Type: message/rfc822\n\n").repeat(depth);
    assert!(read(nested(20)).omissions.iter().any(|omission| omission.contains("8 deep")));
    let bytes = nested(6000);
    let input = Input::from_bytes("a.eml", bytes.as_bytes()).unwrap();
    assert!(matches!(super::MESSAGE.read(&input), Err(Unreadable::TooLarge(_))));
}

#[test]
fn a_mailbox_has_a_part_for_each_message() {
    let envelope = "From ann@example.org Mon Mar  4 10:00:00 2024\n";
    let mailbox = read(format!(
        "{envelope}{HEADERS}\n>From here\n\nFrom there\n\n{envelope}{HEADERS}\nnarwhal\n"
    ));
    assert!(mailbox.text.contains("\nFrom here\n"));
    assert_eq!(
        ["there", "narwhal"].map(|word| part_of(&mailbox, word)),
        ["message 1", "message 2"]
    );
}

#[test]
fn other_files_with_headers_are_not_mail() {
    assert_eq!(format("note", HEADERS), Some("eml"));
    assert_eq!(format("note.md", HEADERS), None);
    for text in [
        &format!("From 0123abcd Mon Sep 17 00:00:00 2001\n{HEADERS}\nA change\n"),
        &format!("{HEADERS}\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n"),
        "HTTP/1.1 200 OK\nDate: Mon, 4 Mar 2024 10:00:00 GMT\nMIME-Version: 1.0\n\n",
        "Source: tool\nMaintainer: Ann <ann@example.org>\n\nPackage: tool\n",
        "Metadata-Version: 2.1\nName: tool\nAuthor-email: ann@example.org\n\n",
        "From: Ann <ann@example.org>\nDate: today\nSubject: Fix the build\n\n",
    ] {
        assert_eq!(format("file", text), None, "{text}");
    }
}
