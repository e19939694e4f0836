//! What all the values of a column have shown, in bounded memory.

use super::outline::Outline;
use crate::tally::Tally;
use crate::values::{Marks, Number, Spelling, Unit, Value};
use crate::{Cell, DecimalMark};

/// Examples are looked for among this many values.
const SAMPLED_VALUES: u64 = 200;
const MAX_SAMPLES: usize = 8;
const MAX_SAMPLE_BYTES: usize = 80;

/// All that decides whether a value fits a column. There are few shapes, so each is counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Missing,
    Boolean(bool, u8),
    Number { marks: Marks, unit: Unit, is_whole: bool },
    Digits,
    Date(Spelling),
    Code,
    Words,
    Sentence,
}

impl Shape {
    pub(super) fn of(value: Value) -> Option<Self> {
        Some(match value {
            Value::Blank => return None,
            Value::Missing => Self::Missing,
            Value::Boolean(value, pair) => Self::Boolean(value, pair),
            Value::Number(number @ Number { marks, unit, .. }) => {
                Self::Number { marks, unit, is_whole: number.is_whole() }
            }
            Value::Digits => Self::Digits,
            Value::Date(moment) => Self::Date(moment.spelling()),
            Value::Code => Self::Code,
            Value::Words => Self::Words,
            Value::Sentence => Self::Sentence,
        })
    }
}

#[derive(Default)]
pub(super) struct Profile {
    pub(super) shapes: Vec<(Shape, Tally)>,
    pub(super) samples: Vec<Cell<'static>>,
    /// The least and the greatest number.
    pub(super) range: Option<(f64, f64)>,
    pub(super) outline: Outline,
    /// Digits were saved as a string, in a format that has numbers too.
    pub(super) has_quoted_digits: bool,
    /// With a decimal point and with a decimal comma, since that is not yet known.
    sums: [f64; 2],
    sums_at_last_total: [f64; 2],
    count: u64,
}

impl Profile {
    pub(super) fn add(&mut self, row: u64, cell: &Cell<'_>) {
        let value = Value::of(cell);
        let Some(shape) = Shape::of(value) else { return };
        let known = self.shapes.iter().position(|(known, _)| *known == shape);
        let position = known.unwrap_or_else(|| {
            self.shapes.push((shape, Tally::default()));
            self.shapes.len() - 1
        });
        self.shapes[position].1.add(row, cell);
        if let Value::Number(number) = value {
            self.outline.add(cell);
            let [point, comma] = readings(number);
            self.sums = [self.sums[0] + point, self.sums[1] + comma];
            let (least, most) = self.range.unwrap_or((point, point));
            self.range = Some((least.min(point), most.max(point)));
        }
        self.count += 1;
        if self.count <= SAMPLED_VALUES
            && self.samples.len() < MAX_SAMPLES
            && !matches!(cell, Cell::Text(text) if text.len() > MAX_SAMPLE_BYTES)
            && !self.samples.iter().any(|sample| sample == cell)
        {
            self.samples.push(super::owned(cell));
        }
    }

    pub(super) fn tally(&self, is_wanted: impl Fn(Shape) -> bool) -> Tally {
        let wanted = self.shapes.iter().filter(|(shape, _)| is_wanted(*shape));
        Tally::sum(wanted.map(|(_, tally)| tally))
    }

    pub(super) fn count(&self, is_wanted: impl Fn(Shape) -> bool) -> u64 {
        let wanted = self.shapes.iter().filter(|(shape, _)| is_wanted(*shape));
        wanted.map(|(_, tally)| tally.count).sum()
    }

    /// Whether a number is the sum of those so far, or of those since the last total.
    pub(super) fn adds_up_to(&self, number: Number) -> bool {
        let sums = self.sums.into_iter().zip(self.sums_at_last_total);
        readings(number).into_iter().zip(sums).any(|(total, (sum, earlier))| {
            // Amounts that are shown in cents may have been added before they were rounded.
            let slack = total.abs() * 1e-9 + if total.abs() > 10.0 { 0.011 } else { 0.0 };
            total != 0.0 && [sum, sum - earlier].iter().any(|sum| (sum - total).abs() <= slack)
        })
    }

    /// Whether those so far count up by one, and a number is the next.
    pub(super) fn counts_up_to(&self, number: Number) -> bool {
        let next = number.value(DecimalMark::Point);
        self.range
            .is_some_and(|(least, most)| most + 1.0 == next && least + self.count as f64 == next)
    }

    pub(super) fn pass_total(&mut self) {
        self.sums_at_last_total = self.sums;
    }
}

fn readings(number: Number) -> [f64; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| number.value(mark))
}
