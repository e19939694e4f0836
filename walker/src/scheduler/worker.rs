//! A connected extractor process, and the number of files that it may hold.

use std::collections::HashMap;

use tokio::sync::mpsc;
use xerj_proto::Lease;

use super::task::FileTask;

/// The number of files that a worker may hold for each thread, so that no thread waits for its next
/// lease.
const FILES_PER_THREAD: usize = 64;
/// The total size of the files that a worker may hold for each thread.
const BYTES_PER_THREAD: u64 = 2 << 20;

/// A larger file takes seconds to extract, so no other file should queue behind it.
pub(crate) const LARGE_FILE_BYTES: u64 = 8 << 20;

/// A connected extractor process.
pub(super) struct Worker {
    /// The channel to the worker. It needs no bound, because it never holds more than `leases`
    /// does.
    pub(super) connection: mpsc::UnboundedSender<Lease>,
    pub(super) threads: usize,
    pub(super) leases: HashMap<u64, FileTask>,
}

impl Worker {
    pub(super) fn holds_suspect(&self) -> bool {
        self.leases.values().any(|task| task.crashes > 0)
    }

    pub(super) fn bytes(&self) -> u64 {
        self.leases.values().map(|task| task.change.size).sum()
    }

    /// Returns whether the worker can take another file. Each large file occupies a whole thread.
    pub(super) fn has_capacity(&self) -> bool {
        let sizes = self.leases.values().map(|task| task.change.size);
        let small_sizes = sizes.filter(|size| *size <= LARGE_FILE_BYTES);
        let (files, bytes) =
            small_sizes.fold((0, 0), |(files, bytes), size| (files + 1, bytes + size));
        let free_threads = self.threads.saturating_sub(self.leases.len() - files);
        files < free_threads * FILES_PER_THREAD && bytes < free_threads as u64 * BYTES_PER_THREAD
    }
}
