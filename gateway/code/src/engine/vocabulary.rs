//! Lists the words of a folder as they are written, and finds files that show how one is used.

use std::collections::BTreeSet;

use tantivy::schema::IndexRecordOption;
use tantivy::{DocAddress, DocSet, TERMINATED, Term};
use tantivy_fst::Regex;
use xerj_format::lookup::{FileKey, Result};
use xerj_format::schema::FIELDS;
use xerj_format::{FormatError, Snapshot};

/// The maximum number of words that one pattern selects, which bounds the time of a query.
const MAX_WORDS: usize = 20_000;

/// Returns the lower-case words in the files' texts and paths that match a regex as a whole.
pub(super) fn words_matching(snapshot: &Snapshot, pattern: &str) -> Result<BTreeSet<String>> {
    let regex = Regex::new(pattern)
        .map_err(|error| tantivy::TantivyError::InvalidArgument(error.to_string()))?;
    let mut words = BTreeSet::new();
    for segment in snapshot.searcher().segment_readers() {
        for field in [FIELDS.body, FIELDS.path_words] {
            let inverted = segment.inverted_index(field)?;
            let mut matches =
                inverted.terms().search(&regex).into_stream().map_err(FormatError::from)?;
            while words.len() < MAX_WORDS
                && let Some((word, _)) = matches.next()
            {
                words.insert(String::from_utf8_lossy(word).into_owned());
            }
        }
    }
    Ok(words)
}

/// Returns up to `count` files whose text has a lower-case word, spread evenly over all that do.
pub(super) fn files_with_word(
    snapshot: &Snapshot,
    word: &str,
    count: usize,
) -> Result<Vec<FileKey>> {
    let searcher = snapshot.searcher();
    let term = Term::from_field_text(FIELDS.body, word);
    let step = (searcher.doc_freq(&term)? as usize / count).max(1);
    let mut files = Vec::new();
    let mut position = 0;
    for (ordinal, segment) in (0..).zip(searcher.segment_readers()) {
        let inverted = segment.inverted_index(FIELDS.body)?;
        let postings = inverted.read_postings(&term, IndexRecordOption::Basic);
        let Some(mut postings) = postings.map_err(FormatError::from)? else { continue };
        while postings.doc() != TERMINATED && files.len() < count {
            if position >= files.len() * step && !segment.is_deleted(postings.doc()) {
                files.push(DocAddress::new(ordinal, postings.doc()).into());
            }
            position += 1;
            postings.advance();
        }
    }
    Ok(files)
}
