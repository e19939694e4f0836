//! `find`: ranked passages.

use serde::{Deserialize, Serialize};
use xerj_api::{Cites, CodeRequest, Location};

use crate::interface::{Interface, Locate, limit_parser, locate_all};

/// The arguments of `find`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct FindRequest {
    /// A question, names, or an error message
    pub query: String,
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
    const DESCRIPTION: &str = "Find the code or prose that best answers a question, or where a pasted error \
        comes from. Returns ranked passages with path and line numbers. Use it when you do not \
        know the exact name or text.";
    const SUMMARY: &str =
        "Print the passages that best match a question, names or an error message";
    const EXAMPLES: &str = "Examples:
  xerj find \"how is the cookie signed\"       in the enclosing repository
  xerj find parse_header --folder ~/src/shop
  xerj find \"retry policy\" --index shop-docs --json";
    const HIDDEN_FROM_AGENTS: &[&str] = &["explain"];

    type Shorthands = MoreWords;

    fn complete(&mut self, more: MoreWords, locate: Locate<'_>) -> Result<(), &'static str> {
        self.query.extend(more.words.iter().flat_map(|word| [" ", word]));
        if self.query.trim().is_empty() {
            return Err("the query is empty; give some words, as in `xerj find \"open a file\"`");
        }
        locate_all([&mut self.path, &mut self.exclude], locate);
        Ok(())
    }
}

/// What `find` says beside its hits.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FindSummary {
    /// Why the node's embedder played no part, or only in some of the passages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words_only: Option<String>,
}

/// One passage.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct FindHit {
    /// The index that holds it.
    pub index: String,
    /// Its file.
    pub path: String,
    /// In a document.
    #[serde(flatten)]
    pub location: Location,
    /// Counted from 1.
    pub start_line: u32,
    /// The last line, included.
    pub end_line: u32,
    /// Those lines; of a very long one, a piece.
    pub text: String,
    /// Higher is better.
    pub score: f32,
    /// The qualified name of the definition, or the heading, that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The lines that match the query best, the best first: what to keep when `text` is cut.
    pub best_lines: Vec<u32>,
    /// With `explain`: the steps that give the score, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explanation: Vec<ScorePart>,
}

impl Cites for FindHit {
    fn file(&self) -> (&str, &str) {
        (&self.index, &self.path)
    }
}

/// One step of a score.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct ScorePart {
    /// The rule, and what it met.
    pub reason: String,
    /// The score after this step.
    pub score: f32,
}
