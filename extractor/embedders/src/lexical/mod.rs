//! The default embedder: vectors from the spelling of a text's words, with no model.
//!
//! Two texts are near when they share `words`, their `stems`, or runs of letters. It knows no
//! synonyms: "car" is no nearer to "automobile" than to "cat".
//!
//! Stored vectors depend on every rule and constant of this crate, so a change needs a new
//! [`NAME`]. Sums are kept in integers, which makes them the same in any order and on any platform.

mod stems;
mod words;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::lexical::words::Word;

/// The length of every vector.
pub const DIMENSIONS: usize = 384;

/// What a store of these vectors is named by.
pub const NAME: &str = "lexical-1";

/// More words than this much text holds would only blur so short a vector.
pub const MAX_TEXT_BYTES: usize = 32 << 10;

/// The weight of an ordinary word that occurs once.
const UNIT: f32 = 1024.0;

/// Repeats count by their square root, and not at all past this many.
const MAX_REPEATS: u32 = 16;

/// A stem is spread over four dimensions, so that one collision does not make two words the same.
const STEM_SHARE: f32 = 0.4;

/// The length of the vector of all a stem's n-grams, beside 0.8 for the stem itself.
const GRAMS_SHARE: f32 = 0.6;

const MAX_WORD_BYTES: usize = 96;

/// A vector of unit length, or all zero for a text without words.
pub fn embed(text: &str) -> Vec<f32> {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let mut counts = FxHashMap::with_capacity_and_hasher(text.len() / 16, Default::default());
    words::visit(text, |word| counts.entry(word.hash).or_insert((word, 0_u32)).1 += 1);

    let mut sums = Sums([0; DIMENSIONS]);
    let mut folded = String::new();
    for (word, count) in counts.into_values() {
        let weight = UNIT * (count.min(MAX_REPEATS) as f32).sqrt();
        sums.add_word(word, weight, &mut folded);
    }
    sums.unit_vector()
}

struct Sums([i64; DIMENSIONS]);

impl Sums {
    fn add_word(&mut self, word: Word, weight: f32, folded: &mut String) {
        match word.kind {
            words::Kind::Identifier | words::Kind::Ideograph => {
                self.add_spread(word.hash, weight * STEM_SHARE * 0.6);
            }
            words::Kind::IdeographPair => self.add_spread(word.hash, weight * STEM_SHARE),
            words::Kind::Number => self.add_spread(word.hash, weight * STEM_SHARE * 0.5),
            words::Kind::Letters => {
                fold(word.text, folded);
                if folded.len() < 2 || stems::is_stop_word(folded) {
                    return self.add_spread(words::hash(folded.as_bytes()), weight * 0.05);
                }
                let stem = stems::stem(folded).as_bytes();
                // Short words are the common ones, and no statistics are at hand to say more.
                let weight = weight * (stem.len().min(5) + 3) as f32 / 8.0;
                self.add_spread(words::hash(stem), weight * STEM_SHARE);
                self.add_grams(stem, weight * GRAMS_SHARE);
            }
        }
    }

    /// Every three bytes in a row, with a space before the first and after the last.
    fn add_grams(&mut self, stem: &[u8], weight: f32) {
        let each = (weight / (stem.len() as f32).sqrt()) as i64;
        let mut window = u64::from(b' ');
        for (position, byte) in stem.iter().chain(b" ").enumerate() {
            window = (window << 8 | u64::from(*byte)) & 0xff_ffff;
            if position > 0 {
                self.add(mix(window) as u16, each);
            }
        }
    }

    fn add_spread(&mut self, hash: u64, weight: f32) {
        let bits = mix(hash);
        for quarter in 0..4 {
            self.add((bits >> (16 * quarter)) as u16, weight as i64);
        }
    }

    /// The lowest bit gives the sign, so that collisions cancel out on average.
    fn add(&mut self, bits: u16, weight: i64) {
        let dimension = (usize::from(bits) * DIMENSIONS) >> 16;
        self.0[dimension] += weight * (1 - 2 * i64::from(bits & 1));
    }

    fn unit_vector(&self) -> Vec<f32> {
        let length = (self.0.iter().map(|sum| sum * sum).sum::<i64>().max(1) as f64).sqrt();
        self.0.iter().map(|sum| (*sum as f64 / length) as f32).collect()
    }
}

/// Lower case, without accents.
fn fold(word: &str, folded: &mut String) {
    let word = &word[..word.floor_char_boundary(MAX_WORD_BYTES)];
    folded.clear();
    if word.is_ascii() {
        folded.push_str(word);
        folded.make_ascii_lowercase();
    } else {
        folded.extend(word.nfkd().filter(|c| !words::is_accent(*c)).flat_map(char::to_lowercase));
    }
}

/// The finaliser of SplitMix64.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cosine(one: &str, other: &str) -> f32 {
        embed(one).iter().zip(embed(other)).map(|(a, b)| a * b).sum()
    }

    #[test]
    fn shared_spelling_is_near_and_nothing_else() {
        for (one, other, least) in [
            ("deploying", "Deployments", 0.9),
            ("replaying after crashes", "After a crash the node replays", 0.7),
            ("HTTPServer::readTimeout", "read timeout of the http server", 0.8),
            ("Café", "cafe\u{301}", 0.99),
            ("configure", "misconfigured", 0.15),
            ("搜索引擎", "这是一个全文搜索引擎", 0.5),
        ] {
            assert!(cosine(one, other) > least, "{one}, {other}: {}", cosine(one, other));
        }
        assert!(cosine("the car is in the garage", "the automobile is in the shed") < 0.2);
    }

    #[test]
    fn repeats_do_not_drown_other_words() {
        assert!(cosine(&format!("journal {}", "buffer ".repeat(2000)), "journal") > 0.15);
    }

    #[test]
    fn vectors_have_unit_length_or_none() {
        assert_eq!(embed(" -- !? _ "), [0.0; DIMENSIONS]);
        for text in ["a", "the", "7", "é", "語", &"語x".repeat(20_000)] {
            assert!((cosine(text, text) - 1.0).abs() < 1e-5, "{text}");
        }
    }

    #[test]
    fn vectors_are_those_that_the_name_promises() {
        let vector = embed("Replaying the SegmentReader's 12 journals, naïve 検索");
        let bytes: Vec<u8> = vector.iter().flat_map(|value| value.to_le_bytes()).collect();
        assert_eq!((NAME, words::hash(&bytes)), ("lexical-1", 13139573666882414393));
    }
}
