//! A cache of facts about Git objects, which all requests and repositories share.
//!
//! An object's id is the hash of its content, so an entry never goes out of date.

use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// An estimate of what the table and the allocator add to each entry.
const ENTRY_OVERHEAD_BYTES: usize = 64;

/// A map that is emptied when it is full. A walk reads its entries once each and in the same order
/// every time, so evicting the least recently used would keep nothing more useful.
pub(crate) struct ObjectCache<K, V: ?Sized> {
    max_bytes: usize,
    /// Returns the size of what a value holds outside its own allocation.
    heap_bytes: fn(&V) -> usize,
    contents: Mutex<Contents<K, V>>,
}

struct Contents<K, V: ?Sized> {
    entries: FxHashMap<K, Arc<V>>,
    bytes: usize,
}

impl<K, V: ?Sized> Contents<K, V> {
    const fn new() -> Self {
        Self { entries: FxHashMap::with_hasher(FxBuildHasher), bytes: 0 }
    }
}

impl<K: Eq + Hash, V: ?Sized> ObjectCache<K, V> {
    pub(crate) const fn new(max_bytes: usize, heap_bytes: fn(&V) -> usize) -> Self {
        Self { max_bytes, heap_bytes, contents: Mutex::new(Contents::new()) }
    }

    /// Returns the value for `key`, and calls `read` if it is not cached. A failure is not cached,
    /// because a missing object may be fetched later.
    pub(crate) fn get_or_read(
        &self,
        key: K,
        read: impl FnOnce() -> Option<Arc<V>>,
    ) -> Option<Arc<V>> {
        if let Some(value) = self.contents.lock().entries.get(&key) {
            return Some(Arc::clone(value));
        }
        let value = read()?;
        let value_bytes = size_of_val(&*value) + (self.heap_bytes)(&value);
        let bytes = size_of::<K>() + value_bytes + ENTRY_OVERHEAD_BYTES;
        let mut contents = self.contents.lock();
        if contents.bytes + bytes > self.max_bytes {
            *contents = Contents::new();
        }
        contents.bytes += bytes;
        contents.entries.insert(key, Arc::clone(&value));
        Some(value)
    }
}
