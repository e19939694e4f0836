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
    let labels = "<ser><cat><strCache><pt idx='0'><v>East</v></pt></strCache></cat></ser>";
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

#[test]
fn runs_keep_their_position_their_strike_and_their_equations() {
    let run = |settings: &str, text: &str| format!("<r><rPr {settings}/><t>{text}</t></r>");
    let runs = [
        run("", "10"),
        run("baseline='30000'", "6"),
        run("baseline='0'", " in "),
        run("strike='dblStrike'", "30"),
        run("strike='noStrike'", "60 "),
        "<m><oMath><rad><deg/><e><r><t>x</t></r></e></rad></oMath></m>".to_owned(),
    ];
    let slide = format!(
        "<sld><sp><txBody><lstStyle><lvl2pPr><defRPr strike='sngStrike'/></lvl2pPr></lstStyle>
        <p>{}</p><p><pPr lvl='1'/>{}</p></txBody></sp></sld>",
        runs.concat(),
        run("", "old")
    );
    let bytes = zip::<str>(&[
        ("_rels/.rels", &links(&[("officeDocument", "show.xml")])),
        ("show.xml", "<presentation><sldIdLst><sldId r:id='a.xml'/></sldIdLst></presentation>"),
        ("_rels/show.xml.rels", &links(&[("slide", "a.xml")])),
        ("a.xml", &slide),
    ]);
    let expected = ["[1] 10^6 in ~~30~~60 sqrt(x)", "~~old~~"];
    assert_eq!(outline(&read("unnamed", &bytes).unwrap()), expected);
}
