//! The interface between the readers of file formats and the code that consumes their rows.

use xerj_input::Result;

use crate::Cell;

/// Receives the sheets of a file and the rows of each sheet, in order.
pub(crate) trait CellSink {
    /// Starts a new sheet. The rows that follow belong to it.
    fn start_sheet(&mut self, sheet: Sheet<'_>) -> Result<()>;

    /// Appends a name to the sheet's [`Sheet::columns`]. JSON uses this, because any row can
    /// introduce a new key.
    fn add_column(&mut self, _name: &str) {}

    /// Hints that the sheet was saved in a locale that uses a comma as the decimal mark.
    fn expect_decimal_commas(&mut self) {}

    /// Adds a row. `number` is what a user would look for: the row number in a sheet, or the line
    /// on which the row starts in a text file. A reader may skip empty rows and trailing empty
    /// cells.
    fn add_row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()>;

    /// Reports that part of the file was skipped, and why.
    fn report_omission(&mut self, reason: String);

    /// Reports why a count or a sum over the current sheet could be wrong. Before the first sheet,
    /// the doubt concerns all of them.
    fn report_doubt(&mut self, _reason: &str) {}

    /// Reports a cell that may be misread. This must be called before its row is added.
    fn report_cell_doubt(&mut self, _doubt: CellDoubt) {}
}

/// A guess about one cell, which becomes a remark on its column.
pub(crate) struct CellDoubt {
    /// The row's number.
    pub(crate) row: u64,
    /// The zero-based index of the column in the sheet.
    pub(crate) column: usize,
    pub(crate) message: String,
}

/// A worksheet, a database table, or the whole of a file that holds a single table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sheet<'a> {
    /// The name of the sheet, which is empty if the format has no sheet names.
    pub(crate) name: &'a str,
    /// The column names, if the format declares them. Otherwise the header is detected among the
    /// rows.
    pub(crate) columns: Option<&'a [String]>,
}
