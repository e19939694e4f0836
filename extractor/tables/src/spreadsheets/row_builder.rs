//! Assembles rows from cells that arrive with their positions, and limits their total size.

use xerj_input::{Input, Result, Unreadable};

use super::merges::Merges;
use crate::sink::CellDoubt;
use crate::{Cell, CellSink, Sheet};

/// The maximum number of columns in a sheet. No spreadsheet program allows more.
const MAX_COLUMNS: usize = 16_384;

const MAX_CELL_BYTES: usize = 16 << 20;
const MAX_ROW_BYTES: u64 = 64 << 20;

/// The maximum total size of a workbook's cells, as a multiple of its file size. Shared strings,
/// repeated rows and distant columns let a few bytes expand to any number of cells.
const MAX_EXPANSION_RATIO: u64 = 1000;
/// The total size of cells that any workbook may have, however small its file is.
const MIN_BYTE_BUDGET: u64 = 32 << 20;

/// The size that a value counts as, in addition to its text. Each position in a row, empty or not,
/// counts as one more byte.
const VALUE_BYTES: u64 = 8;

/// Collects the cells of the current row, and passes each finished row to a [`CellSink`].
pub(super) struct RowBuilder<'a> {
    sink: &'a mut dyn CellSink,
    input: &'a Input<'a>,
    cells: Vec<Cell<'a>>,
    merges: Merges<'a>,
    row_bytes: u64,
    /// The size of cells that the rest of the workbook may still have.
    remaining_bytes: u64,
    /// The number of formulas in the current sheet that have no saved result.
    missing_results: u64,
    sheet_name: String,
    omission_count: u32,
}

impl<'a> RowBuilder<'a> {
    pub(super) fn new(input: &'a Input<'_>, sink: &'a mut dyn CellSink) -> Self {
        let remaining_bytes =
            input.stored_size().saturating_mul(MAX_EXPANSION_RATIO).max(MIN_BYTE_BUDGET);

        Self {
            sink,
            input,
            cells: Vec::new(),
            merges: Merges::default(),
            row_bytes: 0,
            remaining_bytes,
            missing_results: 0,
            sheet_name: String::new(),
            omission_count: 0,
        }
    }

    /// Starts a sheet and calls `read` to add its rows. Afterwards, this reports any formulas that
    /// had no saved result.
    pub(super) fn with_sheet(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.sheet_name = format!("{name:.100}");
        self.sink.start_sheet(Sheet { name: &self.sheet_name, columns: None })?;
        self.merges = Merges::default();
        read(self)?;
        if let count @ 1.. = std::mem::take(&mut self.missing_results) {
            let reason = format!(
                "formulas without a saved result ({count}) are taken as empty; \
                 open it in a spreadsheet program and save it"
            );
            self.sink.report_doubt(&reason);
            self.report_omission(&reason);
        }
        Ok(())
    }

    /// Reports that part of the current sheet was skipped. Only a workbook's first omissions are
    /// reported.
    pub(super) fn report_omission(&mut self, reason: &str) {
        const MAX_OMISSIONS: u32 = 20;
        if self.omission_count < MAX_OMISSIONS {
            self.omission_count += 1;
            self.sink.report_omission(format!("in sheet {}, {reason}", self.sheet_name));
        }
    }

    pub(super) fn report_comments(&mut self) {
        self.report_omission("the comments on cells are not read; put them in a column");
    }

    pub(super) fn report_cell_doubt(&mut self, doubt: CellDoubt) {
        self.sink.report_cell_doubt(doubt);
    }

    pub(super) fn count_missing_result(&mut self) {
        self.missing_results += 1;
    }

    /// Registers a vertical merge, so that a label in row `first` is repeated down to row `last`.
    /// This must be called before row `first` ends.
    pub(super) fn merge_down(&mut self, column: usize, first: u64, last: u64) {
        self.merges.add(column, first, last);
    }

    /// Sets the cell of the current row at a zero-based column.
    pub(super) fn put(&mut self, column: usize, cell: Cell<'a>) -> Result<()> {
        let text_bytes = match &cell {
            Cell::Empty => return Ok(()),
            Cell::Text(text) if text.is_empty() => return Ok(()),
            Cell::Text(text) => text.len() as u64,
            _ => 0,
        };
        if column >= MAX_COLUMNS {
            return Err(Unreadable::TooLarge(format!("it has over {MAX_COLUMNS} columns")));
        }
        self.row_bytes += VALUE_BYTES + text_bytes;
        if self.row_bytes > MAX_ROW_BYTES {
            return Err(Unreadable::TooLarge(format!("a row has over {} MB", MAX_ROW_BYTES >> 20)));
        }
        if column >= self.cells.len() {
            self.cells.resize(column + 1, Cell::Empty);
        }
        self.cells[column] = cell;
        Ok(())
    }

    /// Passes the current row to the sink `repeats` times, numbering the copies from `number`.
    pub(super) fn end_row(&mut self, number: u64, repeats: u64) -> Result<()> {
        if self.cells.is_empty() {
            return Ok(());
        }
        for (column, cell) in self.merges.repeated(number, &self.cells) {
            self.put(column, cell)?;
        }
        self.merges.start(number, &self.cells, self.sink);
        let bytes = std::mem::take(&mut self.row_bytes) + self.cells.len() as u64;
        self.remaining_bytes =
            self.remaining_bytes.checked_sub(bytes.saturating_mul(repeats)).ok_or_else(|| {
                Unreadable::TooLarge(format!(
                    "its cells expand to over {} MB and over {MAX_EXPANSION_RATIO} times its size",
                    MIN_BYTE_BUDGET >> 20
                ))
            })?;
        for number in number..number.saturating_add(repeats) {
            self.input.report_progress();
            self.sink.add_row(number, &self.cells)?;
        }
        self.cells.clear();
        Ok(())
    }
}

/// Fails if the text of a cell, which is built up from several pieces, has grown too large.
pub(super) fn check_cell_size(text: &str) -> Result<()> {
    if text.len() > MAX_CELL_BYTES {
        return Err(Unreadable::TooLarge(format!("a cell has over {} MB", MAX_CELL_BYTES >> 20)));
    }
    Ok(())
}
