//! Defines the bodies of the `/_graph` routes.
//!
//! A brain is a named graph whose nodes are memories, files or arbitrary names. Each link holds
//! during a span of time. A link that has ended is called retired, and is kept so that the graph
//! can be queried at an earlier time.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A point in time as a request gives it. Replies always use epoch milliseconds.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "a time must be whole epoch milliseconds or RFC 3339")]
pub enum Time {
    /// A number of epoch milliseconds.
    Millis(i64),
    /// An RFC 3339 timestamp, or epoch milliseconds as a string of digits.
    Text(String),
}

/// The source that supports a link.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    /// The text that states the link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Where the text comes from, such as the path of a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The byte offset of the quote in the source's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The line of the quote, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// The body of `POST /_graph/{brain}/link`, which creates a link.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct LinkRequest {
    /// The source node: a memory's id, a file's path, or any other name.
    pub src: String,
    /// The destination node, in the same form as `src`.
    pub dst: String,
    /// The type of the link, which says how `src` relates to `dst`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The source that supports the link.
    pub evidence: Option<Evidence>,
    /// The strength of the link, from 0 to 1. The default is 1.
    pub weight: Option<f64>,
    /// The confidence in the link, from 0 to 1. The default is 1.
    pub confidence: Option<f64>,
    /// The time from which the link holds. The default is now.
    pub valid_at: Option<Time>,
}

/// The reply to a [`LinkRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LinkReply {
    /// The id of the link, which is needed to retire it.
    pub edge_id: String,
    /// Whether the link is new. It is false if the brain already had the link.
    pub created: bool,
    /// The current state of the link.
    pub edge: Edge,
    /// The two nodes of the link, by id.
    pub nodes: BTreeMap<String, GraphNode>,
    /// Those of the two nodes that are neither a memory nor a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_nodes: Vec<String>,
    /// Notes on anything that the caller may not expect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The arguments of `DELETE /_graph/{brain}/link/{edge_id}`, which retires a link.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct UnlinkRequest {
    /// The time at which the link stopped holding. The default is now.
    pub invalid_at: Option<Time>,
}

/// The reply to an [`UnlinkRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct UnlinkReply {
    /// The id from the request.
    pub edge_id: String,
    /// Whether this request retired the link.
    pub invalidated: bool,
    /// The end time that this request set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalid_at: Option<i64>,
    /// The end time that the link keeps, if it was already retired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub already_invalid_at: Option<i64>,
}

/// A directed link between two nodes.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Edge {
    /// The id, which is derived from `src`, `type`, `dst` and `valid_at`.
    pub edge_id: String,
    /// The source node.
    pub src: String,
    /// The destination node.
    pub dst: String,
    /// The type of the link, which says how `src` relates to `dst`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The first epoch millisecond in which the link holds.
    pub valid_at: i64,
    /// The first epoch millisecond in which the link no longer holds, if it is retired.
    pub invalid_at: Option<i64>,
    /// The strength of the link, from 0 to 1.
    pub weight: f64,
    /// The confidence in the link, from 0 to 1.
    pub confidence: f64,
    /// The first evidence that was given for the link.
    pub evidence: Option<Evidence>,
    /// The evidence that later requests for the same link added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_evidence: Vec<Evidence>,
    /// Whether `autoindex` derived the link from a file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub derived: bool,
}

/// The direction of links, as seen from a node.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The links that leave the node.
    Out,
    /// The links that point to the node.
    In,
    /// The links in both directions.
    #[default]
    Both,
}

/// The arguments of `GET /_graph/{brain}/ego`, which returns the neighbourhood (the ego graph) of
/// one node.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct EgoRequest {
    /// The node to start from, given as an id or a file's path.
    pub node: Option<String>,
    /// The number of links to follow, which is 1 or 2. The default is 1.
    pub hops: Option<u8>,
    /// The direction in which to follow links. The default is both.
    pub direction: Option<Direction>,
    /// The types of link to follow. The default is all types.
    pub types: Option<LinkTypes>,
    /// The maximum number of links to return. The default is 100.
    pub limit: Option<usize>,
    /// The time at which to view the graph. The default is now.
    pub as_of: Option<Time>,
    /// Whether to include the links that were retired by that time.
    pub include_expired: Option<bool>,
}

/// A list of link types, in either of two forms.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "types must be a list of names, or names joined by commas")]
pub enum LinkTypes {
    /// A JSON array of names.
    List(Vec<String>),
    /// One string of comma-separated names.
    Joined(String),
}

/// The reply to an [`EgoRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct EgoReply {
    /// The name of the brain in the request.
    pub brain: String,
    /// The id of the starting node, as links spell it.
    pub node: String,
    /// The time that the reply describes, in epoch milliseconds.
    pub as_of: i64,
    /// Notes on anything that the caller may not expect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Similar node names, if the brain does not know the requested node.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub close_names: Vec<String>,
    /// The numbers of links and nodes that the reply omits.
    pub not_shown: NotShown,
    /// The links, ordered by hop. For each node, live links come before retired ones, outgoing
    /// before incoming, and higher weights first.
    pub edges: Vec<ReachedEdge>,
    /// The nodes that those links lead to.
    pub neighbors: Vec<Neighbor>,
    /// The starting node and its neighbours, by id.
    pub nodes: BTreeMap<String, GraphNode>,
}

/// A link that a traversal followed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReachedEdge {
    /// The link itself.
    #[serde(flatten)]
    pub edge: Edge,
    /// The hop at which the link was reached. It is 1 for the starting node's own links.
    pub hop: u8,
    /// The direction of the link, as seen from the end that is nearer to the starting node.
    pub direction: Direction,
}

/// A node that a traversal reached.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Neighbor {
    /// The id of the node, as links spell it.
    pub id: String,
    /// The number of links between the starting node and this one.
    pub hop: u8,
}

/// The numbers of links and nodes that an [`EgoReply`] omits.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct NotShown {
    /// The number of links beyond the limit.
    pub edges: usize,
    /// The number of retired links, which `include_expired` would show.
    pub expired: usize,
    /// The number of neighbours whose own links were not examined, because the limit was reached.
    pub unexplored_nodes: usize,
}

/// The description of a node.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct GraphNode {
    /// What the node represents.
    pub kind: NodeKind,
    /// A note's title, another file's name, or the start of a memory's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// For a file, its path within the indexed folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For a file, the name of the index that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<String>,
}

/// What a node represents.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    /// A memory in the namespace that has the same name as the brain.
    Memory,
    /// A file in one of the brain's folders.
    File,
    /// A file that has been removed from one of those folders.
    RemovedFile,
    /// A name that occurs only in links.
    Unknown,
}

/// The arguments of `GET /_graph/{brain}/overview`, which summarises a brain.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OverviewRequest {
    /// The time at which to view the graph. The default is now.
    pub as_of: Option<Time>,
    /// The number of hubs to return for each direction. The default is 10.
    pub top: Option<usize>,
}

/// The reply to an [`OverviewRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct OverviewReply {
    /// The name of the brain in the request.
    pub brain: String,
    /// Whether the brain has any links, memories or folders.
    pub exists: bool,
    /// The time that the reply describes, in epoch milliseconds.
    pub as_of: i64,
    /// Notes on anything that the caller may not expect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The numbers of links in each state.
    pub edges: EdgeCounts,
    /// The types of the live links, with the most common first.
    pub types: Vec<TypeCount>,
    /// The nodes with the most live links.
    pub hubs: Hubs,
}

/// The numbers of links in a brain, by their state at one point in time.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EdgeCounts {
    /// The sum of the other three counts.
    pub total: u64,
    /// The number of links that hold at that time.
    pub live: u64,
    /// The number of links that were retired by that time.
    pub invalidated: u64,
    /// The number of links whose `valid_at` is after that time.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_yet_valid: u64,
}

/// The number of live links of one type.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TypeCount {
    /// The link type.
    #[serde(rename = "type")]
    pub kind: String,
    /// The number of live links of this type.
    pub live: u64,
}

/// The nodes with the most live links.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Hubs {
    /// The nodes with the most incoming links.
    #[serde(rename = "in")]
    pub incoming: Vec<Hub>,
    /// The nodes with the most outgoing links.
    #[serde(rename = "out")]
    pub outgoing: Vec<Hub>,
}

/// A node that has many live links.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Hub {
    /// The id of the node, as links spell it.
    pub id: String,
    /// The number of its live links in the direction of the list that it is in.
    pub live: u64,
    /// The description of the node.
    #[serde(flatten)]
    pub node: GraphNode,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl FromStr for Time {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self::Text(text.to_owned()))
    }
}

impl FromStr for Direction {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "out" => Ok(Self::Out),
            "in" => Ok(Self::In),
            "both" => Ok(Self::Both),
            _ => Err("use out, in or both"),
        }
    }
}

impl LinkTypes {
    /// Returns the type names as a list.
    pub fn into_names(self) -> Vec<String> {
        match self {
            Self::List(names) => names,
            Self::Joined(names) => {
                let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
                names.map(String::from).collect()
            }
        }
    }
}
