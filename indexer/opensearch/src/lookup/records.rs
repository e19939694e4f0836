//! Assigns a [`FileKey`] to each document id, and caches the records of those documents.
//!
//! The tools fetch records one at a time, mostly in the order of a listing, so a cache miss also
//! prefetches the records that follow in that listing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_format::lookup::{FileKey, Result};
use xerj_format::{FilePart, FileRecord};
use xerj_proto::Content;

const PREFETCH_COUNT: usize = 16;
/// The cache only serves the request that listed the records, because the cluster's data may
/// change.
const CACHE_TTL: Duration = Duration::from_secs(2);
const MAX_CACHED_RECORDS: usize = 2000;

type FetchResult = crate::Result<Vec<Option<FileRecord>>>;

#[derive(Default)]
pub(super) struct RecordCache(Mutex<CacheState>);

#[derive(Default)]
struct CacheState {
    keys: HashMap<Arc<str>, FileKey>,
    /// For each key, the document id and the key that followed it in the latest listing.
    ids: Vec<(Arc<str>, Option<FileKey>)>,
    cached: HashMap<FileKey, FileRecord>,
    cached_since: Option<Instant>,
}

impl RecordCache {
    /// Returns the key of each id. `should_prefetch` says that the caller will fetch most of the
    /// records.
    pub(super) fn keys(
        &self,
        ids: impl Iterator<Item = String>,
        should_prefetch: bool,
    ) -> Vec<FileKey> {
        let CacheState { keys, ids: known_ids, .. } = &mut *self.0.lock();
        let key_of = |id: String| {
            *keys.entry(id.into()).or_insert_with_key(|id| {
                known_ids.push((Arc::clone(id), None));
                FileKey(known_ids.len() as u64 - 1)
            })
        };
        let listed: Vec<_> = ids.map(key_of).collect();
        for (position, key) in listed.iter().enumerate() {
            known_ids[key.0 as usize].1 =
                listed.get(position + 1).copied().filter(|_| should_prefetch);
        }
        listed
    }

    /// Returns a record from the cache, or fetches it. A file that was deleted after it was listed
    /// is returned as an empty file.
    pub(super) fn get(
        &self,
        key: FileKey,
        fetch: impl FnOnce(&[String]) -> FetchResult,
    ) -> Result<FileRecord> {
        let mut state = self.0.lock();
        state.expire();
        if let Some(record) = state.cached.get(&key) {
            return Ok(record.clone());
        }
        let listed = std::iter::successors(Some(key), |key| state.ids[key.0 as usize].1);
        let keys: Vec<_> =
            listed.take(PREFETCH_COUNT).filter(|key| !state.cached.contains_key(key)).collect();
        drop(state);
        match self.fetch(&keys, fetch)?.into_iter().next().flatten() {
            Some(record) => Ok(record),
            None => Ok(FilePart::new("", Content::default(), 0)?.record),
        }
    }

    /// Fetches the records of some keys, and adds them to the cache.
    pub(super) fn fetch(
        &self,
        keys: &[FileKey],
        fetch: impl FnOnce(&[String]) -> FetchResult,
    ) -> Result<Vec<Option<FileRecord>>> {
        let state = self.0.lock();
        let ids: Vec<_> = keys.iter().map(|key| state.ids[key.0 as usize].0.to_string()).collect();
        drop(state);
        let records = fetch(&ids)?;
        let mut state = self.0.lock();
        state.expire();
        state.cached_since.get_or_insert_with(Instant::now);
        state.cached.extend(
            keys.iter().zip(&records).filter_map(|(key, record)| Some((*key, record.clone()?))),
        );
        Ok(records)
    }
}

impl CacheState {
    fn expire(&mut self) {
        if self.cached.len() > MAX_CACHED_RECORDS
            || self.cached_since.is_some_and(|since| since.elapsed() > CACHE_TTL)
        {
            self.cached = HashMap::new();
            self.cached_since = None;
        }
    }
}
