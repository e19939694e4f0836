//! Tracks the progress of one pass: the files that it has seen, and those that it still waits for.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use xerj_proto::{Outcome, PassProgress, Tally};

use crate::changed_file::ChangedFile;
use crate::exclusion_counts::ExclusionCounts;

/// The progress of one pass, which the pass shares with its tasks in the scheduler.
#[derive(Default)]
pub(crate) struct PassTracker {
    state: Mutex<PassState>,
    done: Notify,
    cancelled: AtomicBool,
}

/// The counters and results of one pass.
#[derive(Default)]
pub(crate) struct PassState {
    pub(crate) tally: Tally,
    /// Whether the walk has ended, so that the totals are known.
    pub(crate) walked: bool,
    /// The paths at which an extractor found no file.
    pub(crate) gone: Vec<String>,
    /// The paths that crash extractors even when read as plain text, with the hash of each one's
    /// metadata.
    pub(crate) crashing_files: Vec<(String, u64)>,
    pub(crate) exclusions: ExclusionCounts,
    /// The number of files that are queued, leased or buffered.
    pending: u64,
    /// The number of files that an extractor has read, and that wait in an unfinished segment. They
    /// are counted as done, so that progress does not stand still until the segment is adopted.
    buffered: u64,
    bytes_done: u64,
    bytes_total: u64,
}

impl PassState {
    /// Returns the counter for a file that an extractor has read.
    fn counter_of(&mut self, outcome: Outcome) -> &mut u64 {
        match outcome {
            Outcome::Unchanged => &mut self.tally.unchanged,
            Outcome::Skipped => &mut self.tally.skipped,
            _ => &mut self.tally.indexed,
        }
    }
}

impl PassTracker {
    pub(crate) fn state(&self) -> MutexGuard<'_, PassState> {
        self.state.lock()
    }

    /// Records that a file of `size` bytes has been queued for an extractor.
    pub(crate) fn add_pending(&self, size: u64) {
        let mut state = self.state();
        state.pending += 1;
        state.bytes_total += size;
    }

    /// Counts a pending file as done while it is buffered.
    pub(crate) fn add_buffered(&self, size: u64, outcome: Outcome) {
        let mut state = self.state();
        state.buffered += 1;
        state.bytes_done += size;
        *state.counter_of(outcome) += 1;
    }

    /// Undoes [`Self::add_buffered`].
    pub(crate) fn remove_buffered(&self, size: u64, outcome: Outcome) {
        let mut state = self.state();
        state.buffered -= 1;
        state.bytes_done -= size;
        *state.counter_of(outcome) -= 1;
    }

    /// Records that the index has adopted a buffered file.
    pub(crate) fn complete_buffered(&self) {
        let mut state = self.state();
        state.buffered -= 1;
        self.end_pending(&mut state);
    }

    /// Records the result for a file that was passed to [`Self::add_pending`]. An `outcome` of
    /// `None` means that the file crashed every extractor that read it.
    pub(crate) fn complete(&self, path: String, change: ChangedFile, outcome: Option<Outcome>) {
        let mut state = self.state();
        match outcome {
            Some(Outcome::Gone) => {
                state.tally.seen -= 1;
                state.gone.push(path);
            }
            Some(Outcome::Refused) => self.cancel(),
            // A file that came from a donor is new to this index.
            Some(Outcome::Unchanged) if change.indexed_content.is_none() => {
                state.tally.indexed += 1
            }
            Some(outcome) => *state.counter_of(outcome) += 1,
            None => state.crashing_files.push((path, change.stat)),
        }
        state.bytes_done += change.size;
        self.end_pending(&mut state);
    }

    fn end_pending(&self, state: &mut PassState) {
        state.pending -= 1;
        if state.pending == 0 {
            self.done.notify_one();
        }
    }

    /// Waits until no file is pending, or the pass is cancelled.
    pub(crate) async fn wait_until_done(&self) {
        while self.state().pending > 0 && !self.is_cancelled() {
            self.done.notified().await;
        }
    }

    pub(crate) fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.done.notify_one();
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub(crate) fn progress(&self, run_id: u64) -> PassProgress {
        let state = self.state();
        PassProgress {
            run_id,
            tally: Some(state.tally.clone()),
            walked: state.walked,
            pending: state.pending - state.buffered,
            bytes_done: state.bytes_done,
            bytes_total: state.bytes_total,
        }
    }

    /// Returns the counters, with the exclusion rules sorted by the number of paths that each
    /// excluded.
    pub(crate) fn final_tally(&self) -> Tally {
        let state = self.state();
        Tally { left_out: state.exclusions.to_list(), ..state.tally.clone() }
    }
}
