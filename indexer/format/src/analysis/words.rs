//! The analyser of `body` and `title`.
//!
//! An identifier's parts take one position each, and the whole identifier shares the first. Each
//! character of an unspaced script takes one, so that a word inside a sentence is a phrase.

use super::split::{Word, characters, parts, push_folded, split_words};
use super::stream::{Expand, Terms};

#[derive(Clone)]
pub(super) struct Words;

impl Expand for Words {
    #[inline]
    fn expand(&mut self, word: Word<'_>, terms: &mut Terms) {
        if word.unspaced {
            for (position, character) in characters(word.text).enumerate() {
                terms.add(position, |out| out.push(character));
            }
            return;
        }
        terms.add(0, |out| push_folded(word.text, out));
        for (position, part) in parts(word.text).enumerate() {
            if part.len() < word.text.len() {
                terms.add(position, |out| push_folded(part, out));
            }
        }
    }
}

/// A word of a query: one term, or in an unspaced script one for each character.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct QueryWord {
    /// The position of the first term, as it would be in a document.
    pub position: usize,
    /// At consecutive positions.
    pub terms: Vec<String>,
}

/// Analyses a query. An identifier stays whole: asking for `merge_segments` is not asking for
/// every file that says `merge`.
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
        assert_eq!(terms, ["0:fn", "1:mergeall", "1:merge", "2:all", "3:_x", "3:x"]);
    }

    #[test]
    fn composed_and_decomposed_accents_are_one() {
        assert_eq!(indexed("Fac\u{327}ade か\u{3099}"), indexed("façade が"));
    }

    #[test]
    fn any_text_matches_itself_as_a_phrase() {
        let alphabet: Vec<char> = "abAB01_ .(é\u{301}数据が한ß\n".chars().collect();
        let mut dice = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let text: String = (0..dice.usize(..24)).map(|_| alphabet[dice.usize(..17)]).collect();
            let document = indexed(&text);
            for word in query_words(&text) {
                for term in (word.position..).zip(word.terms) {
                    assert!(document.contains(&term), "{term:?} is not in {text:?}");
                }
            }
        }
    }
}
