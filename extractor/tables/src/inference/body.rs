//! Separates a table's data rows from the totals, notes and repeated headers among them, and
//! profiles the data.

use super::buffered_row::{BufferedRow, header_text};
use super::group_heads::GroupHeads;
use super::late_totals::Candidate;
use super::profile::{ColumnProfile, ValueShape};
use super::titles::starts_like_note;
use super::total_labels::TotalLabel;
use super::totals::numbers;
use crate::Cell;
use crate::tally::Tally;
use crate::values::{CellValue, is_blank, trimmed};

/// The maximum number of rows in a footer. A longer run of rows is treated as data.
const MAX_FOOTER_ROWS: usize = 30;
const MAX_FOOTER_ROW_BYTES: usize = 64 << 10;

/// The maximum number of rows that are skipped in one table. Further rows are kept, and are
/// reported as totals or as values of the wrong type.
const MAX_SKIPPED_ROWS: usize = 100_000;

/// Classifies the rows below a table's header, and keeps a profile of each column.
#[derive(Default)]
pub(super) struct TableBody {
    pub(super) profiles: Vec<ColumnProfile>,
    pub(super) row_count: u64,
    /// The positions of the rows that are not data, among all the rows of the sheet.
    pub(super) skipped_rows: Vec<u64>,
    pub(super) totals: Tally,
    pub(super) notes: Tally,
    /// The rows that are labeled as totals, but are kept because they are not the sum of the rows
    /// above or below.
    pub(super) kept_totals: Tally,
    /// The first or last row, if it is kept although it equals the sum of the others.
    pub(super) kept_sums: Tally,
    /// The rows that only their numbers show to be totals.
    pub(super) unlabeled_totals: Tally,
    /// The totals at the end of the table that are not the sum of the rows.
    pub(super) wrong_totals: Tally,
    /// The totals whose rows also hold values that may belong to another table.
    pub(super) mixed_totals: Tally,
    /// The data rows that may turn out to be totals of the rows below them.
    pub(super) candidates: Vec<Candidate>,
    pub(super) group_heads: GroupHeads,
    /// The latest data row, if one of its numbers is the sum of those above it.
    pub(super) last_row_with_sum: Option<BufferedRow>,
    /// The number of data rows in which a cell holds nothing but a total's label.
    pub(super) kept_label_count: u64,
    pub(super) rows_at_last_total: u64,
    /// The header as it is written, which is used to recognize repeated headers.
    header: Vec<String>,
    /// Whether totals and notes can appear among the data. They cannot in a database or in JSON.
    is_free_form: bool,
    /// The rows that may be a footer. They are skipped unless more data follows.
    footer: Vec<BufferedRow>,
    last_number: u64,
}

impl TableBody {
    pub(super) fn free_form(header: Vec<String>) -> Self {
        Self { header, is_free_form: true, ..Self::default() }
    }

    /// Classifies the next row, which must not be blank.
    pub(super) fn add(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        let is_after_gap = number > self.last_number.saturating_add(1) && self.row_count > 0;
        self.last_number = number;
        if !self.is_free_form {
            self.count(number, cells);
            return;
        }
        let label = TotalLabel::of_row(cells);
        if self.skipped_rows.len() >= MAX_SKIPPED_ROWS {
            return self.keep(position, number, cells, label);
        }
        if self.is_header(cells) {
            return self.skipped_rows.push(position);
        }
        if label != TotalLabel::None || self.lacks_label(cells) {
            self.remove_totals_above(false);
            if self.is_total_of_rows_above(cells, label) {
                return self.skip_total(position, number, cells);
            }
        }
        let lone = self.lone_text(cells);
        if lone.is_some_and(|(_, text)| text.starts_with("# ") || text.starts_with("// ")) {
            self.notes.add(number, first_filled(cells));
            return self.skipped_rows.push(position);
        }
        let is_footer = match lone {
            Some((column, text)) => {
                is_after_gap || !self.footer.is_empty() || self.is_note(column, text)
            }
            // If rows with such a label were data before, then the last one is data too.
            None => {
                label >= TotalLabel::Bare
                    && self.kept_label_count == 0
                    && numbers(cells).next().is_some()
            }
        };
        if is_footer && self.row_count > 0 && self.footer.len() < MAX_FOOTER_ROWS {
            let row = BufferedRow::new(position, number, cells);
            if row.bytes() <= MAX_FOOTER_ROW_BYTES {
                return self.footer.push(row);
            }
        }
        for row in std::mem::take(&mut self.footer) {
            self.keep(row.position, row.number, &row.cells, TotalLabel::of_row(&row.cells));
        }
        self.keep(position, number, cells, label);
    }

    /// Ends the table. The rows that are still buffered are its footer.
    pub(super) fn finish(&mut self) {
        self.remove_group_heads();
        for BufferedRow { position, number, cells } in std::mem::take(&mut self.footer) {
            let label = TotalLabel::of_row(&cells);
            if self.lone_text(&cells).is_some() {
                self.notes.add(number, first_filled(&cells));
                self.skipped_rows.push(position);
            } else if label == TotalLabel::Statistic || self.is_total_of_rows_above(&cells, label) {
                self.skip_total(position, number, &cells);
            } else if label == TotalLabel::Bare && self.looks_like_data(&cells) {
                self.keep(position, number, &cells, label);
            } else {
                self.wrong_totals.add(number, first_filled(&cells));
                self.skip_total(position, number, &cells);
            }
        }
        self.finish_totals();
        self.skipped_rows.sort_unstable();
    }

    /// Leaves out a total, and starts the next group of rows.
    pub(super) fn skip_total(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        self.totals.add(number, first_filled(cells));
        if TotalLabel::of_row(cells) != TotalLabel::None && self.has_foreign_values(cells) {
            self.mixed_totals.add(number, first_filled(cells));
        }
        self.profiles.iter_mut().for_each(ColumnProfile::mark_total);
        self.rows_at_last_total = self.row_count;
        self.last_row_with_sum = None;
        self.skipped_rows.push(position);
    }

    /// Adds a data row, and remembers it if it may yet turn out to be a total.
    fn keep(&mut self, position: u64, number: u64, cells: &[Cell<'_>], label: TotalLabel) {
        let is_candidate =
            (label != TotalLabel::None || self.row_count == 0 || self.lacks_label(cells))
                && numbers(cells).next().is_some();
        let is_doubtful = is_candidate && self.is_doubtful_as_data(cells, label);
        let row = || BufferedRow::new(position, number, cells);
        self.last_row_with_sum = self.count(number, cells).then(row);
        if label < TotalLabel::Bare {
            self.group_heads.add(position, number, cells, &self.profiles);
        }
        if is_candidate {
            self.kept_label_count += u64::from(label >= TotalLabel::Bare);
            self.add_candidate(row(), label, is_doubtful);
        }
    }

    /// Adds a data row to the column profiles. Returns whether one of its numbers is the sum of all
    /// those above it.
    fn count(&mut self, number: u64, cells: &[Cell<'_>]) -> bool {
        if self.profiles.len() < cells.len() {
            self.profiles.resize_with(cells.len(), ColumnProfile::default);
        }
        let mut has_sum = false;
        for (profile, cell) in self.profiles.iter_mut().zip(cells) {
            has_sum |= profile.add(number, cell);
        }
        if !self.is_free_form {
            for (profile, cell) in self.profiles.iter_mut().zip(cells) {
                if let Cell::Text(text) = cell {
                    profile.has_quoted_digits |=
                        text.starts_with(|character: char| character.is_ascii_digit());
                }
            }
        }
        self.row_count += 1;
        has_sum
    }

    /// Returns whether the row repeats the header.
    fn is_header(&self, cells: &[Cell<'_>]) -> bool {
        let is_same = |(cell, name): (&Cell<'_>, &String)| match cell {
            Cell::Text(text) => trimmed(text).eq_ignore_ascii_case(name),
            Cell::Empty => name.is_empty(),
            _ => {
                name.starts_with(|character: char| character.is_ascii_digit())
                    && header_text(cell) == *name
            }
        };
        cells.iter().zip(&self.header).all(is_same)
            && cells.iter().take(self.header.len()).filter(|cell| !is_blank(cell)).count() > 1
    }

    /// Returns the column and the text of a row whose only value is a text, in a table with several
    /// columns.
    fn lone_text<'a>(&self, cells: &'a [Cell<'_>]) -> Option<(usize, &'a str)> {
        let mut filled = cells.iter().enumerate().filter(|(_, cell)| !is_blank(cell));
        let (column, cell) = filled.next()?;
        let Cell::Text(text) = cell else { return None };
        if filled.next().is_some() {
            return None;
        }
        let columns = self.profiles.iter().filter(|profile| !profile.shapes.is_empty()).count();
        (columns > 1 && !CellValue::from_cell(cell).is_typed()).then(|| (column, trimmed(text)))
    }

    /// Returns whether a text starts like a footnote, or is wordier than the values in its column.
    fn is_note(&self, column: usize, text: &str) -> bool {
        let column_has = |shapes: &[ValueShape]| {
            let count = |profile: &ColumnProfile| profile.count(|shape| shapes.contains(&shape));
            self.profiles.get(column).map_or(0, count) > 0
        };
        let word_count = text.split(' ').count();
        starts_like_note(text)
            || (word_count > 4 && !column_has(&[ValueShape::Sentence]))
            || (word_count > 1 && !column_has(&[ValueShape::Words, ValueShape::Sentence]))
    }
}

pub(super) fn first_filled<'a>(cells: &'a [Cell<'a>]) -> &'a Cell<'a> {
    cells.iter().find(|cell| !is_blank(cell)).unwrap_or(&Cell::Empty)
}
