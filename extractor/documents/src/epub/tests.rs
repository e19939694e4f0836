//! Tests the reading of EPUB books.

use xerj_input::fixtures::zip;
use xerj_input::{Input, Result, Unreadable};

use crate::Document;

const PACKAGE: &str = r#"<package><metadata><dc:title>Tides</dc:title></metadata><manifest>
    <item id="a" href="text/a.xhtml"/><item id="b" href="text/b%20c.xhtml"/>
    <item id="css" href="a.css" media-type="text/css"/>
    <item id="nav" href="nav.xhtml" properties="nav"/>
    <item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>
    </manifest><spine><itemref idref="b"/><itemref idref="a"/></spine></package>"#;

const CHAPTERS: [(&str, &str); 2] = [
    ("book/text/a.xhtml", "<title/><p>Slack water</p><h2 id='neap'>Neaps</h2>"),
    ("book/text/b c.xhtml", "<title>Tides</title><h1>Ebb</h1><p>It goes\nout.</p>"),
];

fn read(parts: &[(&str, &str)]) -> Result<Document> {
    let container = r#"<container><rootfile full-path="book/a.opf"/></container>"#;
    let fixed = [
        ("mimetype", "application/epub+zip"),
        ("META-INF/container.xml", container),
        ("book/a.opf", PACKAGE),
    ];
    let bytes = zip(&[&fixed, parts].concat());
    let input = Input::from_bytes("book", &bytes)?;
    crate::detect(&input).unwrap().read(&input)
}

#[test]
fn chapters_come_in_reading_order_under_their_titles() {
    let page = r#"<html><nav epub:type="landmarks"><a href="text/a.xhtml">Start</a></nav>
        <nav epub:type="toc"><ol><li><a href="text/b%20c.xhtml">One</a>
        <ol><li><a href="text/a.xhtml#neap">Small</a></li></ol></li></ol></nav></html>"#;
    let ncx = r#"<ncx><navMap><navPoint><navLabel><text>One</text></navLabel>
        <content src="text/b%20c.xhtml"/><navPoint><navLabel><text>Small</text></navLabel>
        <content src="text/a.xhtml#neap"/></navPoint></navPoint></navMap></ncx>"#;
    for contents in [("book/nav.xhtml", page), ("book/toc.ncx", ncx)] {
        let book = read(&[CHAPTERS[0], CHAPTERS[1], contents]).unwrap();
        assert_eq!(book.title.as_deref(), Some("Tides"));
        assert_eq!(book.text, "Ebb\n\nIt goes out.\n\nSlack water\nNeaps\n");
        let places: Vec<_> =
            book.places.iter().map(|(line, place)| (*line, &*place.part)).collect();
        assert_eq!(places, [(1, "One"), (6, "One > Small")]);
    }
}

#[test]
fn obfuscated_fonts_are_not_encryption() {
    let with_encrypted = |uri| {
        let list = format!(r#"<encryption><CipherReference URI="{uri}"/></encryption>"#);
        read(&[CHAPTERS[0], CHAPTERS[1], ("META-INF/encryption.xml", &list)])
    };
    assert!(with_encrypted("book/serif.otf").is_ok());
    assert!(matches!(with_encrypted("book/text/b%20c.xhtml"), Err(Unreadable::Encrypted)));
}

#[test]
fn missing_text_is_reported() {
    assert_eq!(read(&CHAPTERS[..1]).unwrap().omissions.len(), 1);
    assert!(matches!(read(&[]), Err(Unreadable::Damaged(_))));
    assert!(matches!(read(&[(CHAPTERS[0].0, "<img src=a>")]), Err(Unreadable::Scanned)));
}

#[test]
fn a_linked_style_sheet_raises_text() {
    let chapter = "<link href='../a.css'/><p>10<span class='up'>6</span></p>";
    let sheet = ("book/a.css", "p { margin: 0 } .up { vertical-align: super }");
    assert_eq!(read(&[("book/text/a.xhtml", chapter), sheet]).unwrap().text, "10^6\n");
}
