//! Declares the request and the reply of the `grep` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::HitTable;
use crate::interface::{Interface, Locate, limit_parser};
use crate::path_list;

/// The arguments of `grep`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct GrepRequest {
    /// In ripgrep's regex syntax
    #[arg(index = 1)]
    pub pattern: String,
    /// The pattern is plain text
    #[arg(long, short = 'F', alias = "fixed-strings")]
    pub literal: bool,
    /// Match either case
    #[arg(long, short)]
    pub ignore_case: bool,
    /// Let a match span lines; after (?s), `.` does too
    #[arg(long, short = 'U')]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub multiline: bool,
    /// List files, with counts
    #[arg(long, short = 'l', alias = "files-with-matches")]
    pub files_only: bool,
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Only files that match, or with ! in front not those; may be repeated
    #[arg(long, short)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub glob: Vec<String>,
    /// Only files of this type of ripgrep's, such as md; may be repeated
    #[arg(id = "type", long = "type", value_name = "NAME")]
    #[serde(rename = "type", with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub file_type: Vec<String>,
    /// Only this language, such as python
    #[arg(long, short = 't', value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Look in this installed dependency instead
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// Lines to show around each hit
    #[arg(long, short = 'C', value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<usize>,
    /// Lines to show before
    #[arg(long, short = 'B', alias = "before-context", value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<usize>,
    /// Lines to show after
    #[arg(long, short = 'A', alias = "after-context", value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<usize>,
    /// At most this many hits in each file
    #[arg(long, short, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_count: Option<usize>,
    /// Hits to skip
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<usize>,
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
    const DESCRIPTION: &str = "Every line that matches a regex or exact text, as path:line with \
        the enclosing definition. Source comes before tests, and totals follow.";
    const SUMMARY: &str = "Print the lines that match a pattern";
    const EXAMPLES: &str = "Examples:
  xerj grep 'fn \\w+_segments' src
  xerj grep -Fi 'total(' -g '*.py' -g '!tests' -C 2
  xerj grep -U 'except .*:\\n\\s*pass' src tools -B 3

Exit codes: 0 a line matched; 1 none did; 2 an error.";
    const HIDDEN_FROM_AGENTS: &[&str] = &["glob", "type", "max_count"];
    const IS_FILTER: bool = true;

    type Shorthands = RipgrepFlags;

    fn complete(&mut self, flags: RipgrepFlags, locate: Locate<'_>) -> Result<(), &'static str> {
        flags.apply_to(self, locate);
        Ok(())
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

/// One matching line, or the lines of a match that spans several. Hits are ordered with source
/// code before tests, and then by path.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct GrepHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The page, cell or sheet, if the file is a document.
    #[serde(flatten)]
    pub location: Location,
    /// The line number, counted from 1.
    pub line: u32,
    /// The last line, if the match spans several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    /// The line or lines, or only the part around the match if `clipped` is set.
    pub text: String,
    /// The byte offset in `text` at which the first match starts.
    pub match_start: usize,
    /// The byte offset in `text` at which that match ends.
    pub match_end: usize,
    /// Whether the lines are longer than `text`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clipped: bool,
    /// The qualified name of the definition that encloses the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The number of matching lines in the file. It is present only with `files_only`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// The lines before the match, if `before` or `context` was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// The lines after the match, if `after` or `context` was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// Whether `before` and `after` were omitted because the reply had grown too large.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub context_omitted: bool,
}

impl Cites for GrepHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// The counts in a reply of `grep`. The reply's own `total` counts hits, or files if `files_only`
/// is set.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct GrepSummary {
    /// The number of files that contain a match.
    pub files: u64,
    /// The number of matching lines.
    pub lines: u64,
    /// The `offset` of the next page, if there may be more hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<u64>,
    /// The number of hits that have `context_omitted` set.
    #[serde(skip_serializing_if = "is_zero")]
    pub hits_without_context: u64,
    /// If nothing matches, what would produce a match: the argument `literal` or `ignore_case`, or
    /// the regex flag `(?s)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_match_with: Option<String>,
    /// The message about the items of `path` that match no file, while others do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_warning: Option<String>,
    /// The tables that the hits lie in, with their columns and datasets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<HitTable>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// The ways to give arguments that only the command line has.
#[derive(clap::Args)]
#[command(mut_arg("pattern", optional_after_regexp))]
pub struct RipgrepFlags {
    /// The same as --path
    #[arg(index = 2, value_name = "PATH")]
    pub(super) locations: Vec<String>,
    /// The pattern, for one that starts with a dash; may be repeated
    #[arg(long, short = 'e', value_name = "PATTERN", allow_hyphen_values = true)]
    pub(super) regexp: Vec<String>,
    /// Match only whole words
    #[arg(long, short, alias = "word-regexp")]
    pub(super) word: bool,
    /// Changes nothing: lines are always numbered, and folders are always searched
    #[arg(short = 'n', short_alias = 'r', hide = true, action = clap::ArgAction::Count)]
    without_effect: u8,
}

/// Lets the command take its pattern from `-e` alone. Everywhere else, the pattern is required.
fn optional_after_regexp(pattern: clap::Arg) -> clap::Arg {
    let pattern = pattern.required(false).required_unless_present("regexp");
    pattern.default_value("").hide_default_value(true)
}
