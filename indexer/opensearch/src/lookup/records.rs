//! Keys for a cluster's documents, and their records. The tools fetch one at a time, mostly in the
//! order of a listing, so those that follow come along.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_format::lookup::{FileKey, Result};
use xerj_format::{FilePart, FileRecord};
use xerj_proto::Content;

const FETCHED_AT_ONCE: usize = 16;
/// A record is only kept for the request that listed it, since the cluster may change.
const KEPT_FOR: Duration = Duration::from_secs(2);
const MAX_KEPT: usize = 2000;

type Fetched = crate::Result<Vec<Option<FileRecord>>>;

#[derive(Default)]
pub(super) struct Records(Mutex<State>);

#[derive(Default)]
struct State {
    keys: HashMap<Arc<str>, FileKey>,
    /// By key: the id, and the key that came after it in the latest listing.
    ids: Vec<(Arc<str>, Option<FileKey>)>,
    kept: HashMap<FileKey, FileRecord>,
    kept_since: Option<Instant>,
}

impl Records {
    /// `is_read_through` says that most of them will be fetched.
    pub(super) fn keys(
        &self,
        ids: impl Iterator<Item = String>,
        is_read_through: bool,
    ) -> Vec<FileKey> {
        let State { keys, ids: known, .. } = &mut *self.0.lock();
        let key_of = |id: String| {
            *keys.entry(id.into()).or_insert_with_key(|id| {
                known.push((Arc::clone(id), None));
                FileKey(known.len() as u64 - 1)
            })
        };
        let listed: Vec<_> = ids.map(key_of).collect();
        for (position, key) in listed.iter().enumerate() {
            known[key.0 as usize].1 = listed.get(position + 1).copied().filter(|_| is_read_through);
        }
        listed
    }

    /// One that was deleted since it was listed is an empty file.
    pub(super) fn get(
        &self,
        key: FileKey,
        fetch: impl FnOnce(&[String]) -> Fetched,
    ) -> Result<FileRecord> {
        let mut state = self.0.lock();
        state.expire();
        if let Some(record) = state.kept.get(&key) {
            return Ok(record.clone());
        }
        let listed = std::iter::successors(Some(key), |key| state.ids[key.0 as usize].1);
        let keys: Vec<_> =
            listed.take(FETCHED_AT_ONCE).filter(|it| !state.kept.contains_key(it)).collect();
        drop(state);
        match self.fetch(&keys, fetch)?.into_iter().next().flatten() {
            Some(record) => Ok(record),
            None => Ok(FilePart::new("", Content::default(), 0)?.record),
        }
    }

    pub(super) fn fetch(
        &self,
        keys: &[FileKey],
        fetch: impl FnOnce(&[String]) -> Fetched,
    ) -> Result<Vec<Option<FileRecord>>> {
        let state = self.0.lock();
        let ids: Vec<_> = keys.iter().map(|key| state.ids[key.0 as usize].0.to_string()).collect();
        drop(state);
        let records = fetch(&ids)?;
        let mut state = self.0.lock();
        state.expire();
        state.kept_since.get_or_insert_with(Instant::now);
        state
            .kept
            .extend(keys.iter().zip(&records).filter_map(|(key, it)| Some((*key, it.clone()?))));
        Ok(records)
    }
}

impl State {
    fn expire(&mut self) {
        if self.kept.len() > MAX_KEPT || self.kept_since.is_some_and(|at| at.elapsed() > KEPT_FOR) {
            (self.kept, self.kept_since) = Default::default();
        }
    }
}
