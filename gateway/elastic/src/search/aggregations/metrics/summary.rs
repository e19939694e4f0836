//! Computes the count, minimum, maximum, sum and sum of squares of a field's values.

use crate::search::aggregations::values::FieldValues;
use crate::search::matches::Matches;

/// A sum that uses Kahan's algorithm, which carries the rounding error of each addition into the
/// next.
#[derive(Clone, Copy, Default)]
struct KahanSum {
    total: f64,
    compensation: f64,
}

impl KahanSum {
    #[inline]
    fn add(&mut self, number: f64) {
        let corrected = number + self.compensation;
        let total = self.total + corrected;
        self.compensation = if total.is_finite() { corrected - (total - self.total) } else { 0.0 };
        self.total = total;
    }
}

pub(super) struct Summary {
    pub(super) count: u64,
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) sum: f64,
    pub(super) sum_of_squares: f64,
}

impl Summary {
    pub(super) fn compute(values: &FieldValues, matches: &Matches) -> Self {
        let mut count = 0;
        let mut min = f64::INFINITY;
        let mut max = f64::NEG_INFINITY;
        let mut sum = KahanSum::default();
        let mut squares = KahanSum::default();
        // Each index is summed separately, as Elasticsearch sums each shard, so that the results
        // agree to the last digit.
        for parts in matches.segments.chunk_by(|left, right| left.reader == right.reader) {
            let mut index_sum = KahanSum::default();
            let mut index_squares = KahanSum::default();
            for part in parts {
                values.for_each(part, |_, codes| {
                    for number in codes.iter().map(|code| values.to_f64(*code)) {
                        count += 1;
                        min = min.min(number);
                        max = max.max(number);
                        index_sum.add(number);
                        index_squares.add(number * number);
                    }
                });
            }
            sum.add(index_sum.total);
            squares.add(index_squares.total);
        }
        Self { count, min, max, sum: sum.total, sum_of_squares: squares.total }
    }

    /// Returns a statistic by name. If there are no values, the minimum and maximum are infinite
    /// and the mean is NaN, and buckets are ordered by those.
    pub(super) fn get(&self, name: &str) -> Option<f64> {
        Some(match name {
            "count" => self.count as f64,
            "min" => self.min,
            "max" => self.max,
            "sum" => self.sum,
            "avg" => self.mean(),
            _ => return None,
        })
    }

    pub(super) fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }
}

#[cfg(test)]
mod tests {
    use super::KahanSum;

    fn sum(numbers: &[f64]) -> f64 {
        let mut sum = KahanSum::default();
        numbers.iter().for_each(|number| sum.add(*number));
        sum.total
    }

    #[test]
    fn rounding_errors_do_not_add_up() {
        assert_eq!(sum(&[0.1; 10]), 1.0);
    }

    #[test]
    fn an_overflow_stays_infinite() {
        assert_eq!(sum(&[f64::MAX, f64::MAX, 1.0]), f64::INFINITY);
    }
}
