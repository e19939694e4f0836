//! What the term dictionaries know without any document being read.

use std::collections::BTreeSet;

use tantivy::query::FuzzyTermQuery;
use tantivy::{Searcher, Term};
use xerj_format::FormatError;
use xerj_format::analysis::name_term;
use xerj_format::schema::FIELDS;

use crate::Result;

/// From each segment, for each way of being close.
const MAX_NAMES: usize = 50;

/// Defined names within an edit or two of `name`, and those that start with it.
pub(super) fn close_names(searcher: &Searcher, name: &str) -> Result<Vec<String>> {
    let name = name_term(name);
    let edits = if name.len() > 5 { 2 } else { 1 };
    let close =
        FuzzyTermQuery::new(Term::from_field_text(FIELDS.defs, &name), edits, true).automaton()?;
    let mut names = BTreeSet::new();
    for segment in searcher.segment_readers() {
        let inverted = segment.inverted_index(FIELDS.defs)?;
        let mut take = |term: &[u8]| names.insert(String::from_utf8_lossy(term).into_owned());
        let mut edited =
            inverted.terms().search(&close).into_stream().map_err(FormatError::from)?;
        for _ in (0..MAX_NAMES).map_while(|_| edited.next().map(|(term, _)| take(term))) {}
        let longer = inverted.terms().range().ge(&name).lt(format!("{name}{}", char::MAX));
        let mut longer = longer.into_stream().map_err(FormatError::from)?;
        for _ in (0..MAX_NAMES).map_while(|_| longer.next().map(|(term, _)| take(term))) {}
    }
    Ok(names.into_iter().filter(|name| !name.starts_with(char::is_control)).collect())
}

/// The languages that files are in.
pub(super) fn languages(searcher: &Searcher) -> Result<Vec<String>> {
    let mut languages = BTreeSet::new();
    for segment in searcher.segment_readers() {
        let inverted = segment.inverted_index(FIELDS.language)?;
        let mut terms = inverted.terms().stream().map_err(FormatError::from)?;
        while let Some((term, _)) = terms.next() {
            languages.insert(String::from_utf8_lossy(term).into_owned());
        }
    }
    Ok(languages.into_iter().collect())
}
