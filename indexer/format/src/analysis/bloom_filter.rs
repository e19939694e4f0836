//! A Bloom filter that rules a large file out of a substring search without reading the file.
//!
//! A large file contains nearly every trigram, and is the most expensive to search. Its Bloom
//! filter holds the five-byte sequences within its words, which are far more selective.

use super::trigrams::{FOLDED, FiveGram, GAP};

/// The minimum size of a text that gets a filter. Searching a smaller text takes about as long as
/// fetching a filter.
const MIN_TEXT_BYTES: usize = 48 << 10;

/// At this density about one absent five-gram in four passes the filter. That is enough, because a
/// name has several five-grams.
const BITS_PER_FIVE_GRAM: usize = 3;

/// The maximum size of a filter. tantivy truncates a column's values at 64 KB.
const MAX_FILTER_BYTES: usize = 60_000;

const HASH_BITS: u32 = 22;

/// Builds the Bloom filter of `text`, or returns `None` if the text is too small to need one.
pub(crate) fn build_bloom_filter(text: &str) -> Option<Vec<u8>> {
    if text.len() < MIN_TEXT_BYTES {
        return None;
    }
    // The distinct hashes are collected first, because their number decides the filter's size.
    let mut hashes = vec![0_u64; (1 << HASH_BITS) / 64];
    let mut window = 0_u64;
    let mut word_bytes = 0_u32;
    for byte in text.bytes().map(|byte| FOLDED[usize::from(byte)]) {
        window = window << 8 | u64::from(byte);
        let hash = hash(window);
        hashes[hash / 64] |= u64::from(word_bytes >= 3) << (hash % 64);
        word_bytes = if byte == GAP { 0 } else { word_bytes + 1 };
    }
    let count: usize = hashes.iter().map(|word| word.count_ones() as usize).sum();
    let mut filter = vec![0; (count * BITS_PER_FIVE_GRAM / 8).clamp(1, MAX_FILTER_BYTES)];
    for (first, mut word) in (0..).step_by(64).zip(hashes) {
        while word != 0 {
            let bit = bit_index(first + word.trailing_zeros() as usize, &filter);
            filter[bit / 8] |= 1 << (bit % 8);
            word &= word - 1;
        }
    }
    Some(filter)
}

/// Returns whether the text that the filter was built from may contain `five_gram`, ignoring ASCII
/// case.
pub fn bloom_filter_may_contain(filter: &[u8], five_gram: FiveGram) -> bool {
    let folded = five_gram.map(|byte| FOLDED[usize::from(byte)]);
    let window = folded.iter().fold(0, |window, byte| window << 8 | u64::from(*byte));
    let bit = bit_index(hash(window), filter);
    folded[1..4].contains(&GAP) || filter.get(bit / 8).is_none_or(|byte| byte >> (bit % 8) & 1 == 1)
}

/// Hashes the last five bytes in `window`.
fn hash(window: u64) -> usize {
    ((window << 24).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - HASH_BITS)) as usize
}

/// Maps a hash to the index of a bit in the filter.
fn bit_index(hash: usize, filter: &[u8]) -> usize {
    ((hash as u64 * filter.len() as u64 * 8) >> HASH_BITS) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_filter_passes_every_present_five_gram_and_few_absent_ones() {
        let mut rng = fastrand::Rng::with_seed(7);
        let alphabet: Vec<char> = "abcdefghijKLMNOP_é( \n".chars().collect();
        let text: String = (0..60_000).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
        let filter = build_bloom_filter(&text).unwrap();
        let upper = text.to_ascii_uppercase();
        assert!(
            upper
                .as_bytes()
                .array_windows()
                .all(|five_gram| bloom_filter_may_contain(&filter, *five_gram))
        );
        let absent = |_: &u32| {
            bloom_filter_may_contain(&filter, std::array::from_fn(|_| rng.u8(b'q'..=b'z')))
        };
        assert!((0..1000).filter(absent).count() < 350);
        assert_eq!(build_bloom_filter("short"), None);
    }
}
