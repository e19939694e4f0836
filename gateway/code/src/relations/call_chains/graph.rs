//! Holds the calls that a search has found, and picks the best chains among them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use xerj_resolve::SymbolDef;

use super::{Hop, MAX_CHAINS, hop_cost};
use crate::relations::Citation;

/// The number of partial chains that are extended, which bounds the work in a dense graph.
const MAX_PARTIAL_CHAINS: usize = 20_000;

/// The calls that are known so far, by their caller and then their callee.
#[derive(Default)]
pub(super) struct CallGraph {
    calls: HashMap<SymbolDef, IndexMap<SymbolDef, Citation>>,
    callers: HashMap<SymbolDef, Vec<SymbolDef>>,
}

impl CallGraph {
    /// Adds a call. Of several calls between the same two definitions, the most certain is kept.
    pub(super) fn add(&mut self, Hop { citation, caller, callee }: Hop) {
        let calls = self.calls.entry(caller.clone()).or_default();
        match calls.get(&callee) {
            Some(known) if hop_cost(known) <= hop_cost(&citation) => return,
            Some(_) => {}
            None => self.callers.entry(callee.clone()).or_default().push(caller),
        }
        calls.insert(callee, citation);
    }

    fn calls_of(&self, caller: &SymbolDef) -> impl Iterator<Item = (&SymbolDef, &Citation)> {
        self.calls.get(caller).into_iter().flatten()
    }

    /// Returns whether calls that are not guesses lead from `start` to one of `ends`.
    pub(super) fn leads_to(&self, start: &SymbolDef, ends: &[SymbolDef]) -> bool {
        let mut seen = HashSet::new();
        let mut remaining = vec![start];
        while let Some(caller) = remaining.pop() {
            for (callee, _) in self.calls_of(caller).filter(|(_, citation)| !citation.is_guess) {
                if ends.contains(callee) {
                    return true;
                }
                remaining.extend(seen.insert(callee).then_some(callee));
            }
        }
        false
    }

    /// Returns the smallest number of hops from each definition to one of `ends`.
    fn distances_to<'a>(&'a self, ends: &'a [SymbolDef]) -> HashMap<&'a SymbolDef, u32> {
        let mut distances: HashMap<_, _> = ends.iter().map(|end| (end, 0)).collect();
        let mut queue: VecDeque<_> = ends.iter().collect();
        while let Some(callee) = queue.pop_front() {
            let distance = distances[callee] + 1;
            for caller in self.callers.get(callee).into_iter().flatten() {
                distances.entry(caller).or_insert_with(|| {
                    queue.push_back(caller);
                    distance
                });
            }
        }
        distances
    }

    /// Returns the cheapest chains without cycles, up to one more than [`MAX_CHAINS`].
    pub(super) fn chains(
        &self,
        starts: &[SymbolDef],
        ends: &[SymbolDef],
        max_hops: u32,
    ) -> Vec<Vec<Hop>> {
        let distances = self.distances_to(ends);
        let mut partial_chains: Vec<(&SymbolDef, Vec<Hop>)> =
            starts.iter().map(|start| (start, Vec::new())).collect();
        let mut queue: BinaryHeap<_> = (0..starts.len()).map(|id| Reverse((0, id))).collect();
        let mut chains = Vec::new();
        while let Some(Reverse((_, id))) = queue.pop().filter(|_| chains.len() <= MAX_CHAINS) {
            let last = partial_chains[id].0;
            let hops = std::mem::take(&mut partial_chains[id].1);
            if !hops.is_empty() && ends.contains(last) {
                chains.push(hops);
                continue;
            }
            for (callee, citation) in self.calls_of(last) {
                let Some(distance) = distances.get(callee) else { continue };
                let is_cycle = callee == last || hops.iter().any(|hop| hop.caller == *callee);
                if (is_cycle && *distance > 0)
                    || hops.len() as u32 + 1 + distance > max_hops
                    || partial_chains.len() >= MAX_PARTIAL_CHAINS
                {
                    continue;
                }
                let mut longer = hops.clone();
                longer.push(Hop {
                    citation: citation.clone(),
                    caller: last.clone(),
                    callee: callee.clone(),
                });
                let cost: u32 = longer.iter().map(|hop| hop_cost(&hop.citation)).sum();
                queue.push(Reverse((cost + distance, partial_chains.len())));
                partial_chains.push((callee, longer));
            }
        }
        // Chains that rest on a guess are offered only for want of better ones.
        let has_guess = |chain: &Vec<Hop>| chain.iter().any(|hop| hop.citation.is_guess);
        if !chains.iter().all(has_guess) {
            chains.retain(|chain| !has_guess(chain));
        }
        chains
    }
}
