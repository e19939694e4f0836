//! Finds where a second table starts below the first.

use super::header::{MAX_TITLE_ROWS, text_of};
use crate::Cell;
use crate::values::{Value, is_blank};

/// What people write where a number is not known. It names no column.
const PLACEHOLDERS: &[&str] = &["unknown", "tbd", "tba", "pending", "missing", "closed", "error"];

/// Only so many rows of a table are looked at to learn which columns have a type.
const SAMPLED_ROWS: usize = 200;

/// What is known of the rows so far, before their header has been chosen.
#[derive(Default)]
pub(super) struct Stack {
    /// The first rows of several words and nothing else. One of them is the header.
    headers: Vec<Vec<String>>,
    /// Rows of several cells, from the first of those on.
    rows: usize,
    /// For each column, how many of these rows have a number, date or truth value.
    typed: Vec<usize>,
    last_number: u64,
    /// There is an empty row since the last row of several cells.
    has_gap: bool,
}

impl Stack {
    /// Takes each row that is not empty, and says whether it could be the header of a new table.
    pub(super) fn add(&mut self, number: u64, cells: &[Cell<'_>]) -> bool {
        self.has_gap |= number > self.last_number.saturating_add(1);
        self.last_number = number;
        if cells.iter().filter(|cell| !is_blank(cell)).nth(1).is_none() {
            return false;
        }
        if std::mem::take(&mut self.has_gap) && self.is_new_header(cells) {
            return true;
        }
        if self.rows < SAMPLED_ROWS {
            if self.headers.len() <= MAX_TITLE_ROWS && are_names(cells) {
                self.headers.push(cells.iter().map(text_of).collect());
            }
            if !self.headers.is_empty() {
                self.rows += 1;
                self.typed.resize(self.typed.len().max(cells.len()), 0);
                for (count, cell) in self.typed.iter_mut().zip(cells) {
                    *count += usize::from(Value::of(cell).is_typed());
                }
            }
        }
        false
    }

    fn is_new_header(&self, cells: &[Cell<'_>]) -> bool {
        let is_repeat = |header: &Vec<String>| {
            header.iter().zip(cells).all(|(name, cell)| name.eq_ignore_ascii_case(&text_of(cell)))
        };
        let is_typed = |count: &usize| count * 2 > self.rows;
        // A row of data that lacks its numbers has nothing in their columns.
        let fills_typed_column =
            || self.typed.iter().zip(cells).any(|(count, cell)| is_typed(count) && !is_blank(cell));
        self.rows > MAX_TITLE_ROWS
            && self.typed.iter().any(is_typed)
            && are_names(cells)
            && !self.headers.iter().any(is_repeat)
            && (cells.len() > self.typed.len() || fills_typed_column())
    }
}

/// Whether the row right below what could be a header shows that it is one.
pub(super) fn is_data_below(header: &[Cell<'_>], cells: &[Cell<'_>]) -> bool {
    header.iter().zip(cells).any(|(name, cell)| !is_blank(name) && Value::of(cell).is_typed())
}

fn are_names(cells: &[Cell<'_>]) -> bool {
    cells.iter().all(|cell| match Value::of(cell) {
        Value::Blank => true,
        Value::Missing => false,
        value if value.is_typed() => false,
        _ => {
            let text = text_of(cell);
            !text.ends_with(':')
                && !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(&text))
        }
    })
}
