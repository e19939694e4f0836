//! Traverses a brain breadth-first from a set of starting nodes, which are called seeds.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use xerj_api::{
    Direction, Edge, EgoReply, EgoRequest, LinkTypes, Neighbor, NodeKind, NotShown, ReachedEdge,
};

use super::brain::Brain;
use super::checks::{self, checked_name};
use super::folders::apply_pending_changes;
use super::link::{Link, LinkState};
use crate::access::AccessScope;
use crate::error::Result;
use crate::node::Node;
use crate::search::now;

const MAX_HOPS: usize = 2;
const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 10_000;

/// The maximum number of unknown seeds that get a note each. Finding similar names is expensive.
const MAX_SEEDS_NOTED: usize = 3;

/// The nodes that can be reached from a set of seeds.
pub(crate) struct ReachableNodes {
    /// The number of links between each node and the nearest seed. It is 0 for a seed.
    pub(crate) hops: HashMap<String, u8>,
    /// Notes that explain why fewer nodes may have been reached than expected.
    pub(crate) notes: Vec<String>,
}

/// The parameters of a traversal, which select the links to follow.
struct Traversal {
    hops: u8,
    direction: Direction,
    /// The link types to follow. An empty list means all types.
    types: Vec<String>,
    /// The time at which links must be valid, in epoch milliseconds.
    as_of: i64,
    include_expired: bool,
    /// The maximum number of links to return.
    limit: usize,
}

#[derive(Default)]
struct TraversalResult {
    /// The links that were followed, each with its hop number and its direction as seen from the
    /// end nearer to the seeds.
    links: Vec<(Link, u8, Direction)>,
    /// The nodes in the order in which they were reached, starting with the seeds.
    nodes: Vec<Neighbor>,
    not_shown: NotShown,
    /// Whether any link was found, even one that its type or time then excluded.
    found_any_link: bool,
}

/// Returns a node's ego graph: the links and nodes within a few hops of it.
pub(crate) async fn ego(
    node: &Arc<Node>,
    scope: &AccessScope,
    brain: &str,
    request: EgoRequest,
) -> Result<EgoReply> {
    let name = checked_name(brain)?.to_owned();
    let written = request.node.unwrap_or_default();
    checks::node("node", &written)?;
    let as_of = checks::time("as_of", request.as_of.as_ref())?;
    let limit = checks::count("limit", request.limit.unwrap_or(DEFAULT_LIMIT), MAX_LIMIT)?;
    let types = request.types.map(LinkTypes::into_names).unwrap_or_default();
    apply_pending_changes(node, &name).await;
    let view = node.catalogue.view().restricted_to(scope);
    let traversal = Traversal {
        direction: request.direction.unwrap_or_default(),
        as_of: as_of.unwrap_or_else(now),
        include_expired: request.include_expired.unwrap_or_default(),
        limit,
        ..Traversal::over_live_links(request.hops.unwrap_or(1), types)?
    };
    node.search_limiter.run(move || traversal.ego(&Brain::open(view, &name)?, &written)).await
}

/// Finds the nodes within `hops` live links of the seeds.
pub(crate) async fn reachable_nodes(
    node: &Arc<Node>,
    scope: &AccessScope,
    brain: &str,
    seeds: Vec<String>,
    hops: u8,
    types: Vec<String>,
) -> Result<ReachableNodes> {
    let name = checked_name(brain)?.to_owned();
    seeds.iter().try_for_each(|seed| checks::node("seeds", seed))?;
    let view = node.catalogue.view().restricted_to(scope);
    let traversal = Traversal::over_live_links(hops, types)?;
    node.search_limiter
        .run(move || {
            let brain = Brain::open(view, &name)?;
            let seeds =
                seeds.iter().map(|seed| brain.canonical_node_name(seed)).collect::<Result<_>>()?;
            let result = traversal.run(&brain, seeds)?;
            let mut notes = brain.notes();
            if brain.exists() {
                notes.extend(notes_on_seeds(&brain, &result)?);
            }
            let hops = result.nodes.into_iter().map(|node| (node.id, node.hop)).collect();
            Ok(ReachableNodes { hops, notes })
        })
        .await
}

impl Traversal {
    /// Returns an unlimited traversal, in both directions, of the links that are live now.
    fn over_live_links(hops: u8, types: Vec<String>) -> Result<Self> {
        checks::count("hops", hops.into(), MAX_HOPS)?;
        types.iter().try_for_each(|name| checks::link_type("types", name))?;
        let direction = Direction::Both;
        Ok(Self { hops, direction, types, as_of: now(), include_expired: false, limit: usize::MAX })
    }

    fn ego(&self, brain: &Brain, written: &str) -> Result<EgoReply> {
        let node = brain.canonical_node_name(written)?;
        let result = self.run(brain, vec![node.clone()])?;
        let mut notes = brain.notes();
        let mut close_names = Vec::new();
        if brain.exists() && !result.found_any_link && is_unknown(brain, &node)? {
            close_names = brain.similar_nodes(&node, true)?;
            notes.push(note_on_unknown("node", &node, &close_names));
        }
        let mut nodes = BTreeMap::new();
        for Neighbor { id, .. } in &result.nodes {
            nodes.insert(id.clone(), brain.describe(id)?);
        }
        let show = |(link, hop, direction)| {
            Ok(ReachedEdge { edge: brain.with_evidence(link)?, hop, direction })
        };
        Ok(EgoReply {
            brain: brain.name.clone(),
            node,
            as_of: self.as_of,
            notes,
            close_names,
            not_shown: result.not_shown,
            edges: result.links.into_iter().map(show).collect::<Result<_>>()?,
            neighbors: result.nodes.into_iter().filter(|node| node.hop > 0).collect(),
            nodes,
        })
    }

    fn run(&self, brain: &Brain, seeds: Vec<String>) -> Result<TraversalResult> {
        let mut result = TraversalResult::default();
        let mut seen_nodes = HashSet::new();
        let mut seen_links = HashSet::new();
        let seeds = seeds.into_iter().filter(|seed| seen_nodes.insert(seed.clone()));
        result.nodes.extend(seeds.map(|id| Neighbor { id, hop: 0 }));
        let mut explored = 0;
        while let Some(Neighbor { id, hop }) =
            result.nodes.get(explored).filter(|node| node.hop < self.hops).cloned()
        {
            xerj_proto::fault::check_cancelled()?;
            explored += 1;
            if result.links.len() >= self.limit {
                result.not_shown.unexplored_nodes += 1;
                continue;
            }
            for (link, direction) in self.links_of(brain, &id)? {
                result.found_any_link = true;
                let Link { edge, .. } = &link;
                let state = LinkState::at_time(edge, self.as_of);
                let is_wanted = self.types.is_empty() || self.types.contains(&edge.kind);
                if !is_wanted
                    || state == LinkState::NotYetValid
                    || !seen_links.insert(edge.edge_id.clone())
                {
                    continue;
                }
                if state == LinkState::Retired && !self.include_expired {
                    result.not_shown.expired += 1;
                } else if result.links.len() >= self.limit {
                    result.not_shown.edges += 1;
                } else {
                    let far_end = far_end(edge, direction);
                    if seen_nodes.insert(far_end.to_owned()) {
                        result.nodes.push(Neighbor { id: far_end.to_owned(), hop: hop + 1 });
                    }
                    result.links.push((link, hop + 1, direction));
                }
            }
        }
        Ok(result)
    }

    /// Returns a node's links with the most important first, since the limit drops the last ones.
    /// The order is by state, then outgoing before incoming, then by weight, then stored before
    /// derived.
    fn links_of(&self, brain: &Brain, node: &str) -> Result<Vec<(Link, Direction)>> {
        let mut links = Vec::new();
        for direction in [Direction::Out, Direction::In] {
            if [direction, Direction::Both].contains(&self.direction) {
                links.extend(
                    brain.links(node, direction)?.into_iter().map(|link| (link, direction)),
                );
            }
        }
        let category = |(link, direction): &(Link, Direction)| {
            (LinkState::at_time(&link.edge, self.as_of), *direction == Direction::In)
        };
        links.sort_by(|a, b| {
            let one = &a.0.edge;
            let other = &b.0.edge;
            (category(a).cmp(&category(b)))
                .then(other.weight.total_cmp(&one.weight))
                .then(one.derived.cmp(&other.derived))
                .then_with(|| far_end(one, a.1).cmp(far_end(other, b.1)))
                .then_with(|| (&one.kind, one.valid_at).cmp(&(&other.kind, other.valid_at)))
        });
        Ok(links)
    }
}

/// Returns notes on the seeds that are unknown, or on the lack of any live link from the seeds.
fn notes_on_seeds(brain: &Brain, result: &TraversalResult) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let mut unknown = 0;
    for Neighbor { id, .. } in result.nodes.iter().take_while(|node| node.hop == 0) {
        if !is_unknown(brain, id)? {
            continue;
        }
        unknown += 1;
        if unknown <= MAX_SEEDS_NOTED {
            notes.push(note_on_unknown("seed", id, &brain.similar_nodes(id, true)?));
        }
    }
    if unknown > MAX_SEEDS_NOTED {
        notes.push(format!("{unknown} seeds are unknown in total"));
    } else if unknown == 0 && result.links.is_empty() {
        let note = "the seeds have no live link of the requested types; ego lists a node's links";
        notes.push(note.into());
    }
    Ok(notes)
}

fn note_on_unknown(role: &str, node: &str, close_names: &[String]) -> String {
    let remedy = match close_names.first() {
        Some(closest) => format!("did you mean [{closest}]?"),
        None => "the overview lists the most linked nodes".to_owned(),
    };
    format!("the {role} [{node}] is unknown to this brain; {remedy}")
}

/// Returns the node that is reached by following `edge` in `direction`.
fn far_end(edge: &Edge, direction: Direction) -> &str {
    if direction == Direction::In { &edge.src } else { &edge.dst }
}

/// Returns whether a node is neither a memory nor a file, and has no links.
fn is_unknown(brain: &Brain, node: &str) -> Result<bool> {
    Ok(brain.describe(node)?.kind == NodeKind::Unknown
        && brain.links(node, Direction::Out)?.is_empty()
        && brain.links(node, Direction::In)?.is_empty())
}
