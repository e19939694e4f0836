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
        "One[^1] two  three",
        "boxed",
        "- a",
        "  - b",
        "x\ty",
        "[footnotes] [^1] Ibid.",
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

#[test]
fn styles_formulas_and_charts_are_read() {
    let content = "<content><automatic-styles>
        <style name='Up' family='text'><text-properties text-position='super 58%'/></style>
        <style name='Off' family='text'><text-properties text-line-through-style='none'/></style>
        <style name='Hid' family='text'><text-properties display='none'/></style>
        <style name='P1' family='paragraph' parent-style-name='Gone'/></automatic-styles>
        <body><text><p>10<span style-name='Up'>6</span><span style-name='Hid'>7</span> is \
        <frame><object href='./Object 1'/></frame>.</p>
        <p style-name='P1'>not <span style-name='Off'>due</span></p>
        <p><frame><object href='./Object 2'/></frame></p></text></body></content>";
    let styles = "<s><styles><style name='Gone' family='paragraph'>
        <text-properties text-line-through-style='solid'/></style></styles></s>";
    let manifest = "<m><file-entry full-path='Object 1/' media-type='opendocument.formula'/>
        <file-entry full-path='Object 2/' media-type='opendocument.chart'/></m>";
    let formula = "<math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac>
        <annotation>1 over 2</annotation></semantics></math>";
    let chart = "<content><body><chart><title><p>Visitors</p></title><table><table-row>
        <table-cell><p>May</p></table-cell><table-cell><p>417</p></table-cell>
        </table-row></table></chart></body></content>";
    let bytes = zip::<str>(&[
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        ("content.xml", content),
        ("styles.xml", styles),
        ("META-INF/manifest.xml", manifest),
        ("Object 1/content.xml", formula),
        ("Object 2/content.xml", chart),
    ]);
    let document = read("unnamed", &bytes).unwrap();
    let expected = ["10^6 is 1/2.", "~~not~~ due", "Visitors", "May\t417", "[hidden] 7"];
    assert_eq!(outline(&document), expected);
    assert!(document.omissions.is_empty());
}
