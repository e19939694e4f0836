//! Finds the items of a list by a key, without scanning the list or copying the keys.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

/// The positions of a list's items, sorted by the hash of each item's key.
pub(crate) struct PositionIndex(Vec<(u64, usize)>);

impl PositionIndex {
    /// Indexes the items for which `key_of` returns a key.
    pub(crate) fn new<'a, T, K: Hash>(items: &'a [T], key_of: impl Fn(&'a T) -> Option<K>) -> Self {
        let entry = |(position, item)| Some((FxBuildHasher.hash_one(key_of(item)?), position));
        let mut entries: Vec<_> = items.iter().enumerate().filter_map(entry).collect();
        entries.sort_unstable();
        Self(entries)
    }

    /// Returns, in order, the positions of the items that may have `key`. Hashes can collide, so
    /// the caller must compare the keys.
    pub(crate) fn candidates<K: Hash>(&self, key: K) -> impl Iterator<Item = usize> {
        let hash = FxBuildHasher.hash_one(key);
        let first = self.0.partition_point(|(other, _)| *other < hash);
        let equal = self.0[first..].iter().take_while(move |(other, _)| *other == hash);
        equal.map(|(_, position)| *position)
    }
}
