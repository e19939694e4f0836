//! Judges one row of a [`TableBody`] against the rows above it, to tell whether it is a total.

use super::body::{TableBody, first_filled};
use super::buffered_row::header_text;
use super::evidence::is_number;
use super::profile::{ColumnProfile, ValueShape};
use super::total_labels::TotalLabel;
use crate::values::{CellValue, Number, is_blank};
use crate::{Cell, DecimalMark};

impl TableBody {
    /// Returns whether the row is a total of rows above it.
    pub(super) fn is_total_of_rows_above(&self, cells: &[Cell<'_>], label: TotalLabel) -> bool {
        let rows_summed = self.row_count - self.rows_at_last_total;
        let sum_count = || self.sums(cells).filter(|is_sum| *is_sum).count();
        match label {
            TotalLabel::None => {
                rows_summed != 1
                    && self.sums(cells).all(|is_sum| is_sum)
                    && self.is_same_group(cells)
                    && self.has_non_counter_sum(cells)
            }
            TotalLabel::Inclusive | TotalLabel::Partial => {
                // A number can easily be the sum of two or three others by chance, so a short run
                // of rows requires at least half of the row's numbers to be sums.
                let is_convincing = match rows_summed {
                    1 => sum_count() == numbers(cells).count() && self.may_total_one_row(cells),
                    2 | 3 => sum_count() * 2 >= numbers(cells).count(),
                    _ => true,
                };
                is_convincing && self.is_labeled_total(cells)
            }
            TotalLabel::Statistic => self.is_labeled_total(cells),
            TotalLabel::Bare | TotalLabel::Whole => {
                self.is_labeled_total(cells) || (rows_summed > 0 && self.is_total_of_zeros(cells))
            }
        }
    }

    /// Returns whether the row is blank before its first number, in a column that the data rows
    /// fill.
    pub(super) fn lacks_label(&self, cells: &[Cell<'_>]) -> bool {
        let is_full = |profile: &ColumnProfile| {
            let count = profile.sum.value_count;
            count > 0 && count + self.candidates.len() as u64 >= self.row_count
        };
        let mut columns = cells.iter().zip(&self.profiles);
        let hole = columns.position(|(cell, profile)| is_blank(cell) && is_full(profile));
        hole.is_some_and(|hole| numbers(cells).next().is_some_and(|(column, _)| column > hole))
    }

    /// Returns whether a row with this label is doubtful as data. It must not be counted yet.
    pub(super) fn is_doubtful_as_data(&self, cells: &[Cell<'_>], label: TotalLabel) -> bool {
        // A dated row with an ordinary amount is an entry of a ledger, whatever its name.
        let is_entry =
            || self.totals.count == 0 && has_date(cells) && !self.has_largest_number(cells);
        match label {
            TotalLabel::None => false,
            TotalLabel::Inclusive | TotalLabel::Partial => self.has_non_counter_sum(cells),
            TotalLabel::Bare => !is_entry(),
            TotalLabel::Whole | TotalLabel::Statistic => true,
        }
    }

    /// Returns whether a last row that is labeled `Total`, and is not the sum, looks like the other
    /// rows rather than like a total that is rounded or out of date.
    pub(super) fn looks_like_data(&self, cells: &[Cell<'_>]) -> bool {
        let is_usual = |(column, profile): (usize, &ColumnProfile)| match cells
            .get(column)
            .map_or(CellValue::Blank, CellValue::from_cell)
        {
            CellValue::Blank => profile.sum.value_count < self.row_count,
            CellValue::Number(number) => !profile.sum.is_near(number),
            CellValue::Words => profile.count(|shape| shape == ValueShape::Words) > 0,
            _ => true,
        };
        // Among many rows, an entry is unlikely to exceed all the others in several columns.
        let exceeds_others = |(column, number): &(usize, Number)| {
            let range = self.profiles.get(*column).and_then(|profile| profile.range);
            range.is_some_and(|(_, max)| number.value(DecimalMark::Point) > max)
        };
        let is_outsized = self.row_count > 4 && numbers(cells).filter(exceeds_others).count() > 1;
        !is_outsized
            && self.row_count > self.rows_at_last_total
            && self.profiles.iter().enumerate().all(is_usual)
    }

    /// Returns whether a total's row also holds what looks like a row of another table: a label
    /// and a number on the other side of an empty column.
    pub(super) fn has_foreign_values(&self, cells: &[Cell<'_>]) -> bool {
        let mut start = 0;
        let mut parts = self.profiles.split(|profile| profile.shapes.is_empty()).map(|part| {
            let columns = start.min(cells.len())..(start + part.len()).min(cells.len());
            start += part.len() + 1;
            &cells[columns]
        });
        parts.any(|part| {
            part.first().is_some_and(|first| CellValue::from_cell(first) == CellValue::Words)
                && TotalLabel::of_row(part) == TotalLabel::None
                && numbers(part).next().is_some()
        })
    }

    /// Yields, for each number in the row, whether it is the sum of numbers above it.
    fn sums(&self, cells: &[Cell<'_>]) -> impl Iterator<Item = bool> {
        numbers(cells).map(|(column, number)| self.adds_up_to(column, number))
    }

    fn adds_up_to(&self, column: usize, number: Number) -> bool {
        // A total directly below another one can cover several of the groups above it.
        let is_outer = self.row_count == self.rows_at_last_total;
        let Some(profile) = self.profiles.get(column) else { return false };
        // The first group can also start below a grand total that is still counted as data.
        let top = self.candidates.first().filter(|first| first.label >= TotalLabel::Bare);
        let top_sum = top.filter(|top| top.row_count == 1).and_then(|top| top.sums.get(column));
        profile.adds_up_to(number, is_outer)
            || top_sum.is_some_and(|top_sum| profile.sum.since(*top_sum).equals(number))
    }

    /// Returns whether the row has a sum that cannot be explained as a counter, as a 3 below 1 and
    /// 2 can.
    fn has_non_counter_sum(&self, cells: &[Cell<'_>]) -> bool {
        numbers(cells).any(|(column, number)| {
            self.adds_up_to(column, number) && !self.profiles[column].counts_up_to(number)
        })
    }

    /// Returns whether a row with a total's label really is a total. A sum that could be a counter
    /// is accepted only if it is the row's only number and the label comes first.
    fn is_labeled_total(&self, cells: &[Cell<'_>]) -> bool {
        self.has_non_counter_sum(cells)
            || (self.sums(cells).eq([true])
                && !CellValue::from_cell(first_filled(cells)).is_typed())
    }

    /// Returns whether all of the row's numbers are zero, and it does not look like an entry.
    fn is_total_of_zeros(&self, cells: &[Cell<'_>]) -> bool {
        let mut values = numbers(cells).map(|(_, number)| number.value(DecimalMark::Point));
        values.next() == Some(0.0)
            && values.all(|value| value == 0.0)
            && !self.looks_like_data(cells)
    }

    /// Returns whether a row that repeats the numbers of a single row can be its subtotal. It can
    /// if the table has other subtotals, or if its label names that row's group.
    fn may_total_one_row(&self, cells: &[Cell<'_>]) -> bool {
        let label = header_text(first_filled(cells));
        let is_named = |profile: &ColumnProfile| {
            profile.last_text.chars().nth(1).is_some() && label.contains(&profile.last_text)
        };
        self.totals.count > 0 || self.profiles.iter().any(is_named)
    }

    /// Returns whether every value but the numbers repeats the last one of its column, as the
    /// region does in the subtotal `North,,30`.
    pub(super) fn is_same_group(&self, cells: &[Cell<'_>]) -> bool {
        cells.iter().enumerate().all(|(column, cell)| match CellValue::from_cell(cell) {
            CellValue::Blank | CellValue::Number(_) => true,
            _ => self.profiles.get(column).is_some_and(|profile| {
                profile.count(is_number) == 0 && profile.last_text == header_text(cell)
            }),
        })
    }

    pub(super) fn has_largest_number(&self, cells: &[Cell<'_>]) -> bool {
        numbers(cells).last().is_some_and(|(column, number)| {
            let range = self.profiles.get(column).and_then(|profile| profile.range);
            range.is_some_and(|(_, max)| number.value(DecimalMark::Point) >= max)
        })
    }
}

/// Yields the numbers of a row with their columns.
pub(super) fn numbers(cells: &[Cell<'_>]) -> impl Iterator<Item = (usize, Number)> {
    cells.iter().enumerate().filter_map(|(column, cell)| match CellValue::from_cell(cell) {
        CellValue::Number(number) => Some((column, number)),
        _ => None,
    })
}

pub(super) fn has_date(cells: &[Cell<'_>]) -> bool {
    cells.iter().any(|cell| matches!(CellValue::from_cell(cell), CellValue::Date(_)))
}
