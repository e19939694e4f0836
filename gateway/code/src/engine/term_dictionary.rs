//! Answers questions about names and languages from the term dictionaries, without reading any
//! document.

use std::collections::{BTreeSet, HashMap};

use tantivy::query::FuzzyTermQuery;
use tantivy::{Searcher, Term};
use xerj_format::FormatError;
use xerj_format::analysis::name_term;
use xerj_format::lookup::{NameCounts, Result};
use xerj_format::schema::{FIELDS, is_shared_with_body};
use xerj_proto::uses::{IMPORT_MARK, term_of_use};

/// The maximum number of fuzzy matches, and also of prefix matches, to take from each segment.
const MAX_NAMES: usize = 50;

/// Returns the defined names that are within one or two edits of `name`, or that start with it.
pub(super) fn similar_names(searcher: &Searcher, name: &str) -> Result<Vec<String>> {
    let name = name_term(name);
    let edits = xerj_format::lookup::max_edit_distance(&name);
    let automaton =
        FuzzyTermQuery::new(Term::from_field_text(FIELDS.defs, &name), edits, true).automaton()?;
    let mut names = BTreeSet::new();
    for segment in searcher.segment_readers() {
        let inverted = segment.inverted_index(FIELDS.defs)?;
        let mut add_name = |term: &[u8]| names.insert(String::from_utf8_lossy(term).into_owned());
        let mut fuzzy_matches =
            inverted.terms().search(&automaton).into_stream().map_err(FormatError::from)?;
        for _ in 0..MAX_NAMES {
            let Some((term, _)) = fuzzy_matches.next() else { break };
            add_name(term);
        }
        let prefix_matches = inverted.terms().range().ge(&name).lt(format!("{name}{}", char::MAX));
        let mut prefix_matches = prefix_matches.into_stream().map_err(FormatError::from)?;
        for _ in 0..MAX_NAMES {
            let Some((term, _)) = prefix_matches.next() else { break };
            add_name(term);
        }
    }
    Ok(names.into_iter().filter(|name| !name.starts_with(char::is_control)).collect())
}

/// Returns the languages of the indexed files, in alphabetical order.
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

/// Returns an estimate of the number of files that use `name`, and the number that define it.
pub(super) fn name_counts(searcher: &Searcher, name: &str) -> Result<NameCounts> {
    let files_with = |field, term: &str| searcher.doc_freq(&Term::from_field_text(field, term));
    let term = term_of_use(name);
    let defined_in = files_with(FIELDS.defs, &name_term(name))?;
    let mut used_in = files_with(FIELDS.references, &term)?;
    if is_shared_with_body(&term) {
        used_in = used_in.max(files_with(FIELDS.body, &term)?.saturating_sub(defined_in));
    }
    Ok(NameCounts { used_in, defined_in })
}

/// Returns, for each import term, the number of files that have such an import.
pub(super) fn import_counts(searcher: &Searcher) -> Result<HashMap<String, u64>> {
    let mut counts = HashMap::new();
    for segment in searcher.segment_readers() {
        let inverted = segment.inverted_index(FIELDS.references)?;
        let imports = inverted.terms().range().ge([IMPORT_MARK as u8]).lt([IMPORT_MARK as u8 + 1]);
        let mut imports = imports.into_stream().map_err(FormatError::from)?;
        while let Some((term, info)) = imports.next() {
            *counts.entry(String::from_utf8_lossy(term).into_owned()).or_default() +=
                u64::from(info.doc_freq);
        }
    }
    Ok(counts)
}
