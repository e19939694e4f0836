//! Repeats the value of a cell that is merged across rows, unless sums would count it twice.

use std::collections::BTreeMap;

use crate::sink::CellDoubt;
use crate::values::{CellValue, Number, Unit};
use crate::{Cell, CellSink, DecimalMark, column_words};

/// The maximum number of merged ranges that may be waiting for their first row.
const MAX_PENDING: usize = 500_000;

/// The maximum length of a text that is remembered as a column's name.
const MAX_NAME_BYTES: usize = 60;

/// The vertical merges of one sheet.
#[derive(Default)]
pub(super) struct Merges<'a> {
    /// The merges that have not started yet. The key is the first row and the column, and the value
    /// is the last row.
    pending: BTreeMap<(u64, usize), u64>,
    /// The merges that have started. The key is the column, and the value is the last row and the
    /// cell to repeat.
    active: BTreeMap<usize, (u64, Cell<'a>)>,
    /// The latest word or phrase in each column. Above a number, that is the column's name.
    names: Vec<String>,
}

/// What a merged number is.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// It names its rows, as a year does, and so belongs in each.
    Label,
    /// It is one amount for all of its rows, and so belongs only in the first.
    Amount,
    ProbablyLabel,
    ProbablyAmount,
}

impl<'a> Merges<'a> {
    /// Registers a merge from row `first` down to row `last`, before row `first` ends.
    pub(super) fn add(&mut self, column: usize, first: u64, last: u64) {
        if last > first && self.pending.len() < MAX_PENDING {
            self.pending.insert((first, column), last);
        }
    }

    /// Returns the cells to repeat in the empty places of row `row`, with their columns.
    pub(super) fn repeated(&mut self, row: u64, cells: &[Cell<'_>]) -> Vec<(usize, Cell<'a>)> {
        self.active.retain(|_, (last, _)| *last >= row);
        let is_empty = |column: usize| cells.get(column).is_none_or(|cell| *cell == Cell::Empty);
        let missing = self.active.iter().filter(|(column, _)| is_empty(**column));
        missing.map(|(column, (_, cell))| (*column, cell.clone())).collect()
    }

    /// Activates the merges that start in row `row`, and reports any guess to `sink`.
    pub(super) fn start(&mut self, row: u64, cells: &[Cell<'a>], sink: &mut dyn CellSink) {
        while let Some(merge) = self.pending.first_entry().filter(|next| next.key().0 <= row) {
            let ((first, column), last) = merge.remove_entry();
            let Some(cell) = cells.get(column).filter(|_| first == row) else { continue };
            let meaning = match CellValue::from_cell(cell) {
                CellValue::Number(number) => self.meaning(number, column, cells),
                _ => Meaning::Label,
            };
            if matches!(meaning, Meaning::Label | Meaning::ProbablyLabel) {
                self.active.insert(column, (last, cell.clone()));
            }
            let outcome = match meaning {
                Meaning::ProbablyLabel => "is in each of them, so sums count it several times",
                Meaning::ProbablyAmount => "is only in the first of them, so sums count it once",
                Meaning::Label | Meaning::Amount => continue,
            };
            let message = format!("a number merged across rows {outcome}: `{cell}` (row {row})");
            sink.report_cell_doubt(CellDoubt { row, column, message });
        }
        self.remember_names(cells);
    }

    fn meaning(&self, number: Number, column: usize, cells: &[Cell<'_>]) -> Meaning {
        let name = self.names.get(column).map_or("", String::as_str);
        let is_plain = number.is_whole() && number.unit == Unit::None;
        let is_year = (1900.0..=2100.0).contains(&number.value(DecimalMark::Point));
        let is_first = cells[..column].iter().all(|cell| *cell == Cell::Empty);
        if column_words::is_amount(name) {
            Meaning::Amount
        } else if column_words::is_price(name) || !is_plain {
            Meaning::ProbablyAmount
        } else if column_words::is_label(name) || (is_year && is_first) {
            Meaning::Label
        } else if is_year || is_first {
            Meaning::ProbablyLabel
        } else {
            Meaning::ProbablyAmount
        }
    }

    fn remember_names(&mut self, cells: &[Cell<'_>]) {
        self.names.resize(self.names.len().max(cells.len()), String::new());
        for (name, cell) in self.names.iter_mut().zip(cells) {
            if let Cell::Text(text) = cell
                && text.len() <= MAX_NAME_BYTES
                && text.starts_with(char::is_alphabetic)
            {
                name.clear();
                name.push_str(text);
            }
        }
    }
}
