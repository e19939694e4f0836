//! Defines the bodies of the `/_autoindex` routes, which start and report on the indexing of
//! folders.
//!
//! A run is one request to index a folder. A prefix is the name under which a folder is indexed,
//! and it starts the name of each of the folder's indices.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The body of `POST /_autoindex`, whose reply is a [`FolderStatus`].
///
/// Sending it twice is harmless, because the second request joins the run in progress.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct StartRun {
    /// The absolute path of the folder on the node's machine.
    pub folder: String,
    /// The prefix of the folder's indices. By default it is `ax-` followed by a name that is
    /// derived from the folder's name on first use.
    pub prefix: Option<String>,
    /// Whether to keep indexing changes after the first pass, even after a restart.
    pub watch: bool,
    /// Whether to discard everything that is indexed under the prefix and start again.
    pub fresh: bool,
    /// Whether to only walk the folder and count, without changing the index. The reply is then the
    /// final status.
    pub dry_run: bool,
    /// The globs of files to leave out, in `.gitignore` syntax.
    pub exclude: Vec<String>,
    /// Whether to index hidden files.
    pub hidden: bool,
    /// Whether to disregard ignore files such as `.gitignore`.
    pub no_ignore: bool,
    /// Whether to follow symbolic links.
    pub follow_symlinks: bool,
    /// Whether to skip computing embedding vectors.
    pub no_semantic: bool,
    /// Whether to skip deriving links between files.
    pub no_graph: bool,
    /// The link graph ("brain") that the derived links belong to. It defaults to the prefix.
    pub brain: Option<String>,
    /// A shard in the form `I/N`. The files are split into N shards by their paths, and only shard
    /// I is indexed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
}

impl StartRun {
    /// The start of the error message when the node cannot find or read the folder on its own disk.
    pub const UNREADABLE: &str = "cannot read the folder";
}

/// The request body and the reply of `POST /_relay/{call}`. Only `xerj autoindex` uses this route,
/// to send a folder that the node cannot read itself.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RelayMessage {
    /// The version of the message format.
    pub format: u32,
    /// A protobuf message between pipeline stages, encoded in Base64.
    pub message: String,
}

impl RelayMessage {
    /// The HTTP status for work that belongs to an earlier epoch of its folder, and must be started
    /// again.
    pub const STALE: u16 = 410;
}

/// The reply of `GET /_autoindex`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct FolderList {
    /// The indexed folders, ordered by prefix.
    pub folders: Vec<FolderStatus>,
}

/// The reply of `GET /_autoindex/{prefix}`, which describes a folder and its latest run.
///
/// With `?wait_ms=N`, the route replies when the run ends or after N milliseconds.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FolderStatus {
    /// The folder's prefix. Its indices are named `<prefix>-*`.
    pub prefix: String,
    /// The absolute path of the folder, with symbolic links resolved.
    pub folder: String,
    /// The number of the latest run, which increases with each run of this prefix.
    pub run: u64,
    /// The state of the latest run.
    pub state: RunState,
    /// Whether the node watches the folder for changes.
    pub watch: bool,
    /// The shard that this node indexes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The shards whose latest run is missing or incomplete.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished_shards: Vec<String>,
    /// Whether the folder is indexed only by other nodes that share the same backend.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
    /// The numbers of files that the run found, indexed and removed.
    #[serde(flatten)]
    pub counts: FileCounts,
    /// The number of files in the index when the run ended.
    pub files: u64,
    /// The number of documents in the folder's indices when the run ended.
    pub records: u64,
    /// The number of indices under the prefix, including the `-docs` index.
    pub datasets: u64,
    /// The indices that hold the rows of tables, with the largest first.
    pub dataset_indices: Vec<DatasetIndex>,
    /// The number of tables whose rows have no index, and which are searchable only as text.
    pub text_only_tables: u64,
    /// The number of files that should have been readable but were not.
    pub junk_files: u64,
    /// The number of files that are indexed as text, with some or all of their definitions missing.
    pub text_only_files: u64,
    /// The number of files that are indexed with a remark, for example because a part was left out
    /// or some values do not fit their column.
    pub remark_files: u64,
    /// The rules that excluded files from the run.
    pub left_out: Vec<ExclusionCount>,
    /// The progress of the run. It is present only while the run is in progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<RunProgress>,
    /// The progress of embedding, which continues after the run ends. It is absent with
    /// `no_semantic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vectors: Option<EmbeddingProgress>,
    /// The duration of the run so far, in milliseconds.
    pub elapsed_ms: u64,
    /// The time when the last complete run started, in epoch milliseconds.
    pub indexed_at: Option<u64>,
    /// The cause and the remedy, if the run failed or a watched folder cannot be updated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Warnings for the user, for example about overlapping prefixes.
    pub warnings: Vec<String>,
}

/// The index that holds the rows of a group of tables with the same columns.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetIndex {
    /// The name of the index, which has the form `<prefix>-<dataset>`.
    pub index: String,
    /// The total number of rows in its tables.
    pub rows: u64,
    /// The number of its tables, each of which is a file, a sheet or a database table.
    pub tables: u64,
}

/// The state of a run.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// The run is in progress, or is waiting for a pipeline stage to restart.
    #[default]
    Running,
    /// The run has finished, so the folder is searchable and durable.
    Completed,
    /// The run was stopped on request. The work that it did is kept.
    Cancelled,
    /// The run was stopped by the error in its status. The work that it did is kept.
    Failed,
}

impl fmt::Display for RunState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        })
    }
}

/// The numbers of files that a run processed or, in a dry run, would process.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FileCounts {
    /// The number of files that no rule excluded.
    pub seen: u64,
    /// The number of those files that were new or changed.
    pub indexed: u64,
    /// The number of those files that were already up to date.
    pub unchanged: u64,
    /// The number of previously indexed files that were deleted or are now excluded.
    pub removed: u64,
    /// The number of new or changed files that have no text to index, or could not be read.
    pub skipped: u64,
}

/// A rule that excluded files or directories from a run, and how many it excluded.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ExclusionCount {
    /// A description of the rule, such as `.gitignore: target/` or
    /// `hidden files (--hidden includes them)`.
    pub rule: String,
    /// The number of excluded files and directories. The contents of an excluded directory are not
    /// counted.
    pub count: u64,
    /// The first path that the rule excluded.
    pub example: String,
}

/// The reply of `GET /_autoindex/{prefix}/why?path=P`, which says whether one path is indexed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PathStatus {
    /// The path, relative to the folder.
    pub path: String,
    /// Whether the file is in the index. For a directory, it is whether any file under it is.
    pub indexed: bool,
    /// The reason why the path is not indexed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The pattern that excludes the path, such as `*.log`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The ignore file that contains the pattern. The path is relative to the folder if the file is
    /// inside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_file: Option<String>,
}

/// The progress of a run.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RunProgress {
    /// The current phase: `starting`, `walk`, `index` or `checkpoint`. The command line adds a
    /// `vectors` phase.
    pub phase: String,
    /// The number of files that have been processed.
    pub items_done: u64,
    /// The total number of files, which is unknown until the walk has ended.
    pub items_total: Option<u64>,
    /// The number of bytes read so far from the files that need reading.
    pub bytes_done: u64,
    /// The total size of those files, which is unknown until the walk has ended.
    pub bytes_total: Option<u64>,
    /// The current bottleneck: `walker`, `extractor`, `indexer`, `backend`, `client` or
    /// `other-node`.
    pub waiting_on: String,
}

/// The progress of embedding a folder's texts.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct EmbeddingProgress {
    /// The name of the embedder, which is `lexical-1` or the name of a model.
    pub embedder: String,
    /// The number of texts that have a vector.
    pub done: u64,
    /// The number of texts that need a vector, as far as they have been counted.
    pub total: u64,
    /// The number of texts that the endpoint rejects although it embeds others. Nothing waits for
    /// these texts.
    pub refused: u64,
    /// The start of one rejected text, and the endpoint's response to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// Whether every searchable text either has its vector or was rejected, or the vectors are
    /// computed `on_demand`.
    pub complete: bool,
    /// Whether the vectors are only computed when the first semantic query needs them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_demand: bool,
    /// What the remaining texts are waiting for, such as `embedder` or the download of its model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_on: Option<String>,
    /// The cause and the remedy, if the last attempt failed. The node keeps retrying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The number of consecutive failed attempts.
    pub failures: u32,
}

/// The reply of `GET /_autoindex/{prefix}/skipped`. The route is paged by `from` and `size`, which
/// defaults to 10,000.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SkippedFiles {
    /// The total number of skipped files, on all pages.
    pub total: u64,
    /// One page of files. Unreadable files come first, then those indexed only as text, and then
    /// the rest. Each group is ordered by path.
    pub files: Vec<SkippedFile>,
    /// The rules that excluded files from the latest run.
    pub left_out: Vec<ExclusionCount>,
}

/// A file that is not indexed, or is only partly indexed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SkippedFile {
    /// The path of the file, relative to the folder.
    pub path: String,
    /// The reason why the file, or part of it, was skipped.
    pub reason: String,
    /// Whether the file should have been readable but was not.
    pub junk: bool,
    /// Whether the file's text is searchable nevertheless.
    pub indexed: bool,
    /// Whether the reason is only a remark on how the file was read.
    pub remark: bool,
}
