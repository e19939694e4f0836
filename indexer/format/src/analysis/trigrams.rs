//! The analyser that tells which files may hold a substring.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// Three bytes of UTF-8.
pub type Trigram = [u8; 3];

/// The term of a trigram. ASCII letters are folded, so one term serves both cases.
pub fn trigram_term(trigram: Trigram) -> String {
    trigram.iter().map(|byte| char::from(byte.to_ascii_lowercase())).collect()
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
        let (mut window, mut bytes_in_line) = (0_u32, 0);
        for byte in text.bytes() {
            window = (window << 8 | u32::from(byte.to_ascii_lowercase())) & 0xFF_FFFF;
            bytes_in_line = if byte == b'\n' { 0 } else { bytes_in_line + 1 };
            let (word, bit) = (&mut self.seen[window as usize / 64], 1 << (window % 64));
            if bytes_in_line >= 3 && *word & bit == 0 {
                *word |= bit;
                self.distinct.push(window);
            }
        }
        for trigram in &self.distinct {
            self.seen[*trigram as usize / 64] = 0;
        }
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
    fn each_trigram_of_a_line_comes_once() {
        let mut tokenizer = TrigramTokenizer::default();
        for _ in 0..2 {
            let mut terms = Vec::new();
            tokenizer.token_stream("abAB\nab\naba é").process(&mut |t| terms.push(t.text.clone()));
            let accented = [trigram_term(*b"a \xc3"), trigram_term(*b" \xc3\xa9")];
            assert_eq!(terms, ["aba", "bab", "ba ", &accented[0], &accented[1]]);
        }
    }
}
