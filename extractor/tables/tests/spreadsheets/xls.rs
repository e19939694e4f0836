//! Tests the readers of Excel's binary formats, XLS and XLSB.

use xerj_input::Unreadable;

use crate::{lines, zip};

/// Builds an OLE file with an allocation table, a directory and a workbook stream of eight sectors.
fn ole(workbook: &[u8]) -> Vec<u8> {
    let mut file = vec![0; 11 * 512];
    let mut put =
        |offset: usize, bytes: &[u8]| file[offset..offset + bytes.len()].copy_from_slice(bytes);
    let numbers = |numbers: &[i32]| {
        numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>()
    };
    put(0, b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1");
    put(24, &[0x3E, 0, 3, 0, 0xFE, 0xFF, 9, 0, 6, 0]);
    put(80, &[0xFF; 1024 - 80]);
    put(44, &numbers(&[1, 1, 0, 4096, -2, 0, -2, 0, 0]));
    put(512, &numbers(&[-3, -2, 3, 4, 5, 6, 7, 8, 9, -2]));
    for (offset, name, class, child, start, size) in
        [(1024, "Root Entry", 5, 1, -2, 0), (1152, "Workbook", 2, -1, 2, 4096)]
    {
        put(offset, &name.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        put(offset + 64, &[name.len() as u8 * 2 + 2, 0, class, 1]);
        put(offset + 68, &numbers(&[-1, -1, child]));
        put(offset + 116, &numbers(&[start, size]));
    }
    put(1536, workbook);
    file
}

fn record(code: u16, data: &[u8]) -> Vec<u8> {
    [&code.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat()
}

/// Builds an XLS file with one sheet. Each cell is given as its row, its column, whether it is a
/// date, and its value.
fn xls(setting: Vec<u8>, cells: &[(u16, u16, bool, f64)]) -> Vec<u8> {
    xls_with_records(setting, cells, Vec::new())
}

/// Builds an XLS file whose sheet has more records after its cells.
fn xls_with_records(setting: Vec<u8>, cells: &[(u16, u16, bool, f64)], more: Vec<u8>) -> Vec<u8> {
    let begin = record(0x809, &[0, 6, 5, 0]);
    let end = record(0x0A, &[]);
    let styles = [0, 14].map(|format| record(0xE0, &[0, 0, format, 0])).concat();
    let mut workbook = [&begin[..], &setting, &styles].concat();
    let sheet_start = workbook.len() as u8 + 17;
    workbook.extend(
        [record(0x85, &[sheet_start, 0, 0, 0, 0, 0, 1, 0, b'S']), end.clone(), begin].concat(),
    );
    for (row, column, is_date, value) in cells {
        let position = [*row, *column, u16::from(*is_date)].map(u16::to_le_bytes);
        workbook.extend(record(0x203, &[position.as_flattened(), &value.to_le_bytes()].concat()));
    }
    ole(&[workbook, more, end].concat())
}

#[test]
fn cells_keep_their_places_and_dates_their_epoch() {
    let from_1904 = record(0x22, &[1, 0]);
    let cells = [(2, 1, false, 0.1 + 0.2), (4, 2, true, 43904.0)];
    assert_eq!(lines(&xls(from_1904, &cells)).unwrap(), ["0 S", "3 ,0.3", "5 ,,2024-03-15"]);
}

#[test]
fn merged_cells_are_filled_and_comments_are_reported() {
    let merge = record(0xE5, &[1, 0, 0, 0, 1, 0, 0, 0, 0, 0]);
    let cells = [(0, 0, true, 45366.0), (1, 1, false, 5.0)];
    let more = [merge, record(0x1C, &[0; 12])].concat();
    let lines = lines(&xls_with_records(Vec::new(), &cells, more)).unwrap();
    assert_eq!(lines[2], "2 2024-03-15,5");
    assert!(lines[3].contains("comments"));
}

#[test]
fn encrypted_and_oversized_workbooks_are_reported() {
    for cipher in [0, 1] {
        assert!(matches!(lines(&xls(record(0x2F, &[cipher, 0]), &[])), Err(Unreadable::Encrypted)));
    }
    let corners = [(0, 0, false, 1.0), (u16::MAX, 255, false, 1.0)];
    assert!(matches!(lines(&xls(Vec::new(), &corners)), Err(Unreadable::TooLarge(_))));
}

#[test]
fn a_binary_package_is_read() {
    // XLSB stores a record's type with seven bits in each byte.
    let record = |code: u8, data: &[u8]| {
        let code = if code < 0x80 { vec![code] } else { vec![code, 1] };
        [&code[..], &[data.len() as u8], data].concat()
    };
    let name = [1, 0, 0, 0, b'S', 0];
    let listed = record(0x9C, &[&[0; 8][..], &name, &name].concat());
    let workbook = [listed, record(0x90, &[]), record(0x84, &[])].concat();
    let cell = record(5, &[[1, 0, 0, 0, 0, 0, 0, 0], 2.5_f64.to_le_bytes()].concat());
    let year = record(5, &[[0; 8], 2024_f64.to_le_bytes()].concat());
    let row = [record(0, &[1, 0, 0, 0]), year, record(0, &[2, 0, 0, 0]), cell].concat();
    let merge = record(0xB0, [1_u32, 2, 0, 0].map(u32::to_le_bytes).as_flattened());
    let sheet = [record(0x94, &[0; 16]), record(0x91, &[]), row, record(0x92, &[])].concat();
    let sheet = [sheet, merge, record(0x82, &[])].concat();
    let link = |kind, target| {
        let address = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        let link = format!("<Relationship Id='S' Type='{address}/{kind}' Target='{target}'/>");
        format!("<Relationships>{link}</Relationships>").into_bytes()
    };
    let bytes = zip(&[
        ("_rels/.rels", &link("officeDocument", "xl/workbook.bin")),
        ("xl/_rels/workbook.bin.rels", &link("worksheet", "worksheets/sheet1.bin")),
        ("xl/workbook.bin", &workbook),
        ("xl/worksheets/sheet1.bin", &sheet),
    ]);
    assert_eq!(lines(&bytes).unwrap(), ["0 S", "2 2024", "3 2024,2.5"]);
}
