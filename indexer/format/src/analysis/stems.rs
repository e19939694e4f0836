//! The analyser of passages, which serves ranking.
//!
//! Each part of an identifier gives its stem. The parts also give one term together, without
//! their separators, so that `merge_segments`, `mergeSegments` and `MERGE_SEGMENTS` meet.
//! Unspaced scripts give each character and each pair of neighbours.

use frostem::{Algorithm, Stemmer};
use itertools::Itertools;
use tantivy::Term;
use tantivy::schema::Field;
use tantivy::tokenizer::{TokenStream, Tokenizer};

use super::split::{Word, characters, parts, push_folded};
use super::stream::{Expand, Terms, WordTokenizer};

/// Stemming costs many times the rest of the analysis, and a tree uses few words often.
const CACHE_SLOTS: usize = 1 << 13;

/// Past this the whole of an identifier is data, and not a name that anyone asks for.
const MAX_JOINED_BYTES: usize = 96;

/// Passages are indexed by this much of the whole of an identifier. Generated code has millions of
/// names that differ only later, and their parts tell those apart.
const INDEXED_BYTES: usize = 24;

/// Shorter words are their own stems.
const MIN_STEMMED_BYTES: usize = 4;

#[derive(Clone)]
pub(super) struct Stems {
    /// Words and their stems, by the word's hash. Empty until the first word needs it.
    cache: Vec<(String, String)>,
    slots: usize,
    most_bytes: usize,
}

impl Stems {
    pub(super) fn new() -> Self {
        Self { cache: Vec::new(), slots: CACHE_SLOTS, most_bytes: INDEXED_BYTES }
    }

    #[inline]
    fn stem_in_place(&mut self, word: &mut String) {
        if !has_stem(word) {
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

impl Expand for Stems {
    #[inline]
    fn expand(&mut self, word: Word<'_>, fold: impl Fn(&str, &mut String), terms: &mut impl Terms) {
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
                    if out.len() >= self.most_bytes {
                        return out.truncate(out.floor_char_boundary(self.most_bytes));
                    }
                }
            });
        }
    }
}

/// Makes the terms that passages are indexed by, for an engine that cannot.
pub struct PassageAnalyser(WordTokenizer<Stems>);

impl Default for PassageAnalyser {
    fn default() -> Self {
        Self(WordTokenizer::new(Stems::new()))
    }
}

impl PassageAnalyser {
    /// In order, and with repeats.
    pub fn visit(&mut self, text: &str, mut visit: impl FnMut(&str)) {
        self.0.token_stream(text).process(&mut |token| visit(&token.text));
    }
}

/// How this analyser may have indexed one of [`stems`]: as it is, or cut if it is the whole of an
/// identifier.
pub fn passage_spellings(term: &str) -> impl Iterator<Item = &str> {
    [term, &term[..term.floor_char_boundary(INDEXED_BYTES)]].into_iter().dedup()
}

/// The same, as terms of a field.
pub fn passage_terms(field: Field, term: &str) -> impl Iterator<Item = Term> {
    passage_spellings(term).map(move |text| Term::from_field_text(field, text))
}

/// The term of one part of an identifier.
pub fn stem(part: &str) -> String {
    let mut term = String::new();
    push_folded(part, &mut term);
    if has_stem(&term) {
        Stemmer::new(Algorithm::English).stem(&term).as_ref().into()
    } else {
        term
    }
}

#[inline]
fn has_stem(word: &str) -> bool {
    word.len() >= MIN_STEMMED_BYTES && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// The terms that a passage with this text would have, in order and with repeats.
pub fn stems(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    let mut tokenizer =
        WordTokenizer::new(Stems { cache: Vec::new(), slots: 1, most_bytes: usize::MAX });
    tokenizer.token_stream(text).process(&mut |token| terms.push(token.text.clone()));
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_name_meet() {
        assert_eq!(stems("merge_segments"), ["merg", "segment", "mergesegments"]);
        assert_eq!(stems("MergeSegments"), stems("merge_segments"));
        assert_eq!(stems("merging a segment"), ["merg", "a", "segment"]);
        assert_eq!(stems("数据库"), ["数", "据", "数据", "库", "据库"]);
    }
}
