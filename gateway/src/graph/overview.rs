//! Counts the links of a brain.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use xerj_api::{EdgeCounts, Hub, Hubs, Overview, OverviewRequest, TypeCount};

use super::brain::{Brain, State};
use super::checks::{
    checked_name, {self},
};
use super::folders::catch_up;
use crate::access::Scope;
use crate::error::Result;
use crate::node::Node;
use crate::search::now;

const DEFAULT_TOP: usize = 10;
const MAX_TOP: usize = 1000;

type Counts = HashMap<String, u64>;

pub(crate) async fn overview(
    node: &Arc<Node>,
    scope: &Scope,
    brain: &str,
    request: OverviewRequest,
) -> Result<Overview> {
    let name = checked_name(brain)?.to_owned();
    let as_of = checks::time("as_of", request.as_of.as_ref())?;
    let top = checks::count("top", request.top.unwrap_or(DEFAULT_TOP), MAX_TOP)?;
    catch_up(node, &name).await;
    let view = node.catalogue.view().narrowed(scope);
    node.searches
        .run(move || count(&Brain::open(view, &name)?, as_of.unwrap_or_else(now), top))
        .await
}

fn count(brain: &Brain, as_of: i64, top: usize) -> Result<Overview> {
    let mut edges = EdgeCounts::default();
    let (mut types, mut incoming, mut outgoing) = (Counts::new(), Counts::new(), Counts::new());
    brain.visit(|edge| {
        edges.total += 1;
        match State::of(&edge, as_of) {
            State::NotYetValid => edges.not_yet_valid += 1,
            State::Retired => edges.invalidated += 1,
            State::Live => {
                edges.live += 1;
                *types.entry(edge.kind).or_default() += 1;
                *incoming.entry(edge.dst).or_default() += 1;
                *outgoing.entry(edge.src).or_default() += 1;
            }
        }
    })?;
    let hubs = |counts: Counts| -> Result<Vec<Hub>> {
        let hubs = commonest_first(counts).take(top);
        hubs.map(|(id, live)| Ok(Hub { node: brain.describe(&id)?, id, live })).collect()
    };
    Ok(Overview {
        brain: brain.name.clone(),
        exists: brain.exists(),
        as_of,
        notes: brain.notes(),
        edges,
        types: commonest_first(types).map(|(kind, live)| TypeCount { kind, live }).collect(),
        hubs: Hubs { incoming: hubs(incoming)?, outgoing: hubs(outgoing)? },
    })
}

fn commonest_first(counts: Counts) -> impl Iterator<Item = (String, u64)> {
    counts.into_iter().sorted_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)))
}
