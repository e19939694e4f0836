//! What the embedder is working on, in words for operators.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Clone, Default)]
pub(crate) struct Activity(Arc<Mutex<BTreeMap<u64, String>>>);

/// A line that is shown until it is dropped.
pub(crate) struct Doing {
    activity: Activity,
    number: u64,
}

impl Activity {
    pub(crate) fn begin(&self, line: String) -> Doing {
        let mut lines = self.0.lock();
        let number = lines.last_key_value().map_or(0, |(last, _)| last + 1);
        lines.insert(number, line);
        Doing { activity: self.clone(), number }
    }

    /// The oldest first.
    pub(crate) fn lines(&self) -> Vec<String> {
        self.0.lock().values().cloned().collect()
    }
}

impl Doing {
    pub(crate) fn update(&self, line: String) {
        self.activity.0.lock().insert(self.number, line);
    }
}

impl Drop for Doing {
    fn drop(&mut self) {
        self.activity.0.lock().remove(&self.number);
    }
}
