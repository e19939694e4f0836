//! Accumulates statistics about the values of a column, in bounded memory.

use super::outline::OutlineDetector;
use crate::tally::Tally;
use crate::values::{CellValue, DateSpelling, Number, Separators, Unit};
use crate::{Cell, DecimalMark};

/// The number of values at the top of a column from which examples are taken.
const SAMPLED_VALUES: u64 = 200;
const MAX_SAMPLES: usize = 8;
const MAX_SAMPLE_BYTES: usize = 80;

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
    /// The sum of the numbers with a decimal point and with a decimal comma. Both are kept, because
    /// the decimal mark is not known yet.
    sums: [f64; 2],
    /// The value of `sums` at the most recent total row.
    sums_at_last_total: [f64; 2],
    count: u64,
}

impl ColumnProfile {
    pub(super) fn add(&mut self, row: u64, cell: &Cell<'_>) {
        let value = CellValue::from_cell(cell);
        let Some(shape) = ValueShape::from_value(value) else { return };
        let known = self.shapes.iter().position(|(known, _)| *known == shape);
        let position = known.unwrap_or_else(|| {
            self.shapes.push((shape, Tally::default()));
            self.shapes.len() - 1
        });
        self.shapes[position].1.add(row, cell);
        if let CellValue::Number(number) = value {
            self.outline.add(cell);
            let [point, comma] = possible_values(number);
            self.sums = [self.sums[0] + point, self.sums[1] + comma];
            let (min, max) = self.range.unwrap_or((point, point));
            self.range = Some((min.min(point), max.max(point)));
        }
        self.count += 1;
        if self.count <= SAMPLED_VALUES
            && self.samples.len() < MAX_SAMPLES
            && !matches!(cell, Cell::Text(text) if text.len() > MAX_SAMPLE_BYTES)
            && !self.samples.iter().any(|sample| sample == cell)
        {
            self.samples.push(cell.to_static());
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
    /// total.
    pub(super) fn adds_up_to(&self, number: Number) -> bool {
        let sums = self.sums.into_iter().zip(self.sums_at_last_total);
        possible_values(number).into_iter().zip(sums).any(|(total, (sum, earlier))| {
            // The tolerance allows for amounts that were added up before they were rounded to
            // cents.
            let tolerance = total.abs() * 1e-9 + if total.abs() > 10.0 { 0.011 } else { 0.0 };
            total != 0.0 && [sum, sum - earlier].iter().any(|sum| (sum - total).abs() <= tolerance)
        })
    }

    /// Returns whether the numbers so far are consecutive, and `number` is the next one.
    pub(super) fn counts_up_to(&self, number: Number) -> bool {
        let next = number.value(DecimalMark::Point);
        self.range.is_some_and(|(min, max)| max + 1.0 == next && min + self.count as f64 == next)
    }

    /// Records a total row, so that the next subtotal is checked against the rows below it.
    pub(super) fn mark_total(&mut self) {
        self.sums_at_last_total = self.sums;
    }
}

/// Returns the value of the number with a decimal point and with a decimal comma.
fn possible_values(number: Number) -> [f64; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| number.value(mark))
}
