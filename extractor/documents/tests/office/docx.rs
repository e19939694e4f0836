//! Tests the reading of Word documents.

use xerj_input::Unreadable;

use crate::{links, outline, read, zip};

/// Builds a DOCX file. Each of `others` is named after its relationship type and an optional digit.
fn docx(body: &str, others: &[(&str, &str)]) -> Vec<u8> {
    let root = links(&[("officeDocument", "text/main.xml"), ("core-properties", "core.xml")]);
    let targets: Vec<_> = others.iter().map(|(name, _)| format!("../{name}")).collect();
    let types = others.iter().map(|(name, _)| name.trim_end_matches(char::is_numeric));
    let main_links = links(&types.zip(targets.iter().map(String::as_str)).collect::<Vec<_>>());
    let main = format!("<w:document><w:body>{body}</w:body></w:document>");
    let parts = [
        ("_rels/.rels", root.as_str()),
        ("core.xml", "<core><dc:title>The plan</dc:title></core>"),
        ("text/main.xml", &main),
        ("text/_rels/main.xml.rels", &main_links),
    ];
    zip(&[&parts, others].concat())
}

pub(crate) fn lines(body: &str, others: &[(&str, &str)]) -> Vec<String> {
    outline(&read("unnamed", &docx(body, others)).unwrap())
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[test]
fn headings_come_from_styles_and_outline_levels() {
    let styles = "<styles><style styleId='Titre2'><name val='heading 2'/></style>
        <style styleId='Own'><basedOn val='Titre2'/></style>
        <style styleId='Contents'><basedOn val='Titre2'/><pPr><outlineLvl val='9'/></pPr></style>
        <style styleId='Loop'><basedOn val='Loop'/></style></styles>";
    let styled = ["Titre2", "Own", "Contents", "Loop", "Heading1"]
        .map(|style| paragraph(&format!("<pStyle val='{style}'/>"), style));
    let body = styled.concat() + &paragraph("<outlineLvl val='2'/>", "Direct");
    let expected = ["##Titre2", "##Own", "Contents", "Loop", "#Heading1", "###Direct"];
    assert_eq!(lines(&body, &[("styles", styles)]), expected);
}

#[test]
fn items_are_numbered_as_word_shows_them() {
    let numbering = "<numbering><abstractNum abstractNumId='7'>
        <lvl ilvl='0'><start val='4'/><numFmt val='upperRoman'/><lvlText val='%1.'/></lvl>
        <lvl ilvl='1'><start val='1'/><numFmt val='lowerLetter'/><lvlText val='%1(%2)'/></lvl>
        <lvl ilvl='2'><numFmt val='bullet'/><lvlText val='o'/></lvl></abstractNum>
        <num numId='1'><abstractNumId val='7'/></num>
        <num numId='2'><abstractNumId val='7'/>
        <lvlOverride ilvl='0'><startOverride val='1'/></lvlOverride></num></numbering>";
    let items = [(1, 0), (1, 1), (1, 1), (1, 2), (1, 0), (1, 1), (2, 0), (2, 0), (0, 0)].map(
        |(list, depth)| {
            paragraph(&format!("<numPr><ilvl val='{depth}'/><numId val='{list}'/></numPr>"), "x")
        },
    );
    let expected =
        ["IV. x", "  IV(a) x", "  IV(b) x", "    - x", "V. x", "  V(a) x", "I. x", "II. x", "x"];
    assert_eq!(lines(&items.concat(), &[("numbering", numbering)]), expected);
}

#[test]
fn a_row_is_a_line() {
    let body = "<tbl><tr><tc><p><t>a</t></p><p><t>b</t></p></tc><tc><p/></tc>
        <sdt><sdtContent><tc><p><t>c</t></p></tc></sdtContent></sdt></tr></tbl>";
    assert_eq!(lines(body, &[]), ["a b\t\tc"]);
}

#[test]
fn only_the_text_that_is_shown_is_read_and_once() {
    let field = |mark| format!("<r><fldChar fldCharType='{mark}'/></r>");
    let [begin, separate, end] = ["begin", "separate", "end"].map(field);
    let text_box = "<txbxContent><p><t>boxed</t></p></txbxContent>";
    let body = format!(
        "<p><pPr><tabs><tab/></tabs></pPr><t>ke</t><del><delText>gone</delText></del>
        <AlternateContent><Choice>{text_box}</Choice>
        <Fallback>{text_box}</Fallback></AlternateContent>
        <moveFrom><t>moved</t></moveFrom><ins><t>pt </t></ins>
        {begin}<instrText>IF</instrText>{begin}{separate}<t>code</t>{end}
        {separate}<t>result</t>{end}
        </p>"
    );
    assert_eq!(lines(&body, &[]), ["kept result", "boxed"]);
}

#[test]
fn pages_are_given_only_where_word_recorded_them() {
    let manual = "<br type='page'/>";
    let rendered = "<lastRenderedPageBreak/>";
    assert_eq!(lines(&format!("<p><t>a</t>{manual}<t>b</t></p>"), &[]), ["a", "b"]);
    let cell = format!("<tc><p><t>e</t>{rendered}</p></tc>");
    let body = format!(
        "<p><t>a</t>{rendered}<t>b</t>{manual}</p><p>{rendered}<t>c</t>{manual}<t>d</t></p>
        <tbl><tr>{cell}{cell}</tr></tbl><p><t>f</t></p>"
    );
    assert_eq!(lines(&body, &[]), ["[1] a", "[2] b", "[3] c", "[4] d", "e\te", "[5] f"]);
}

#[test]
fn secondary_parts_follow_the_body_and_may_be_damaged() {
    let header = "<hdr><p><t>Draft</t></p></hdr>";
    let others = [
        ("header1", header),
        ("header2", header),
        ("footnotes", "<footnotes><footnote><p><t>Ibid.</t></p></footnote></footnotes>"),
        ("comments", "<comments><comment>"),
        ("aFChunk", "<!DOCTYPE html><html><body><p>Merged</p></body></html>"),
    ];
    let document = read("unnamed", &docx(&paragraph("", "Body"), &others)).unwrap();
    let expected = ["Body", "[imported] Merged", "[footnotes] Ibid.", "[header] Draft"];
    assert_eq!(outline(&document), expected);
    assert_eq!(document.title.as_deref(), Some("The plan"));
    assert!(
        matches!(&document.omissions[..], [only] if only.starts_with("its comments could not"))
    );
}

#[test]
fn a_truncated_file_is_damaged() {
    let whole = docx(&paragraph("", "Body"), &[]);
    for length in (4..whole.len()).step_by(37) {
        assert!(matches!(read("cut.docx", &whole[..length]), Err(Unreadable::Damaged(_))));
    }
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let body = "<p><txbxContent>".repeat(1000);
    assert!(matches!(read("unnamed", &docx(&body, &[])), Err(Unreadable::TooLarge(_))));
}
