//! Accumulates statistics about the values of a column, in bounded memory.

use super::outline::OutlineDetector;
use super::running_sum::RunningSum;
use crate::tally::Tally;
use crate::values::{CellValue, DateSpelling, Number, Separators, Unit, trimmed};
use crate::{Cell, DecimalMark};

/// The number of values at the top of a column from which examples are taken.
const SAMPLED_VALUES: u64 = 200;
const MAX_SAMPLES: usize = 8;
const MAX_SAMPLE_BYTES: usize = 80;

/// The number of earlier totals from which an outer total can start.
const MAX_MARKS: usize = 64;

/// The features of a value that decide whether it fits a column's type. There are few distinct
/// shapes, so a profile can count each of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ValueShape {
    Missing,
    Boolean(bool, u8),
    Number { marks: Separators, unit: Unit, is_whole: bool },
    Digits,
    Date(DateSpelling),
    Code,
    Words,
    Sentence,
}

impl ValueShape {
    /// Returns the shape of a value, or `None` for a blank cell.
    pub(super) fn from_value(value: CellValue) -> Option<Self> {
        Some(match value {
            CellValue::Blank => return None,
            CellValue::Missing => Self::Missing,
            CellValue::Boolean(value, pair) => Self::Boolean(value, pair),
            CellValue::Number(number @ Number { marks, unit, .. }) => {
                Self::Number { marks, unit, is_whole: number.is_whole() }
            }
            CellValue::Digits => Self::Digits,
            CellValue::Date(date) => Self::Date(date.spelling()),
            CellValue::Code => Self::Code,
            CellValue::Words => Self::Words,
            CellValue::Sentence => Self::Sentence,
        })
    }
}

/// The statistics from which the type of one column is inferred.
#[derive(Default)]
pub(super) struct ColumnProfile {
    /// The number of values of each shape, with the first one as an example.
    pub(super) shapes: Vec<(ValueShape, Tally)>,
    pub(super) samples: Vec<Cell<'static>>,
    /// The smallest and the largest number.
    pub(super) range: Option<(f64, f64)>,
    pub(super) outline: OutlineDetector,
    /// Whether a string starts with a digit, in a format that could have stored it as a number.
    pub(super) has_quoted_digits: bool,
    pub(super) sum: RunningSum,
    /// The latest short text, which names the group of rows that a subtotal belongs to.
    pub(super) last_text: String,
    /// The value of `sum` at each of the most recent total rows.
    marks: Vec<RunningSum>,
}

impl ColumnProfile {
    /// Adds a cell, and returns whether it is the sum of all the numbers before it.
    pub(super) fn add(&mut self, row: u64, cell: &Cell<'_>) -> bool {
        let value = CellValue::from_cell(cell);
        let Some(shape) = ValueShape::from_value(value) else { return false };
        let mut is_sum = false;
        let known = self.shapes.iter().position(|(known, _)| *known == shape);
        let position = known.unwrap_or_else(|| {
            self.shapes.push((shape, Tally::default()));
            self.shapes.len() - 1
        });
        self.shapes[position].1.add(row, cell);
        if let CellValue::Number(number) = value {
            self.outline.add(cell);
            is_sum = self.sum.is_distinctly(number);
            self.sum.add(number);
            let point = number.value(DecimalMark::Point);
            let (min, max) = self.range.unwrap_or((point, point));
            self.range = Some((min.min(point), max.max(point)));
        } else if let Cell::Text(text) = cell {
            self.last_text.clear();
            self.last_text.push_str(trimmed(&text[..text.floor_char_boundary(MAX_SAMPLE_BYTES)]));
        }
        self.sum.value_count += 1;
        if self.sum.value_count <= SAMPLED_VALUES
            && self.samples.len() < MAX_SAMPLES
            && !matches!(cell, Cell::Text(text) if text.len() > MAX_SAMPLE_BYTES)
            && !self.samples.iter().any(|sample| sample == cell)
        {
            self.samples.push(cell.to_static());
        }
        is_sum
    }

    /// Takes back a cell that was added. The range of the numbers is not narrowed again.
    pub(super) fn remove(&mut self, cell: &Cell<'_>) {
        let value = CellValue::from_cell(cell);
        let Some(shape) = ValueShape::from_value(value) else { return };
        self.shapes.retain_mut(|(known, tally)| {
            tally.count -= u64::from(*known == shape);
            tally.count > 0
        });
        if let CellValue::Number(number) = value {
            self.sum = self.sum.without(number);
        }
        self.sum.value_count -= 1;
        self.samples.retain(|sample| sample != cell);
    }

    /// Takes a removed number out of the marks that were set after it. `added` is the sum just
    /// after the number was added.
    pub(super) fn remove_from_marks(&mut self, number: Number, added: RunningSum) {
        for mark in self.marks.iter_mut().filter(|mark| mark.value_count >= added.value_count) {
            *mark = mark.without(number);
            mark.value_count -= 1;
        }
    }

    /// Returns the combined tally of the values whose shape is accepted by `is_wanted`.
    pub(super) fn tally(&self, is_wanted: impl Fn(ValueShape) -> bool) -> Tally {
        let wanted = self.shapes.iter().filter(|(shape, _)| is_wanted(*shape));
        Tally::sum(wanted.map(|(_, tally)| tally))
    }

    /// Returns the number of values whose shape is accepted by `is_wanted`.
    pub(super) fn count(&self, is_wanted: impl Fn(ValueShape) -> bool) -> u64 {
        let wanted = self.shapes.iter().filter(|(shape, _)| is_wanted(*shape));
        wanted.map(|(_, tally)| tally.count).sum()
    }

    /// Returns whether `number` is the sum of all the numbers so far, or of those since the last
    /// total. An outer total can also start at an earlier total.
    pub(super) fn adds_up_to(&self, number: Number, is_outer: bool) -> bool {
        let mut marks = self.marks.iter().rev().take(if is_outer { MAX_MARKS } else { 1 });
        self.sum.equals(number) || marks.any(|mark| self.sum.since(*mark).equals(number))
    }

    /// Returns whether the numbers so far are consecutive, and `number` is the next one.
    pub(super) fn counts_up_to(&self, number: Number) -> bool {
        let next = number.value(DecimalMark::Point);
        let count = self.sum.value_count as f64;
        self.range.is_some_and(|(min, max)| max + 1.0 == next && min + count == next)
    }

    /// Records a total row, so that the next subtotal is checked against the rows below it.
    pub(super) fn mark_total(&mut self) {
        if self.marks.len() == MAX_MARKS {
            self.marks.remove(0);
        }
        self.marks.push(self.sum);
    }
}
