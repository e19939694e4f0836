//! Limits the amount of link history that a folder's index keeps.
//!
//! Every switch of Git branches retires the same links again, and build tools create and remove
//! files continually. The history is therefore bounded both for each link and in total.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::FileRecord;

/// The maximum number of past periods kept for one link, and of removals kept for one file. A
/// period is the time from a link's appearance to its removal.
const MAX_PERIODS: u32 = 2;

/// The maximum number of retired records in one index.
const MAX_RECORDS: usize = 10_000;

/// The number of retired records up to which pruning is not worth its cost.
const MIN_RECORDS_TO_PRUNE: u64 = 200;

/// The facts about a retired record that decide whether it is pruned.
pub struct RetiredRecordSummary<Id> {
    id: Id,
    path: String,
    retired_at: u64,
    /// The keys of the mentions that ended, and `None` for the removal of the file.
    ended: Vec<Option<u64>>,
}

/// The outcome of [`prune`].
pub struct Pruned<Id> {
    /// The ids of the records to keep.
    pub kept: Vec<Id>,
    /// The ids of the records to delete.
    pub dropped: Vec<Id>,
}

impl<Id> RetiredRecordSummary<Id> {
    /// Describes `record`, which the caller knows by `id`.
    pub fn new(id: Id, record: FileRecord) -> Self {
        let removal = record.history.is_removed.then_some(None);
        let ended = record.history.mention_keys().map(Some).chain(removal).collect();
        let retired_at = record.history.retired_at.unwrap_or_default();
        Self { id, path: record.path, retired_at, ended }
    }
}

/// Returns whether the history should be pruned. Pruning reads the whole history, so it is due only
/// when the history has grown by half since the last pruning.
pub fn is_pruning_due(records: u64, records_after_last_pruning: u64) -> bool {
    records > MIN_RECORDS_TO_PRUNE.max(records_after_last_pruning * 3 / 2)
}

/// Chooses the records to keep: the newest ones that hold a recent period of at least one link.
pub fn prune<Id>(mut history: Vec<RetiredRecordSummary<Id>>) -> Pruned<Id> {
    history.sort_by_key(|retirement| Reverse(retirement.retired_at));
    let mut periods: HashMap<String, HashMap<Option<u64>, u32>> = HashMap::new();
    let mut pruned = Pruned { kept: Vec::new(), dropped: Vec::new() };
    for RetiredRecordSummary { id, path, ended, .. } in history {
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

    fn retirement(retired_at: u64, path: &str, ended: &[Option<u64>]) -> RetiredRecordSummary<u64> {
        RetiredRecordSummary {
            id: retired_at,
            path: path.to_owned(),
            retired_at,
            ended: ended.to_vec(),
        }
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
