//! The background thread that commits indices when they are due, and the limits that bound the
//! memory of all indices together.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use xerj_proto::fault::{FaultKind, Result};

use super::DocumentEngine;
use super::index::DocumentIndex;

/// The maximum size of the uncommitted changes of all indices together.
const MAX_UNCOMMITTED_BYTES: usize = 64 << 20;
/// The maximum size of the tombstones of all indices together.
const MAX_TOMBSTONE_BYTES: usize = 32 << 20;
/// The maximum number of mapped indices with an open writer.
const MAX_WRITERS: usize = 8;

const MAX_CONCURRENT_COMMITS: usize = 4;

/// The time without use after which an index closes its files, and is committed regardless of its
/// `refresh_interval`.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

const CLEANUP_INTERVAL: Duration = Duration::from_secs(1);
const COMMIT_RETRY_DELAY: Duration = Duration::from_secs(2);

impl DocumentEngine {
    /// Commits and cleans up indices as that falls due, for the life of the process.
    pub(crate) fn run_housekeeping(&self) {
        let mut cleanup_at = Instant::now();
        loop {
            let mut due = self.all();
            let now = Instant::now();
            due.retain(|index| commit_due_at(index).is_some_and(|at| at <= now));
            let _ = self.refresh_each(&due);
            let mut is_idle = false;
            if cleanup_at <= Instant::now() {
                is_idle = !self.clean_up();
                cleanup_at = Instant::now() + CLEANUP_INTERVAL;
            }
            let commits = self.all().into_iter().filter_map(|index| commit_due_at(&index));
            let next_cleanup = (!is_idle).then_some(cleanup_at);
            self.shared.wakeup.sleep_until(commits.chain(next_cleanup).min());
        }
    }

    pub(crate) fn commit_all(&self) {
        let _ = self.refresh_each(&self.all());
    }

    /// Commits each of `indices`, several at once because a small commit mostly waits for the disk.
    /// A failure of one index does not stop the others, and an index that was deleted meanwhile
    /// does not count as a failure.
    pub(super) fn refresh_each(&self, indices: &[Arc<DocumentIndex>]) -> Result<()> {
        let next = AtomicUsize::new(0);
        let refreshed = Mutex::new(Ok(()));
        let work = || {
            while let Some(index) = indices.get(next.fetch_add(1, Ordering::Relaxed)) {
                match index.refresh() {
                    Err(fault) if fault.kind != FaultKind::INDEX_NOT_FOUND => {
                        *refreshed.lock() = Err(fault)
                    }
                    _ => self.close_surplus_writers(),
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..indices.len().min(MAX_CONCURRENT_COMMITS) {
                scope.spawn(work);
            }
            work();
        });
        refreshed.into_inner()
    }

    /// Commits the indices with the most uncommitted data, until the total is within its limit.
    pub(super) fn enforce_memory_limit(&self) -> Result<()> {
        let is_full = || self.shared.total_load.uncommitted_bytes() > MAX_UNCOMMITTED_BYTES;
        if !is_full() {
            return Ok(());
        }
        let mut indices = self.all();
        indices.sort_by_cached_key(|index| Reverse(index.info().load.uncommitted_bytes));
        let mut result = Ok(());
        for index in indices {
            result = result.and(index.refresh());
            self.close_surplus_writers();
            if !is_full() {
                return Ok(());
            }
        }
        result
    }

    /// Closes the least recently used writers, until their number is within its limit.
    pub(super) fn close_surplus_writers(&self) {
        let has_surplus = || self.shared.total_load.writers() > MAX_WRITERS;
        if !has_surplus() {
            return;
        }
        let mut indices = self.all();
        indices.retain(|index| index.info().load.has_writer);
        indices.sort_by_cached_key(|index| index.info().load.written_at);
        for index in indices.iter().take_while(|_| has_surplus()) {
            let _ = index.close();
        }
    }

    /// Releases idle resources and expired state. Returns whether anything is left to clean up
    /// later.
    fn clean_up(&self) -> bool {
        let mut has_more = self.shared.receipts.forget_settled();
        let indices = self.all();
        for index in &indices {
            let load = index.info().load;
            if load.has_writer || load.has_journal {
                let _ = index.lock().map(|mut locked| locked.clean_up());
                has_more = true;
            }
            if load.read_at.max(load.written_at).is_none_or(|at| at.elapsed() > IDLE_TIMEOUT) {
                index.view.release_files();
            }
            has_more |= index.view.holds_files();
        }
        expire_tombstones(&indices) || has_more
    }
}

/// Returns the time at which an index should next be committed, or `None` if it has no changes.
fn commit_due_at(index: &DocumentIndex) -> Option<Instant> {
    let info = index.info();
    let load = info.load;
    let interval = info.settings.refresh_interval;
    let dirty_since = load.dirty_since?;
    let when_idle = load.written_at.unwrap_or(dirty_since) + IDLE_TIMEOUT;
    let by_interval = interval.and_then(|interval| dirty_since.checked_add(interval));
    let due = by_interval.map_or(when_idle, |due| due.min(when_idle));
    let retry_at = load.commit_failed_at.map(|failed_at| failed_at + COMMIT_RETRY_DELAY);
    Some(due).max(retry_at)
}

/// Drops expired tombstones, and returns whether any remain. If they take too much memory, they
/// expire earlier than `gc_deletes`.
fn expire_tombstones(indices: &[Arc<DocumentIndex>]) -> bool {
    let mut max_age = Duration::MAX;
    loop {
        let expire = |index: &Arc<DocumentIndex>| {
            let gc_deletes = index.info().settings.gc_deletes;
            index.view.expire_tombstones(gc_deletes.min(max_age))
        };
        let bytes: usize = indices.iter().map(expire).sum();
        if bytes <= MAX_TOMBSTONE_BYTES {
            return bytes > 0;
        }
        max_age = (max_age / 2).min(IDLE_TIMEOUT);
    }
}
