//! The in-memory state of this node's writes to one folder.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};

/// The interval between checkpoints starts short and then doubles, because each checkpoint makes
/// the cluster create new segments.
const MIN_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);
const MAX_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(15);

/// The state of this node's writes to one folder.
#[derive(Default)]
pub(super) struct FolderState {
    /// Each batch in flight holds a read lock. A manifest request takes the write lock, so that the
    /// manifest includes every change of an earlier epoch.
    pub(super) batches_in_flight: RwLock<()>,
    /// The paths of the batches in flight, which may include a batch from a worker that has died.
    paths_in_flight: Mutex<HashSet<String>>,
    batch_finished: Condvar,
    /// This lock is held during a checkpoint, so that a checkpoint with nothing to do still waits
    /// for the previous one to finish.
    pub(super) checkpoint_lock: Mutex<()>,
    pub(super) schedule: Mutex<CheckpointSchedule>,
    /// The table shapes whose row index is known to exist.
    pub(super) shapes: Mutex<HashSet<u64>>,
    /// When a shape was last refused an index, and the names of the folder's indices at that time.
    pub(super) row_index_refusal: Mutex<Option<(Instant, HashSet<String>)>>,
    /// The reason that the cluster rejected a part of a file, by path. It is kept until the file's
    /// last change arrives.
    pub(super) rejections: Mutex<HashMap<String, String>>,
    /// The number of retired records that were left when the link history was last pruned.
    pub(super) retired_after_pruning: Mutex<u64>,
}

impl FolderState {
    /// Runs `write` once no other batch in flight touches any of `paths`.
    pub(super) fn with_paths_locked<T>(
        &self,
        paths: HashSet<String>,
        write: impl FnOnce() -> T,
    ) -> T {
        let mut paths_in_flight = self.paths_in_flight.lock();
        self.batch_finished.wait_while(&mut paths_in_flight, |paths_in_flight| {
            !paths_in_flight.is_disjoint(&paths)
        });
        paths_in_flight.extend(paths.iter().cloned());
        let outcome = MutexGuard::unlocked(&mut paths_in_flight, write);
        paths_in_flight.retain(|path| !paths.contains(path));
        self.batch_finished.notify_all();
        outcome
    }
}

/// Decides when a folder's next checkpoint is due.
pub(super) struct CheckpointSchedule {
    /// The time of the oldest change that no checkpoint has covered yet.
    changed_at: Option<Instant>,
    interval: Duration,
}

impl Default for CheckpointSchedule {
    /// The folder starts as changed, because an earlier indexer may have died before its
    /// checkpoint.
    fn default() -> Self {
        Self { changed_at: Some(Instant::now()), interval: MIN_CHECKPOINT_INTERVAL }
    }
}

impl CheckpointSchedule {
    pub(super) fn record_change(&mut self) {
        self.changed_at.get_or_insert_with(Instant::now);
    }

    /// Resets the schedule as a checkpoint starts. Returns whether any change was pending.
    pub(super) fn start_checkpoint(&mut self, ends_run: bool) -> bool {
        self.interval = if ends_run {
            MIN_CHECKPOINT_INTERVAL
        } else {
            MAX_CHECKPOINT_INTERVAL.min(self.interval * 2)
        };
        self.changed_at.take().is_some()
    }

    pub(super) fn is_due(&self) -> bool {
        self.changed_at.is_some_and(|changed_at| changed_at.elapsed() >= self.interval)
    }
}
