//! Finds the chains of calls that lead from one definition to another.
//!
//! The search works from both ends. Going forwards is cheap, because it resolves only the calls in
//! one function. Going backwards examines every file that uses a name, but it also finds the calls
//! that arrive through an interface.

#![expect(clippy::mutable_key_type, reason = "a definition is hashed by its path and position")]

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::UseRole;
use xerj_resolve::{Resolver, SymbolDef};

use super::{Citation, FolderSearch, RequestedSymbol, Resolution, uses};
use crate::Result;

/// The maximum number of chains that are returned.
const MAX_CHAINS: usize = 5;
/// The number of files that the backward search may examine.
const MAX_FILES: usize = 6_000;
/// The number of functions whose calls the forward search may resolve.
const MAX_FUNCTIONS: usize = 2_000;
/// Once a chain is known, the search for others ends at this fraction of both limits.
const FRACTION_FOR_OTHER_CHAINS: usize = 10;
/// The number of forward steps that are taken for each backward step.
const FORWARD_STEPS: usize = 8;
/// The number of resolved hops that count as much as a possible one.
const POSSIBLE_HOP_COST: u32 = 3;
/// The number of partial chains that are extended, which bounds the work in a dense graph.
const MAX_PARTIAL_CHAINS: usize = 20_000;

/// One call in a chain.
#[derive(Clone)]
pub(crate) struct Hop {
    /// The line of the call.
    pub(crate) citation: Citation,
    pub(crate) caller: SymbolDef,
    pub(crate) callee: SymbolDef,
}

/// The chains that were found, with the shortest and most certain first.
pub(crate) struct CallChains {
    pub(crate) chains: Vec<Vec<Hop>>,
    /// Whether the search stopped early, so that there may be other chains.
    pub(crate) is_incomplete: bool,
}

/// The calls that are known so far, by their caller and then their callee.
#[derive(Default)]
struct CallGraph {
    calls: HashMap<SymbolDef, IndexMap<SymbolDef, Citation>>,
    callers: HashMap<SymbolDef, Vec<SymbolDef>>,
}

/// The definitions that one direction of the search has reached, cheapest first.
#[derive(Default)]
struct Frontier {
    /// Each definition with its number of hops from the search's end.
    reached: IndexMap<SymbolDef, u32>,
    /// The cost and the position in `reached` of the definitions that are not expanded yet.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
}

/// Finds the chains of up to `max_hops` calls from any of `starts` to any of `ends`. Every call
/// must be in a file that passes the search's filter.
pub(crate) fn find(
    search: &FolderSearch<'_>,
    starts: &[SymbolDef],
    ends: &[SymbolDef],
    max_hops: u32,
) -> Result<CallChains> {
    let resolver = Resolver::new(search.sources);
    let mut graph = CallGraph::default();
    let mut forward = Frontier::starting_at(starts);
    let mut backward = Frontier::starting_at(ends);
    let mut functions_expanded = 0;
    let mut files_examined = 0;
    let mut fraction = 1;
    let mut is_backward_complete = true;
    loop {
        check_cancelled()?;
        let goes_forward =
            functions_expanded < MAX_FUNCTIONS / fraction && !forward.queue.is_empty();
        let goes_backward = files_examined < MAX_FILES / fraction && !backward.queue.is_empty();
        if !goes_forward && !goes_backward {
            break;
        }
        for _ in (0..FORWARD_STEPS).filter(|_| goes_forward) {
            let Some((caller, cost, hops)) = forward.pop() else { break };
            functions_expanded += 1;
            let calls = calls_in(&resolver, &caller, ends).into_iter();
            for hop in calls.filter(|_| search.filter.accepts_path(caller.file.path())) {
                if hops + 1 < max_hops {
                    forward.push(&hop.callee, cost + hop_cost(&hop.citation), hops + 1);
                }
                graph.add(hop);
            }
        }
        if goes_backward && let Some((callee, cost, hops)) = backward.pop() {
            files_examined += uses::cost(search, &callee);
            let found = uses::dependents(search, &RequestedSymbol::from_def(callee.clone()))?;
            is_backward_complete &= !found.is_incomplete;
            for hop in found.citations.iter().flat_map(|citation| hops_at(citation, &callee)) {
                if hops + 1 < max_hops {
                    backward.push(&hop.caller, cost + hop_cost(&hop.citation), hops + 1);
                }
                graph.add(hop);
            }
        }
        if fraction == 1 && starts.iter().any(|start| graph.leads_to(start, &backward)) {
            fraction = FRACTION_FOR_OTHER_CHAINS;
        }
    }
    let mut chains = graph.chains(starts, ends, max_hops);
    let is_incomplete =
        chains.len() > MAX_CHAINS || !backward.queue.is_empty() || !is_backward_complete;
    chains.truncate(MAX_CHAINS);
    Ok(CallChains { chains, is_incomplete })
}

fn hop_cost(citation: &Citation) -> u32 {
    match citation.resolution {
        Resolution::Resolved => 1,
        Resolution::ByName if citation.is_guess => 2 * POSSIBLE_HOP_COST,
        Resolution::ByName => POSSIBLE_HOP_COST,
    }
}

/// Returns the calls in a definition whose targets are known.
fn calls_in(resolver: &Resolver<'_>, caller: &SymbolDef, ends: &[SymbolDef]) -> Vec<Hop> {
    let source = &caller.file;
    let symbol = caller.symbol();
    let first = source.uses.sites.partition_point(|site| site.line < symbol.line);
    let sites = source.uses.sites[first..].iter().take_while(|site| site.line <= symbol.end_line);
    let mut hops = Vec::new();
    for site in sites.filter(|site| site.role == UseRole::Call) {
        let call = resolver.resolve(source, site);
        // A function that is only defined inside the caller may never be called by it.
        let is_direct = !caller.is_function()
            || source.enclosing_def(site.line).is_none_or(|def| def == *caller || def.is_type());
        let resolution = Resolution::of(is_direct && !call.is_uncertain());
        // Calling a type runs its constructor, which is another of the call's definitions.
        for callee in call.definitions().filter(|def| !def.is_type() || ends.contains(def)) {
            let citation = Citation::at(source, site.line, resolution);
            hops.push(Hop { citation, caller: caller.clone(), callee: callee.clone() });
        }
    }
    hops
}

/// Returns a hop from each function or variable around a use of `callee`. Only a call in the
/// innermost one is certain, because a function that is passed as a value may not be called.
fn hops_at(citation: &Citation, callee: &SymbolDef) -> Vec<Hop> {
    let around = std::iter::successors(citation.definition(), SymbolDef::parent);
    let callers = around.take_while(|def| def.is_function() || def.is_variable());
    let is_call = citation.site.is_some_and(|site| site.role == UseRole::Call);
    if !is_call && citation.is_guess {
        return Vec::new();
    }
    let to_hop = |(level, caller): (usize, SymbolDef)| {
        let resolution = citation.resolution.min(Resolution::of(is_call && level == 0));
        Hop {
            citation: Citation { resolution, ..citation.clone() },
            caller,
            callee: callee.clone(),
        }
    };
    callers.enumerate().map(to_hop).collect()
}

impl Frontier {
    fn starting_at(defs: &[SymbolDef]) -> Self {
        let mut frontier = Self::default();
        defs.iter().for_each(|def| frontier.push(def, 0, 0));
        frontier
    }

    fn push(&mut self, def: &SymbolDef, cost: u32, hops: u32) {
        if !self.reached.contains_key(def) {
            self.queue.push(Reverse((cost, self.reached.len())));
            self.reached.insert(def.clone(), hops);
        }
    }

    /// Returns the next definition to expand, with its cost and its number of hops.
    fn pop(&mut self) -> Option<(SymbolDef, u32, u32)> {
        let Reverse((cost, position)) = self.queue.pop()?;
        let (def, hops) = self.reached.get_index(position)?;
        Some((def.clone(), cost, *hops))
    }
}

impl CallGraph {
    /// Adds a call. Of several calls between the same two definitions, the most certain is kept.
    fn add(&mut self, Hop { citation, caller, callee }: Hop) {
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

    /// Returns whether calls that are not guesses lead from `start` to one of the search's ends.
    fn leads_to(&self, start: &SymbolDef, backward: &Frontier) -> bool {
        let mut seen = HashSet::new();
        let mut remaining = vec![start];
        while let Some(caller) = remaining.pop() {
            for (callee, _) in self.calls_of(caller).filter(|(_, citation)| !citation.is_guess) {
                if backward.reached.get(callee) == Some(&0) {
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
    fn chains(&self, starts: &[SymbolDef], ends: &[SymbolDef], max_hops: u32) -> Vec<Vec<Hop>> {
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
