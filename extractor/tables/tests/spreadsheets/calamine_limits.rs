//! Shows XLSX workbooks that this crate reads and calamine does not.
//!
//! These are the reason why the crate has its own XLSX reader. Once calamine reads all of them,
//! that reader can be replaced.

use std::io::Cursor;

use calamine::{Reader, Xlsx, XlsxError};

use crate::{lines, zip};

const SHARED_STRING_CELL: &str = "<c t='s'><v>0</v></c>";

/// Builds a workbook whose sheet `S` has one cell, and whose only shared string is `text`.
fn workbook(other_sheets: &str, strings_part: &str, cell: &str) -> Vec<u8> {
    let relationship = |kind: &str, target: &str| {
        let namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!("<Relationship Id='{kind}' Type='{namespace}/{kind}' Target='{target}'/>")
    };
    let main = relationship("officeDocument", "xl/workbook.xml");
    let sheet = relationship("worksheet", "worksheets/sheet1.xml");
    let strings = relationship("sharedStrings", strings_part);
    let sheets = format!("<sheets><sheet name='S' r:id='worksheet'/>{other_sheets}</sheets>");
    let rows = format!("<sheetData><row>{cell}</row></sheetData>");
    zip(&[
        ("_rels/.rels", format!("<Relationships>{main}</Relationships>").as_str()),
        ("xl/workbook.xml", &format!("<workbook>{sheets}</workbook>")),
        ("xl/_rels/workbook.xml.rels", &format!("<Relationships>{sheet}{strings}</Relationships>")),
        ("xl/worksheets/sheet1.xml", &format!("<worksheet>{rows}</worksheet>")),
        (&format!("xl/{strings_part}"), "<sst><si><t>text</t></si></sst>"),
    ])
}

/// Returns the text of the non-empty cells in sheet `S`, as calamine reads it.
fn read_with_calamine(bytes: &[u8]) -> Result<String, XlsxError> {
    let range = Xlsx::new(Cursor::new(bytes))?.worksheet_range("S")?;
    Ok(range.used_cells().map(|(_, _, value)| value.to_string()).collect())
}

#[test]
fn both_readers_read_an_ordinary_workbook() {
    let bytes = workbook("", "sharedStrings.xml", SHARED_STRING_CELL);
    assert_eq!(lines(&bytes).unwrap(), ["0 S", "1 text"]);
    assert_eq!(read_with_calamine(&bytes).unwrap(), "text");
}

#[test]
fn calamine_rejects_a_workbook_that_lists_a_macro_module() {
    let module = "<sheet name='Module1' state='veryHidden' r:id=''/>";
    let bytes = workbook(module, "sharedStrings.xml", SHARED_STRING_CELL);
    assert_eq!(lines(&bytes).unwrap(), ["0 S", "1 text"]);
    assert!(matches!(read_with_calamine(&bytes), Err(XlsxError::RelationshipNotFound)));
}

#[test]
fn calamine_misses_shared_strings_under_another_name() {
    let bytes = workbook("", "strings.xml", SHARED_STRING_CELL);
    assert_eq!(lines(&bytes).unwrap(), ["0 S", "1 text"]);
    assert!(read_with_calamine(&bytes).is_err());
}

#[test]
fn calamine_drops_an_inline_string_in_a_value_element() {
    let bytes = workbook("", "sharedStrings.xml", "<c t='inlineStr'><v>text</v></c>");
    assert_eq!(lines(&bytes).unwrap(), ["0 S", "1 text"]);
    assert_eq!(read_with_calamine(&bytes).unwrap(), "");
}
