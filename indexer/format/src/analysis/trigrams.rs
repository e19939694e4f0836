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
//!
//! A pattern such as `;;` or `<<<<<<<` has no indexed trigram. Each two adjacent bytes that are
//! punctuation or not ASCII are therefore indexed exactly, as a *punctuation pair*.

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

/// The middle byte of a punctuation pair's term.
const PAIR_MARK: u8 = 2;

/// The byte that stands for every byte that is not ASCII in a punctuation pair.
const NOT_ASCII: u8 = 0x7F;

/// The punctuation pair that every text with a character beyond ASCII has.
pub const NOT_ASCII_PAIR: [u8; 2] = [0x80; 2];

/// Maps each byte to its form in a punctuation pair, or to 0 if it is in no pair.
static PAIR_BYTES: [u8; 256] = {
    let mut bytes = [NOT_ASCII; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        bytes[byte as usize] = if byte.is_ascii_punctuation() { byte } else { 0 };
        byte += 1;
    }
    bytes
};

/// Returns the term of two adjacent bytes, or `None` if they are not a punctuation pair.
pub fn punctuation_pair_term(pair: [u8; 2]) -> Option<String> {
    let [first, second] = pair.map(|byte| PAIR_BYTES[usize::from(byte)]);
    (first != 0 && second != 0).then(|| characters(pair_code(first, second)).collect())
}

fn pair_code(first: u8, second: u8) -> u32 {
    u32::from_be_bytes([0, first, PAIR_MARK, second])
}

/// Returns the term of a trigram, or `None` if that trigram is not indexed.
pub fn trigram_term(trigram: Trigram) -> Option<String> {
    let code = trigram_code(trigram.into_iter().fold(0, shift_in));
    is_indexed(code).then(|| characters(code).collect())
}

/// Returns the term of an underscore gram, or `None` if the middle byte is not an underscore.
pub fn underscore_gram_term(five_gram: FiveGram) -> Option<String> {
    Some(characters(underscore_gram_code(five_gram.into_iter().fold(0, shift_in))?).collect())
}

/// Visits each distinct trigram and underscore gram of `text`, for a backend that cannot run this
/// analyser itself.
pub fn visit_trigram_terms(text: &str, mut visit: impl FnMut(&str)) {
    thread_local! {
        /// The tokenizer is reused because its table takes two megabytes.
        static TOKENIZER: RefCell<TrigramTokenizer> = RefCell::default();
    }
    TOKENIZER.with_borrow_mut(|tokenizer| {
        tokenizer.token_stream(text).process(&mut |token| {
            if token.text.chars().nth(1) != Some(char::from(PAIR_MARK)) {
                visit(&token.text);
            }
        })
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
        self.add_punctuation_pairs(text);
        &self.distinct
    }

    fn add_punctuation_pairs(&mut self, text: &str) {
        // For each first byte, this is a bit set of the bytes that follow it.
        let mut followers = [[0_u64; 2]; 128];
        let mut previous = 0;
        for byte in text.bytes() {
            let current = usize::from(PAIR_BYTES[usize::from(byte)]) % 128;
            if previous != 0 {
                followers[previous][current / 64] |= 1 << (current % 64);
            }
            previous = current;
        }
        for (first, [low, high]) in (0..).zip(followers) {
            let mut seconds = (u128::from(high) << 64 | u128::from(low)) & !1;
            while seconds != 0 {
                self.distinct.push(pair_code(first, seconds.trailing_zeros() as u8));
                seconds &= seconds - 1;
            }
        }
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
            let [arrow, not_ascii] =
                [*b"->", NOT_ASCII_PAIR].map(|pair| punctuation_pair_term(pair).unwrap());
            assert_eq!(terms, [" ab", "aba", "bab", "ab ", "ba ", &accented, &arrow, &not_ascii]);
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
            let pairs = bytes.array_windows().filter_map(|pair| punctuation_pair_term(*pair));
            let mut expected = trigrams.chain(underscore_grams).chain(pairs);
            assert!(expected.all(|term| terms.contains(&term)), "{text:?}");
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
