//! Collects the rows with the highest scores.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use crate::RowId;

/// Keeps the `k` rows with the highest scores. If two scores are equal, the earlier row wins.
pub(crate) struct TopK {
    k: usize,
    worst_first: BinaryHeap<Reverse<ScoredRow>>,
    threshold: f64,
}

impl TopK {
    pub(crate) fn new(k: usize) -> Self {
        Self { k, worst_first: BinaryHeap::new(), threshold: f64::NEG_INFINITY }
    }

    /// Returns the score below which a row would not be kept.
    pub(crate) fn threshold(&self) -> f64 {
        self.threshold
    }

    pub(crate) fn insert(&mut self, row: RowId, score: f64) {
        self.worst_first.push(Reverse(ScoredRow { row, score }));
        if self.worst_first.len() > self.k {
            self.worst_first.pop();
        }
        if self.worst_first.len() == self.k {
            self.threshold = self.worst_first.peek().map_or(f64::INFINITY, |worst| worst.0.score);
        }
    }

    /// Returns the rows and their scores, best first.
    pub(crate) fn into_rows(self) -> Vec<(RowId, f32)> {
        let sorted = self.worst_first.into_sorted_vec().into_iter();
        sorted.map(|Reverse(scored)| (scored.row, to_finite_f32(scored.score))).collect()
    }
}

/// Converts a score to the nearest finite `f32`.
pub(crate) fn to_finite_f32(score: f64) -> f32 {
    (score as f32).clamp(f32::MIN, f32::MAX)
}

/// A row with its score. A better row compares as greater.
pub(crate) struct ScoredRow {
    pub(crate) row: RowId,
    pub(crate) score: f64,
}

impl Ord for ScoredRow {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(other.row.cmp(&self.row))
    }
}

impl PartialOrd for ScoredRow {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ScoredRow {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ScoredRow {}
