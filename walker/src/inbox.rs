//! Changed paths on their way from the watcher to a pass, and how far the passes have got.

use std::collections::HashSet;
use std::mem;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

/// Past this, one pass over the whole folder is cheaper, and the set stays bounded.
pub(crate) const MAX_PATHS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Inbox {
    /// With the number of changes that there have ever been.
    paths: Mutex<(HashSet<String>, u64)>,
    filled: Notify,
    pub(crate) standing: watch::Sender<Standing>,
}

/// How far the index has followed the changes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Standing {
    /// Changes with a lower number are in the index, but for the slow ones.
    pub(crate) done_before: u64,
    /// Some changes take too long to wait for.
    pub(crate) has_slow_changes: bool,
    /// The version of the catalogue that shows what is done.
    pub(crate) version: u64,
}

impl Inbox {
    pub(crate) fn add(&self, path: String) {
        let (paths, count) = &mut *self.paths.lock();
        if paths.len() >= MAX_PATHS {
            *paths = HashSet::from([String::new()]);
        }
        paths.insert(path);
        *count += 1;
        self.filled.notify_one();
    }

    /// Has the follower look around although no path has changed.
    pub(crate) fn wake(&self) {
        self.filled.notify_one();
    }

    /// Returns when there may be something to do.
    pub(crate) async fn filled(&self) {
        if self.paths.lock().0.is_empty() {
            self.filled.notified().await;
        }
    }

    /// The paths, and the number of the last change among them.
    pub(crate) fn take(&self) -> (HashSet<String>, u64) {
        let (paths, count) = &mut *self.paths.lock();
        (mem::take(paths), *count)
    }

    /// Returns when every change up to now is in the index, but for the slow ones.
    pub(crate) async fn settled(&self) -> Standing {
        let last = self.paths.lock().1;
        let mut standing = self.standing.subscribe();
        standing.wait_for(|now| now.done_before > last).await.map(|now| *now).unwrap_or_default()
    }
}
