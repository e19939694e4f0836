//! The resources that mapped indices hold, which the housekeeping thread keeps within limits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

/// The uncommitted work and open resources of one index, as of the last time it was unlocked.
#[derive(Clone, Copy, Default)]
pub(super) struct IndexLoad {
    pub(super) is_recovered: bool,
    pub(super) next_seq_no: u64,
    /// The sequence number of the first write that the last commit lacks.
    pub(super) first_uncommitted: u64,
    pub(super) uncommitted_bytes: usize,
    pub(super) has_writer: bool,
    /// Whether the journal has records that have not been trimmed.
    pub(super) has_journal: bool,
    /// The time of the oldest uncommitted write.
    pub(super) dirty_since: Option<Instant>,
    pub(super) written_at: Option<Instant>,
    pub(super) read_at: Option<Instant>,
    pub(super) commit_failed_at: Option<Instant>,
}

/// The sums of the loads of all indices.
#[derive(Default)]
pub(super) struct TotalLoad {
    uncommitted_bytes: AtomicUsize,
    writers: AtomicUsize,
}

impl TotalLoad {
    pub(super) fn uncommitted_bytes(&self) -> usize {
        self.uncommitted_bytes.load(Ordering::Relaxed)
    }

    pub(super) fn writers(&self) -> usize {
        self.writers.load(Ordering::Relaxed)
    }

    /// Updates the sums after the load of one index has changed.
    pub(super) fn replace(&self, before: &IndexLoad, after: &IndexLoad) {
        let adjust = |total: &AtomicUsize, before: usize, after: usize| {
            total.fetch_add(after.wrapping_sub(before), Ordering::Relaxed);
        };
        adjust(&self.uncommitted_bytes, before.uncommitted_bytes, after.uncommitted_bytes);
        adjust(&self.writers, before.has_writer.into(), after.has_writer.into());
    }
}
