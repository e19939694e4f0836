//! Presents an analyser that works word by word as a tantivy tokenizer.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use super::split::{MAX_TERM_BYTES, Word, WordIter, push_folded, split_words};

/// Says which terms a word has.
pub(super) trait Expand: Clone + Send + Sync + 'static {
    /// `fold` does for a piece of the word what [`push_folded`] does.
    fn expand(&mut self, word: Word<'_>, fold: impl Fn(&str, &mut String), terms: &mut impl Terms);
}

/// Takes the terms of one word, in the order of their positions within it.
pub(super) trait Terms {
    fn add(&mut self, position: usize, write: impl FnOnce(&mut String));
}

/// Terms that are kept, with their positions.
pub(super) type Kept = Vec<(String, usize)>;

impl Terms for Kept {
    fn add(&mut self, position: usize, write: impl FnOnce(&mut String)) {
        let mut term = String::new();
        write(&mut term);
        self.push((term, position));
    }
}

/// How many positions the word with these terms takes.
pub(super) fn width(terms: &Kept) -> usize {
    terms.last().map_or(0, |(_, position)| position + 1)
}

/// Terms that are written straight into a token and passed on.
struct Passed<'a> {
    token: &'a mut Token,
    sink: &'a mut dyn FnMut(&Token),
    word_position: usize,
    next_position: usize,
}

impl Terms for Passed<'_> {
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

impl<E: Expand> WordTokenizer<E> {
    pub(super) fn new(expand: E) -> Self {
        Self { expand, token: Token::default() }
    }
}

pub(super) struct WordStream<'a, E> {
    tokenizer: &'a mut WordTokenizer<E>,
    text: &'a str,
    words: WordIter<'a>,
    next_position: usize,
    /// The rest of the current word's terms, last first.
    waiting: Kept,
}

impl<E: Expand> Tokenizer for WordTokenizer<E> {
    type TokenStream<'a> = WordStream<'a, E>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a, E> {
        let words = split_words(text);
        WordStream { tokenizer: self, text, words, next_position: 0, waiting: Vec::new() }
    }
}

impl<E: Expand> TokenStream for WordStream<'_, E> {
    fn advance(&mut self) -> bool {
        let WordTokenizer { expand, token } = &mut *self.tokenizer;
        while self.waiting.is_empty() {
            let Some(word) = self.words.next() else { return false };
            expand.expand(word, push_folded, &mut self.waiting);
            let word_position = self.next_position;
            self.next_position += width(&self.waiting);
            self.waiting.iter_mut().for_each(|(_, position)| *position += word_position);
            self.waiting.reverse();
        }
        (token.text, token.position) = self.waiting.pop().unwrap_or_default();
        true
    }

    /// The writer's way in. The case of the whole text is folded at once, so that a term of an ASCII
    /// word is one copy.
    fn process(&mut self, sink: &mut dyn FnMut(&Token)) {
        let WordTokenizer { expand, token } = &mut *self.tokenizer;
        let (start, lower) = (self.text.as_ptr().addr(), self.text.to_ascii_lowercase());
        let copy_folded = |piece: &str, out: &mut String| {
            let offset = piece.as_ptr().addr() - start;
            out.push_str(&lower[offset..offset + piece.len().min(MAX_TERM_BYTES)]);
        };
        let mut terms = Passed { token, sink, word_position: 0, next_position: 0 };
        for word in &mut self.words {
            terms.word_position = terms.next_position;
            match word.is_ascii {
                true => expand.expand(word, copy_folded, &mut terms),
                false => expand.expand(word, push_folded, &mut terms),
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

    fn assert_both_ways_agree(expand: impl Expand, text: &str) {
        let mut tokenizer = WordTokenizer::new(expand);
        let (mut passed, mut stepped) = (Vec::new(), Vec::new());
        tokenizer.token_stream(text).process(&mut |it| passed.push((it.text.clone(), it.position)));
        let mut stream = tokenizer.token_stream(text);
        while let Some(token) = stream.next() {
            stepped.push((token.text.clone(), token.position));
        }
        assert_eq!(passed, stepped, "{text:?}");
    }

    #[test]
    fn terms_are_the_same_one_by_one_and_all_at_once() {
        let long = "Long".repeat(40);
        let pieces =
            ["ab", "AB", "Running", "s", "0", "_", " ", "(", "É", "\u{301}", "数据", &long];
        let mut dice = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let text: String = (0..12).map(|_| pieces[dice.usize(..pieces.len())]).collect();
            assert_both_ways_agree(Words, &text);
            assert_both_ways_agree(Stems::new(), &text);
        }
    }
}
