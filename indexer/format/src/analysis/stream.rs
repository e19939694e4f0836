//! Adapts an analyser that works one word at a time to tantivy's `Tokenizer` trait.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use super::split::{MAX_TERM_BYTES, Word, WordIter, push_folded, split_words};

/// An analyser that expands each word into terms.
pub(crate) trait WordAnalyser: Clone + Send + Sync + 'static {
    /// Adds the terms of `word` to `terms`. `fold` has the effect of [`push_folded`], and must be
    /// given a slice of the word.
    fn expand(
        &mut self,
        word: Word<'_>,
        fold: impl Fn(&str, &mut String),
        terms: &mut impl TermSink,
    );

    /// Visits each term of `word` with its position within the word. `buffer` holds the term.
    fn visit_terms(&mut self, word: Word<'_>, buffer: &mut String, visit: impl FnMut(&str, usize)) {
        self.expand(word, push_folded, &mut VisitingSink { buffer, visit });
    }
}

/// Receives the terms of one word, in the order of their positions within the word.
pub(crate) trait TermSink {
    fn add(&mut self, position: usize, write: impl FnOnce(&mut String));
}

/// A sink that collects terms with their positions.
pub(super) type CollectedTerms = Vec<(String, usize)>;

impl TermSink for CollectedTerms {
    fn add(&mut self, position: usize, write: impl FnOnce(&mut String)) {
        let mut term = String::new();
        write(&mut term);
        self.push((term, position));
    }
}

/// Returns the number of positions that a word with these terms occupies.
pub(super) fn width(terms: &CollectedTerms) -> usize {
    terms.last().map_or(0, |(_, position)| position + 1)
}

/// A sink that passes each term to a function.
struct VisitingSink<'a, F> {
    buffer: &'a mut String,
    visit: F,
}

impl<F: FnMut(&str, usize)> TermSink for VisitingSink<'_, F> {
    #[inline]
    fn add(&mut self, position: usize, write: impl FnOnce(&mut String)) {
        self.buffer.clear();
        write(self.buffer);
        (self.visit)(self.buffer, position);
    }
}

/// A sink that writes each term straight into a token and forwards that to tantivy.
struct ForwardingSink<'a> {
    token: &'a mut Token,
    sink: &'a mut dyn FnMut(&Token),
    word_position: usize,
    next_position: usize,
}

impl TermSink for ForwardingSink<'_> {
    #[inline]
    fn add(&mut self, position: usize, write: impl FnOnce(&mut String)) {
        self.token.text.clear();
        write(&mut self.token.text);
        self.token.position = self.word_position + position;
        self.next_position = self.token.position + 1;
        (self.sink)(self.token);
    }
}

#[derive(Clone)]
pub(super) struct WordTokenizer<E> {
    expand: E,
    token: Token,
}

impl<E: WordAnalyser> WordTokenizer<E> {
    pub(super) fn new(expand: E) -> Self {
        Self { expand, token: Token::default() }
    }
}

pub(super) struct WordStream<'a, E> {
    tokenizer: &'a mut WordTokenizer<E>,
    text: &'a str,
    words: WordIter<'a>,
    next_position: usize,
    /// The remaining terms of the current word, in reverse order.
    pending: CollectedTerms,
}

impl<E: WordAnalyser> Tokenizer for WordTokenizer<E> {
    type TokenStream<'a> = WordStream<'a, E>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a, E> {
        let words = split_words(text);
        WordStream { tokenizer: self, text, words, next_position: 0, pending: Vec::new() }
    }
}

impl<E: WordAnalyser> TokenStream for WordStream<'_, E> {
    fn advance(&mut self) -> bool {
        let WordTokenizer { expand, token } = &mut *self.tokenizer;
        while self.pending.is_empty() {
            let Some(word) = self.words.next() else { return false };
            expand.expand(word, push_folded, &mut self.pending);
            let word_position = self.next_position;
            self.next_position += width(&self.pending);
            self.pending.iter_mut().for_each(|(_, position)| *position += word_position);
            self.pending.reverse();
        }
        (token.text, token.position) = self.pending.pop().unwrap_or_default();
        true
    }

    /// This is the method that the index writer calls. It lower-cases the whole text once, so that
    /// each term of an ASCII word costs a single copy.
    fn process(&mut self, sink: &mut dyn FnMut(&Token)) {
        let WordTokenizer { expand, token } = &mut *self.tokenizer;
        let text_address = self.text.as_ptr().addr();
        let lowercase = self.text.to_ascii_lowercase();
        let copy_folded = |piece: &str, out: &mut String| {
            let offset = piece.as_ptr().addr() - text_address;
            out.push_str(&lowercase[offset..offset + piece.len().min(MAX_TERM_BYTES)]);
        };
        let mut terms = ForwardingSink { token, sink, word_position: 0, next_position: 0 };
        for word in &mut self.words {
            terms.word_position = terms.next_position;
            if word.is_ascii {
                expand.expand(word, copy_folded, &mut terms)
            } else {
                expand.expand(word, push_folded, &mut terms)
            }
        }
    }

    fn token(&self) -> &Token {
        &self.tokenizer.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.tokenizer.token
    }
}

#[cfg(test)]
mod tests {
    use super::super::stems::Stems;
    use super::super::words::Words;
    use super::*;

    fn assert_both_ways_agree(expand: impl WordAnalyser, text: &str) {
        let mut tokenizer = WordTokenizer::new(expand);
        let mut processed = Vec::new();
        let mut stepped = Vec::new();
        tokenizer
            .token_stream(text)
            .process(&mut |token| processed.push((token.text.clone(), token.position)));
        let mut stream = tokenizer.token_stream(text);
        while let Some(token) = stream.next() {
            stepped.push((token.text.clone(), token.position));
        }
        assert_eq!(processed, stepped, "{text:?}");
    }

    #[test]
    fn terms_are_the_same_one_by_one_and_all_at_once() {
        let long = "Long".repeat(40);
        let pieces =
            ["ab", "AB", "Running", "s", "0", "_", " ", "(", "É", "\u{301}", "数据", &long];
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let text: String = (0..12).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert_both_ways_agree(Words, &text);
            assert_both_ways_agree(Stems::new(), &text);
        }
    }
}
