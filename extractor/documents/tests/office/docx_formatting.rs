//! Tests the formatting, notes, equations and charts of Word documents.

use crate::docx::lines;

const RAISED: &str = "<vertAlign val='superscript'/>";
const LOWERED: &str = "<vertAlign val='subscript'/>";

fn run(properties: &str, text: &str) -> String {
    format!("<r><rPr>{properties}</rPr><t>{text}</t></r>")
}

/// Returns the text of a paragraph whose runs are separated by `|`. Every second has `properties`.
fn alternating(properties: &str, runs: &str) -> String {
    let styled = runs.split('|').zip(["", properties].into_iter().cycle());
    let runs: String = styled.map(|(text, properties)| run(properties, text)).collect();
    lines(&format!("<p>{runs}</p>"), &[]).join("\n")
}

#[test]
fn raised_and_lowered_text_is_joined_only_where_that_is_harmless() {
    for (properties, runs, expected) in [
        (RAISED, "10|6| cells", "10^6 cells"),
        (RAISED, "10|-||12|.", "10^-12."),
        (RAISED, "2|n + 1| and 2|3|4", "2^(n + 1) and 2^(3)4"),
        (RAISED, "$500|1,2", "$500^(1,2)"),
        (RAISED, "1|st|, 5 m|2|, Acme|®", "1st, 5 m2, Acme®"),
        (LOWERED, "H|2|O and 101|2", "H2O and 101_2"),
        (LOWERED, "log|2|8", "log_(2)8"),
        ("<position val='8'/>", "10|6| |words", "10^6 words"),
        ("<dstrike/>", "in |30 |60 days", "in ~~30~~ 60 days"),
        ("<strike val='0'/>", "is |not| due", "is not due"),
        ("<vanish/>", "pay |secret|60|draft", "pay 60\n[hidden] secret draft"),
    ] {
        assert_eq!(alternating(properties, runs), expected);
    }
}

#[test]
fn runs_inherit_from_styles_but_not_from_the_paragraph_mark() {
    let styles = "<styles><style styleId='Gone'><rPr><strike/></rPr></style>
        <style styleId='Old'><basedOn val='Gone'/></style></styles>";
    let body = format!(
        "<p><pPr><pStyle val='Old'/></pPr>{}{}</p><p><pPr><rPr><strike/></rPr></pPr>{}{}</p>",
        run("", "all "),
        run("<strike val='false'/>", "kept"),
        run("<rPrChange><rPr><strike/></rPr></rPrChange>", "is "),
        run("<rStyle val='Old'/>", "not"),
    );
    assert_eq!(lines(&body, &[("styles", styles)]), ["~~all~~ kept", "is ~~not~~"]);
}

#[test]
fn notes_are_numbered_in_the_order_of_their_references() {
    let body = "<p><t>$500</t><footnoteReference id='7'/><t>, 5 </t>
        <sym font='Symbol' char='F06D'/><t>g</t><endnoteReference id='7'/></p>";
    let others = [
        ("footnotes", "<footnotes><footnote id='7'><p><t> Net.</t></p></footnote></footnotes>"),
        ("endnotes", "<endnotes><endnote id='7'><p><t>Dry.</t></p></endnote></endnotes>"),
    ];
    let expected = ["$500[^1], 5 μg[^i]", "[footnotes] [^1] Net.", "[endnotes] [^i] Dry."];
    assert_eq!(lines(body, &others), expected);
}

#[test]
fn equations_are_linear() {
    for (equation, expected) in [
        ("<t>3</t><f><num><t>1</t></num><den><t>2</t></den></f>", "3 1/2"),
        ("<f><num><t>a+b</t></num><den><t>2a</t></den></f>", "(a+b)/(2a)"),
        ("<sSup><e><d><e><t>x+1</t></e></d></e><sup><t>2</t></sup></sSup><t>y</t>", "(x+1)^2 y"),
        ("<rad><deg><t>3</t></deg><e><t>8</t></e></rad>", "root(3, 8)"),
        (
            "<nary><naryPr><chr val='∑'/></naryPr><sub><t>i=1</t></sub><sup><t>n</t></sup>
            <e><sSub><e><t>x</t></e><sub><t>i</t></sub></sSub></e></nary>",
            "∑_(i=1)^n x_i",
        ),
        ("<m><mr><e><t>1</t></e><e><t>2</t></e></mr><mr><e><t>3</t></e></mr></m>", "1, 2; 3"),
        ("<func><fName><t>sin</t></fName><e><t>x</t><del><t>y</t></del></e></func>", "sin(x)"),
    ] {
        assert_eq!(lines(&format!("<p><oMath>{equation}</oMath></p>"), &[]), [expected]);
    }
}

#[test]
fn a_chart_is_a_table_under_its_title() {
    let point = |index: u32, value: &str| format!("<pt idx='{index}'><v>{value}</v></pt>");
    let series = |name: &str, format: &str, values: &str| {
        format!(
            "<ser><tx><v>{name}</v></tx><cat><formatCode>m/d/yyyy</formatCode>{}{}</cat>
            <val><formatCode>{format}</formatCode>{values}</val></ser>",
            point(0, "45292"),
            point(1, "45323"),
        )
    };
    let chart = format!(
        "<chartSpace><title><tx><rich><p><r><t>Use</t></r></p></rich></tx></title>{}{}</chartSpace>",
        series("Gas", "General", &point(1, "4.4000000000000004")),
        series("Share", "0%", &(point(0, "0.07") + &point(1, "0.5"))),
    );
    let expected = ["[figures] Use", "\tGas\tShare", "2024-01-01\t\t7%", "2024-02-01\t4.4\t50%"];
    assert_eq!(lines("", &[("chart", &chart)]), expected);
}
