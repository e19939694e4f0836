//! `grep`: the lines that match a pattern.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use super::flags::RipgrepFlags;
use crate::interface::{Interface, Locate, limit_parser};

/// The arguments of `grep`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct GrepRequest {
    /// In ripgrep's regex syntax, within one line
    #[arg(
        required = false,
        required_unless_present = "regexp",
        default_value = "",
        hide_default_value = true
    )]
    pub pattern: String,
    /// The pattern is plain text
    #[arg(long, short = 'F', alias = "fixed-strings")]
    pub literal: bool,
    /// Match either case
    #[arg(long, short)]
    pub ignore_case: bool,
    /// List files, with counts
    #[arg(long, short = 'l', alias = "files-with-matches")]
    pub files_only: bool,
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Only this language, such as python
    #[arg(long, short = 't', value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Lines to show around each hit
    #[arg(long, short = 'C', value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<usize>,
    /// How many hits; default 50
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
}

impl CodeRequest for GrepRequest {
    const NAME: &str = "grep";
    type Hit = GrepHit;
    type Summary = GrepSummary;
}

impl Interface for GrepRequest {
    const DESCRIPTION: &str = "Every line that matches a regex or exact text, as path:line with the enclosing \
        definition. Source comes before tests, and totals follow.";
    const SUMMARY: &str = "Print the lines that match a pattern";
    const EXAMPLES: &str = "Examples:
  xerj grep 'fn \\w+_segments' src
  xerj grep -Fi 'total(' -g '*.py' -g '!tests' -C 2

Exit codes: 0 a line matched; 1 none did; 2 an error.";
    const IS_FILTER: bool = true;

    type Shorthands = RipgrepFlags;

    fn complete(&mut self, flags: RipgrepFlags, locate: Locate<'_>) -> Result<(), &'static str> {
        flags.apply_to(self, locate)
    }

    fn highlight(&self) -> Option<String> {
        let pattern =
            if self.literal { regex_syntax::escape(&self.pattern) } else { self.pattern.clone() };
        let flags = if self.ignore_case { "(?i)" } else { "" };
        (!self.files_only).then(|| format!("{flags}{pattern}"))
    }

    fn lists_files(&self) -> bool {
        self.files_only
    }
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
