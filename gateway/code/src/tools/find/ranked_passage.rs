//! Defines the passages that a ranking yields.

use xerj_api::Location;
use xerj_format::{FilePart, Outline};
use xerj_proto::Passage;

use super::FindHit;
use super::score::Score;
use crate::Corpus;
use crate::document_pages::location;
use crate::lines::without_line_end;

/// The result of ranking the passages for a query.
pub(super) struct Ranking<'a> {
    /// The best passages, best first. There may be more than were asked for.
    pub(super) ranked: Vec<RankedPassage<'a>>,
    /// The number of passages that match.
    pub(super) total: u64,
    /// Whether some of the query's terms were left out, so that `total` may be too low.
    pub(super) is_trimmed: bool,
    /// The reason why embeddings could not be used, or only in part.
    pub(super) words_only: Option<String>,
    /// The reason why the best passage may well be wrong.
    pub(super) weak: Option<String>,
}

/// A candidate passage with its score so far.
pub(super) struct RankedPassage<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) path: String,
    pub(super) location: Location,
    pub(super) passage: Passage,
    /// The qualified name of the passage's definition, or its heading.
    pub(super) symbol: Option<String>,
    pub(super) score: Score,
    /// The text of the passage. It is empty until the file's text has been read.
    pub(super) text: String,
    /// The numbers of the lines that match best, with the best first.
    pub(super) best_lines: Vec<u32>,
    /// The present line of a stack frame that the passage holds.
    pub(super) frame_line: Option<u32>,
}

impl<'a> RankedPassage<'a> {
    /// Creates a candidate without text.
    pub(super) fn new(
        corpus: &'a Corpus,
        path: &str,
        outline: &Outline,
        passage: &Passage,
        score: Score,
    ) -> Self {
        Self {
            corpus,
            path: path.to_owned(),
            location: location(outline, passage.start_line..=passage.end_line),
            passage: passage.clone(),
            symbol: Some(outline.enclosing_name(passage)).filter(|name| !name.is_empty()),
            score,
            text: String::new(),
            best_lines: Vec::new(),
            frame_line: None,
        }
    }

    /// Returns whether both are the same passage of the same file.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        std::ptr::eq(self.corpus, other.corpus)
            && self.path == other.path
            && self.passage == other.passage
    }

    pub(super) fn into_hit(mut self, explain: bool) -> FindHit {
        if self.best_lines.is_empty() {
            self.best_lines.push(self.passage.start_line);
        }
        FindHit {
            index: self.corpus.folder.docs_index(),
            path: self.path,
            location: self.location,
            start_line: self.passage.start_line,
            end_line: self.passage.end_line,
            text: self.text,
            score: self.score.value(),
            symbol: self.symbol,
            best_lines: self.best_lines,
            frame_line: self.frame_line,
            explanation: if explain { self.score.explanation() } else { Vec::new() },
        }
    }
}

/// Puts a passage at `position` of a ranking, unless it is there or earlier already.
pub(super) fn promote<'a>(
    ranked: &mut Vec<RankedPassage<'a>>,
    mut passage: RankedPassage<'a>,
    position: usize,
    reason: &'static str,
) {
    match ranked.iter().position(|other| other.is_same_as(&passage)) {
        Some(current) if current <= position => return,
        Some(current) => drop(ranked.remove(current)),
        None => {}
    }
    if let Some(neighbour) = ranked.get(position).or(ranked.last()) {
        passage.score.adjust_to(reason, neighbour.score.value());
    }
    ranked.insert(position.min(ranked.len()), passage);
}

/// Returns the text of a passage, without its final line ending.
pub(super) fn text_of<'a>(passage: &Passage, file_text: &'a str) -> &'a str {
    without_line_end(file_text.get(FilePart::bytes_of(passage)).unwrap_or_default())
}
