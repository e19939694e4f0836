//! Tests the reading of OpenDocument text files and presentations.

use xerj_input::Unreadable;

use crate::{outline, read, zip};

fn file(class: &str, body: &str, other: (&str, &str)) -> Vec<u8> {
    zip::<str>(&[
        ("mimetype", &format!("application/vnd.oasis.opendocument.{class}")),
        ("content.xml", &format!("<content><body><{class}>{body}</{class}></body></content>")),
        other,
    ])
}

#[test]
fn a_text_keeps_its_structure() {
    let body = "<tracked-changes><deletion><p>gone</p></deletion></tracked-changes>
        <h outline-level='2'>Scope</h>
        <p>One<note><note-citation>1</note-citation><note-body><p>Ibid.</p></note-body></note>
           <span>two</span><s c='2'/>three<frame><text-box><p>boxed</p></text-box></frame></p>
        <list><list-item><p>a</p><list><list-item><p>b</p></list-item></list></list-item></list>
        <table><table-row><table-cell><p>x</p></table-cell><table-cell><p>y</p></table-cell>
        </table-row></table>";
    let styles = "<s><master-styles><page><footer><p>Draft</p></footer></page></master-styles></s>";
    let document = read("unnamed", &file("text", body, ("styles.xml", styles))).unwrap();
    let expected = [
        "##Scope",
        "One two  three",
        "boxed",
        "- a",
        "  - b",
        "x\ty",
        "[footnotes] Ibid.",
        "[footer] Draft",
    ];
    assert_eq!(outline(&document), expected);
}

#[test]
fn a_presentation_has_slides_and_notes() {
    let body = "<page/><page><frame><p>Point</p></frame><frame class='title'><p>Goals</p></frame>
        <notes><frame><p>Smile</p></frame></notes></page>";
    let meta = ("meta.xml", "<meta><dc:title>The plan</dc:title></meta>");
    let document = read("unnamed", &file("presentation", body, meta)).unwrap();
    assert_eq!(outline(&document), ["[2] #Goals", "Point", "[notes2] Smile"]);
    assert_eq!(document.title.as_deref(), Some("The plan"));
}

#[test]
fn the_manifest_reveals_encryption() {
    let manifest = ("META-INF/manifest.xml", "<m><file-entry><encryption-data/></file-entry></m>");
    assert!(matches!(read("unnamed", &file("text", "", manifest)), Err(Unreadable::Encrypted)));
}
