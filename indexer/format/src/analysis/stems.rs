//! The stemming analyser, whose terms are used to rank passages.
//!
//! Each part of an identifier is indexed by its stem. The parts are also joined without separators
//! into one more term, so that `merge_segments`, `mergeSegments` and `MERGE_SEGMENTS` match each
//! other. Text in a script without spaces is indexed by each character and each pair of adjacent
//! characters.

use frostem::{Algorithm, Stemmer};
use itertools::Itertools;
use tantivy::Term;
use tantivy::schema::Field;
use tantivy::tokenizer::{TokenStream, Tokenizer};

use super::split::{Word, characters, parts, push_folded};
use super::stream::{TermSink, WordAnalyser, WordTokenizer};

/// The size of the stem cache. Stemming costs many times more than the rest of the analysis, and a
/// source tree repeats a small vocabulary.
const CACHE_SLOTS: usize = 1 << 13;

/// The maximum length of an identifier that gets a joined term. A longer one is data rather than a
/// name that anyone searches for.
pub(crate) const MAX_JOINED_BYTES: usize = 96;

/// The length to which a joined term is truncated in the index. Generated code has millions of
/// names that differ only after this point, and their parts tell them apart.
pub(crate) const MAX_INDEXED_JOINED_BYTES: usize = 24;

/// The minimum length of a word that is stemmed. A shorter word is its own stem.
const MIN_STEMMED_BYTES: usize = 4;

#[derive(Clone)]
pub(crate) struct Stems {
    /// Pairs of a word and its stem, indexed by the word's hash. The cache is allocated on first
    /// use.
    cache: Vec<(String, String)>,
    slots: usize,
    max_joined_term_bytes: usize,
}

impl Stems {
    pub(crate) fn new() -> Self {
        Self {
            cache: Vec::new(),
            slots: CACHE_SLOTS,
            max_joined_term_bytes: MAX_INDEXED_JOINED_BYTES,
        }
    }

    #[inline]
    fn stem_in_place(&mut self, word: &mut String) {
        if !is_stemmable(word) {
            return;
        }
        self.cache.resize_with(self.slots, Default::default);
        let hash =
            word.bytes().fold(0_usize, |hash, byte| hash.wrapping_mul(31) ^ usize::from(byte));
        let (cached_word, stem) = &mut self.cache[hash & (self.slots - 1)];
        if cached_word != word {
            cached_word.clone_from(word);
            Stemmer::new(Algorithm::English).stem(word).as_ref().clone_into(stem);
        }
        word.clone_from(stem);
    }
}

impl WordAnalyser for Stems {
    #[inline]
    fn expand(
        &mut self,
        word: Word<'_>,
        fold: impl Fn(&str, &mut String),
        terms: &mut impl TermSink,
    ) {
        if word.unspaced {
            let mut previous = None;
            for character in characters(word.text) {
                terms.add(0, |out| out.push(character));
                if let Some(previous) = previous.replace(character) {
                    terms.add(0, |out| out.extend([previous, character]));
                }
            }
            return;
        }
        let mut part_count = 0;
        for part in parts(word.text) {
            part_count += 1;
            terms.add(0, |out| {
                fold(part, out);
                self.stem_in_place(out);
            });
        }
        if part_count > 1 && word.text.len() <= MAX_JOINED_BYTES {
            terms.add(0, |out| {
                for piece in word.text.split('_') {
                    fold(piece, out);
                    if out.len() >= self.max_joined_term_bytes {
                        return out.truncate(out.floor_char_boundary(self.max_joined_term_bytes));
                    }
                }
            });
        }
    }
}

/// Produces the terms of passages for a backend that cannot run this analyser itself.
pub struct PassageAnalyser(WordTokenizer<Stems>);

impl Default for PassageAnalyser {
    fn default() -> Self {
        Self(WordTokenizer::new(Stems::new()))
    }
}

impl PassageAnalyser {
    /// Visits the terms of `text` in order, including repeated ones.
    pub fn visit(&mut self, text: &str, mut visit: impl FnMut(&str)) {
        self.0.token_stream(text).process(&mut |token| visit(&token.text));
    }
}

/// Returns the forms in which the index may hold a term from [`stems`]: unchanged, or truncated if
/// it is the joined term of a long identifier.
pub fn passage_spellings(term: &str) -> impl Iterator<Item = &str> {
    [term, &term[..term.floor_char_boundary(MAX_INDEXED_JOINED_BYTES)]].into_iter().dedup()
}

/// Returns the [`passage_spellings`] of `term` as terms of `field`.
pub fn passage_terms(field: Field, term: &str) -> impl Iterator<Item = Term> {
    passage_spellings(term).map(move |text| Term::from_field_text(field, text))
}

/// Returns the term of one part of an identifier: its lower-cased stem.
pub fn stem(part: &str) -> String {
    let mut term = String::new();
    push_folded(part, &mut term);
    if is_stemmable(&term) {
        Stemmer::new(Algorithm::English).stem(&term).as_ref().into()
    } else {
        term
    }
}

#[inline]
fn is_stemmable(word: &str) -> bool {
    word.len() >= MIN_STEMMED_BYTES && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// Returns the terms of `text` in order, including repeated ones. Joined terms are not truncated.
pub fn stems(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    let mut tokenizer = WordTokenizer::new(Stems {
        cache: Vec::new(),
        slots: 1,
        max_joined_term_bytes: usize::MAX,
    });
    tokenizer.token_stream(text).process(&mut |token| terms.push(token.text.clone()));
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_name_give_the_same_terms() {
        assert_eq!(stems("merge_segments"), ["merg", "segment", "mergesegments"]);
        assert_eq!(stems("MergeSegments"), stems("merge_segments"));
        assert_eq!(stems("merging a segment"), ["merg", "a", "segment"]);
        assert_eq!(stems("数据库"), ["数", "据", "数据", "库", "据库"]);
    }
}
