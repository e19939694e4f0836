//! Buffers changed paths between the file system watcher and the passes that index them.

use std::collections::HashSet;
use std::mem;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

/// The maximum number of buffered paths. Beyond it they are replaced by one full pass, which is
/// cheaper and keeps memory bounded.
pub(crate) const MAX_PENDING_PATHS: usize = 10_000;

/// The changed paths of one folder. Each change gets the next sequence number, starting from 1.
#[derive(Default)]
pub(crate) struct ChangeInbox {
    changes: Mutex<BufferedChanges>,
    filled: Notify,
    pub(crate) sync_state: watch::Sender<SyncState>,
}

#[derive(Default)]
struct BufferedChanges {
    paths: HashSet<String>,
    last_sequence: u64,
}

/// Describes how far the index has caught up with the changes on disk.
#[derive(Clone, Default)]
pub(crate) struct SyncState {
    /// Every change with a lower sequence number is indexed, except for slow changes.
    pub(crate) done_before: u64,
    /// The paths of the unfinished changes that take too long for a request to wait for them.
    pub(crate) slow_paths: Vec<String>,
    /// The catalogue version that includes the indexed changes.
    pub(crate) version: u64,
}

impl ChangeInbox {
    /// Records that anything in the folder may have changed.
    pub(crate) fn add_root(&self) {
        self.add(String::new());
    }

    /// Records a change at `path`. The empty path means that anything may have changed.
    pub(crate) fn add(&self, path: String) {
        let mut changes = self.changes.lock();
        if changes.paths.len() >= MAX_PENDING_PATHS {
            changes.paths = HashSet::from([String::new()]);
        }
        changes.paths.insert(path);
        changes.last_sequence += 1;
        self.filled.notify_one();
    }

    /// Wakes the watch loop without a change, so that it checks the root and the rescan schedule.
    pub(crate) fn wake(&self) {
        self.filled.notify_one();
    }

    /// Waits until a path is added or [`Self::wake`] is called.
    pub(crate) async fn wait_for_changes(&self) {
        if self.changes.lock().paths.is_empty() {
            self.filled.notified().await;
        }
    }

    /// Removes and returns the buffered paths, with the sequence number of the last change.
    pub(crate) fn take(&self) -> (HashSet<String>, u64) {
        let mut changes = self.changes.lock();
        (mem::take(&mut changes.paths), changes.last_sequence)
    }

    /// Waits until every change recorded so far is indexed, except for slow changes.
    pub(crate) async fn wait_until_synced(&self) -> SyncState {
        let last_sequence = self.changes.lock().last_sequence;
        let mut receiver = self.sync_state.subscribe();
        let synced = receiver.wait_for(|state| state.done_before > last_sequence).await;
        synced.map(|state| state.clone()).unwrap_or_default()
    }
}
