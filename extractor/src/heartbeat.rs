//! Records each thread's progress, so that the supervisor's watchdog can detect a hung parser.

use std::time::Instant;

use parking_lot::Mutex;

/// The progress of one worker thread. The thread updates it, and status reports read it.
#[derive(Default)]
pub(crate) struct Heartbeat(Mutex<Option<FileProgress>>);

/// The file that a thread is reading.
#[derive(Clone)]
pub(crate) struct FileProgress {
    pub(crate) path: String,
    /// When the thread last made progress, or `None` while it is waiting for the indexer.
    pub(crate) last_progress: Option<Instant>,
}

impl Heartbeat {
    /// Returns the file that the thread is reading, or `None` if the thread is idle.
    pub(crate) fn current(&self) -> Option<FileProgress> {
        self.0.lock().clone()
    }

    pub(crate) fn begin_file(&self, path: &str) {
        let progress = FileProgress { path: path.to_owned(), last_progress: Some(Instant::now()) };
        *self.0.lock() = Some(progress);
    }

    /// Records that the thread has made progress on its file.
    pub(crate) fn beat(&self) {
        self.set_last_progress(Some(Instant::now()));
    }

    /// Runs `wait` with the watchdog paused, so that a slow indexer does not get a worker killed.
    pub(crate) fn while_waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.set_last_progress(None);
        let result = wait();
        self.beat();
        result
    }

    pub(crate) fn end_file(&self) {
        *self.0.lock() = None;
    }

    fn set_last_progress(&self, time: Option<Instant>) {
        if let Some(progress) = &mut *self.0.lock() {
            progress.last_progress = time;
        }
    }
}
