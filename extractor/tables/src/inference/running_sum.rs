//! Adds up a column's numbers before its decimal mark is known, so that totals can be recognized.

use crate::DecimalMark;
use crate::values::Number;

/// The share by which a total may miss its sum because it is rounded or slightly out of date.
const NEAR_SHARE: f64 = 0.02;

/// The sum of a run of a column's values.
#[derive(Clone, Copy, Default)]
pub(super) struct RunningSum {
    /// The sum with a decimal point, and the sum with a decimal comma.
    sums: [f64; 2],
    /// The number of numbers other than zero.
    term_count: u64,
    /// The number of values of any type.
    pub(super) value_count: u64,
}

impl RunningSum {
    pub(super) fn add(&mut self, number: Number) {
        let [point, comma] = possible_values(number);
        self.sums = [self.sums[0] + point, self.sums[1] + comma];
        self.term_count += u64::from(point != 0.0);
    }

    /// Returns the sum without a number that was added to it.
    pub(super) fn without(self, number: Number) -> Self {
        let mut single = Self::default();
        single.add(number);
        self.since(single)
    }

    /// Returns the sum of what was added after `earlier`.
    pub(super) fn since(self, earlier: Self) -> Self {
        Self {
            sums: [self.sums[0] - earlier.sums[0], self.sums[1] - earlier.sums[1]],
            term_count: self.term_count.saturating_sub(earlier.term_count),
            value_count: self.value_count.saturating_sub(earlier.value_count),
        }
    }

    pub(super) fn equals(self, number: Number) -> bool {
        // The tolerance allows for amounts that were added up before they were rounded to cents.
        self.is_within(number, |size| size * 1e-9 + if size > 10.0 { 0.011 } else { 0.0 })
    }

    /// Returns whether the sum equals `number`, and has enough terms for that to be remarkable.
    pub(super) fn is_distinctly(self, number: Number) -> bool {
        self.term_count > 2 && self.equals(number)
    }

    /// Returns whether `number` is almost the sum of several terms.
    pub(super) fn is_near(self, number: Number) -> bool {
        self.term_count > 1 && self.is_within(number, |size| size * NEAR_SHARE)
    }

    fn is_within(self, number: Number, tolerance: fn(f64) -> f64) -> bool {
        let mut pairs = possible_values(number).into_iter().zip(self.sums);
        pairs.any(|(total, sum)| total != 0.0 && (sum - total).abs() <= tolerance(total.abs()))
    }
}

/// Returns the value of the number with a decimal point and with a decimal comma.
fn possible_values(number: Number) -> [f64; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| number.value(mark))
}
