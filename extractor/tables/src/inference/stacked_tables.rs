//! Detects where a second table starts below the first on the same sheet.

use super::buffered_row::header_text;
use super::header::MAX_TITLE_ROWS;
use crate::Cell;
use crate::values::{CellValue, is_blank};

/// The words that people write in place of an unknown number. They are never column names.
const PLACEHOLDERS: &[&str] = &["unknown", "tbd", "tba", "pending", "missing", "closed", "error"];

/// The number of rows that are examined to learn which columns hold typed values.
const SAMPLED_ROWS: usize = 200;

/// Watches the rows of a table for the header of another table. It runs before the first table's
/// own header has been chosen.
#[derive(Default)]
pub(super) struct StackedTableDetector {
    /// The first rows that hold only names. One of them is the current table's header.
    headers: Vec<Vec<String>>,
    /// The number of sampled rows with more than one value, counted from the first of `headers`.
    sampled_rows: usize,
    /// The number of sampled rows in which each column has a number, a date or a boolean.
    typed_counts: Vec<usize>,
    last_number: u64,
    /// Whether a blank row has occurred since the last row with more than one value.
    has_gap: bool,
}

impl StackedTableDetector {
    /// Examines the next non-blank row, and returns whether it could be the header of a new table.
    pub(super) fn add(&mut self, number: u64, cells: &[Cell<'_>]) -> bool {
        self.has_gap |= number > self.last_number.saturating_add(1);
        self.last_number = number;
        if cells.iter().filter(|cell| !is_blank(cell)).nth(1).is_none() {
            return false;
        }
        if std::mem::take(&mut self.has_gap) && self.is_new_header(cells) {
            return true;
        }
        if self.sampled_rows < SAMPLED_ROWS {
            if self.headers.len() <= MAX_TITLE_ROWS && are_names(cells) {
                self.headers.push(cells.iter().map(header_text).collect());
            }
            if !self.headers.is_empty() {
                self.sampled_rows += 1;
                self.typed_counts.resize(self.typed_counts.len().max(cells.len()), 0);
                for (count, cell) in self.typed_counts.iter_mut().zip(cells) {
                    *count += usize::from(CellValue::from_cell(cell).is_typed());
                }
            }
        }
        false
    }

    fn is_new_header(&self, cells: &[Cell<'_>]) -> bool {
        let is_repeat = |header: &Vec<String>| {
            header
                .iter()
                .zip(cells)
                .all(|(name, cell)| name.eq_ignore_ascii_case(&header_text(cell)))
        };
        let is_typed = |count: &usize| count * 2 > self.sampled_rows;
        // A data row whose numbers are missing leaves the typed columns blank, unlike a header.
        let fills_typed_column = || {
            self.typed_counts
                .iter()
                .zip(cells)
                .any(|(count, cell)| is_typed(count) && !is_blank(cell))
        };
        self.sampled_rows > MAX_TITLE_ROWS
            && self.typed_counts.iter().any(is_typed)
            && are_names(cells)
            && !self.headers.iter().any(is_repeat)
            && (cells.len() > self.typed_counts.len() || fills_typed_column())
    }
}

/// Returns whether `cells` has a typed value under one of the names in `header`, which confirms
/// that it is a header.
pub(super) fn is_data_below(header: &[Cell<'_>], cells: &[Cell<'_>]) -> bool {
    header
        .iter()
        .zip(cells)
        .any(|(name, cell)| !is_blank(name) && CellValue::from_cell(cell).is_typed())
}

/// Returns whether every non-blank cell could be a column name.
fn are_names(cells: &[Cell<'_>]) -> bool {
    cells.iter().all(|cell| match CellValue::from_cell(cell) {
        CellValue::Blank => true,
        CellValue::Missing => false,
        value if value.is_typed() => false,
        _ => {
            let text = header_text(cell);
            !text.ends_with(':')
                && !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(&text))
        }
    })
}
