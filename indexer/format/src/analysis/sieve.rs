//! Rules a large file out for a substring without reading it.
//!
//! A large file holds nearly every trigram, and is the costliest to search. Its sieve is a Bloom
//! filter of its runs of five bytes within words, which are far rarer.

use super::trigrams::{FOLDED, GAP};

/// Five bytes of UTF-8.
pub type Pentagram = [u8; 5];

/// A smaller text is searched about as quickly as its sieve is fetched.
const MIN_TEXT_BYTES: usize = 48 << 10;

/// About one absent pentagram in four then passes, and a name has several.
const BITS_PER_PENTAGRAM: usize = 3;

/// tantivy cuts a column's values at 64 KB.
const MAX_BYTES: usize = 60_000;

const HASH_BITS: u32 = 22;

/// The sieve of a text, if it is large enough to have one.
pub(crate) fn sieve_of(text: &str) -> Option<Vec<u8>> {
    if text.len() < MIN_TEXT_BYTES {
        return None;
    }
    let mut hashes = vec![0_u64; (1 << HASH_BITS) / 64];
    let (mut window, mut word_bytes) = (0_u64, 0_u32);
    for byte in text.bytes().map(|byte| FOLDED[usize::from(byte)]) {
        window = window << 8 | u64::from(byte);
        let hash = hash(window);
        hashes[hash / 64] |= u64::from(word_bytes >= 3) << (hash % 64);
        word_bytes = if byte == GAP { 0 } else { word_bytes + 1 };
    }
    let count: usize = hashes.iter().map(|word| word.count_ones() as usize).sum();
    let mut sieve = vec![0; (count * BITS_PER_PENTAGRAM / 8).clamp(1, MAX_BYTES)];
    for (first, mut word) in (0..).step_by(64).zip(hashes) {
        while word != 0 {
            let bit = place(first + word.trailing_zeros() as usize, &sieve);
            sieve[bit / 8] |= 1 << (bit % 8);
            word &= word - 1;
        }
    }
    Some(sieve)
}

/// Whether the text of a sieve may hold these bytes, with ASCII letters in either case.
pub fn may_hold(sieve: &[u8], pentagram: Pentagram) -> bool {
    let folded = pentagram.map(|byte| FOLDED[usize::from(byte)]);
    let window = folded.iter().fold(0, |window, byte| window << 8 | u64::from(*byte));
    let bit = place(hash(window), sieve);
    folded[1..4].contains(&GAP) || sieve.get(bit / 8).is_none_or(|byte| byte >> (bit % 8) & 1 == 1)
}

/// Of the last five bytes.
fn hash(window: u64) -> usize {
    ((window << 24).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - HASH_BITS)) as usize
}

fn place(hash: usize, sieve: &[u8]) -> usize {
    ((hash as u64 * sieve.len() as u64 * 8) >> HASH_BITS) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_passes_all_that_is_there_and_little_else() {
        let mut dice = fastrand::Rng::with_seed(7);
        let alphabet: Vec<char> = "abcdefghijKLMNOP_é( \n".chars().collect();
        let text: String = (0..60_000).map(|_| alphabet[dice.usize(..alphabet.len())]).collect();
        let sieve = sieve_of(&text).unwrap();
        let upper = text.to_ascii_uppercase();
        assert!(upper.as_bytes().array_windows().all(|pentagram| may_hold(&sieve, *pentagram)));
        let absent = |_: &u32| may_hold(&sieve, std::array::from_fn(|_| dice.u8(b'q'..=b'z')));
        assert!((0..1000).filter(absent).count() < 350);
        assert_eq!(sieve_of("short"), None);
    }
}
