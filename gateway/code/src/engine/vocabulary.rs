//! What the term dictionaries know without any document being read.

use std::collections::{BTreeSet, HashMap};

use tantivy::query::FuzzyTermQuery;
use tantivy::{Searcher, Term};
use xerj_format::FormatError;
use xerj_format::analysis::name_term;
use xerj_format::lookup::{NameCounts, Result};
use xerj_format::schema::FIELDS;
use xerj_proto::uses::{IMPORT_MARK, term_of_use};

/// From each segment, for each way of being close.
const MAX_NAMES: usize = 50;

/// Defined names within an edit or two of `name`, and those that start with it.
pub(super) fn close_names(searcher: &Searcher, name: &str) -> Result<Vec<String>> {
    let name = name_term(name);
    let edits = xerj_format::lookup::edits_allowed(&name);
    let close =
        FuzzyTermQuery::new(Term::from_field_text(FIELDS.defs, &name), edits, true).automaton()?;
    let mut names = BTreeSet::new();
    for segment in searcher.segment_readers() {
        let inverted = segment.inverted_index(FIELDS.defs)?;
        let mut take = |term: &[u8]| names.insert(String::from_utf8_lossy(term).into_owned());
        let mut edited =
            inverted.terms().search(&close).into_stream().map_err(FormatError::from)?;
        for _ in 0..MAX_NAMES {
            let Some((term, _)) = edited.next() else { break };
            take(term);
        }
        let longer = inverted.terms().range().ge(&name).lt(format!("{name}{}", char::MAX));
        let mut longer = longer.into_stream().map_err(FormatError::from)?;
        for _ in 0..MAX_NAMES {
            let Some((term, _)) = longer.next() else { break };
            take(term);
        }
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

pub(super) fn name_counts(searcher: &Searcher, name: &str) -> Result<NameCounts> {
    Ok(NameCounts {
        used_in: searcher
            .doc_freq(&Term::from_field_text(FIELDS.references, &term_of_use(name)))?,
        defined_in: searcher.doc_freq(&Term::from_field_text(FIELDS.defs, &name_term(name)))?,
    })
}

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
