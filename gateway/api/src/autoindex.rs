//! `/_autoindex`: the folders of a node, and their runs.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The body of `POST /_autoindex`, which answers with a [`FolderStatus`].
///
/// Sending it twice is harmless: it joins a run that is under way.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct StartRun {
    /// An absolute path on the node's machine.
    pub folder: String,
    /// By default the folder's `ax-` prefix, which is made from its name on first use.
    pub prefix: Option<String>,
    /// Go on following the disk after the first pass, also after a restart.
    pub watch: bool,
    /// Forget what the prefix holds, and start from nothing.
    pub fresh: bool,
    /// Walk and count, and change nothing. The reply is the finished status.
    pub dry_run: bool,
    /// Globs to leave out, written as in `.gitignore`.
    pub exclude: Vec<String>,
    /// Take in hidden files.
    pub hidden: bool,
    /// Disregard ignore files.
    pub no_ignore: bool,
    /// Follow symbolic links.
    pub follow_symlinks: bool,
    /// Make no vectors.
    pub no_semantic: bool,
    /// Derive no links.
    pub no_graph: bool,
    /// The brain that derived links go to; by default the prefix.
    pub brain: Option<String>,
    /// `I/N`: only the files of one of N shards, into which their paths split the tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
}

impl StartRun {
    /// What the reason starts with when the node's disk lacks the folder.
    pub const UNREADABLE: &str = "cannot read the folder";
}

/// The body and the reply of `POST /_relay/{call}`, which is for `xerj autoindex` alone.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Relayed {
    /// The version of the format.
    pub format: u32,
    /// A message between stages, in Base64.
    pub message: String,
}

impl Relayed {
    /// The status of work whose epoch is over.
    pub const STALE: u16 = 410;
}

/// The reply of `GET /_autoindex`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct FolderList {
    /// In the order of their prefixes.
    pub folders: Vec<FolderStatus>,
}

/// A folder and its latest run: the reply of `GET /_autoindex/{prefix}`.
///
/// With `?wait_ms=N` that route answers when the run ends, or after N milliseconds.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FolderStatus {
    /// The folder's indices are `<prefix>-*`.
    pub prefix: String,
    /// Absolute, with links resolved.
    pub folder: String,
    /// Rises with each run of this prefix.
    pub run: u64,
    /// The state of that run.
    pub state: RunState,
    /// Whether the node follows the disk.
    pub watch: bool,
    /// The shard that this node indexes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The shards whose latest run is missing or incomplete.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished_shards: Vec<String>,
    /// Only other nodes of a shared backend index it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
    /// What the run found.
    #[serde(flatten)]
    pub counts: FileCounts,
    /// Files in the index when the run ended.
    pub files: u64,
    /// Documents in the folder's indices when the run ended.
    pub records: u64,
    /// Indices under the prefix, `-docs` among them.
    pub datasets: u64,
    /// Those that hold the rows of tables, the largest first.
    pub dataset_indices: Vec<DatasetIndex>,
    /// Tables whose rows have no index, and which are searched as text.
    pub text_only_tables: u64,
    /// Files that should have been readable and were not.
    pub junk_files: u64,
    /// Files that are indexed as text, with some or all of their definitions missing.
    pub text_only_files: u64,
    /// Files that are indexed with a remark: a part is left out, or values do not fit a column.
    pub remark_files: u64,
    /// The rules that left something out.
    pub left_out: Vec<LeftOut>,
    /// Present while the run is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// Absent with `no_semantic`. They trail the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vectors: Option<Vectors>,
    /// How long the run took, or has taken.
    pub elapsed_ms: u64,
    /// When the last complete run started, in epoch milliseconds.
    pub indexed_at: Option<u64>,
    /// The cause and the cure, when the run failed or a watched folder cannot be updated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Things that the user should know, such as overlapping prefixes.
    pub warnings: Vec<String>,
}

/// The index of the tables that have the same columns.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct DatasetIndex {
    /// `<prefix>-<dataset>`.
    pub index: String,
    /// Of all its tables.
    pub rows: u64,
    /// Files, sheets and tables of databases.
    pub tables: u64,
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// Under way, or waiting for a stage to restart.
    #[default]
    Running,
    /// The folder is searchable and durable.
    Completed,
    /// Stopped on request; its work is kept.
    Cancelled,
    /// Stopped by the error in its status; its work is kept.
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

/// What a run did with the files that it met; in a dry run, what it would do.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FileCounts {
    /// Files that the rules let in.
    pub seen: u64,
    /// Those that were new or changed.
    pub indexed: u64,
    /// Those that were known already.
    pub unchanged: u64,
    /// Files that were known and are gone, or now left out.
    pub removed: u64,
    /// New or changed files that hold no text to index, or could not be read.
    pub skipped: u64,
}

/// A rule that kept files or folders out of a run.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct LeftOut {
    /// Such as `.gitignore: target/` or `hidden files (--hidden takes them in)`.
    pub rule: String,
    /// Files and folders; what is inside such a folder is not counted.
    pub count: u64,
    /// The first of them.
    pub example: String,
}

/// Whether one path is indexed: the reply of `GET /_autoindex/{prefix}/why?path=P`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PathStatus {
    /// The path, relative to the folder.
    pub path: String,
    /// Whether the file, or for a folder any file in it, is in the index.
    pub indexed: bool,
    /// Why it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The pattern that leaves it out, such as `*.log`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The ignore file that holds the pattern. It is relative to the folder if it lies inside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_file: Option<String>,
}

/// How far a run is.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Progress {
    /// `starting`, `walk`, `index` or `checkpoint`. The command line adds `vectors`.
    pub phase: String,
    /// Files that are dealt with.
    pub items_done: u64,
    /// Unknown until the walk has ended.
    pub items_total: Option<u64>,
    /// Bytes read, of the files that need reading.
    pub bytes_done: u64,
    /// Unknown until the walk has ended.
    pub bytes_total: Option<u64>,
    /// What holds the run up: `walker`, `extractor`, `indexer`, `backend`, `client` or `other-node`.
    pub waiting_on: String,
}

/// How far a folder's texts are embedded.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Vectors {
    /// `lexical-1`, or the model.
    pub embedder: String,
    /// Texts that have a vector.
    pub done: u64,
    /// Texts that should have one, as far as they are counted.
    pub total: u64,
    /// Texts that the endpoint refuses while it embeds others. Nothing waits for them.
    pub refused: u64,
    /// How one of those begins, and what the endpoint answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// Whether everything that is searchable by words has its vector, or was refused one.
    pub complete: bool,
    /// What holds the rest up, such as `embedder` or the download of its model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_on: Option<String>,
    /// The cause and the cure, if the last attempt failed. The node goes on trying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The attempts that have failed in a row.
    pub failures: u32,
}

/// The reply of `GET /_autoindex/{prefix}/skipped`, which takes `from` and `size` (10,000).
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SkippedFiles {
    /// All of them, also those past `size`.
    pub total: u64,
    /// Junk first, then those indexed as text only, then the rest; each by path.
    pub files: Vec<SkippedFile>,
    /// The rules that left something out of the latest run.
    pub left_out: Vec<LeftOut>,
}

/// A file that is not indexed, or not in full.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct SkippedFile {
    /// Relative to the folder.
    pub path: String,
    /// Why.
    pub reason: String,
    /// It should have been readable.
    pub junk: bool,
    /// Its text is searchable all the same.
    pub indexed: bool,
    /// The reason is a remark on how it was read.
    pub remark: bool,
}
