//! Paths that wait for a pass.

use std::collections::HashSet;
use std::mem;

use parking_lot::Mutex;
use tokio::sync::Notify;

/// Past this, one pass over the whole folder is cheaper, and the set stays bounded.
const MAX_PATHS: usize = 10_000;

#[derive(Default)]
pub(crate) struct Lane {
    paths: Mutex<HashSet<String>>,
    filled: Notify,
}

impl Lane {
    pub(crate) fn add(&self, path: String) {
        let mut paths = self.paths.lock();
        if paths.len() >= MAX_PATHS {
            *paths = HashSet::from([String::new()]);
        }
        paths.insert(path);
        self.filled.notify_one();
    }

    pub(crate) async fn filled(&self) {
        while self.paths.lock().is_empty() {
            self.filled.notified().await;
        }
    }

    pub(crate) fn take(&self) -> Vec<String> {
        mem::take(&mut *self.paths.lock()).into_iter().collect()
    }
}
