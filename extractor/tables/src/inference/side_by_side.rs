//! Finds the tables that stand side by side on a sheet.
//!
//! An empty column alone proves nothing, because people also leave one between groups of columns.
//! The two sides must show that their rows are unrelated: they repeat a column's name, end in
//! different rows, or have a total beside a data row.

use std::ops::Range;

use super::buffered_row::{BufferedRow, header_text};
use super::total_labels::TotalLabel;
use super::totals::numbers;
use crate::values::{CellValue, is_blank};
use crate::{Cell, MAX_COLUMNS};

/// The maximum number of tables side by side. Each costs one more read of the file.
const MAX_LANES: usize = 12;

/// Divides the columns of a sheet, whose first non-blank rows are given, into one range for each
/// table that stands beside another. The ranges cover all columns.
pub(super) fn lanes(rows: &[BufferedRow]) -> Vec<Range<usize>> {
    let groups = column_groups(rows);
    let mut starts = vec![0];
    let mut left_start = groups.first().map_or(0, |group| group.start);
    for pair in groups.windows(2) {
        let left = Side::new(rows, left_start..pair[0].end);
        let right = Side::new(rows, pair[1].clone());
        let is_separate = if pair[0].end < pair[1].start {
            are_unrelated(&left, &right)
        } else {
            left.shares_name_with(&right) && has_total_beside_data(&left, &right)
        };
        if is_separate && starts.len() < MAX_LANES {
            left_start = pair[1].start;
            starts.push(left_start);
        }
    }
    let ends = starts.iter().skip(1).chain([&MAX_COLUMNS]);
    starts.iter().zip(ends).map(|(start, end)| *start..*end).collect()
}

/// Returns the runs of used columns. If no empty column divides them, a run ends wherever labels
/// follow numbers.
fn column_groups(rows: &[BufferedRow]) -> Vec<Range<usize>> {
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut value_counts = vec![0; width];
    let mut number_counts = vec![0; width];
    // A title can stand in any column, so rows of one value are ignored.
    for row in rows.iter().filter(|row| filled_count(&row.cells) > 1) {
        for (count, cell) in value_counts.iter_mut().zip(&row.cells) {
            *count += usize::from(!is_blank(cell));
        }
        numbers(&row.cells).for_each(|(column, _)| number_counts[column] += 1);
    }
    let used: Vec<usize> = (0..width).filter(|column| value_counts[*column] > 0).collect();
    let has_gap = used.windows(2).any(|pair| pair[0] + 1 < pair[1]);
    let is_numeric = |column: usize| number_counts[column] * 2 > value_counts[column];
    let is_joined = |left: &usize, right: &usize| {
        left + 1 == *right && (has_gap || !is_numeric(*left) || is_numeric(*right))
    };
    used.chunk_by(is_joined).map(|run| run[0]..run[0] + run.len()).collect()
}

/// The cells of the sampled rows within a range of columns.
struct Side<'a> {
    rows: Vec<&'a [Cell<'static>]>,
    /// The indices of the rows that have more than one value.
    wide_rows: Vec<usize>,
}

impl<'a> Side<'a> {
    fn new(rows: &'a [BufferedRow], columns: Range<usize>) -> Self {
        let rows: Vec<_> = rows.iter().map(|row| cells_in(&row.cells, &columns)).collect();
        let wide_rows = (0..rows.len()).filter(|index| filled_count(rows[*index]) > 1).collect();
        Self { rows, wide_rows }
    }

    /// Returns the names in the first row that has several values.
    fn names(&self) -> Vec<String> {
        let header = self.wide_rows.first().map_or(&[][..], |index| self.rows[*index]);
        let is_name = |cell: &&Cell<'_>| !is_blank(cell) && !CellValue::from_cell(cell).is_typed();
        header.iter().filter(is_name).map(|cell| header_text(cell).to_lowercase()).collect()
    }

    fn shares_name_with(&self, other: &Self) -> bool {
        let names = self.names();
        other.names().iter().any(|name| names.contains(name))
    }

    /// Returns whether the first column holds labels or dates rather than numbers.
    fn has_labels(&self) -> bool {
        let is_label = |index: &&usize| {
            let value = CellValue::from_cell(&self.rows[**index][0]);
            !matches!(value, CellValue::Blank | CellValue::Missing | CellValue::Number(_))
        };
        self.wide_rows.iter().skip(1).filter(is_label).count() * 2 >= self.wide_rows.len()
    }

    /// Returns whether the row has a first value and another one, and is not a total.
    fn is_data(&self, index: usize) -> bool {
        let cells = self.rows[index];
        filled_count(cells) > 1
            && !is_blank(&cells[0])
            && TotalLabel::of_row(cells) < TotalLabel::Partial
    }

    fn is_total(&self, index: usize) -> bool {
        let cells = self.rows[index];
        TotalLabel::of_row(cells) >= TotalLabel::Bare && numbers(cells).next().is_some()
    }

    /// Returns the first row and the last data row, unless the rows between them are mostly empty,
    /// as optional columns are.
    fn extent(&self) -> Option<(usize, usize)> {
        let first = *self.wide_rows.first()?;
        let last = *self.wide_rows.iter().rfind(|index| self.is_data(**index))?;
        let is_dense = self.wide_rows.len() * 4 >= (last - first + 1) * 3;
        (last > first && is_dense).then_some((first, last))
    }
}

fn are_unrelated(left: &Side<'_>, right: &Side<'_>) -> bool {
    let left_names = left.names();
    let starts_alike = !left_names.is_empty() && left_names.first() == right.names().first();
    if starts_alike || (right.has_labels() && left.shares_name_with(right)) {
        return true;
    }
    let has_other_extent =
        left.extent().zip(right.extent()).is_some_and(|(left_rows, right_rows)| {
            let has_numbers =
                |side: &Side<'_>| side.rows.iter().any(|row| numbers(row).count() > 0);
            let end_distance = left_rows.1.abs_diff(right_rows.1);
            let is_shifted = left_rows.0.abs_diff(right_rows.0) > 1;
            right.has_labels()
                && (is_shifted || end_distance > 2 || (end_distance > 0 && has_numbers(left)))
        });
    has_other_extent || has_total_beside_data(left, right)
}

/// Returns whether one side has a total in a row where the other has a label and a number.
fn has_total_beside_data(left: &Side<'_>, right: &Side<'_>) -> bool {
    let is_entry = |side: &Side<'_>, index: usize| {
        let cells = side.rows[index];
        side.is_data(index) && numbers(cells).next().is_some_and(|(column, _)| column > 0)
    };
    (0..left.rows.len()).any(|index| {
        (left.is_total(index) && is_entry(right, index))
            || (right.is_total(index) && is_entry(left, index))
    })
}

/// Returns the cells of a row that lie in these columns.
pub(super) fn cells_in<'a, 'b>(cells: &'a [Cell<'b>], columns: &Range<usize>) -> &'a [Cell<'b>] {
    &cells[columns.start.min(cells.len())..columns.end.min(cells.len())]
}

fn filled_count(cells: &[Cell<'_>]) -> usize {
    cells.iter().filter(|cell| !is_blank(cell)).count()
}
