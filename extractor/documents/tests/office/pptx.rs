//! Tests the reading of PowerPoint presentations.

use crate::{links, outline, read, zip};

fn shape(placeholder: &str, text: &str) -> String {
    format!(
        "<p:sp><p:nvSpPr><p:nvPr><p:ph type='{placeholder}'/></p:nvPr></p:nvSpPr>
        <p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"
    )
}

#[test]
fn slides_come_in_the_order_of_the_show_with_their_notes() {
    let list = "<presentation><sldIdLst><sldId id='1' r:id='b.xml'/><sldId id='2' r:id='lost.xml'/>
        <sldId id='3' r:id='a.xml'/></sldIdLst></presentation>";
    let cell = |text| format!("<tc><txBody><p><r><t>{text}</t></r></p></txBody></tc>");
    let table = format!("<sld><tbl><tr>{}{}</tr></tbl></sld>", cell("x"), cell("y"));
    let shapes = [shape("body", "Grouped"), shape("title", "Goals"), shape("sldNum", "1")];
    let labels = "<strCache><pt><v>East</v></pt></strCache>";
    let bytes = zip::<str>(&[
        ("_rels/.rels", &links(&[("officeDocument", "show.xml")])),
        ("show.xml", list),
        (
            "_rels/show.xml.rels",
            &links(&["a.xml", "b.xml", "lost.xml"].map(|target| ("slide", target))),
        ),
        ("a.xml", &table),
        ("b.xml", &format!("<sld><grpSp>{}</grpSp></sld>", shapes.concat())),
        ("_rels/b.xml.rels", &links(&[("notesSlide", "notes.xml"), ("chart", "chart.xml")])),
        ("notes.xml", &format!("<notes>{}{}</notes>", shape("body", "Smile"), shape("hdr", "Co"))),
        ("chart.xml", &format!("<chartSpace>{labels}{labels}</chartSpace>")),
    ]);
    let document = read("unnamed", &bytes).unwrap();
    assert_eq!(outline(&document), ["[1] #Goals", "Grouped", "East", "[notes1] Smile", "[3] x\ty"]);
    assert!(matches!(&document.omissions[..], [only] if only.starts_with("slide 2 could not")));
}
