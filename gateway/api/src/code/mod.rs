//! The code tools: `POST /{index}/_NAME`, each with a request and a kind of hit.
//!
//! In every request `path` is a file, a folder or a glob to stay within, and `exclude` is one to
//! leave out. In every hit `path` is relative to the indexed folder, and `text` is the file's own
//! lines, unnumbered and without the last line's end.

mod location;

use serde::{Deserialize, Serialize};

pub use self::location::Location;
use crate::{LeftOut, Progress, RunState};

/// The most that `limit` may be.
pub const MAX_LIMIT: usize = 10_000;

/// The request of a code tool, which names its route and its reply.
pub trait CodeRequest: Serialize + for<'a> Deserialize<'a> {
    /// The route is `_NAME`, and the MCP tool `xerj_NAME`.
    const NAME: &str;
    /// Each of `hits`.
    type Hit: Cites + Serialize + for<'a> Deserialize<'a>;
    /// What the reply says beside its hits.
    type Summary: Default + Serialize + for<'a> Deserialize<'a>;
}

/// A hit, which is a claim about a file.
pub trait Cites {
    /// The index, and the path within its folder.
    fn file(&self) -> (&str, &str);
}

/// The reply to a request.
pub type ReplyTo<R> = Reply<<R as CodeRequest>::Hit, <R as CodeRequest>::Summary>;

/// What every code tool answers.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Reply<H, S = NoSummary> {
    /// Up to `limit` of them, the most useful first.
    pub hits: Vec<H>,
    /// How many there are, also past `limit`.
    pub total: u64,
    /// Counting stopped early, so there may be more than `total`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub total_is_lower_bound: bool,
    /// The tool's own part.
    #[serde(flatten)]
    pub summary: S,
    /// Close names, when little or nothing was found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// How far each index that was asked can be trusted.
    #[serde(default)]
    pub indices: Vec<IndexState>,
}

impl<H, S: Default> Reply<H, S> {
    /// With nothing more to say.
    pub fn new(hits: Vec<H>, total: u64) -> Self {
        Self {
            hits,
            total,
            total_is_lower_bound: false,
            summary: S::default(),
            suggestions: Vec::new(),
            indices: Vec::new(),
        }
    }
}

/// For a tool whose hits say all.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct NoSummary {}

/// How far an index can be trusted to say what the disk says.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct IndexState {
    /// Its name.
    pub index: String,
    /// The folder that its paths are relative to.
    pub folder: String,
    /// Unless this is `completed`, files are missing.
    pub state: RunState,
    /// Present while a run is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// Whether the node follows all of the folder.
    pub watched: bool,
    /// For a folder that is not watched, the time since its last complete run started. For one that
    /// is polled and too large to walk for each request, the time since the last poll. Files that
    /// are cited were checked; others may have changed since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_ms: Option<u64>,
    /// The folder is watched, and has changes that are not in this answer yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub behind: bool,
    /// Cited files that differ from the disk, and could not be read again in time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<String>,
    /// The answer rests on files that others read for the node, which it could not check against the disk.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// The shard that this node indexes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The shards whose files may be missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished_shards: Vec<String>,
    /// Files in the index.
    pub files: u64,
    /// Files that should have been readable and were not searched.
    pub junk_files: u64,
    /// Files whose text is searched, and some or all of whose definitions and uses are missing.
    pub text_only_files: u64,
    /// In a reply without hits: the rules that kept part of the folder from being searched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// If the index is damaged and was not searched: how, and what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damage: Option<String>,
}
