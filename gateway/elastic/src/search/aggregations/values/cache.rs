//! An LRU cache of the global ordinals of whole fields, which is shared between requests.
//!
//! Building global ordinals reads every term, which for a field with many terms takes longer than
//! the aggregation itself. Segments never change, so an entry never becomes wrong. It merely stops
//! being used, and is eventually evicted.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::dictionary::GlobalOrdinals;

const MAX_ENTRIES: usize = 64;
const MAX_BYTES: usize = 128 << 20;

/// The entries, with the most recently used first.
static CACHE: Mutex<VecDeque<(CacheKey, GlobalOrdinals)>> = Mutex::new(VecDeque::new());

/// Everything that a field's global ordinals depend on.
#[derive(PartialEq)]
pub(super) struct CacheKey {
    pub(super) field: String,
    pub(super) missing: Option<String>,
    pub(super) segment_ids: Vec<String>,
}

pub(super) fn get(key: &CacheKey) -> Option<GlobalOrdinals> {
    let mut entries = CACHE.lock();
    let index = entries.iter().position(|(cached_key, _)| cached_key == key)?;
    let (key, global_ordinals) = entries.remove(index)?;
    entries.push_front((key, global_ordinals.clone()));
    Some(global_ordinals)
}

pub(super) fn insert(key: CacheKey, global_ordinals: GlobalOrdinals) {
    if global_ordinals.bytes() > MAX_BYTES {
        return;
    }
    let mut entries = CACHE.lock();
    entries.retain(|(cached_key, _)| *cached_key != key);
    entries.push_front((key, global_ordinals));
    entries.truncate(MAX_ENTRIES);
    while entries.iter().map(|(_, cached)| cached.bytes()).sum::<usize>() > MAX_BYTES {
        entries.pop_back();
    }
}
