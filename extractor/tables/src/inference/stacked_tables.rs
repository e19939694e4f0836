//! Detects where a second table starts below the first on the same sheet.

use super::buffered_row::header_text;
use super::header::MAX_TITLE_ROWS;
use super::titles::{has_title_form, is_year};
use crate::Cell;
use crate::values::{CellValue, is_blank};

/// The words that people write in place of an unknown number. They are never column names.
const PLACEHOLDERS: &[&str] = &["unknown", "tbd", "tba", "pending", "missing", "closed", "error"];

/// The number of rows that are examined to learn which columns hold typed values.
const SAMPLED_ROWS: usize = 200;

/// What a row may mean for the division of a sheet into tables.
pub(super) enum RowRole {
    /// The row could be the title of the next table.
    Title,
    /// The row could be the header of a table with other columns.
    NewHeader,
    /// The row repeats the current header, below what could be a title.
    RepeatedHeader,
    Other,
}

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
    /// Examines the next non-blank row. `is_below_title` is whether the previous one could be a
    /// title.
    pub(super) fn add(&mut self, number: u64, cells: &[Cell<'_>], is_below_title: bool) -> RowRole {
        self.has_gap |= number > self.last_number.saturating_add(1);
        self.last_number = number;
        if self.sampled_rows > 1 && has_title_form(cells) && !self.is_lone_amount(cells) {
            return RowRole::Title;
        }
        let is_lone = cells.iter().filter(|cell| !is_blank(cell)).nth(1).is_none();
        if is_lone || (self.headers.is_empty() && has_title_form(cells)) {
            return RowRole::Other;
        }
        let is_set_apart = std::mem::take(&mut self.has_gap) || is_below_title;
        if is_below_title && self.is_repeat(cells, |_| false) {
            return RowRole::RepeatedHeader;
        }
        if is_set_apart && self.is_new_header(cells) {
            return RowRole::NewHeader;
        }
        if self.sampled_rows < SAMPLED_ROWS {
            let is_first_header = self.headers.is_empty() && are_names_and_periods(cells);
            if is_first_header || (self.headers.len() <= MAX_TITLE_ROWS && are_names(cells)) {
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
        RowRole::Other
    }

    /// Returns whether the row's only value is a number to the right of the first column. That is
    /// more likely a total than a year.
    fn is_lone_amount(&self, cells: &[Cell<'_>]) -> bool {
        let first_column =
            self.headers.iter().take(1).flatten().take_while(|name| name.is_empty()).count();
        let column = cells.iter().take_while(|cell| is_blank(cell)).count();
        column > first_column && cells.get(column).is_some_and(is_year)
    }

    /// Returns whether the row repeats a header, apart from the cells that `may_differ` accepts.
    fn is_repeat(&self, cells: &[Cell<'_>], may_differ: fn(&Cell<'_>) -> bool) -> bool {
        self.headers.iter().any(|header| {
            header.iter().zip(cells).all(|(name, cell)| {
                name.eq_ignore_ascii_case(&header_text(cell))
                    || (may_differ(cell) && may_differ(&Cell::Text(name.into())))
            })
        })
    }

    fn is_new_header(&self, cells: &[Cell<'_>]) -> bool {
        if self.sampled_rows < 2 || self.is_repeat(cells, |_| false) {
            return false;
        }
        // `Region,2024` is a new header below `Region,2023`.
        if are_names_and_periods(cells) && self.is_repeat(cells, is_period) {
            return true;
        }
        let is_typed = |count: &usize| count * 2 > self.sampled_rows;
        // A data row whose numbers are missing leaves the typed columns blank, unlike a header.
        let fills_typed_column = || {
            self.typed_counts
                .iter()
                .zip(cells)
                .any(|(count, cell)| is_typed(count) && !is_blank(cell))
        };
        self.sampled_rows > 2
            && self.typed_counts.iter().any(is_typed)
            && are_names(cells)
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

pub(super) fn is_period(cell: &Cell<'_>) -> bool {
    is_year(cell) || matches!(CellValue::from_cell(cell), CellValue::Date(_))
}

/// Returns whether the row has a name, and otherwise only names, years and dates.
fn are_names_and_periods(cells: &[Cell<'_>]) -> bool {
    let mut others = cells.iter().filter(|cell| !is_blank(cell) && !is_period(cell)).peekable();
    others.peek().is_some() && others.all(|cell| are_names(std::slice::from_ref(cell)))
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
