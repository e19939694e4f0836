//! Numbers the distinct terms of one field, and sorts them.
//!
//! Indexing spends most of its time waiting for memory. A term's entry in the hash table therefore
//! holds all that a lookup needs, and the text of a term is only read again when it is written out.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// The number of a term within its field, in the order in which terms were first seen.
pub(super) type TermId = u32;

/// A term of up to [`MAX_INLINE_BYTES`] itself, or an 88-bit hash of a longer one. The next byte is
/// the length, or 255 for a hash. The odds of a collision among a million terms are below 1e-14.
type TermKey = u128;

/// The bits of a table entry that hold the key. The bits above them hold the term's id.
const KEY_BITS: u32 = 96;

const MAX_INLINE_BYTES: usize = 11;

/// Eight bytes of a term as a big-endian number, and the term's id.
type SortEntry = (u64, TermId);

/// The distinct terms of one field.
pub(super) struct TermTable {
    /// The seed of the hash functions. It is random, so that no file can be made to collide.
    seed: u64,
    ids: HashTable<u128>,
    /// The bytes of all terms, one after another.
    bytes: Vec<u8>,
    /// The offset in `bytes` at which each term starts, followed by the length of `bytes`.
    offsets: Vec<u32>,
}

impl TermTable {
    pub(super) fn new() -> Self {
        let seed = RandomState::new().hash_one(0);
        Self { seed, ids: HashTable::new(), bytes: Vec::new(), offsets: vec![0] }
    }

    pub(super) fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.ids.allocation_size() + self.bytes.len() + size_of_val(&self.offsets[..])
    }

    pub(super) fn get(&self, term: &[u8]) -> Option<TermId> {
        self.find(self.key_of(term))
    }

    /// Returns the id of `term`, and assigns the next one if the term is new.
    #[inline(always)]
    pub(super) fn intern(&mut self, term: &[u8]) -> TermId {
        let key = self.key_of(term);
        self.find(key).unwrap_or_else(|| self.insert(key, term))
    }

    pub(super) fn text(&self, id: TermId) -> &[u8] {
        &self.bytes[self.offsets[id as usize] as usize..self.offsets[id as usize + 1] as usize]
    }

    /// Returns all ids in the order of their terms. No term can be looked up afterwards.
    pub(super) fn sort(&mut self) -> Vec<TermId> {
        self.ids = HashTable::new();
        let mut entries: Vec<SortEntry> = (0..self.len() as TermId).map(|id| (0, id)).collect();
        self.sort_from(&mut entries, 0);
        entries.into_iter().map(|(_, id)| id).collect()
    }

    /// Sorts terms that share their first `depth` bytes, eight bytes at a time. Generated code has
    /// millions of names with long common prefixes, which are slow to compare as whole strings.
    fn sort_from(&self, entries: &mut [SortEntry], depth: usize) {
        /// The depth from which whole strings are compared, which bounds the recursion.
        const MAX_DEPTH: usize = 128;
        if entries.len() < 8 || depth == MAX_DEPTH {
            return entries.sort_unstable_by_key(|(_, id)| self.text(*id));
        }
        for (key, id) in entries.iter_mut() {
            let rest = self.text(*id).get(depth..).unwrap_or_default();
            let mut padded = [0; 8];
            padded.iter_mut().zip(rest).for_each(|(slot, byte)| *slot = *byte);
            *key = u64::from_be_bytes(padded);
        }
        entries.sort_unstable_by_key(|(key, _)| *key);
        for tied in entries.chunk_by_mut(|(key, _), (next_key, _)| key == next_key) {
            self.sort_from(tied, depth + 8);
        }
    }

    #[inline(always)]
    fn find(&self, key: TermKey) -> Option<TermId> {
        let entry = self.ids.find(hash(key, self.seed), |entry| key_in(*entry) == key)?;
        Some((entry >> KEY_BITS) as TermId)
    }

    #[inline(never)]
    fn insert(&mut self, key: TermKey, term: &[u8]) -> TermId {
        let id = self.len() as TermId;
        self.bytes.extend_from_slice(term);
        self.offsets.push(self.bytes.len() as u32);
        let entry = u128::from(id) << KEY_BITS | key;
        self.ids
            .insert_unique(hash(key, self.seed), entry, |entry| hash(key_in(*entry), self.seed));
        id
    }

    #[inline(always)]
    fn key_of(&self, term: &[u8]) -> TermKey {
        let length = term.len();
        // The pieces overlap, so that together they cover every byte without a loop.
        let word =
            |at: usize| u128::from(term[at..].first_chunk().copied().map_or(0, u32::from_le_bytes));
        let (content, tag) = match length {
            0 => (0, 0),
            1..4 => (
                u32::from_le_bytes([term[0], term[length / 2], term[length - 1], 0]).into(),
                length,
            ),
            4..=MAX_INLINE_BYTES => {
                (word(0) | word(length.min(8) - 4) << 32 | word(length - 4) >> 8 << 64, length)
            }
            _ => (xxh3_128_with_seed(term, self.seed) >> 40, 255),
        };
        (tag as u128) << (KEY_BITS - 8) | content
    }
}

#[inline(always)]
fn key_in(entry: u128) -> TermKey {
    entry & ((1 << KEY_BITS) - 1)
}

/// Hashes a key by one wide multiplication, whose two halves are folded together.
#[inline(always)]
fn hash(key: TermKey, seed: u64) -> u64 {
    let left = key as u64 ^ seed;
    let right = (key >> 64) as u64 ^ 0x9E37_79B9_7F4A_7C15;
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}
