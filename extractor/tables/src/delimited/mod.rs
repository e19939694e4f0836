//! CSV and TSV: text with a comma, a semicolon, a tab or a bar between its values.

mod padded;
mod records;
mod separator;

use xerj_input::{Input, Result};

pub(crate) use self::padded::PADDED;
use self::records::Records;
use self::separator::{NO_SEPARATOR, SEPARATORS, is_typed};
use crate::window::Window;
use crate::{Cell, Format, Grid, MAX_COLUMNS, Sheet, has_mute_name};

pub(crate) const CSV: Format = Format {
    name: "csv",
    is_text: true,
    claims: |input| claimed_separator(input).is_some_and(|separator| separator != b'\t'),
    read,
};

pub(crate) const TSV: Format = Format {
    name: "tsv",
    is_text: true,
    claims: |input| claimed_separator(input) == Some(b'\t'),
    read,
};

const GIT_LFS_POINTER: &str = "version https://git-lfs.";

fn claimed_separator(input: &Input<'_>) -> Option<u8> {
    let is_named = input.has_extension(&["csv", "tsv", "psv"]);
    let is_export = input.has_extension(&["xls", "tab"]);
    if !is_named {
        let mut first_line = input.head().iter().take_while(|byte| **byte != b'\n');
        let is_open = is_export || has_mute_name(input);
        if !is_open || !first_line.any(|byte| SEPARATORS.contains(byte)) {
            return None;
        }
    }
    let head =
        xerj_input::decode(input.head()).filter(|head| !head.starts_with(GIT_LFS_POINTER))?;
    if let Some(separator) = separator::declared(head.as_bytes()) {
        return Some(separator);
    }
    let is_named_tsv = input.has_extension(&["tsv"]);
    let separator = separator::likeliest(whole_lines(head.as_bytes()), is_named_tsv);
    if is_named {
        return Some(if is_named_tsv && separator == NO_SEPARATOR { b'\t' } else { separator });
    }
    // Excel's "Unicode text" is UTF-16 with tabs.
    let is_export = is_export || (separator == b'\t' && input.head().starts_with(b"\xff\xfe"));
    let records = separator::records(whole_lines(head.as_bytes()), separator);
    (is_regular(&records) && (is_export || has_names_above_values(&records))).then_some(separator)
}

/// A long sample is likely to end inside a line.
fn whole_lines(sample: &[u8]) -> &[u8] {
    let end = memchr::memrchr2(b'\n', b'\r', sample).filter(|_| sample.len() > 2000);
    &sample[..end.unwrap_or(sample.len())]
}

fn is_regular(records: &[Vec<String>]) -> bool {
    let [first, _, ..] = records else { return false };
    first.len() > 1 && records.iter().all(|record| record.len() == first.len())
}

/// What prose, logs and code lack: a row of short names, and a column of numbers or dates below.
fn has_names_above_values(records: &[Vec<String>]) -> bool {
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

fn read(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    read_window(Window::of_input(input)?, input.has_extension(&["tsv"]), grid)
}

fn read_window(mut window: Window<'_>, is_named_tsv: bool, grid: &mut dyn Grid) -> Result<()> {
    let separator = match separator::declared(window.sample()) {
        Some(separator) => {
            window.skip_line()?;
            separator
        }
        None => separator::likeliest(whole_lines(window.sample()), is_named_tsv),
    };
    grid.sheet(Sheet::default())?;
    if separator == b';' {
        grid.expect_decimal_commas();
    }
    let mut records = Records::new(window, separator);
    while let Some((line, record)) = records.next()? {
        let (mut fields, mut cells) = (record.iter(), Vec::new());
        cells.extend(fields.by_ref().take(MAX_COLUMNS).map(cell));
        // One value past the limit is enough to have it reported.
        cells.extend(fields.find(|field| !field.trim().is_empty()).map(cell));
        grid.row(line, &cells)?;
    }
    records.report(grid);
    Ok(())
}

fn cell(field: &str) -> Cell<'_> {
    // Exports write `="007"` so that Excel keeps the zeros.
    let formula = field.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    match formula.filter(|text| !text.contains('"')).unwrap_or(field) {
        "" => Cell::Empty,
        text => Cell::Text(text.into()),
    }
}
