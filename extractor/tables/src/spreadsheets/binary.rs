//! Reads Excel's binary workbooks, XLS and XLSB, with calamine.

use std::io::Cursor;

use calamine::{Data, Dimensions, Reader, SheetType, Xls, XlsError, XlsOptions, Xlsb, XlsbError};
use xerj_input::{ContainerKind, Input, Package, Result, Unreadable};

use super::binary_losses::Losses;
use super::number_format::{self, Epoch, NumberFormat};
use super::row_builder::RowBuilder;
use crate::sink::CellDoubt;
use crate::values::CellValue;
use crate::{Cell, CellSink, TableFormat};

pub(crate) const XLS: TableFormat = TableFormat {
    name: "xls",
    is_text: false,
    matches: |input| ContainerKind::Xls.matches(input, &["xls"]),
    read: read_xls,
};

pub(crate) const XLSB: TableFormat = TableFormat {
    name: "xlsb",
    is_text: false,
    matches: |input| ContainerKind::Xlsb.matches(input, &["xlsb"]),
    read: read_xlsb,
};

/// The maximum size of an XLS file, which calamine loads whole.
const MAX_XLS_BYTES: u64 = 32 << 20;
/// The maximum number of cells in an XLS file. Empty cells count, because calamine allocates each
/// sheet as a full rectangle.
const MAX_XLS_CELLS: usize = 10_000_000;

/// The maximum total size of the parts of an XLSB file that calamine loads whole.
const MAX_XLSB_LOADED_BYTES: u64 = 128 << 20;

/// The maximum number of sheets in an XLSB file. Many sheets can refer to the same part, which is
/// then decompressed once for each of them.
const MAX_XLSB_SHEETS: usize = 1000;

fn read_xls(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    // Before Excel 5, a file held bare records, without an OLE container around them.
    if let [0x09, 0 | 2 | 4 | 8, _, 0, ..] = input.head() {
        return Err(Unreadable::Legacy("XLSX"));
    }
    let mut options = XlsOptions::default();
    options.max_cells = MAX_XLS_CELLS;
    let bytes = input.read_all(MAX_XLS_BYTES)?;
    check_first_records(&bytes, sink)?;
    let losses = Losses::of_xls(&bytes);
    report_comments(losses, sink);
    let mut workbook =
        Xls::new_with_options(Cursor::new(bytes), options).map_err(convert_xls_error)?;
    let epoch = if workbook.has_1904_epoch() { Epoch::Of1904 } else { Epoch::Of1900 };
    let mut rows = RowBuilder::new(input, sink);
    for name in worksheet_names(workbook.sheets_metadata()) {
        let range = workbook.worksheet_range(&name).map_err(convert_xls_error)?;
        let (first_row, first_column) = range.start().unwrap_or_default();
        let merges = workbook.merge_cells_by_sheet_name(&name).map_err(convert_xls_error)?;
        rows.with_sheet(&name, |rows| {
            add_merges(&merges, rows);
            for (number, values) in (u64::from(first_row) + 1..).zip(range.rows()) {
                for (column, value) in (first_column as usize..).zip(values) {
                    let cell = cell(value.clone(), epoch);
                    check_raised_digits(losses, number, column, &cell, rows);
                    rows.put(column, cell)?;
                }
                rows.end_row(number, 1)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Detects two things that calamine would misread: the old XOR password protection, and the number
/// formats of Excel 95.
fn check_first_records(file: &[u8], sink: &mut dyn CellSink) -> Result<()> {
    const PASSWORD_RECORD: &[u8] = &[0x2F, 0];
    // OLE streams start at multiples of 64 bytes. A workbook stream starts with a record that holds
    // its own length and the format version.
    let starts = file.chunks_exact(64).filter_map(|sector| match *sector {
        [0x09, 0x08, length @ ..=16, 0, 0, version @ (5 | 6), 5, 0, ..] => {
            Some((version, &sector[4 + usize::from(length)..]))
        }
        _ => None,
    });
    match starts.max_by_key(|(version, _)| *version) {
        Some((_, next)) if next.starts_with(PASSWORD_RECORD) => return Err(Unreadable::Encrypted),
        Some((5, _)) => {
            let reason = "it is from Excel 95, whose dates and numbers may be confused with each \
                          other; save it as XLSX";
            sink.report_doubt(reason);
            sink.report_omission(reason.into());
        }
        _ => {}
    }
    Ok(())
}

fn read_xlsb(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let is_loaded_whole = |part: &str| {
        let is_streamed = part.contains("worksheets/") || part.contains("pivotcache/");
        !is_streamed && (part.ends_with(".bin") || part.ends_with(".rels"))
    };
    let mut package = Package::open(input)?;
    package.check_sizes(is_loaded_whole, MAX_XLSB_LOADED_BYTES)?;
    let losses = Losses::of_xlsb(&mut package);
    report_comments(losses, sink);
    let mut workbook = Xlsb::new(input.seekable()?).map_err(convert_xlsb_error)?;
    let epoch = if workbook.has_1904_epoch() { Epoch::Of1904 } else { Epoch::Of1900 };
    let names = worksheet_names(workbook.sheets_metadata());
    if names.len() > MAX_XLSB_SHEETS {
        return Err(Unreadable::TooLarge(format!("it has over {MAX_XLSB_SHEETS} sheets")));
    }
    let mut rows = RowBuilder::new(input, sink);
    for name in names {
        // An error is ignored here, because reading the cells reports any damage to them.
        let merges = workbook.merge_cells_by_sheet_name(&name).unwrap_or_default();
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(convert_xlsb_error)?;
        rows.with_sheet(&name, |rows| {
            add_merges(&merges, rows);
            let mut number = 0;
            while let Some(next) = cells.next_cell().map_err(convert_xlsb_error)? {
                let (row, column) = next.get_position();
                if u64::from(row) + 1 != number {
                    rows.end_row(number, 1)?;
                    number = u64::from(row) + 1;
                }
                let cell = cell(next.get_value().clone().into(), epoch);
                check_raised_digits(losses, number, column as usize, &cell, rows);
                rows.put(column as usize, cell)?;
            }
            rows.end_row(number, 1)
        })?;
    }
    Ok(())
}

fn add_merges(merges: &[Dimensions], rows: &mut RowBuilder<'_>) {
    for Dimensions { start: (first, column), end: (last, _) } in merges {
        rows.merge_down(*column as usize, u64::from(*first) + 1, u64::from(*last) + 1);
    }
}

fn report_comments(losses: Losses, sink: &mut dyn CellSink) {
    if losses.has_comments {
        sink.report_omission("the comments on cells are not read; put them in a column".into());
    }
}

/// Reports a number that is stored as text in a workbook with raised text. Only text can be partly
/// raised, so such a number may be a power or have a footnote mark.
fn check_raised_digits(
    losses: Losses,
    row: u64,
    column: usize,
    cell: &Cell<'_>,
    rows: &mut RowBuilder<'_>,
) {
    if losses.has_raised_font
        && matches!(cell, Cell::Text(text) if text.len() > 1)
        && matches!(CellValue::from_cell(cell), CellValue::Number(_))
    {
        let message = format!(
            "raised digits are read as ordinary ones, and `{cell}` (row {row}) may have some; \
             save the file as XLSX"
        );
        rows.report_cell_doubt(CellDoubt { row, column, message });
    }
}

fn worksheet_names(sheets: &[calamine::Sheet]) -> Vec<String> {
    let with_cells = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    with_cells.map(|sheet| sheet.name.clone()).collect()
}

fn cell(value: Data, epoch: Epoch) -> Cell<'static> {
    match value {
        Data::Empty => Cell::Empty,
        Data::Int(value) => Cell::Float(value as f64),
        Data::Float(value) => number_format::number(value),
        Data::Bool(value) => Cell::Boolean(value),
        Data::String(text) => Cell::Text(text.into()),
        Data::DateTime(time) if time.is_duration() => {
            NumberFormat::Duration.cell(time.as_f64(), epoch)
        }
        Data::DateTime(time) => NumberFormat::Date.cell(time.as_f64(), epoch),
        other => Cell::Text(other.to_string().into()),
    }
}

fn convert_xls_error(error: XlsError) -> Unreadable {
    match error {
        XlsError::Password => Unreadable::Encrypted,
        XlsError::CellLimitExceeded { max, .. } => {
            Unreadable::TooLarge(format!("its sheets span over {max} cells, the limit for XLS"))
        }
        error => Unreadable::damaged(error),
    }
}

fn convert_xlsb_error(error: XlsbError) -> Unreadable {
    match error {
        XlsbError::Io(error) => error.into(),
        error => Unreadable::damaged(error),
    }
}
