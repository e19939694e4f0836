//! The best rows so far.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use crate::Row;

/// Keeps the `k` highest measures. Of equal ones, the earlier row wins.
pub(crate) struct Best {
    k: usize,
    worst_first: BinaryHeap<Reverse<Found>>,
    floor: f64,
}

impl Best {
    pub(crate) fn new(k: usize) -> Self {
        Self { k, worst_first: BinaryHeap::new(), floor: f64::NEG_INFINITY }
    }

    /// A measure below this would not be kept.
    pub(crate) fn floor(&self) -> f64 {
        self.floor
    }

    pub(crate) fn offer(&mut self, row: Row, measure: f64) {
        self.worst_first.push(Reverse(Found { row, measure }));
        if self.worst_first.len() > self.k {
            self.worst_first.pop();
        }
        if self.worst_first.len() == self.k {
            self.floor = self.worst_first.peek().map_or(f64::INFINITY, |worst| worst.0.measure);
        }
    }

    /// Best first.
    pub(crate) fn into_rows(self) -> Vec<(Row, f32)> {
        let sorted = self.worst_first.into_sorted_vec().into_iter();
        sorted.map(|Reverse(found)| (found.row, narrow(found.measure))).collect()
    }
}

/// The nearest finite float.
pub(crate) fn narrow(measure: f64) -> f32 {
    (measure as f32).clamp(f32::MIN, f32::MAX)
}

/// The better is the greater.
pub(crate) struct Found {
    pub(crate) row: Row,
    pub(crate) measure: f64,
}

impl Ord for Found {
    fn cmp(&self, other: &Self) -> Ordering {
        self.measure.total_cmp(&other.measure).then(other.row.cmp(&self.row))
    }
}

impl PartialOrd for Found {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Found {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Found {}
