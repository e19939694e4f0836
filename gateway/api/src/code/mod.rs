//! Defines what the code tools share. Each tool is served at `POST /{index}/_NAME` and has its own
//! request and hit types.
//!
//! In a request, `path` is a file, a directory or a glob to search within, and `exclude` is one to
//! leave out. In a hit, `path` is relative to the indexed folder, and `text` holds the file's own
//! lines, without line numbers and without the final line ending.

mod location;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::location::Location;
use crate::{ExclusionCount, RunProgress, RunState};

/// The maximum value of a request's `limit` argument.
pub const MAX_LIMIT: usize = 10_000;

/// The request of a code tool. It determines the tool's route and the type of its reply.
pub trait CodeRequest: Serialize + for<'a> Deserialize<'a> {
    /// The name of the tool. Its route is `_NAME`, and its MCP tool is `xerj_NAME`.
    const NAME: &str;
    /// The type of each hit in the reply.
    type Hit: Cites + Serialize + for<'a> Deserialize<'a>;
    /// The type of the tool-specific fields that the reply has in addition to its hits.
    type Summary: Default + Serialize + for<'a> Deserialize<'a>;
}

/// A hit that refers to a file, which the gateway checks against the disk.
pub trait Cites {
    /// Returns the name of the index, and the path of the file within the indexed folder.
    fn file(&self) -> (&str, &str);
}

/// The type of the reply to the request type `R`.
pub type ReplyTo<R> = Reply<<R as CodeRequest>::Hit, <R as CodeRequest>::Summary>;

/// The reply of any code tool.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Reply<H, S = NoSummary> {
    /// Up to `limit` hits, with the most useful first.
    pub hits: Vec<H>,
    /// The total number of hits, including those beyond `limit`.
    pub total: u64,
    /// Whether counting stopped early, so that there may be more hits than `total`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub total_is_lower_bound: bool,
    /// The tool-specific fields.
    #[serde(flatten)]
    pub summary: S,
    /// Similar names to try, when little or nothing was found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// The freshness and completeness of each index that was searched.
    #[serde(default)]
    pub indices: Vec<IndexState>,
}

impl<H, S: Default> Reply<H, S> {
    /// Creates a reply with a default summary, and no suggestions or index states.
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

/// The summary of a tool whose reply has no extra fields.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct NoSummary {}

/// Describes how closely an index matches the files on disk.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct IndexState {
    /// The name of the index.
    pub index: String,
    /// The indexed folder, to which the paths of hits are relative.
    pub folder: String,
    /// The state of the latest run. Files may be missing unless it is `completed`, or
    /// `searched_on_disk` is present.
    pub state: RunState,
    /// The progress of the run. It is present only while a run is in progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<RunProgress>,
    /// Whether the node watches the whole folder for changes.
    pub watched: bool,
    /// The age of the index in milliseconds. For an unwatched folder, this is the time since its
    /// last complete run started. For a polled folder that is too large to walk for each request,
    /// it is the time since the last poll. Cited files were checked, but others may have changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age_ms: Option<u64>,
    /// Whether the folder is watched and has changes that this answer does not reflect yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub behind: bool,
    /// The number of files that the index does not have yet, and that were searched on disk. It is
    /// present only if none was left out, so that the answer is complete even during a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_on_disk: Option<u64>,
    /// The cited files that have changed on disk and could not be indexed again in time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<String>,
    /// Whether the answer relies on files that another machine read, which the node could not check
    /// against the disk.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// The shard that this node indexes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The shards whose files may be missing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished_shards: Vec<String>,
    /// The number of files in the index.
    pub files: u64,
    /// The number of files that were not searched because they were unexpectedly unreadable.
    pub junk_files: u64,
    /// The first few of the `junk_files`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub first_junk_files: Vec<UnreadFile>,
    /// The number of archives that were not searched in full. It is present only in a reply that
    /// cites nothing but documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread_archives: Option<u64>,
    /// The first of the `unread_archives`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_unread_archive: Option<UnreadFile>,
    /// The number of files whose text is searched, but whose definitions and uses are partly or
    /// wholly missing.
    pub text_only_files: u64,
    /// The rules that excluded part of the folder from the index. They are listed only in a reply
    /// without hits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<ExclusionCount>,
    /// A description of the damage and its remedy, if the index is damaged and was not searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damage: Option<String>,
    /// Whether a text reply must cite this folder's files by absolute paths. Only a client sets it,
    /// when its caller would take a relative path for a file of another folder.
    #[serde(skip)]
    pub needs_absolute_paths: bool,
    /// The installed package that was searched, if this is not the state of the folder's own files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<SearchedPackage>,
}

/// A file that was not searched, or only in part.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct UnreadFile {
    /// The path, relative to the indexed folder.
    pub path: String,
    /// Why the file was not read and, after a semicolon, what to do about it.
    pub reason: String,
}

/// An installed dependency from which a code tool has answered.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct SearchedPackage {
    /// The name under which the package is installed.
    pub name: String,
    /// The installed version, or empty if the package does not state one.
    pub version: String,
    /// The directory in which the package is installed, relative to the state's `folder`.
    pub location: String,
    /// Whether the state's `folder` is the cache of a package manager, outside the indexed folder.
    pub in_cache: bool,
    /// The values of the `package` argument that select the other installed packages of this name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<String>,
}

/// Formats the package as, for example, `express 5.1.0`.
impl fmt::Display for SearchedPackage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(format!("{} {}", self.name, self.version).trim_end())
    }
}
