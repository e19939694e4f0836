//! `/_graph`: the links of a brain.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A moment as a request gives it. Replies give epoch milliseconds.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "a time must be whole epoch milliseconds or RFC 3339")]
pub enum Time {
    /// Epoch milliseconds.
    Millis(i64),
    /// RFC 3339, or epoch milliseconds in digits.
    Text(String),
}

/// What a link rests on.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    /// The words that say it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Where they are, such as a file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// In bytes from the start of the source's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// Counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// `POST /_graph/{brain}/link`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct LinkRequest {
    /// A memory's id, a file's path, or any other name.
    pub src: String,
    /// The same.
    pub dst: String,
    /// What `src` is to `dst`.
    #[serde(rename = "type")]
    pub kind: String,
    /// What it rests on.
    pub evidence: Option<Evidence>,
    /// From 0 to 1; by default 1.
    pub weight: Option<f64>,
    /// From 0 to 1; by default 1.
    pub confidence: Option<f64>,
    /// Since when it holds; by default now.
    pub valid_at: Option<Time>,
}

/// The reply to a [`LinkRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Linked {
    /// To retire it by.
    pub edge_id: String,
    /// False if the brain had it.
    pub created: bool,
    /// The link as it now stands.
    pub edge: Edge,
    /// Its two ends.
    pub nodes: BTreeMap<String, GraphNode>,
    /// The ends that are neither a memory nor a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown_nodes: Vec<String>,
    /// What the caller may not expect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// `DELETE /_graph/{brain}/link/{edge_id}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct UnlinkRequest {
    /// When it ceased to hold; by default now.
    pub invalid_at: Option<Time>,
}

/// The reply to an [`UnlinkRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Unlinked {
    /// As it was asked for.
    pub edge_id: String,
    /// Whether this request retired it.
    pub invalidated: bool,
    /// The time that this request gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalid_at: Option<i64>,
    /// The time that it had, and keeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub already_invalid_at: Option<i64>,
}

/// One link.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Edge {
    /// Follows from `src`, `type`, `dst` and `valid_at`.
    pub edge_id: String,
    /// The node that it leaves.
    pub src: String,
    /// The node that it reaches.
    pub dst: String,
    /// What `src` is to `dst`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The first millisecond in which it holds.
    pub valid_at: i64,
    /// The first in which it no longer does.
    pub invalid_at: Option<i64>,
    /// From 0 to 1.
    pub weight: f64,
    /// From 0 to 1.
    pub confidence: f64,
    /// The first that was given.
    pub evidence: Option<Evidence>,
    /// What repeats have added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub more_evidence: Vec<Evidence>,
    /// `autoindex` read it from a file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub derived: bool,
}

/// Which of a node's links.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Those that leave it.
    Out,
    /// Those that reach it.
    In,
    /// All.
    #[default]
    Both,
}

/// `GET /_graph/{brain}/ego`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct EgoRequest {
    /// An id, or a file's path.
    pub node: Option<String>,
    /// 1 or 2; by default 1.
    pub hops: Option<u8>,
    /// By default both.
    pub direction: Option<Direction>,
    /// Only links of these types.
    pub types: Option<LinkTypes>,
    /// How many links to show; by default 100.
    pub limit: Option<usize>,
    /// By default now.
    pub as_of: Option<Time>,
    /// Also the links that were retired by then.
    pub include_expired: Option<bool>,
}

/// Some types of link.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "types must be a list of names, or names joined by commas")]
pub enum LinkTypes {
    /// One an item.
    List(Vec<String>),
    /// Joined by commas.
    Joined(String),
}

/// The reply to an [`EgoRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ego {
    /// As it was asked for.
    pub brain: String,
    /// As links name it.
    pub node: String,
    /// The moment that the reply is true of.
    pub as_of: i64,
    /// What the caller may not expect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// For a node that the brain does not know: what may have been meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub close_names: Vec<String>,
    /// What was left out.
    pub not_shown: NotShown,
    /// By hop. Of one node: live before retired, outgoing before incoming, the heaviest first.
    pub edges: Vec<ReachedEdge>,
    /// The other nodes of those links.
    pub neighbors: Vec<Neighbor>,
    /// The node and its neighbours, by id.
    pub nodes: BTreeMap<String, GraphNode>,
}

/// A link, and how a walk came to it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReachedEdge {
    /// The link.
    #[serde(flatten)]
    pub edge: Edge,
    /// 1 for the node's own links.
    pub hop: u8,
    /// As seen from the end that is nearer to the node.
    pub direction: Direction,
}

/// A node that a walk came to.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Neighbor {
    /// As links name it.
    pub id: String,
    /// How many links away it is.
    pub hop: u8,
}

/// What an [`Ego`] leaves out.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct NotShown {
    /// Links past the limit.
    pub edges: usize,
    /// Retired links, which `include_expired` shows.
    pub expired: usize,
    /// Neighbours whose own links were not looked at, since the limit was reached.
    pub unexplored_nodes: usize,
}

/// What a node is.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct GraphNode {
    /// What it stands for.
    pub kind: NodeKind,
    /// A note's title, another file's name, or the start of a memory's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A file's path in its folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The index that holds a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<String>,
}

/// What a node stands for.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    /// A memory of the namespace that has the brain's name.
    Memory,
    /// A file of one of the brain's folders.
    File,
    /// A file that such a folder has had.
    RemovedFile,
    /// A name that only links have.
    Unknown,
}

/// `GET /_graph/{brain}/overview`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OverviewRequest {
    /// By default now.
    pub as_of: Option<Time>,
    /// How many hubs to show in each direction; by default 10.
    pub top: Option<usize>,
}

/// The reply to an [`OverviewRequest`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Overview {
    /// As it was asked for.
    pub brain: String,
    /// Whether it has links, memories or a folder.
    pub exists: bool,
    /// The moment that the reply is true of.
    pub as_of: i64,
    /// What the caller may not expect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// How many links it has.
    pub edges: EdgeCounts,
    /// The types of its live links, the commonest first.
    pub types: Vec<TypeCount>,
    /// The nodes with the most live links.
    pub hubs: Hubs,
}

/// The links of a brain, by their state at one moment.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct EdgeCounts {
    /// The sum of the others.
    pub total: u64,
    /// Those that hold.
    pub live: u64,
    /// Those that were retired by then.
    pub invalidated: u64,
    /// Those whose `valid_at` is later.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub not_yet_valid: u64,
}

/// How common a type is.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TypeCount {
    /// The type.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its live links.
    pub live: u64,
}

/// The nodes with the most live links.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Hubs {
    /// By those that reach them.
    #[serde(rename = "in")]
    pub incoming: Vec<Hub>,
    /// By those that leave them.
    #[serde(rename = "out")]
    pub outgoing: Vec<Hub>,
}

/// One of [`Hubs`].
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Hub {
    /// As links name it.
    pub id: String,
    /// Its live links in that direction.
    pub live: u64,
    /// What it is.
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
    /// Each name.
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
