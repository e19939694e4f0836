//! Declares the request and the reply of the `find` tool.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::HitTable;
use crate::interface::{Interface, Locate, limit_parser, locate_lists};
use crate::path_list;

/// The arguments of `find`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct FindRequest {
    /// A question, names, an error message, a stack trace or a whole bug report
    pub query: String,
    /// Only this file, folder or glob
    #[arg(long)]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<String>,
    /// Not this file, folder or glob
    #[arg(long, value_name = "PATH")]
    #[serde(with = "path_list", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Only this language, such as python
    #[arg(long, short = 't', value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Look in this installed dependency instead
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// How many passages; default 5
    #[arg(long, value_name = "N", value_parser = limit_parser())]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// Reply size in tokens; default 1000
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<usize>,
    /// Show how each score was computed
    #[arg(long)]
    pub explain: bool,
}

impl CodeRequest for FindRequest {
    const NAME: &str = "find";
    type Hit = FindHit;
    type Summary = FindSummary;
}

/// Lets a query be typed without quotes.
#[derive(clap::Args)]
pub struct MoreWords {
    /// The rest of the query
    words: Vec<String>,
}

impl Interface for FindRequest {
    const DESCRIPTION: &str = "Find the code or prose that best answers a question, or that a \
        pasted error, stack trace or bug report is about. Returns ranked passages with path and \
        line numbers. Use it when you do not know the exact name or text.";
    const SUMMARY: &str = "Print the passages that best match a question, an error or a bug report";
    const EXAMPLES: &str = "Examples:
  xerj find \"how is the cookie signed\"       in the enclosing repository
  xerj find - < report.txt                   a long query, from standard input
  xerj find parse_header --folder ~/src/shop
  xerj find \"retry policy\" --index shop-docs --json";
    const HIDDEN_FROM_AGENTS: &[&str] = &["explain"];

    type Shorthands = MoreWords;

    fn complete(&mut self, more: MoreWords, locate: Locate<'_>) -> Result<(), &'static str> {
        self.query.extend(more.words.iter().flat_map(|word| [" ", word]));
        if self.query == "-" {
            self.query = std::io::read_to_string(std::io::stdin())
                .map_err(|_| "cannot read the query from standard input; it must be UTF-8 text")?;
        }
        if self.query.trim().is_empty() {
            return Err("the query is empty; give some words, as in `xerj find \"open a file\"`");
        }
        locate_lists([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// The part of a reply of `find` that applies to all hits.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FindSummary {
    /// The reason why embeddings were not used for ranking, or were used for only some passages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words_only: Option<String>,
    /// The reason why the best hit may well be wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weak: Option<String>,
    /// The frames of the stack traces in the query, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<FrameCounts>,
    /// The message about the items of `path` that match no file, while others do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_warning: Option<String>,
    /// The tables that the hits lie in, with their columns and datasets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<HitTable>,
}

/// The numbers of distinct stack frames in a query.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FrameCounts {
    /// The frames that lie in the searched files.
    pub inside: u64,
    /// The other frames, such as those of libraries.
    pub outside: u64,
}

/// One ranked passage.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FindHit {
    /// The name of the index that holds the file.
    pub index: String,
    /// The path of the file, relative to the indexed folder.
    pub path: String,
    /// The page, cell or sheet, if the file is a document.
    #[serde(flatten)]
    pub location: Location,
    /// The first line of the passage, counted from 1.
    pub start_line: u32,
    /// The last line of the passage, inclusive.
    pub end_line: u32,
    /// The text of the passage, which may be only part of a line that is very long.
    pub text: String,
    /// The relevance of the passage. A higher score is better.
    pub score: f32,
    /// The qualified name of the definition that the passage belongs to, or its heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The numbers of the lines that match the query best, with the best first. They are the lines
    /// to keep if `text` has to be shortened.
    pub best_lines: Vec<u32>,
    /// If the passage holds a stack frame of the query, the line at which that frame is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_line: Option<u32>,
    /// The steps that produced the score, in order. They are present only with `explain`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explanation: Vec<ScorePart>,
}

impl Cites for FindHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// One step in the computation of a score.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ScorePart {
    /// The rule that applied, and the amount that it added or the factor that it applied.
    pub reason: String,
    /// The score after this step.
    pub score: f32,
    /// The signal behind this step, if its weight is fitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<ScoreSignal>,
}

/// The input of a fitted step, before it is weighted.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ScoreSignal {
    /// The set of weights that was used.
    pub model: String,
    /// The name of the signal.
    pub name: String,
    /// The value of the signal.
    pub value: f32,
    /// Whether the value is the exponent of a factor. Otherwise it is weighted and added.
    pub is_factor: bool,
}
