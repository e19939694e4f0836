//! The default embedder, which computes vectors by feature hashing and needs no model.
//!
//! [`embed`] splits a text into words (`words`), reduces them to stems (`stems`), and hashes each
//! stem and its trigrams into a vector of [`DIMENSIONS`] values. Two texts are similar when they
//! share words, stems or trigrams. There are no synonyms: "car" is no closer to "automobile" than
//! to "cat".
//!
//! Stored vectors depend on every rule and constant in this module and its submodules, so any
//! change requires a new [`NAME`]. The sums are integers, which makes the result independent of the
//! platform and of the order of the additions.

mod stems;
mod words;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use self::words::{Word, WordKind};

/// The length of every vector.
pub const DIMENSIONS: usize = 384;

/// The identity of this embedder, which names the stores that hold its vectors.
pub const NAME: &str = "lexical-1";

/// The maximum length of a text to embed. The rest is ignored, because more words would only blur a
/// vector with so few dimensions.
pub const MAX_TEXT_BYTES: usize = 32 << 10;

/// The weight of an ordinary word that occurs once.
const BASE_WEIGHT: f32 = 1024.0;

/// The maximum number of occurrences of a word that count. A word's weight grows with the square
/// root of its number of occurrences.
const MAX_REPEATS: u32 = 16;

/// The fraction of a word's weight that goes to each of its stem's four dimensions. Using four
/// means that a single hash collision does not make two words identical.
const STEM_SHARE: f32 = 0.4;

/// The Euclidean length of a stem's trigram features, as a fraction of the word's weight. The
/// stem's own features have a length of 0.8.
const TRIGRAMS_SHARE: f32 = 0.6;

const MAX_WORD_BYTES: usize = 96;

/// Returns the unit vector of `text`, or a zero vector if the text has no words.
pub fn embed(text: &str) -> Vec<f32> {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let mut counts = FxHashMap::with_capacity_and_hasher(text.len() / 16, Default::default());
    words::visit(text, |word| {
        let (_, count) = counts.entry(word.hash).or_insert((word, 0_u32));
        *count += 1;
    });

    let mut sums = FeatureSums([0; DIMENSIONS]);
    let mut folded = String::new();
    for (word, count) in counts.into_values() {
        let weight = BASE_WEIGHT * (count.min(MAX_REPEATS) as f32).sqrt();
        sums.add_word(word, weight, &mut folded);
    }
    sums.unit_vector()
}

/// The sum of the feature weights in each dimension.
struct FeatureSums([i64; DIMENSIONS]);

impl FeatureSums {
    /// Adds the features of one word. `folded` is a scratch buffer that is reused between calls.
    fn add_word(&mut self, word: Word, weight: f32, folded: &mut String) {
        match word.kind {
            WordKind::Identifier | WordKind::Ideograph => {
                self.add_feature(word.hash, weight * STEM_SHARE * 0.6);
            }
            WordKind::IdeographPair => self.add_feature(word.hash, weight * STEM_SHARE),
            WordKind::Number => self.add_feature(word.hash, weight * STEM_SHARE * 0.5),
            WordKind::Letters => {
                fold(word.text, folded);
                if folded.len() < 2 || stems::is_stop_word(folded) {
                    return self.add_feature(words::hash(folded.as_bytes()), weight * 0.05);
                }
                let stem = stems::stem(folded).as_bytes();
                // Short words weigh less because they tend to be common. There are no corpus
                // statistics that could give a better estimate.
                let weight = weight * (stem.len().min(5) + 3) as f32 / 8.0;
                self.add_feature(words::hash(stem), weight * STEM_SHARE);
                self.add_trigrams(stem, weight * TRIGRAMS_SHARE);
            }
        }
    }

    /// Adds each byte trigram of the stem, after padding the stem with a space at both ends.
    fn add_trigrams(&mut self, stem: &[u8], weight: f32) {
        let trigram_weight = (weight / (stem.len() as f32).sqrt()) as i64;
        let mut window = u64::from(b' ');
        for (position, byte) in stem.iter().chain(b" ").enumerate() {
            window = (window << 8 | u64::from(*byte)) & 0xff_ffff;
            if position > 0 {
                self.add(mix(window) as u16, trigram_weight);
            }
        }
    }

    /// Adds one feature to four dimensions, each chosen by 16 bits of its hash.
    fn add_feature(&mut self, hash: u64, weight: f32) {
        let bits = mix(hash);
        for quarter in 0..4 {
            self.add((bits >> (16 * quarter)) as u16, weight as i64);
        }
    }

    /// Adds `weight` to the dimension that `bits` selects. The lowest bit chooses the sign, so that
    /// collisions cancel out on average.
    fn add(&mut self, bits: u16, weight: i64) {
        let dimension = (usize::from(bits) * DIMENSIONS) >> 16;
        self.0[dimension] += weight * (1 - 2 * i64::from(bits & 1));
    }

    fn unit_vector(&self) -> Vec<f32> {
        let squared_length: i64 = self.0.iter().map(|sum| sum * sum).sum();
        let length = (squared_length.max(1) as f64).sqrt();
        self.0.iter().map(|sum| (*sum as f64 / length) as f32).collect()
    }
}

/// Writes `word` to `folded` in lowercase and without accents.
fn fold(word: &str, folded: &mut String) {
    let word = &word[..word.floor_char_boundary(MAX_WORD_BYTES)];
    folded.clear();
    if word.is_ascii() {
        folded.push_str(word);
        folded.make_ascii_lowercase();
    } else {
        folded.extend(
            word.nfkd()
                .filter(|character| !words::is_accent(*character))
                .flat_map(char::to_lowercase),
        );
    }
}

/// Scrambles the bits of a hash with the SplitMix64 finalizer.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cosine(left: &str, right: &str) -> f32 {
        embed(left).iter().zip(embed(right)).map(|(a, b)| a * b).sum()
    }

    #[test]
    fn only_texts_with_shared_spelling_are_similar() {
        for (left, right, min_similarity) in [
            ("deploying", "Deployments", 0.9),
            ("replaying after crashes", "After a crash the node replays", 0.7),
            ("HTTPServer::readTimeout", "read timeout of the http server", 0.8),
            ("Café", "cafe\u{301}", 0.99),
            ("configure", "misconfigured", 0.15),
            ("搜索引擎", "这是一个全文搜索引擎", 0.5),
        ] {
            assert!(
                cosine(left, right) > min_similarity,
                "{left}, {right}: {}",
                cosine(left, right)
            );
        }
        assert!(cosine("the car is in the garage", "the automobile is in the shed") < 0.2);
    }

    #[test]
    fn repeats_do_not_drown_other_words() {
        assert!(cosine(&format!("journal {}", "buffer ".repeat(2000)), "journal") > 0.15);
    }

    #[test]
    fn vectors_have_unit_length_or_are_zero() {
        assert_eq!(embed(" -- !? _ "), [0.0; DIMENSIONS]);
        for text in ["a", "the", "7", "é", "語", &"語x".repeat(20_000)] {
            assert!((cosine(text, text) - 1.0).abs() < 1e-5, "{text}");
        }
    }

    #[test]
    fn vectors_do_not_change_without_a_new_name() {
        let vector = embed("Replaying the SegmentReader's 12 journals, naïve 検索");
        let bytes: Vec<u8> = vector.iter().flat_map(|value| value.to_le_bytes()).collect();
        assert_eq!((NAME, words::hash(&bytes)), ("lexical-1", 13139573666882414393));
    }
}
