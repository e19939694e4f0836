//! Presents an analyser that works word by word as a tantivy tokenizer.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

use super::split::{Word, WordIter, split_words};

/// Says which terms a word has.
pub(super) trait Expand: Clone + Send + Sync + 'static {
    fn expand(&mut self, word: Word<'_>, terms: &mut Terms);

    /// A word of small letters and digits up to this long is its only term. Most words are such.
    const MAX_PLAIN_BYTES: usize;
}

/// The terms of one word, in one buffer that is used again for the next.
#[derive(Clone, Default)]
pub(super) struct Terms {
    text: String,
    /// For each term: where it ends in `text`, and its position within the word.
    ends: Vec<(usize, usize)>,
}

impl Terms {
    #[inline]
    pub(super) fn add(&mut self, position: usize, write: impl FnOnce(&mut String)) {
        write(&mut self.text);
        self.ends.push((self.text.len(), position));
    }

    /// Adds the start of a term, at the word's first position.
    #[inline]
    pub(super) fn add_cut(&mut self, most_bytes: usize, write: impl FnOnce(&mut String)) {
        let end = self.text.len().saturating_add(most_bytes);
        self.add(0, |out| {
            write(out);
            out.truncate(out.floor_char_boundary(end));
        });
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> Option<(&str, usize)> {
        let (end, position) = *self.ends.get(number)?;
        let start = number.checked_sub(1).map_or(0, |previous| self.ends[previous].0);
        Some((&self.text[start..end], position))
    }

    /// How many positions the word takes.
    pub(super) fn width(&self) -> usize {
        self.ends.last().map_or(0, |(_, position)| position + 1)
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }
}

#[derive(Clone)]
pub(super) struct WordTokenizer<E> {
    expand: E,
    terms: Terms,
    token: Token,
}

impl<E: Expand> WordTokenizer<E> {
    pub(super) fn new(expand: E) -> Self {
        Self { expand, terms: Terms::default(), token: Token::default() }
    }
}

pub(super) struct WordStream<'a, E> {
    tokenizer: &'a mut WordTokenizer<E>,
    words: WordIter<'a>,
    word_position: usize,
    next_term: usize,
}

impl<E: Expand> Tokenizer for WordTokenizer<E> {
    type TokenStream<'a> = WordStream<'a, E>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a, E> {
        self.terms.clear();
        WordStream { tokenizer: self, words: split_words(text), word_position: 0, next_term: 0 }
    }
}

impl<E: Expand> TokenStream for WordStream<'_, E> {
    #[inline]
    fn advance(&mut self) -> bool {
        let WordTokenizer { expand, terms, token } = &mut *self.tokenizer;
        loop {
            if let Some((text, position)) = terms.get(self.next_term) {
                self.next_term += 1;
                token.position = self.word_position + position;
                token.text.clear();
                token.text.push_str(text);
                return true;
            }
            let Some(word) = self.words.next() else { return false };
            self.word_position += terms.width();
            self.next_term = 0;
            token.offset_from = word.offset;
            token.offset_to = word.offset + word.text.len();
            terms.clear();
            let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
            if word.text.len() <= E::MAX_PLAIN_BYTES && word.text.bytes().all(is_plain) {
                token.position = self.word_position;
                self.word_position += 1;
                word.text.clone_into(&mut token.text);
                return true;
            }
            expand.expand(word, terms);
        }
    }

    fn token(&self) -> &Token {
        &self.tokenizer.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.tokenizer.token
    }
}
