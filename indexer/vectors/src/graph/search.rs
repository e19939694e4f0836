//! Searches one graph for the rows nearest to a query.

use std::collections::BinaryHeap;

use super::Graph;
use crate::rows::QueryScorer;
use crate::top_k::{ScoredRow, TopK};
use crate::{RowId, RowSet};

/// The beam width above the base layer. Keeping several candidates there stops a search from ending
/// in the wrong cluster.
const UPPER_BEAM_WIDTH: usize = 8;

/// Each candidate in the beam costs about as much time as scanning this many rows.
pub(super) const ROWS_SCANNED_PER_CANDIDATE: usize = 25;

impl Graph {
    /// Adds the best allowed rows in this graph's range to `top_k`. It traverses the graph if that
    /// is likely to be faster than a scan.
    pub(crate) fn search(
        &self,
        scorer: &QueryScorer,
        wanted: usize,
        allowed: &RowSet,
        top_k: &mut TopK,
    ) {
        let count = allowed.count_within(self.rows.clone());
        // With a filter, a traversal also visits excluded rows for each row that it keeps.
        let beats_scan = |beam_width: &usize| {
            let cost = *beam_width as f64 * ROWS_SCANNED_PER_CANDIDATE as f64;
            cost * self.rows.len() as f64 <= (count as f64).powi(2)
        };
        let beam_width =
            self.beam_width().map(|calibrated| calibrated.max(wanted)).filter(beats_scan);
        let beam_search = BeamSearch { graph: self, scorer, excluded_node: None, budget: count };
        match beam_width
            .and_then(|beam_width| beam_search.run(beam_width, |row| allowed.contains(row)))
        {
            Some(rows) => scorer.scan(rows.into_iter(), top_k),
            None => {
                let rows = allowed.iter_from(self.rows.start);
                scorer.scan(rows.take_while(|row| *row < self.rows.end), top_k);
            }
        }
    }
}

/// A best-first traversal of a graph for one query.
pub(super) struct BeamSearch<'a> {
    pub(super) graph: &'a Graph,
    pub(super) scorer: &'a QueryScorer<'a>,
    /// A node that the search treats as absent, which calibration uses for the query's own row.
    pub(super) excluded_node: Option<u32>,
    /// The number of rows that may still be scored. The limit matters because all allowed rows may
    /// be far from the query.
    pub(super) budget: usize,
}

impl BeamSearch<'_> {
    /// Returns `beam_width` allowed rows near the query, or `None` if the search found fewer or ran
    /// out of budget.
    pub(super) fn run(
        mut self,
        beam_width: usize,
        is_allowed: impl Fn(RowId) -> bool,
    ) -> Option<Vec<RowId>> {
        let start = self.graph.rows.start;
        let (top_layer, entry) = self.graph.entry;
        let mut nodes = vec![entry];
        for layer in (1..=top_layer).rev() {
            nodes = self.search_layer(layer, nodes, UPPER_BEAM_WIDTH, |_| true)?;
        }
        nodes = self.search_layer(0, nodes, beam_width, |node| is_allowed(start + node))?;
        (nodes.len() == beam_width).then(|| nodes.into_iter().map(|node| start + node).collect())
    }

    /// Searches one layer starting from `entries`, and returns the best allowed nodes.
    fn search_layer(
        &mut self,
        layer: u32,
        entries: Vec<u32>,
        beam_width: usize,
        is_allowed: impl Fn(u32) -> bool,
    ) -> Option<Vec<u32>> {
        let Graph { rows, .. } = self.graph;
        let mut visited = RowSet::new(rows.len() as u32);
        for node in entries.iter().chain(&self.excluded_node) {
            visited.insert(*node);
        }
        let mut unscored = entries;
        let mut frontier = BinaryHeap::new();
        let mut kept = TopK::new(beam_width);
        loop {
            self.budget = self.budget.checked_sub(unscored.len())?;
            self.scorer.prefetch(unscored.iter().map(|node| rows.start + node));
            for node in unscored.drain(..) {
                let score = self.scorer.estimate(rows.start + node);
                if score > kept.threshold() {
                    frontier.push(ScoredRow { row: node, score });
                    if is_allowed(node) {
                        kept.insert(node, score);
                    }
                }
            }
            let Some(next) = frontier.pop().filter(|next| next.score >= kept.threshold()) else {
                return Some(kept.into_rows().into_iter().map(|(node, _)| node).collect());
            };
            unscored.extend(self.graph.links(layer, next.row).filter(|node| visited.insert(*node)));
        }
    }
}
