//! Finds the chains of calls that lead from one definition to another.
//!
//! The search works from both ends. Going forwards is cheap, because it resolves only the calls in
//! one function. Going backwards examines every file that uses a name, but it also finds the
//! functions that are passed as values.

#![allow(clippy::mutable_key_type, reason = "a definition is hashed by its path and position")]

mod forward;
mod graph;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use xerj_proto::fault::check_cancelled;
use xerj_proto::uses::UseRole;
use xerj_resolve::SymbolDef;

use self::forward::CallFinder;
use self::graph::CallGraph;
use super::{Citation, FolderSearch, RequestedSymbol, Resolution, uses};
use crate::Result;
use crate::file_role::FileRole;

/// The maximum number of chains that are returned.
const MAX_CHAINS: usize = 5;
/// The number of files that the backward search may examine in all, and for one name.
const MAX_FILES: usize = 6_000;
const MAX_FILES_PER_STEP: usize = 600;
/// The number of functions whose calls the forward search may resolve.
const MAX_FUNCTIONS: usize = 2_000;
/// Once a chain is known, the search for others ends at this fraction of both limits.
const FRACTION_FOR_OTHER_CHAINS: usize = 10;
/// The number of forward steps that are taken for each backward step.
const FORWARD_STEPS: usize = 8;
/// The number of resolved hops that count as much as a possible one.
const POSSIBLE_HOP_COST: u32 = 3;

/// One call in a chain.
#[derive(Clone)]
pub(crate) struct Hop {
    /// The line of the call.
    pub(crate) citation: Citation,
    pub(crate) caller: SymbolDef,
    pub(crate) callee: SymbolDef,
}

impl Hop {
    fn new(caller: &SymbolDef, line: u32, callee: &SymbolDef, resolution: Resolution) -> Self {
        let citation = Citation::at(&caller.file, line, resolution);
        Self { citation, caller: caller.clone(), callee: callee.clone() }
    }
}

/// The chains that were found, with the shortest and most certain first.
pub(crate) struct CallChains {
    pub(crate) chains: Vec<Vec<Hop>>,
    /// Whether the search stopped early, so that there may be other chains.
    pub(crate) is_incomplete: bool,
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
/// must be in a file that passes the search's filter. A chain passes through test code only if one
/// of its ends is there.
pub(crate) fn find(
    search: &FolderSearch<'_>,
    starts: &[SymbolDef],
    ends: &[SymbolDef],
    max_hops: u32,
) -> Result<CallChains> {
    let is_in_test = |def: &SymbolDef| {
        FileRole::of(def.file.path()).within(&def.symbol().container) == FileRole::Test
    };
    let allows_tests = starts.iter().all(is_in_test) || ends.iter().all(is_in_test);
    let is_allowed = |hop: &Hop| {
        search.filter.accepts_path(hop.caller.file.path())
            && (allows_tests || !(is_in_test(&hop.caller) || is_in_test(&hop.callee)))
    };
    let mut finder = CallFinder::new(search);
    ends.iter().for_each(|end| finder.add_useful(end));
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
            for hop in finder.calls_in(&caller, ends).into_iter().filter(is_allowed) {
                if hops + 1 < max_hops {
                    forward.push(&hop.callee, cost + hop_cost(&hop.citation), hops + 1);
                }
                graph.add(hop);
            }
        }
        if goes_backward && let Some((callee, cost, hops)) = backward.pop() {
            // A common name would use up the budget. The forward search may still arrive at it.
            let file_count = uses::cost(search, &callee);
            let is_affordable = hops == 0 || file_count <= MAX_FILES_PER_STEP;
            files_examined += if is_affordable { file_count } else { 1 };
            let requested = RequestedSymbol::from_def(callee.clone());
            let found = is_affordable.then(|| uses::dependents(search, &requested)).transpose()?;
            is_backward_complete &= found.as_ref().is_some_and(|found| !found.is_incomplete);
            let citations = found.iter().flat_map(|found| &found.citations);
            for hop in citations.flat_map(|citation| hops_at(citation, &callee)).filter(is_allowed)
            {
                if hops + 1 < max_hops
                    && backward.push(&hop.caller, cost + hop_cost(&hop.citation), hops + 1)
                {
                    finder.add_useful(&hop.caller);
                }
                graph.add(hop);
            }
        }
        finder.connect().into_iter().filter(is_allowed).for_each(|hop| graph.add(hop));
        if fraction == 1 && starts.iter().any(|start| graph.leads_to(start, ends)) {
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
        for def in defs {
            frontier.push(def, 0, 0);
        }
        frontier
    }

    /// Adds a definition, and returns whether it is new.
    fn push(&mut self, def: &SymbolDef, cost: u32, hops: u32) -> bool {
        let is_new = !self.reached.contains_key(def);
        if is_new {
            self.queue.push(Reverse((cost, self.reached.len())));
            self.reached.insert(def.clone(), hops);
        }
        is_new
    }

    /// Returns the next definition to expand, with its cost and its number of hops.
    fn pop(&mut self) -> Option<(SymbolDef, u32, u32)> {
        let Reverse((cost, position)) = self.queue.pop()?;
        let (def, hops) = self.reached.get_index(position)?;
        Some((def.clone(), cost, *hops))
    }
}
