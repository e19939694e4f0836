//! Follows links outwards from nodes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use xerj_api::{
    Direction, Edge, Ego, EgoRequest, LinkTypes, Neighbor, NodeKind, NotShown, ReachedEdge,
};

use super::brain::{Brain, Link, State};
use super::checks::{
    checked_name, {self},
};
use super::folders::catch_up;
use crate::access::Scope;
use crate::error::Result;
use crate::node::Node;
use crate::search::now;

const MAX_HOPS: usize = 2;
const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 10_000;

/// Close names are costly, so only this many unknown seeds get a note of their own.
const MAX_SEEDS_NOTED: usize = 3;

/// What links lead to from some seeds.
pub(crate) struct Reach {
    /// Each node's distance. A seed's is 0.
    pub(crate) hops: HashMap<String, u8>,
    /// Why there may be fewer than were expected.
    pub(crate) notes: Vec<String>,
}

/// Which links a walk follows.
struct Walk {
    hops: u8,
    direction: Direction,
    /// Empty for all.
    types: Vec<String>,
    as_of: i64,
    include_expired: bool,
    limit: usize,
}

#[derive(Default)]
struct Walked {
    /// Each with its hop, and its direction from the nearer end.
    links: Vec<(Link, u8, Direction)>,
    /// In the order in which they were reached, from the seeds on.
    nodes: Vec<Neighbor>,
    not_shown: NotShown,
    /// Also of another type or time.
    met_any_link: bool,
}

pub(crate) async fn ego(
    node: &Arc<Node>,
    scope: &Scope,
    brain: &str,
    request: EgoRequest,
) -> Result<Ego> {
    let name = checked_name(brain)?.to_owned();
    let written = request.node.unwrap_or_default();
    checks::node("node", &written)?;
    let as_of = checks::time("as_of", request.as_of.as_ref())?;
    let limit = checks::count("limit", request.limit.unwrap_or(DEFAULT_LIMIT), MAX_LIMIT)?;
    let types = request.types.map(LinkTypes::into_names).unwrap_or_default();
    catch_up(node, &name).await;
    let view = node.catalogue.view().narrowed(scope);
    let walk = Walk {
        direction: request.direction.unwrap_or_default(),
        as_of: as_of.unwrap_or_else(now),
        include_expired: request.include_expired.unwrap_or_default(),
        limit,
        ..Walk::of_live_links(request.hops.unwrap_or(1), types)?
    };
    node.searches.run(move || walk.ego(&Brain::open(view, &name)?, &written)).await
}

/// Finds the nodes within `hops` live links of the seeds.
pub(crate) async fn reach(
    node: &Arc<Node>,
    scope: &Scope,
    brain: &str,
    seeds: Vec<String>,
    hops: u8,
    types: Vec<String>,
) -> Result<Reach> {
    let name = checked_name(brain)?.to_owned();
    seeds.iter().try_for_each(|seed| checks::node("seeds", seed))?;
    let (view, walk) = (node.catalogue.view().narrowed(scope), Walk::of_live_links(hops, types)?);
    node.searches
        .run(move || {
            let brain = Brain::open(view, &name)?;
            let seeds = seeds.iter().map(|seed| brain.node_named(seed)).collect::<Result<_>>()?;
            let walked = walk.run(&brain, seeds)?;
            let mut notes = brain.notes();
            if brain.exists() {
                notes.extend(notes_on_seeds(&brain, &walked)?);
            }
            Ok(Reach { hops: walked.nodes.into_iter().map(|it| (it.id, it.hop)).collect(), notes })
        })
        .await
}

impl Walk {
    fn of_live_links(hops: u8, types: Vec<String>) -> Result<Self> {
        checks::count("hops", hops.into(), MAX_HOPS)?;
        types.iter().try_for_each(|name| checks::link_type("types", name))?;
        let direction = Direction::Both;
        Ok(Self { hops, direction, types, as_of: now(), include_expired: false, limit: usize::MAX })
    }

    fn ego(&self, brain: &Brain, written: &str) -> Result<Ego> {
        let node = brain.node_named(written)?;
        let walked = self.run(brain, vec![node.clone()])?;
        let (mut notes, mut close_names) = (brain.notes(), Vec::new());
        if brain.exists() && !walked.met_any_link && is_unknown(brain, &node)? {
            close_names = brain.close_nodes(&node, true)?;
            notes.push(note_on_unknown("node", &node, &close_names));
        }
        let mut nodes = BTreeMap::new();
        for Neighbor { id, .. } in &walked.nodes {
            nodes.insert(id.clone(), brain.describe(id)?);
        }
        let show = |(link, hop, direction)| {
            Ok(ReachedEdge { edge: brain.with_evidence(link)?, hop, direction })
        };
        Ok(Ego {
            brain: brain.name.clone(),
            node,
            as_of: self.as_of,
            notes,
            close_names,
            not_shown: walked.not_shown,
            edges: walked.links.into_iter().map(show).collect::<Result<_>>()?,
            neighbors: walked.nodes.into_iter().filter(|node| node.hop > 0).collect(),
            nodes,
        })
    }

    fn run(&self, brain: &Brain, seeds: Vec<String>) -> Result<Walked> {
        let mut walked = Walked::default();
        let (mut met_nodes, mut met_links) = (HashSet::new(), HashSet::new());
        let seeds = seeds.into_iter().filter(|seed| met_nodes.insert(seed.clone()));
        walked.nodes.extend(seeds.map(|id| Neighbor { id, hop: 0 }));
        let mut explored = 0;
        while let Some(Neighbor { id, hop }) =
            walked.nodes.get(explored).filter(|node| node.hop < self.hops).cloned()
        {
            xerj_proto::fault::check_cancelled()?;
            explored += 1;
            if walked.links.len() >= self.limit {
                walked.not_shown.unexplored_nodes += 1;
                continue;
            }
            for (link, direction) in self.links_of(brain, &id)? {
                walked.met_any_link = true;
                let Link { edge, .. } = &link;
                let state = State::of(edge, self.as_of);
                let is_wanted = self.types.is_empty() || self.types.contains(&edge.kind);
                if !is_wanted
                    || state == State::NotYetValid
                    || !met_links.insert(edge.edge_id.clone())
                {
                    continue;
                }
                if state == State::Retired && !self.include_expired {
                    walked.not_shown.expired += 1;
                } else if walked.links.len() >= self.limit {
                    walked.not_shown.edges += 1;
                } else {
                    let far_end = far_end(edge, direction);
                    if met_nodes.insert(far_end.to_owned()) {
                        walked.nodes.push(Neighbor { id: far_end.to_owned(), hop: hop + 1 });
                    }
                    walked.links.push((link, hop + 1, direction));
                }
            }
        }
        Ok(walked)
    }

    /// Those that matter most come first, since a limit cuts the last.
    fn links_of(&self, brain: &Brain, node: &str) -> Result<Vec<(Link, Direction)>> {
        let mut links = Vec::new();
        for direction in [Direction::Out, Direction::In] {
            if [direction, Direction::Both].contains(&self.direction) {
                links.extend(brain.links(node, direction)?.into_iter().map(|it| (it, direction)));
            }
        }
        let class = |(link, direction): &(Link, Direction)| {
            (State::of(&link.edge, self.as_of), *direction == Direction::In)
        };
        links.sort_by(|a, b| {
            let (one, other) = (&a.0.edge, &b.0.edge);
            (class(a).cmp(&class(b)))
                .then(other.weight.total_cmp(&one.weight))
                .then(one.derived.cmp(&other.derived))
                .then_with(|| far_end(one, a.1).cmp(far_end(other, b.1)))
                .then_with(|| (&one.kind, one.valid_at).cmp(&(&other.kind, other.valid_at)))
        });
        Ok(links)
    }
}

fn notes_on_seeds(brain: &Brain, walked: &Walked) -> Result<Vec<String>> {
    let (mut notes, mut unknown) = (Vec::new(), 0);
    for Neighbor { id, .. } in walked.nodes.iter().take_while(|node| node.hop == 0) {
        if !is_unknown(brain, id)? {
            continue;
        }
        unknown += 1;
        if unknown <= MAX_SEEDS_NOTED {
            notes.push(note_on_unknown("seed", id, &brain.close_nodes(id, true)?));
        }
    }
    if unknown > MAX_SEEDS_NOTED {
        notes.push(format!("{unknown} seeds are unknown in all"));
    } else if unknown == 0 && walked.links.is_empty() {
        let note =
            "the seeds have no live link, or none of [graph.types]; ego lists a node's links";
        notes.push(note.into());
    }
    Ok(notes)
}

fn note_on_unknown(role: &str, node: &str, close_names: &[String]) -> String {
    let cure = match close_names.first() {
        Some(closest) => format!("did you mean [{closest}]?"),
        None => "the overview lists its hubs".to_owned(),
    };
    format!("the {role} [{node}] is unknown to this brain; {cure}")
}

fn far_end(edge: &Edge, direction: Direction) -> &str {
    if direction == Direction::In { &edge.src } else { &edge.dst }
}

fn is_unknown(brain: &Brain, node: &str) -> Result<bool> {
    Ok(brain.describe(node)?.kind == NodeKind::Unknown
        && brain.links(node, Direction::Out)?.is_empty()
        && brain.links(node, Direction::In)?.is_empty())
}
