//! How much link history a folder's index keeps.
//!
//! Every switch of branches retires the same links again, and build tools make and remove files
//! without end, so the history must be bounded in both ways.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::FileRecord;

/// How many past periods of one link are kept, and how many removals of one file.
const MAX_PERIODS: u32 = 2;

/// How many retired records one index keeps.
const MAX_RECORDS: usize = 10_000;

/// A smaller history is not worth pruning.
const MIN_RECORDS_TO_PRUNE: u64 = 200;

/// What pruning needs to know of a retired record.
pub struct Retirement<Id> {
    id: Id,
    path: String,
    retired_at: u64,
    /// The keys of the mentions that ended, and `None` for the removal of the file.
    ended: Vec<Option<u64>>,
}

/// The ids of a history's records, by whether they stay.
pub struct Pruned<Id> {
    /// The records to keep.
    pub kept: Vec<Id>,
    /// The records to delete.
    pub dropped: Vec<Id>,
}

impl<Id> Retirement<Id> {
    /// Describes `record`, which the caller knows by `id`.
    pub fn new(id: Id, record: FileRecord) -> Self {
        let removal = record.history.is_removed.then_some(None);
        let ended = record.history.mention_keys().map(Some).chain(removal).collect();
        let retired_at = record.history.retired_at.unwrap_or_default();
        Self { id, path: record.path, retired_at, ended }
    }
}

/// Pruning reads the whole history, so it waits until that has grown by half since the last time.
pub fn is_pruning_due(records: u64, records_after_last_pruning: u64) -> bool {
    records > MIN_RECORDS_TO_PRUNE.max(records_after_last_pruning * 3 / 2)
}

/// Keeps the newest records, and of those only the ones that hold a recent period of some link.
pub fn prune<Id>(mut history: Vec<Retirement<Id>>) -> Pruned<Id> {
    history.sort_by_key(|retirement| Reverse(retirement.retired_at));
    let mut periods: HashMap<String, HashMap<Option<u64>, u32>> = HashMap::new();
    let mut pruned = Pruned { kept: Vec::new(), dropped: Vec::new() };
    for Retirement { id, path, ended, .. } in history {
        let periods_in_file = periods.entry(path).or_default();
        let mut has_recent_period = false;
        for key in ended {
            let count = periods_in_file.entry(key).or_default();
            *count += 1;
            has_recent_period |= *count <= MAX_PERIODS;
        }
        if has_recent_period && pruned.kept.len() < MAX_RECORDS {
            pruned.kept.push(id);
        } else {
            pruned.dropped.push(id);
        }
    }
    pruned
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retirement(retired_at: u64, path: &str, ended: &[Option<u64>]) -> Retirement<u64> {
        Retirement { id: retired_at, path: path.to_owned(), retired_at, ended: ended.to_vec() }
    }

    #[test]
    fn only_the_latest_periods_of_a_link_are_kept() {
        let mut history: Vec<_> = (2..9).map(|time| retirement(time, "a", &[Some(7)])).collect();
        history.push(retirement(1, "a", &[Some(7), Some(8)]));
        history.push(retirement(0, "b", &[Some(7)]));
        assert_eq!(prune(history).kept, [8, 7, 1, 0]);
    }

    #[test]
    fn the_oldest_removals_go_once_there_are_too_many() {
        let times = 0..MAX_RECORDS as u64 + 2;
        let history = times.map(|time| retirement(time, &time.to_string(), &[None])).collect();
        assert_eq!(prune(history).dropped, [1, 0]);
    }
}
