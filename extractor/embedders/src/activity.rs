//! Tracks what the embedder process is working on, as status lines for operators.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// The status lines of the tasks in progress, keyed in the order in which the tasks began.
#[derive(Clone, Default)]
pub(crate) struct Activity(Arc<Mutex<BTreeMap<u64, String>>>);

/// Keeps one status line visible until the guard is dropped.
pub(crate) struct ActivityGuard {
    activity: Activity,
    id: u64,
}

impl Activity {
    /// Adds a status line, which is shown for as long as the returned guard lives.
    pub(crate) fn begin(&self, line: String) -> ActivityGuard {
        let mut lines = self.0.lock();
        let id = lines.last_key_value().map_or(0, |(last_id, _)| last_id + 1);
        lines.insert(id, line);
        ActivityGuard { activity: self.clone(), id }
    }

    /// Returns the current status lines, oldest first.
    pub(crate) fn lines(&self) -> Vec<String> {
        self.0.lock().values().cloned().collect()
    }
}

impl ActivityGuard {
    /// Replaces the text of this guard's status line.
    pub(crate) fn update(&self, line: String) {
        self.activity.0.lock().insert(self.id, line);
    }
}

impl Drop for ActivityGuard {
    fn drop(&mut self) {
        self.activity.0.lock().remove(&self.id);
    }
}
