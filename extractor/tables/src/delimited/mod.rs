//! Reads CSV and TSV: text whose values are separated by commas, semicolons, tabs or vertical bars.
//!
//! The `separator` module detects the separator, and `RecordReader` splits the text into records.
//! The `padded` module handles exports that contain zero bytes.

mod padded;
mod records;
mod separator;

use xerj_input::{Input, Result};

pub(crate) use self::padded::PADDED;
use self::records::RecordReader;
use self::separator::{NO_SEPARATOR, SEPARATORS, is_typed};
use crate::window::TextWindow;
use crate::{Cell, CellSink, MAX_COLUMNS, Sheet, TableFormat, has_generic_extension};

pub(crate) const CSV: TableFormat = TableFormat {
    name: "csv",
    is_text: true,
    matches: |input| detect_separator(input).is_some_and(|separator| separator != b'\t'),
    read,
};

pub(crate) const TSV: TableFormat = TableFormat {
    name: "tsv",
    is_text: true,
    matches: |input| detect_separator(input) == Some(b'\t'),
    read,
};

const GIT_LFS_POINTER: &str = "version https://git-lfs.";

/// Returns the separator if the input is delimited text. A CSV or TSV extension is trusted. A file
/// with a generic extension must also look like a table.
fn detect_separator(input: &Input<'_>) -> Option<u8> {
    let has_csv_extension = input.has_extension(&["csv", "tsv", "psv"]);
    // Many programs export delimited text under these extensions.
    let is_export = input.has_extension(&["xls", "tab"]);
    if !has_csv_extension {
        let mut first_line = input.head().iter().take_while(|byte| **byte != b'\n');
        let may_be_table = is_export || has_generic_extension(input);
        if !may_be_table || !first_line.any(|byte| SEPARATORS.contains(byte)) {
            return None;
        }
    }
    let head =
        xerj_input::decode(input.head()).filter(|head| !head.starts_with(GIT_LFS_POINTER))?;
    if let Some(separator) = separator::declared(head.as_bytes()) {
        return Some(separator);
    }
    let has_tsv_extension = input.has_extension(&["tsv"]);
    let separator = separator::most_likely(whole_lines(head.as_bytes()), has_tsv_extension);
    if has_csv_extension {
        return Some(if has_tsv_extension && separator == NO_SEPARATOR {
            b'\t'
        } else {
            separator
        });
    }
    // Excel's "Unicode text" export is tab-separated UTF-16.
    let is_export = is_export || (separator == b'\t' && input.head().starts_with(b"\xff\xfe"));
    let records = separator::records(whole_lines(head.as_bytes()), separator);
    (is_regular(&records) && (is_export || has_header_and_typed_column(&records)))
        .then_some(separator)
}

/// Drops the last line of a long sample, because that line is probably incomplete.
fn whole_lines(sample: &[u8]) -> &[u8] {
    let end = memchr::memrchr2(b'\n', b'\r', sample).filter(|_| sample.len() > 2000);
    &sample[..end.unwrap_or(sample.len())]
}

/// Returns whether there are at least two records, all with the same number of fields, and more
/// than one field each.
fn is_regular(records: &[Vec<String>]) -> bool {
    let [first, _, ..] = records else { return false };
    first.len() > 1 && records.iter().all(|record| record.len() == first.len())
}

/// Returns whether the records have a header of short names and a column of numbers or dates.
/// Prose, logs and code rarely have both.
fn has_header_and_typed_column(records: &[Vec<String>]) -> bool {
    let [header, rows @ ..] = records else { return false };
    let is_name = |name: &String| {
        name.starts_with(char::is_alphabetic)
            && name.split(' ').count() <= 4
            && !name.contains(['=', '{', '<', ':', ';', '"'])
            && name.contains('(') == name.contains(')')
            && !is_typed(name)
    };
    let has_values = |column: usize| {
        let filled = rows.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty());
        let typed = filled.clone().filter(|cell| is_typed(cell)).count();
        typed >= 2 && typed * 10 >= filled.count() * 9
    };
    header.iter().all(is_name) && (0..header.len()).any(has_values)
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    read_window(TextWindow::from_input(input)?, input.has_extension(&["tsv"]), sink)
}

fn read_window(
    mut window: TextWindow<'_>,
    has_tsv_extension: bool,
    sink: &mut dyn CellSink,
) -> Result<()> {
    let separator = match separator::declared(window.sample()) {
        Some(separator) => {
            window.skip_line()?;
            separator
        }
        None => separator::most_likely(whole_lines(window.sample()), has_tsv_extension),
    };
    sink.start_sheet(Sheet::default())?;
    if separator == b';' {
        sink.expect_decimal_commas();
    }
    let mut records = RecordReader::new(window, separator);
    while let Some((line, record)) = records.next()? {
        let mut fields = record.iter();
        let mut cells = Vec::new();
        cells.extend(fields.by_ref().take(MAX_COLUMNS).map(cell));
        // One value past the column limit is enough for the limit to be reported.
        cells.extend(fields.find(|field| !field.trim().is_empty()).map(cell));
        sink.add_row(line, &cells)?;
    }
    records.report(sink);
    Ok(())
}

fn cell(field: &str) -> Cell<'_> {
    // Some exports write `="007"` so that Excel keeps the leading zeros.
    let formula = field.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    match formula.filter(|text| !text.contains('"')).unwrap_or(field) {
        "" => Cell::Empty,
        text => Cell::Text(text.into()),
    }
}
