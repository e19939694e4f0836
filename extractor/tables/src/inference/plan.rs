//! The instructions that the first pass leaves for the second.

use std::ops::Range;

use super::conversion::Conversion;

/// Describes how the second pass reads one table. A position is the zero-based index of a row among
/// those that the reader produces for the sheet.
pub(super) struct TablePlan {
    /// The one-based index of the table's sheet.
    pub(super) sheet: usize,
    /// The number of lanes to the left of the table's own.
    pub(super) lane: usize,
    /// The columns of the sheet that the table spans.
    pub(super) columns: Range<usize>,
    /// The positions of the rows that the table spans.
    pub(super) positions: Range<u64>,
    /// The sorted positions of the rows that are not data, such as totals and notes.
    pub(super) skipped_rows: Vec<u64>,
    pub(super) fields: Vec<FieldPlan>,
}

/// Describes how the second pass writes one column.
pub(super) struct FieldPlan {
    /// The index of the column's cell, counted from the first column of its table.
    pub(super) position: usize,
    /// The field name as a JSON string, followed by a colon.
    pub(super) key: Vec<u8>,
    pub(super) conversion: Conversion,
}
