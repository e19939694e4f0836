//! The count, the extremes and the sums of numbers.

use crate::search::aggregations::values::Values;
use crate::search::matches::Matches;

/// Kahan's summation, which carries what each addition rounds away into the next.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    lost: f64,
}

impl Sum {
    #[inline]
    fn add(&mut self, number: f64) {
        let corrected = number + self.lost;
        let total = self.total + corrected;
        self.lost = if total.is_finite() { corrected - (total - self.total) } else { 0.0 };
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
    pub(super) fn of(values: &Values, matches: &Matches) -> Self {
        let (mut count, mut min, mut max) = (0, f64::INFINITY, f64::NEG_INFINITY);
        let (mut sum, mut squares) = (Sum::default(), Sum::default());
        // Each index is summed apart, as a shard is, so that the last digit agrees.
        for parts in matches.0.chunk_by(|a, b| a.reader == b.reader) {
            let (mut index_sum, mut index_squares) = (Sum::default(), Sum::default());
            for part in parts {
                values.for_each(part, |_, codes| {
                    for number in codes.iter().map(|code| values.to_f64(*code)) {
                        count += 1;
                        (min, max) = (min.min(number), max.max(number));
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

    /// Without values the extremes are infinite and the mean is NaN, and buckets sort by those.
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
    use super::Sum;

    fn sum(numbers: &[f64]) -> f64 {
        let mut sum = Sum::default();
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
