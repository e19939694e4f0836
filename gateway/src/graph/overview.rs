//! Summarizes a brain: its number of links, their types, and the most linked nodes.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use xerj_api::{EdgeCounts, Hub, Hubs, OverviewReply, OverviewRequest, TypeCount};

use super::brain::Brain;
use super::checks::{self, checked_name};
use super::folders::apply_pending_changes;
use super::link::LinkState;
use crate::access::AccessScope;
use crate::error::Result;
use crate::node::Node;
use crate::search::now;

const DEFAULT_TOP: usize = 10;
const MAX_TOP: usize = 1000;

/// The number of live links for each type or node name.
type Counts = HashMap<String, u64>;

/// Returns the summary of a brain at the requested time, which defaults to now.
pub(crate) async fn overview(
    node: &Arc<Node>,
    scope: &AccessScope,
    brain: &str,
    request: OverviewRequest,
) -> Result<OverviewReply> {
    let name = checked_name(brain)?.to_owned();
    let as_of = checks::time("as_of", request.as_of.as_ref())?;
    let top = checks::count("top", request.top.unwrap_or(DEFAULT_TOP), MAX_TOP)?;
    apply_pending_changes(node, &name).await;
    let view = node.catalogue.view().restricted_to(scope);
    node.search_limiter
        .run(move || count(&Brain::open(view, &name)?, as_of.unwrap_or_else(now), top))
        .await
}

fn count(brain: &Brain, as_of: i64, top: usize) -> Result<OverviewReply> {
    let mut edges = EdgeCounts::default();
    let mut types = Counts::new();
    let mut incoming = Counts::new();
    let mut outgoing = Counts::new();
    brain.visit(|edge| {
        edges.total += 1;
        match LinkState::at_time(&edge, as_of) {
            LinkState::NotYetValid => edges.not_yet_valid += 1,
            LinkState::Retired => edges.invalidated += 1,
            LinkState::Live => {
                edges.live += 1;
                *types.entry(edge.kind).or_default() += 1;
                *incoming.entry(edge.dst).or_default() += 1;
                *outgoing.entry(edge.src).or_default() += 1;
            }
        }
    })?;
    let hubs = |counts: Counts| -> Result<Vec<Hub>> {
        let hubs = most_frequent_first(counts).take(top);
        hubs.map(|(id, live)| Ok(Hub { node: brain.describe(&id)?, id, live })).collect()
    };
    Ok(OverviewReply {
        brain: brain.name.clone(),
        exists: brain.exists(),
        as_of,
        notes: brain.notes(),
        edges,
        types: most_frequent_first(types).map(|(kind, live)| TypeCount { kind, live }).collect(),
        hubs: Hubs { incoming: hubs(incoming)?, outgoing: hubs(outgoing)? },
    })
}

fn most_frequent_first(counts: Counts) -> impl Iterator<Item = (String, u64)> {
    counts.into_iter().sorted_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)))
}
