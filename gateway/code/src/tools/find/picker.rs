//! Picks the best passage of a file that another kind of search has found.

use xerj_api::Location;
use xerj_format::FileRecord;
use xerj_proto::Passage;

use super::definition_rules;
use super::phrase_rules::PhraseMatcher;
use super::query::{MAX_PARSED_BYTES, ParsedQuery};
use super::query_terms::QueryTerms;
use super::ranked_passage::text_of;
use super::score::{Model, Score};
use crate::document_pages::location;
use crate::{Corpus, Result};

/// Picks from each of several files the passage that matches a query best.
pub struct PassagePicker {
    query_text: String,
    terms: QueryTerms,
}

impl PassagePicker {
    /// Creates a picker for a query. The indices in `corpora` determine how rare each word is. This
    /// call blocks.
    pub fn new(corpora: &[Corpus], query_text: &str) -> Result<Self> {
        let query_text = query_text[..query_text.floor_char_boundary(MAX_PARSED_BYTES)].to_owned();
        let terms = QueryTerms::weigh(&ParsedQuery::parse(&query_text), corpora.iter())?;
        Ok(Self { query_text, terms })
    }

    /// Returns the best passage with its text and its location. If no passage matches, the first
    /// one is returned. The result is `None` if the file has no passages.
    pub fn pick(&self, file: &FileRecord) -> Result<Option<(Passage, String, Location)>> {
        let outline = file.outline()?;
        let text = file.text()?;
        let query = ParsedQuery::parse(&self.query_text);
        let matcher = PhraseMatcher::new(&query, &self.terms);
        let definitions = definition_rules::queried_definitions(&outline, &query, &self.terms);
        let scored = outline.passages.iter().map(|passage| {
            let text_match = matcher.match_text(text_of(passage, &text));
            let mut score = Score::new(Model::Question);
            score.add("words in the passage", text_match.weight);
            text_match.apply(&mut score);
            definition_rules::apply(passage, &outline, &definitions, &self.terms, &mut score);
            (score.value(), passage)
        });
        let best = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.map(|(_, passage)| {
            let location = location(&outline, passage.start_line..=passage.end_line);
            (passage.clone(), text_of(passage, &text).to_owned(), location)
        }))
    }
}
