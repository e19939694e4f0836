//! Keeps the numberings of whole fields between requests. Making one reads every term, which for a
//! field with many takes longer than counting them does.
//!
//! Segments never change, so an entry is never wrong. It only falls out of use, and then out.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::dictionary::Numbering;

const MAX_ENTRIES: usize = 64;
const MAX_BYTES: usize = 128 << 20;

/// The most recently used is first.
static RECENT: Mutex<VecDeque<(Key, Numbering)>> = Mutex::new(VecDeque::new());

/// All that a numbering depends on.
#[derive(PartialEq)]
pub(super) struct Key {
    pub(super) field: String,
    pub(super) missing: Option<String>,
    pub(super) segment_ids: Vec<String>,
}

pub(super) fn find(key: &Key) -> Option<Numbering> {
    let mut recent = RECENT.lock();
    let place = recent.iter().position(|entry| entry.0 == *key)?;
    let entry = recent.remove(place)?;
    let numbering = entry.1.clone();
    recent.push_front(entry);
    Some(numbering)
}

pub(super) fn keep(key: Key, numbering: Numbering) {
    if numbering.bytes() > MAX_BYTES {
        return;
    }
    let mut recent = RECENT.lock();
    recent.retain(|entry| entry.0 != key);
    recent.push_front((key, numbering));
    recent.truncate(MAX_ENTRIES);
    while recent.iter().map(|entry| entry.1.bytes()).sum::<usize>() > MAX_BYTES {
        recent.pop_back();
    }
}
