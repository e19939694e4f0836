//! The search of one graph.

use std::collections::BinaryHeap;

use super::Graph;
use crate::best::{Best, Found};
use crate::rows::Search;
use crate::{Row, RowSet};

/// Keeping several candidates above the lowest layer spares a walk from ending in the wrong cluster.
const UPPER_BREADTH: usize = 8;

/// A walk takes about as long for each candidate that it keeps as a scan does for this many rows.
pub(super) const ROWS_SCANNED_PER_CANDIDATE: usize = 25;

impl Graph {
    /// Offers the best of the allowed rows in this graph's stretch, by a walk where that is quicker.
    pub(crate) fn search(&self, search: &Search, wanted: usize, allowed: &RowSet, best: &mut Best) {
        let count = allowed.count_within(self.rows.clone());
        // Under a filter, a walk passes rows in vain for each that it keeps.
        let is_quicker = |breadth: &usize| {
            let cost = *breadth as f64 * ROWS_SCANNED_PER_CANDIDATE as f64;
            cost * self.rows.len() as f64 <= (count as f64).powi(2)
        };
        let breadth = self.breadth().map(|least| least.max(wanted)).filter(is_quicker);
        let walk = Walk { graph: self, search, avoided: None, budget: count };
        match breadth.and_then(|breadth| walk.run(breadth, |row| allowed.contains(row))) {
            Some(rows) => search.scan(rows.into_iter(), best),
            None => {
                let rows = allowed.iter_from(self.rows.start);
                search.scan(rows.take_while(|row| *row < self.rows.end), best);
            }
        }
    }
}

pub(super) struct Walk<'a> {
    pub(super) graph: &'a Graph,
    pub(super) search: &'a Search<'a>,
    /// A node to treat as absent.
    pub(super) avoided: Option<u32>,
    /// The rows that it may measure. The allowed ones may all lie far from the query.
    pub(super) budget: usize,
}

impl Walk<'_> {
    /// `breadth` allowed rows near the query, or `None` if it did not find so many.
    pub(super) fn run(
        mut self,
        breadth: usize,
        is_allowed: impl Fn(Row) -> bool,
    ) -> Option<Vec<Row>> {
        let (start, (top, entry)) = (self.graph.rows.start, self.graph.entry);
        let mut nodes = vec![entry];
        for layer in (1..=top).rev() {
            nodes = self.through_layer(layer, nodes, UPPER_BREADTH, |_| true)?;
        }
        nodes = self.through_layer(0, nodes, breadth, |node| is_allowed(start + node))?;
        (nodes.len() == breadth).then(|| nodes.into_iter().map(|node| start + node).collect())
    }

    fn through_layer(
        &mut self,
        layer: u32,
        entries: Vec<u32>,
        breadth: usize,
        is_allowed: impl Fn(u32) -> bool,
    ) -> Option<Vec<u32>> {
        let Graph { rows, .. } = self.graph;
        let mut seen = RowSet::new(rows.len() as u32);
        for node in entries.iter().chain(&self.avoided) {
            seen.insert(*node);
        }
        let (mut fresh, mut frontier, mut kept) = (entries, BinaryHeap::new(), Best::new(breadth));
        loop {
            self.budget = self.budget.checked_sub(fresh.len())?;
            self.search.fetch(fresh.iter().map(|node| rows.start + node));
            for node in fresh.drain(..) {
                let measure = self.search.estimate(rows.start + node);
                if measure > kept.floor() {
                    frontier.push(Found { row: node, measure });
                    if is_allowed(node) {
                        kept.offer(node, measure);
                    }
                }
            }
            let Some(next) = frontier.pop().filter(|next| next.measure >= kept.floor()) else {
                return Some(kept.into_rows().into_iter().map(|(node, _)| node).collect());
            };
            fresh.extend(self.graph.links(layer, next.row).filter(|node| seen.insert(*node)));
        }
    }
}
