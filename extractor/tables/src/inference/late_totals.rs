//! Takes totals out of a [`TableBody`] after they have been counted as data.
//!
//! A total above its rows, or a last row without a telling label, cannot be recognized when it
//! arrives. It is remembered, and judged once the later rows have shown what it is.

use super::body::{TableBody, first_filled};
use super::buffered_row::BufferedRow;
use super::running_sum::RunningSum;
use super::total_labels::TotalLabel;
use super::totals::{has_date, numbers};
use crate::DecimalMark;
use crate::values::{CellValue, Number, is_blank};

/// The maximum number of rows that wait for the rows below them. It bounds how deeply totals above
/// their rows can nest.
const MAX_CANDIDATES: usize = 8;

/// A row that is counted as data, but may be the total of the rows below it.
pub(super) struct Candidate {
    row: BufferedRow,
    pub(super) label: TotalLabel,
    /// Whether the user is told about the row if it stays data.
    is_doubtful: bool,
    /// The state of each column just after the row.
    pub(super) sums: Vec<RunningSum>,
    pub(super) row_count: u64,
}

impl TableBody {
    /// Remembers the row that was counted last, because it may be the total of the next rows.
    pub(super) fn add_candidate(&mut self, row: BufferedRow, label: TotalLabel, is_doubtful: bool) {
        if self.candidates.len() == MAX_CANDIDATES {
            // The first candidate is kept, because it may be the total of the whole table.
            let oldest = self.candidates.remove(1);
            self.accept_as_data(&oldest);
        }
        let sums = self.profiles.iter().map(|profile| profile.sum).collect();
        let row_count = self.row_count;
        self.candidates.push(Candidate { row, label, is_doubtful, sums, row_count });
    }

    /// Takes out the candidates that are the totals of the rows counted since. Inner totals are
    /// taken out first, so that an outer total does not include them.
    pub(super) fn remove_totals_above(&mut self, is_at_end: bool) {
        for index in (0..self.candidates.len()).rev() {
            if self.is_total_of_rows_below(&self.candidates[index], is_at_end) {
                for inner in self.candidates.split_off(index + 1) {
                    self.accept_as_data(&inner);
                }
                let total = self.candidates.remove(index);
                for (column, number) in numbers(&total.row.cells) {
                    self.profiles[column].remove_from_marks(number, total.sums[column]);
                }
                self.remove_total(&total.row, total.label);
            }
        }
    }

    /// Takes out the rows that head their groups, unless the table has shown other totals.
    pub(super) fn remove_group_heads(&mut self) {
        let heads = std::mem::take(&mut self.group_heads).finish();
        if heads.is_empty() || self.totals.count > 0 {
            return;
        }
        self.candidates.retain(|first| first.row_count == 1 && first.label >= TotalLabel::Bare);
        for head in &heads {
            self.unlabeled_totals.add(head.number, first_filled(&head.cells));
            self.remove_total(head, TotalLabel::None);
        }
    }

    /// Settles the rows that are still undecided at the end of the table.
    pub(super) fn finish_totals(&mut self) {
        self.remove_totals_above(true);
        let mut candidates = std::mem::take(&mut self.candidates);
        let first = candidates.first().filter(|first| first.row_count == 1);
        if let Some(row) = self.last_row_with_sum.take() {
            let cells = &row.cells;
            let is_sum = |(column, number): &(usize, Number)| {
                self.profiles[*column].sum.without(*number).is_distinctly(*number)
            };
            let sums: Vec<_> = numbers(cells).filter(is_sum).collect();
            if TotalLabel::of_row(cells) == TotalLabel::None {
                self.judge_unlabeled(&row, &sums);
            }
        } else if let Some(first) = first.filter(|first| first.label == TotalLabel::None) {
            let is_sum = |(column, number): &(usize, Number)| {
                self.profiles[*column].sum.since(first.sums[*column]).is_distinctly(*number)
            };
            let sums: Vec<_> = numbers(&first.row.cells).filter(is_sum).collect();
            self.judge_unlabeled(&first.row, &sums);
        }
        for candidate in &mut candidates {
            let is_at_edge = [1, self.row_count].contains(&candidate.row_count);
            candidate.is_doubtful |= is_at_edge
                && candidate.label == TotalLabel::Partial
                && self.has_largest_number(&candidate.row.cells);
            self.accept_as_data(candidate);
        }
    }

    /// Judges a first or last row without a total's label, in which `sums` equal the sums of the
    /// other rows. Small and round numbers do that by chance, so they do not remove the row.
    fn judge_unlabeled(&mut self, row: &BufferedRow, sums: &[(usize, Number)]) {
        let cells = &row.cells;
        let number_count = numbers(cells).count();
        let other_count = cells.iter().filter(|cell| !is_blank(cell)).count() - number_count;
        let has_one_name = other_count == 1
            && !has_date(cells)
            && !CellValue::from_cell(first_filled(cells)).is_typed();
        if sums.is_empty() || sums.len() * 2 < number_count || !has_one_name {
            return;
        }
        let is_precise = |(_, number): &(usize, Number)| {
            let digits = number.value(DecimalMark::Point).to_string();
            digits.trim_matches(['-', '0', '.']).len() > 1
        };
        if sums.len() > 1 || (number_count == 1 && sums.iter().any(is_precise)) {
            self.unlabeled_totals.add(row.number, first_filled(cells));
            self.remove_total(row, TotalLabel::None);
        } else {
            self.kept_sums.add(row.number, first_filled(cells));
        }
    }

    fn is_total_of_rows_below(&self, candidate: &Candidate, is_at_end: bool) -> bool {
        let cells = &candidate.row.cells;
        let rows_summed = self.row_count - candidate.row_count;
        let since = |column: usize| {
            let earlier = candidate.sums.get(column).copied().unwrap_or_default();
            self.profiles[column].sum.since(earlier)
        };
        let is_sum = |(column, number): &(usize, Number)| since(*column).equals(*number);
        let sum_count = numbers(cells).filter(is_sum).count();
        let number_count = numbers(cells).count();
        if sum_count == 0 {
            return false;
        }
        if candidate.label == TotalLabel::None {
            let first_number = numbers(cells).next().map_or(0, |(column, _)| column);
            let is_hole = |column: usize| {
                is_blank(&cells[column]) && since(column).value_count == rows_summed
            };
            return rows_summed > 1
                && sum_count == number_count
                && (0..first_number).any(is_hole)
                && self.is_same_group(cells);
        }
        match rows_summed {
            1 => sum_count * 2 >= number_count && (!is_at_end || self.totals.count > 0),
            2 | 3 => sum_count * 2 >= number_count || candidate.label >= TotalLabel::Bare,
            _ => true,
        }
    }

    /// Takes a row that was counted as data out of the table.
    fn remove_total(&mut self, row: &BufferedRow, label: TotalLabel) {
        self.profiles.iter_mut().zip(&row.cells).for_each(|(profile, cell)| profile.remove(cell));
        self.row_count -= 1;
        self.kept_label_count -= u64::from(label >= TotalLabel::Bare);
        self.skip_total(row.position, row.number, &row.cells);
    }

    fn accept_as_data(&mut self, candidate: &Candidate) {
        if candidate.is_doubtful {
            self.kept_totals.add(candidate.row.number, first_filled(&candidate.row.cells));
        }
    }
}
