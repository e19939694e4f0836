//! The trigram analyser, whose terms tell which files may contain a substring.
//!
//! Most distinct trigrams of source code are mixtures of punctuation, which rule out few files. All
//! bytes that are not part of a word are therefore folded into one, and a trigram that has that
//! byte in its middle is not indexed.
//!
//! Identifiers mostly consist of common words, whose trigrams occur in most files. The way in which
//! the words are joined is more selective, so the five bytes centred on each underscore are indexed
//! too, as an *underscore gram*. In exchange, an underscore at the edge of a trigram counts as
//! punctuation.

use std::cell::RefCell;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};

/// Three bytes of UTF-8.
pub type Trigram = [u8; 3];

/// Five bytes of UTF-8.
pub type FiveGram = [u8; 5];

/// The byte that replaces every byte that is not part of a word.
pub(super) const GAP: u8 = b' ';

/// Maps each byte to its form in a gram. ASCII letters are lower-cased, so one gram matches both
/// cases.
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

/// The middle byte of an underscore gram's term, which differs from every folded byte. The two
/// outer bytes of the term are a hash of the gram.
const UNDERSCORE_GRAM_MARK: u32 = 1 << 8;

/// Returns the term of a trigram, or `None` if that trigram is not indexed.
pub fn trigram_term(trigram: Trigram) -> Option<String> {
    let code = trigram_code(trigram.into_iter().fold(0, shift_in));
    is_indexed(code).then(|| characters(code).collect())
}

/// Returns the term of an underscore gram, or `None` if the middle byte is not an underscore.
pub fn underscore_gram_term(five_gram: FiveGram) -> Option<String> {
    Some(characters(underscore_gram_code(five_gram.into_iter().fold(0, shift_in))?).collect())
}

/// Visits each distinct term of `text`, for a backend that cannot run this analyser itself.
pub fn visit_trigram_terms(text: &str, mut visit: impl FnMut(&str)) {
    thread_local! {
        /// The tokenizer is reused because its table takes two megabytes.
        static TOKENIZER: RefCell<TrigramTokenizer> = RefCell::default();
    }
    TOKENIZER.with_borrow_mut(|tokenizer| {
        tokenizer.token_stream(text).process(&mut |token| visit(&token.text))
    });
}

/// Appends a folded byte to a sliding window of the last eight bytes.
#[inline]
fn shift_in(window: u64, byte: u8) -> u64 {
    window << 8 | u64::from(FOLDED[usize::from(byte)])
}

/// Returns the code of the trigram in the last three bytes of `window`.
#[inline]
fn trigram_code(window: u64) -> u32 {
    let [.., first, middle, last] = window.to_be_bytes();
    let edge = |byte| if byte == b'_' { GAP } else { byte };
    u32::from_be_bytes([0, edge(first), middle, edge(last)])
}

/// Returns the code of the last five bytes of `window`, if they are an underscore gram.
#[inline]
fn underscore_gram_code(window: u64) -> Option<u32> {
    let hash = ((window << 24).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as u32;
    ((window >> 16) as u8 == b'_').then_some(hash & 0x7F_003F | UNDERSCORE_GRAM_MARK)
}

fn is_indexed(code: u32) -> bool {
    code.to_be_bytes()[2] != GAP
}

/// Returns the three characters of the term for a code.
pub(crate) fn characters(code: u32) -> impl Iterator<Item = char> {
    code.to_be_bytes().into_iter().skip(1).map(char::from)
}

/// The size of a bit set with one bit for each possible code.
const SEEN_WORDS: usize = (1 << 24) / 64;

/// The amount of text whose new codes are collected at a time.
const BLOCK_BYTES: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct TrigramTokenizer {
    /// A bit set with one bit for each possible code. All bits are clear between texts.
    seen: Vec<u64>,
    distinct: Vec<u32>,
    token: Token,
}

impl TrigramTokenizer {
    /// Returns the 24-bit code of each distinct term of `text`. [`characters`] spells a code.
    pub(crate) fn distinct_codes(&mut self, text: &str) -> &[u32] {
        self.seen.resize(SEEN_WORDS, 0);
        let seen = &mut self.seen[..SEEN_WORDS];
        self.distinct.clear();
        let mut window = u64::from_be_bytes([GAP; 8]);
        // Whether a code is new cannot be predicted, so each is written out without a branch, and
        // then kept or overwritten.
        let mut new_codes = [0; 2 * BLOCK_BYTES];
        for block in text.as_bytes().chunks(BLOCK_BYTES) {
            let mut count = 0;
            let mut record = |code: u32| {
                let word = &mut seen[code as usize / 64 % SEEN_WORDS];
                new_codes[count % (2 * BLOCK_BYTES)] = code;
                count += (!*word >> (code % 64) & 1) as usize;
                *word |= 1 << (code % 64);
            };
            for byte in block {
                window = shift_in(window, *byte);
                record(trigram_code(window));
                if let Some(code) = underscore_gram_code(window) {
                    record(code);
                }
            }
            self.distinct.extend_from_slice(&new_codes[..count]);
        }
        for trigram in &self.distinct {
            self.seen[*trigram as usize / 64] = 0;
        }
        self.distinct.retain(|code| is_indexed(*code));
        &self.distinct
    }
}

impl Tokenizer for TrigramTokenizer {
    type TokenStream<'a> = TrigramStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TrigramStream<'a> {
        self.distinct_codes(text);
        self.token.position = 0;
        TrigramStream { trigrams: self.distinct.iter(), token: &mut self.token }
    }
}

pub(crate) struct TrigramStream<'a> {
    trigrams: std::slice::Iter<'a, u32>,
    token: &'a mut Token,
}

impl TokenStream for TrigramStream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        let Some(trigram) = self.trigrams.next() else { return false };
        self.token.text.clear();
        self.token.text.extend(characters(*trigram));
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
            tokenizer
                .token_stream("abAB\nab->aba é")
                .process(&mut |token| terms.push(token.text.clone()));
            let accented = trigram_term(*b"(\xc3\xa9").unwrap();
            assert_eq!(terms, [" ab", "aba", "bab", "ab ", "ba ", &accented]);
        }
        assert_eq!(trigram_term(*b"a-b"), None);
    }

    #[test]
    fn a_text_has_the_terms_of_each_piece_of_it() {
        let mut rng = fastrand::Rng::with_seed(7);
        let alphabet: Vec<char> = "abcXYZ__é(\n".chars().collect();
        for _ in 0..200 {
            let text: String = (0..40).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let mut terms = Vec::new();
            TrigramTokenizer::default()
                .token_stream(&text)
                .process(&mut |token| terms.push(token.text.clone()));
            let bytes = text.to_ascii_uppercase().into_bytes();
            let trigrams = bytes.array_windows().filter_map(|gram| trigram_term(*gram));
            let underscore_grams =
                bytes.array_windows().filter_map(|gram| underscore_gram_term(*gram));
            assert!(trigrams.chain(underscore_grams).all(|term| terms.contains(&term)), "{text:?}");
        }
        assert_ne!(underscore_gram_term(*b"te_di"), underscore_gram_term(*b"te_da"));
    }

    /// Stored indices hold these terms, so a change needs a new format version.
    #[test]
    fn the_terms_are_those_of_this_format() {
        let terms = (trigram_term(*b"_Lo").unwrap(), underscore_gram_term(*b"ex_lo").unwrap());
        assert_eq!((crate::layout::VERSION, &*terms.0, &*terms.1), (3, " lo", "\x38\x01\x2f"));
    }
}
