//! `grep`: the lines that match a pattern.

use serde::{Deserialize, Serialize};

use super::{Cites, CodeRequest, Location};

/// What to match.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrepRequest {
    /// In ripgrep's syntax.
    pub pattern: String,
    /// The pattern is plain text.
    pub literal: bool,
    /// Letters match in either case.
    pub ignore_case: bool,
    /// One hit for each file, at its first line and with `count`.
    pub files_only: bool,
    /// Where to look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Where not to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Only files in this language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Lines to give before and after each hit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<usize>,
    /// How many hits; 50 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for GrepRequest {
    const NAME: &str = "grep";
    type Hit = GrepHit;
    type Summary = GrepSummary;
}

/// One line. Source comes before tests, and then paths are in order.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct GrepHit {
    /// The index that holds it.
    pub index: String,
    /// Its file.
    pub path: String,
    /// In a document.
    #[serde(flatten)]
    pub location: Location,
    /// Counted from 1.
    pub line: u32,
    /// The line, or if `clipped` the part of it around the match.
    pub text: String,
    /// Where the first match starts in `text`, in bytes.
    pub match_start: usize,
    /// Where it ends.
    pub match_end: usize,
    /// The line is longer than `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// The qualified name of the definition around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// With `files_only`: the matching lines in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// With `context`: the lines before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// With `context`: the lines after.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// The reply had no room left for `before` and `after`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub context_omitted: bool,
}

impl Cites for GrepHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// `total` counts lines, or with `files_only` files.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct GrepSummary {
    /// Files with a match.
    pub files: u64,
    /// Matching lines.
    pub lines: u64,
    /// How many hits have `context_omitted`.
    #[serde(skip_serializing_if = "is_zero")]
    pub hits_without_context: u64,
    /// When nothing matches: the argument with which something would, `literal` or `ignore_case`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_match_with: Option<String>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
