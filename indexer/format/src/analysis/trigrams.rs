//! The analyser that tells which files may hold a substring.
//!
//! Most distinct trigrams of source code are mixtures of punctuation, which rule out few files. So
//! all such bytes count as one, and a trigram with one in its middle is left out.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// Three bytes of UTF-8.
pub type Trigram = [u8; 3];

/// What stands for any byte that is not part of a word.
pub(super) const GAP: u8 = b' ';

/// Each byte as grams have it. ASCII letters are folded, so one gram serves both cases.
pub(super) static FOLDED: [u8; 256] = {
    let mut folded = [GAP; 256];
    let mut byte = u8::MAX;
    while byte > 0 {
        if byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii() {
            folded[byte as usize] = byte.to_ascii_lowercase();
        }
        byte -= 1;
    }
    folded
};

/// The term of a trigram; `None` for one that is not indexed.
pub fn trigram_term(trigram: Trigram) -> Option<String> {
    let folded = trigram.map(|byte| FOLDED[usize::from(byte)]);
    (folded[1] != GAP).then(|| folded.into_iter().map(char::from).collect())
}

#[derive(Clone, Default)]
pub(super) struct TrigramTokenizer {
    /// A bit for each possible trigram; all clear between texts.
    seen: Vec<u64>,
    distinct: Vec<u32>,
    token: Token,
}

impl Tokenizer for TrigramTokenizer {
    type TokenStream<'a> = TrigramStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TrigramStream<'a> {
        self.seen.resize((1 << 24) / 64, 0);
        self.distinct.clear();
        let mut window = u32::from_be_bytes([GAP; 4]);
        for byte in text.bytes() {
            window = (window << 8 | u32::from(FOLDED[usize::from(byte)])) & 0xFF_FFFF;
            let (word, bit) = (&mut self.seen[window as usize / 64], 1 << (window % 64));
            if *word & bit == 0 {
                *word |= bit;
                self.distinct.push(window);
            }
        }
        for trigram in &self.distinct {
            self.seen[*trigram as usize / 64] = 0;
        }
        self.distinct.retain(|trigram| trigram.to_be_bytes()[2] != GAP);
        self.token.position = 0;
        TrigramStream { trigrams: self.distinct.iter(), token: &mut self.token }
    }
}

pub(super) struct TrigramStream<'a> {
    trigrams: std::slice::Iter<'a, u32>,
    token: &'a mut Token,
}

impl TokenStream for TrigramStream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        let Some(trigram) = self.trigrams.next() else { return false };
        self.token.text.clear();
        self.token.text.extend(trigram.to_be_bytes()[1..].iter().copied().map(char::from));
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_trigram_of_a_word_and_its_edges_comes_once() {
        let mut tokenizer = TrigramTokenizer::default();
        for _ in 0..2 {
            let mut terms = Vec::new();
            tokenizer.token_stream("abAB\nab->aba é").process(&mut |t| terms.push(t.text.clone()));
            let accented = trigram_term(*b"(\xc3\xa9").unwrap();
            assert_eq!(terms, [" ab", "aba", "bab", "ab ", "ba ", &accented]);
        }
        assert_eq!(trigram_term(*b"a-b"), None);
    }
}
