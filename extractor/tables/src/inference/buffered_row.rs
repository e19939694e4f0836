//! A copy of a row, kept until later rows show whether it is a header, data or a footer.

use crate::Cell;
use crate::values::{is_blank, trimmed};

/// The length to which the text of a header cell is truncated.
const MAX_HEADER_BYTES: usize = 200;

/// A row that owns its cells.
pub(super) struct BufferedRow {
    /// The zero-based index of the row among those that the reader produced for its sheet.
    pub(super) position: u64,
    /// The row number or line number that users see.
    pub(super) number: u64,
    pub(super) cells: Vec<Cell<'static>>,
}

impl BufferedRow {
    pub(super) fn new(position: u64, number: u64, cells: &[Cell<'_>]) -> Self {
        Self { position, number, cells: cells.iter().map(Cell::to_static).collect() }
    }

    /// Returns the total length of the row's text cells.
    pub(super) fn bytes(&self) -> usize {
        self.cells.iter().map(|cell| if let Cell::Text(text) = cell { text.len() } else { 0 }).sum()
    }

    /// Joins the non-blank cells with commas, so that a remark can quote the row.
    pub(super) fn text(&self) -> String {
        let filled = self.cells.iter().filter(|cell| !is_blank(cell));
        filled.map(header_text).collect::<Vec<_>>().join(", ")
    }
}

/// Returns the text of a cell, trimmed and truncated for use as a column header.
pub(super) fn header_text(cell: &Cell<'_>) -> String {
    let text = cell.to_string();
    let text = trimmed(&text);
    text[..text.floor_char_boundary(MAX_HEADER_BYTES)].to_owned()
}
