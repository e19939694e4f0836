//! `find`: ranked passages.

use serde::{Deserialize, Serialize};

use super::{Cites, CodeRequest, Location};

/// What to find.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct FindRequest {
    /// A question, names, or a pasted error.
    pub query: String,
    /// Where to look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Where not to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<String>,
    /// Only files in this language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// How many hits; 5 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<usize>,
    /// Hits past the first are left out once their text passes this, at four bytes a token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<usize>,
    /// Say how each score came about.
    pub explain: bool,
}

impl CodeRequest for FindRequest {
    const NAME: &str = "find";
    type Hit = FindHit;
    type Summary = FindSummary;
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
