//! Tests the XLSX reader.

use xerj_input::Unreadable;

use crate::{lines, zip};

/// Builds a workbook with one hidden sheet. Style 1 has the number format `format`, and style 2 is
/// a date. The parts have unusual names, so they can only be found through their relationships.
fn xlsx(properties: &str, rows: &str, strings: &str, format: &str) -> Vec<u8> {
    let links = "<r><r Id='s' Type='a/worksheet' Target='/cells.xml'/>
        <r Type='a/sharedStrings' Target='text.xml'/><r Type='a/styles' Target='look.xml'/></r>";
    let sheets = "<sheets><sheet name='Hidden' state='hidden' sheetId='1' r:id='s'/></sheets>";
    let styles = format!(
        "<s><numFmts><numFmt numFmtId='164' formatCode='{format}'/></numFmts>
        <cellXfs><xf/><xf numFmtId='164'/><xf numFmtId='14'/></cellXfs></s>"
    );
    let sheet = format!("<w><dimension ref='A1:XFD1048576'/><sheetData>{rows}</sheetData></w>");
    zip(&[
        ("_rels/.rels", "<r><r Type='a/officeDocument' Target='xl/book.xml'/></r>"),
        ("xl/book.xml", &format!("<workbook><workbookPr {properties}/>{sheets}</workbook>")),
        ("xl/_rels/book.xml.rels", links),
        ("xl/text.xml", &format!("<sst>{strings}</sst>")),
        ("xl/look.xml", &styles),
        ("cells.xml", &sheet),
    ])
}

#[test]
fn cells_keep_their_rows_and_columns() {
    let strings = "<si/><si><r><t>Ea</t></r><r><t>st_x0021_</t></r><rPh><t>reading</t></rPh></si>";
    let rows = "<row r='3'><c r='B3' t='s'><v>1</v></c><c r='D3' t='b'><v>1</v></c></row>
        <row><c t='inlineStr'><is><t>own</t></is></c><c><f>1+1</f><v>2</v></c><c><f>A1</f><v/></c>
        <c t='e'><v>#N/A</v></c><c s='2'><v>45366</v></c><c r='XFD4' s='1'/></row>";
    let lines = lines(&xlsx("", rows, strings, "")).unwrap();
    assert_eq!(lines[..3], ["0 Hidden", "3 ,East!,,true", "4 own,2,,#N/A,2024-03-15"]);
    assert!(lines[3].contains("formulas without a saved result (1)"));
}

#[test]
fn numbers_are_interpreted_by_their_formats() {
    let cases = [
        ("", "General", "0.30000000000000004", "0.3"),
        ("", "0.00E+00", "9007199254740991", "9007199254740991"),
        ("", "0.0 \"days\";[Red]0", "2.5", "2.5"),
        ("", "00000", "501", "00501"),
        ("", "000\\-00\\-0000", "1234567", "001-23-4567"),
        ("", "00000", "1.5", "1.5"),
        ("", "[$-409]mmm\\-yy;@", "45366", "2024-03-15"),
        ("", "d/m/yy h:mm", "45366.572916666664", "2024-03-15T13:45:00"),
        ("", "d/m/yy", "59", "1900-02-28"),
        ("", "d/m/yy", "61", "1900-03-01"),
        ("", "d/m/yy", "12345678", "12345678"),
        ("date1904='1'", "d/m/yy", "43904", "2024-03-15"),
        ("", "h:mm AM/PM", "0.39583333333333331", "09:30:00"),
        ("", "mm:ss.0", "0.0000173611", "00:00:01.5"),
        ("", "[h]:mm", "-1.5", "-36:00:00"),
    ];
    for (properties, format, value, expected) in cases {
        let rows = format!("<row><c s='1'><v>{value}</v></c></row>");
        assert_eq!(
            lines(&xlsx(properties, &rows, "", format)).unwrap()[1],
            format!("1 {expected}")
        );
    }
}

#[test]
fn one_shared_string_cannot_expand_to_gigabytes() {
    let string = format!("<si><t>{}</t></si>", "x".repeat(1 << 20));
    let rows = format!("<row>{}</row>", "<c t='s'><v>0</v></c>".repeat(2000));
    assert!(matches!(lines(&xlsx("", &rows, &string, "")), Err(Unreadable::TooLarge(_))));
}

#[test]
fn a_missing_shared_string_is_reported_as_damage() {
    let rows = "<row><c t='s'><v>7</v></c></row>";
    assert!(matches!(lines(&xlsx("", rows, "", "")), Err(Unreadable::Damaged(_))));
}

#[test]
fn merged_text_is_in_each_of_its_rows_and_a_number_only_once() {
    let rows = "<row><c t='s'><v>0</v></c><c><v>9</v></c><c><v>1</v></c></row>
        <row><c r='C2'><v>2</v></c></row><row><c r='C3'><v>3</v></c></row></sheetData>
        <mergeCells><mergeCell ref='A1:A2'/><mergeCell ref='B1:B2'/></mergeCells><sheetData>";
    let lines = lines(&xlsx("", rows, "<si><t>North</t></si>", "")).unwrap();
    assert_eq!(lines[1..], ["1 North,9,1", "2 North,,2", "3 ,,3"]);
}

#[test]
fn a_merged_date_or_year_is_in_each_of_its_rows() {
    let rows = "<row><c><v>2024</v></c><c s='2'><v>45366</v></c><c><v>1</v></c></row>
        <row><c r='C2'><v>2</v></c></row></sheetData>
        <mergeCells><mergeCell ref='A1:A2'/><mergeCell ref='B1:B2'/></mergeCells><sheetData>";
    assert_eq!(lines(&xlsx("", rows, "", "")).unwrap()[2], "2 2024,2024-03-15,2");
}

#[test]
fn raised_digits_do_not_join_a_number() {
    let string = |base: &str, position: &str, rest: &str| {
        let properties = format!("<rPr><vertAlign val='{position}script'/></rPr>");
        format!("<si><r><t>{base}</t></r><r>{properties}<t>{rest}</t></r></si>")
    };
    let strings =
        [string("10", "super", "6"), string("1", "super", "st"), string("CO", "sub", "2")];
    let cells: String = (0..3).map(|index| format!("<c t='s'><v>{index}</v></c>")).collect();
    let workbook = xlsx("", &format!("<row>{cells}</row>"), &strings.concat(), "");
    assert_eq!(lines(&workbook).unwrap()[1], "1 10^6,1st,CO2");
}
