//! Declares the request and the reply of the `history` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest};

use crate::interface::{Interface, Locate, limit_parser, locate_lists};
use crate::path_list;

/// The arguments of `history`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryRequest {
    /// A file, a folder, or lines as on disk now: a.py:40, a.py:40-90
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// The lines of this definition
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// Words of a commit message, a commit id or #1234
    #[arg(long, value_name = "WORDS")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// How many commits; default 5
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for HistoryRequest {
    const NAME: &str = "history";
    type Hit = HistoryHit;
    type Summary = HistorySummary;
}

/// Lets the path be typed without its flag.
#[derive(clap::Args)]
pub struct PositionalPath {
    /// The same as --path
    #[arg(value_name = "PATH", conflicts_with = "path")]
    location: Option<String>,
}

impl Interface for HistoryRequest {
    const DESCRIPTION: &str = "Why code is as it is: the Git commits behind a line, a definition \
        or a file, with their messages, through renames. Or search commit messages. Use it \
        instead of git blame and git log.";
    const SUMMARY: &str = "Print the commits behind a line, a definition or a file";
    const EXAMPLES: &str = "Examples:
  xerj history shop/tax.py:40
  xerj history --symbol Cart.due
  xerj history shop --query 'rounding error'
  xerj history --query '#1234'";

    type Shorthands = PositionalPath;

    fn complete(
        &mut self,
        positional: PositionalPath,
        locate: Locate<'_>,
    ) -> Result<(), &'static str> {
        self.path.extend(positional.location);
        locate_lists([&mut self.path], locate);
        Ok(())
    }
}

/// One commit. Hits are ordered with the newest first, or with the best match of `query` first.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct HistoryHit {
    /// The name of the index whose folder the commit changed.
    pub index: String,
    /// The present path of the file whose history this is. It is empty for a folder.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The full id of the commit.
    pub commit: String,
    /// The author's date and time, in ISO 8601 form.
    pub date: String,
    /// The author's name.
    pub author: String,
    /// The first paragraph of the message, on one line.
    pub subject: String,
    /// The rest of the message without trailers such as `Signed-off-by`, or only its start if
    /// `clipped` is set.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
    /// Whether the message is longer than `body`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// The files that the commit changed, under the names that it gave them. Those that the request
    /// is about come first.
    pub files: Vec<String>,
    /// The number of changed files beyond `files`.
    #[serde(skip_serializing_if = "is_zero")]
    pub more_files: u64,
    /// The path that the file had before, if this commit renamed or copied it or moved the lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// Whether a shallow clone ends at this commit, so that it stands for all earlier ones too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shallow_end: bool,
}

impl Cites for HistoryHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// The part of a reply of `history` that is not about one commit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct HistorySummary {
    /// The definitions whose lines were followed, if the request has a `symbol`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<FileSpan>,
    /// The requested lines or files that are not committed yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<FileSpan>,
    /// Sentences that say where the history is incomplete or absent, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A file as it is on disk, or some of its lines.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FileSpan {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The first line, counted from 1. It is absent if the whole file is meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    /// The last line, inclusive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// The qualified name, if the lines are a definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The commit in which the definition first has its name, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub introduced_by: Option<CommitHeading>,
}

/// The fields of a [`HistoryHit`] that identify its commit.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct CommitHeading {
    /// The full id of the commit.
    pub commit: String,
    /// The author's date and time, in ISO 8601 form.
    pub date: String,
    /// The author's name.
    pub author: String,
    /// The first paragraph of the message, on one line.
    pub subject: String,
}

impl From<HistoryHit> for CommitHeading {
    fn from(HistoryHit { commit, date, author, subject, .. }: HistoryHit) -> Self {
        Self { commit, date, author, subject }
    }
}

impl Cites for FileSpan {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
