//! Declares the request and the reply of the `changes` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest};

use crate::interface::{Interface, Locate, NoShorthands, limit_parser, locate_lists};
use crate::path_list;
use crate::relations::Resolution;

/// The arguments of `changes`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ChangesRequest {
    /// A branch or commit whose merge base to compare with; default HEAD
    #[serde(skip_serializing_if = "Option::is_none")]
    #[arg(long, value_name = "REVISION")]
    pub base: Option<String>,
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// How many changes; default 100
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for ChangesRequest {
    const NAME: &str = "changes";
    type Hit = ChangeHit;
    type Summary = ChangesSummary;
}

impl Interface for ChangesRequest {
    const DESCRIPTION: &str = "What the uncommitted edits, or a branch, changed and may break: \
        each changed definition with its callers, the tests that reach it, and what was removed \
        but is still used. Use it before a commit, to review a branch, or to choose tests to run.";
    const SUMMARY: &str = "Print the changed definitions, with their callers and their tests";
    const EXAMPLES: &str = "Examples:
  xerj changes                      what is not committed yet
  xerj changes --base main          that, and the commits of this branch
  xerj changes --base HEAD~1 --path shop";

    type Shorthands = NoShorthands;

    fn complete(&mut self, _: NoShorthands, locate: Locate<'_>) -> Result<(), &'static str> {
        locate_lists([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// One changed definition, or the changes of one file that are outside any definition. What may
/// break other code comes first.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ChangeHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The line of the definition's name, or the first changed line. For what was removed, it is
    /// the line in the base.
    pub line: u32,
    /// The last line of the definition, or the last changed line.
    pub end_line: u32,
    /// The qualified name of the definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The way in which it changed.
    pub change: ChangeKind,
    /// The first and last line of each run of lines that changed in a definition or a file that
    /// the base has too. Where lines were only deleted, it is the line that follows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_lines: Vec<[u32; 2]>,
    /// For what was added, the file that it was moved from. For what was removed, the file that it
    /// was moved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<String>,
    /// Whether only comments changed, in which case no callers and tests are sought.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_comments: bool,
    /// Whether the file is binary or too large, so that only the fact of its change is known.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub not_compared: bool,
    /// The first of the places that use the definition. For what was removed, and for a change
    /// outside definitions, these are the uses that are left dangling.
    pub callers: Vec<Place>,
    /// The number of callers that are resolved, including those that are not listed.
    pub resolved_callers: u64,
    /// The number of callers that are only possible.
    pub possible_callers: u64,
    /// Whether the search for callers stopped early, so that there may be more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub callers_are_incomplete: bool,
    /// For a method that was removed or has another signature, its overrides. For one that was
    /// added to an interface, the implementing types that lack it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Place>,
    /// The nearest of the tests that reach the definition.
    pub tests: Vec<Place>,
    /// Whether there are, or may be, more tests than are listed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tests_are_incomplete: bool,
}

impl Cites for ChangeHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// The way in which a definition changed.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// Only the base has it.
    Removed,
    /// What its users depend on changed, such as its parameters, its type or its supertypes.
    Signature,
    /// Anything else in it changed.
    #[default]
    Body,
    /// The base does not have it.
    Added,
}

/// A line that uses a changed definition, or leads to it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Place {
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The line number, counted from 1.
    pub line: u32,
    /// The qualified name of the enclosing definition, or the title of the enclosing test.
    pub symbol: Option<String>,
    /// Whether the connection is certain.
    pub resolution: Resolution,
    /// Whether the use itself differs from the base.
    pub changed: bool,
    /// For a test, the number of steps to the definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<u32>,
}

/// The part of a reply of `changes` that describes the comparison.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ChangesSummary {
    /// The commit that the files were compared with. It is absent on a branch without a commit, and
    /// if several repositories were compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    /// The number of files that changed.
    pub files: u64,
    /// The first of the changed files whose changes are not all among the hits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_files: Vec<String>,
    /// The folders and the files that could not be compared, each with the reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}
