//! The analyser of the `body` and `title` fields.
//!
//! Each part of an identifier takes one position, and the whole identifier shares the first of
//! them. Each character of a script without spaces takes one position, so that a word inside a
//! sentence can be found as a phrase.
//!
//! The number of positions that `GitHub` takes depends on its case, but phrase matching must ignore
//! case. A word that is split by case alone therefore also gets a marker term at its last position,
//! which lets a query try other widths for the word.

use std::ops::Range;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use super::split::{Word, characters, parts, push_folded, split_words};
use super::stream::{CollectedTerms, TermSink, WordAnalyser, width};

/// The suffix of the marker term at a word's last position.
pub(crate) const END_MARK: char = '\u{1}';

/// The maximum number of positions that a phrase query tries for one of its words.
const MAX_TRIED_WIDTH: usize = 4;
/// The maximum number of words in a phrase for which other widths are tried.
const MAX_TRIED_WORDS: usize = 12;

/// The maximum length, in characters, of a word in a script without spaces. Few Chinese or Japanese
/// words are longer.
pub const MAX_UNSPACED_WORD: usize = 4;

#[derive(Clone)]
pub(crate) struct Words;

impl WordAnalyser for Words {
    #[inline]
    fn expand(
        &mut self,
        word: Word<'_>,
        fold: impl Fn(&str, &mut String),
        terms: &mut impl TermSink,
    ) {
        if word.unspaced {
            for (position, character) in characters(word.text).enumerate() {
                terms.add(position, |out| out.push(character));
            }
            return;
        }
        terms.add(0, |out| fold(word.text, out));
        let mut last = 0;
        for (position, part) in parts(word.text).enumerate() {
            if part.len() < word.text.len() {
                terms.add(position, |out| fold(part, out));
            }
            last = position;
        }
        if last > 0 && !word.text.contains('_') {
            terms.add(last, |out| {
                fold(word.text, out);
                out.push(END_MARK);
            });
        }
    }
}

/// Visits each term of a document's text, with its position and the byte range of the word or part
/// that it came from.
pub fn word_tokens(text: &str, visit: &mut dyn FnMut(&str, u32, Range<usize>)) {
    let mut terms = CollectedTerms::new();
    let mut word_position = 0;
    for word in split_words(text) {
        let range_of = |piece: &str| {
            let start = word.offset + (piece.as_ptr().addr() - word.text.as_ptr().addr());
            start..start + piece.len()
        };
        let pieces: Vec<&str> = if word.unspaced {
            word.text.graphemes(true).collect()
        } else {
            parts(word.text).collect()
        };
        terms.clear();
        Words.expand(word, push_folded, &mut terms);
        for (number, (term, position)) in terms.iter().enumerate() {
            let is_whole = !word.unspaced && (number == 0 || term.ends_with(END_MARK));
            let piece = pieces.get(*position).filter(|_| !is_whole).unwrap_or(&word.text);
            visit(term, (word_position + position) as u32, range_of(piece));
        }
        word_position += width(&terms);
    }
}

/// One word of a query. It has one term, or one term for each character in a script without spaces.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct QueryWord {
    /// The position of the first term, as it would be in a document.
    pub position: usize,
    /// The terms of the word, at consecutive positions.
    pub terms: Vec<String>,
}

/// Splits a query into words. An identifier stays whole, because a search for `merge_segments`
/// should not match every file that contains `merge`.
pub fn query_words(text: &str) -> Vec<QueryWord> {
    let mut next_position = 0;
    let analyse = |word: Word<'_>| {
        let position = next_position;
        if word.unspaced {
            let terms: Vec<String> = characters(word.text).map(String::from).collect();
            next_position += terms.len();
            return QueryWord { position, terms };
        }
        let mut term = String::new();
        push_folded(word.text, &mut term);
        next_position += parts(word.text).count().max(1);
        QueryWord { position, terms: vec![term] }
    };
    split_words(text).map(analyse).collect()
}

/// Returns the sequences of positions and terms that a phrase can have in a document: as it is
/// written, all in one case, and with any one of its words in another case.
pub fn phrase_spellings(text: &str) -> Vec<Vec<(usize, String)>> {
    let spell = |words: &[QueryWord]| -> Vec<(usize, String)> {
        words.iter().flat_map(|word| (word.position..).zip(word.terms.clone())).collect()
    };
    let words = query_words(text);
    let mut spellings = vec![spell(&words), spell(&query_words(&text.to_lowercase()))];
    // The last word is skipped, because its width does not shift any other word.
    for (number, pair) in words.windows(2).enumerate().filter(|_| words.len() <= MAX_TRIED_WORDS) {
        let word = &pair[0];
        let written_width = pair[1].position - pair[0].position;
        let [term] = &word.terms[..] else { continue };
        for width in
            (1..=MAX_TRIED_WIDTH).filter(|width| *width != written_width && !term.contains('_'))
        {
            let mut spelling = spell(&words[..=number]);
            spelling.extend(
                (width > 1).then(|| (word.position + width - 1, format!("{term}{END_MARK}"))),
            );
            let moved = spell(&words[number + 1..]).into_iter();
            spelling.extend(moved.map(|(position, term)| (position + width - written_width, term)));
            spellings.push(spelling);
        }
    }
    spellings.into_iter().unique().collect()
}

#[cfg(test)]
mod tests {
    use tantivy::tokenizer::{TokenStream, Tokenizer};

    use super::super::stream::WordTokenizer;
    use super::*;

    fn indexed(text: &str) -> Vec<(usize, String)> {
        let mut terms = Vec::new();
        WordTokenizer::new(Words)
            .token_stream(text)
            .process(&mut |token| terms.push((token.position, token.text.clone())));
        terms
    }

    #[test]
    fn identifiers_are_indexed_whole_and_in_parts() {
        let terms: Vec<_> =
            indexed("fn mergeAll(_x)").iter().map(|(at, term)| format!("{at}:{term}")).collect();
        assert_eq!(
            terms,
            ["0:fn", "1:mergeall", "1:merge", "2:all", "2:mergeall\u{1}", "3:_x", "3:x"]
        );
    }

    #[test]
    fn composed_and_decomposed_accents_are_one() {
        assert_eq!(indexed("Fac\u{327}ade か\u{3099}"), indexed("façade が"));
    }

    #[test]
    fn any_text_matches_itself_as_a_phrase() {
        let alphabet: Vec<char> = "abAB01_ .(é\u{301}数据が한ß\n".chars().collect();
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let text: String = (0..rng.usize(..24)).map(|_| alphabet[rng.usize(..17)]).collect();
            let document = indexed(&text);
            for word in query_words(&text) {
                for term in (word.position..).zip(word.terms) {
                    assert!(document.contains(&term), "{term:?} is not in {text:?}");
                }
            }
        }
    }
}
