//! When indices are committed unasked, and what bounds their memory however many they are.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use xerj_proto::fault::{Kind, Result};

use super::Documents;
use super::index::Index;

/// These three hold for all indices together.
const MAX_UNCOMMITTED_BYTES: usize = 64 << 20;
const MAX_TOMBSTONE_BYTES: usize = 32 << 20;
const MAX_WRITERS: usize = 8;

const MAX_COMMITS_AT_ONCE: usize = 4;

/// An index that is left alone for this long is committed whatever its `refresh_interval`, and
/// lets go of its files.
const IDLE_AFTER: Duration = Duration::from_secs(30);

const TIDY_INTERVAL: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILED_COMMIT: Duration = Duration::from_secs(2);

/// What an index holds on to, as of when it was last unlocked.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub(super) is_recovered: bool,
    pub(super) next_seq_no: u64,
    pub(super) first_uncommitted: u64,
    pub(super) uncommitted_bytes: usize,
    pub(super) has_writer: bool,
    pub(super) has_journal: bool,
    pub(super) dirty_since: Option<Instant>,
    pub(super) written_at: Option<Instant>,
    pub(super) read_at: Option<Instant>,
    pub(super) commit_failed_at: Option<Instant>,
}

/// The sums of all loads.
#[derive(Default)]
pub(super) struct TotalLoad {
    uncommitted_bytes: AtomicUsize,
    writers: AtomicUsize,
}

/// Wakes the housekeeping, which sleeps without end while no index holds anything.
#[derive(Default)]
pub(super) struct Alarm {
    state: Mutex<AlarmState>,
    rung: Condvar,
}

#[derive(Default)]
struct AlarmState {
    is_rung: bool,
    has_deadline: bool,
}

impl Documents {
    /// Never returns.
    pub(crate) fn keep_house(&self) {
        let mut tidy_at = Instant::now();
        loop {
            let (mut due, now) = (self.all(), Instant::now());
            due.retain(|index| commit_due_at(index).is_some_and(|at| at <= now));
            let _ = self.refresh_each(&due);
            let mut is_at_rest = false;
            if tidy_at <= Instant::now() {
                is_at_rest = !self.tidy();
                tidy_at = Instant::now() + TIDY_INTERVAL;
            }
            let commits = self.all().into_iter().filter_map(|index| commit_due_at(&index));
            self.shared.alarm.sleep_until(commits.chain((!is_at_rest).then_some(tidy_at)).min());
        }
    }

    pub(crate) fn commit_all(&self) {
        let _ = self.refresh_each(&self.all());
    }

    /// A small commit mostly waits for the disk, so several are made at once. One index's failure
    /// does not hold the others back, and one that was deleted meanwhile is no failure.
    pub(super) fn refresh_each(&self, indices: &[Arc<Index>]) -> Result<()> {
        let (next, refreshed) = (AtomicUsize::new(0), Mutex::new(Ok(())));
        let work = || {
            while let Some(index) = indices.get(next.fetch_add(1, Ordering::Relaxed)) {
                match index.refresh() {
                    Err(fault) if fault.kind != Kind::INDEX_NOT_FOUND => {
                        *refreshed.lock() = Err(fault)
                    }
                    _ => self.close_surplus_writers(),
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..indices.len().min(MAX_COMMITS_AT_ONCE) {
                scope.spawn(work);
            }
            work();
        });
        refreshed.into_inner()
    }

    /// Commits the indices that hold the most, while all together hold too much.
    pub(super) fn make_room(&self) -> Result<()> {
        let uncommitted_bytes = &self.shared.total_load.uncommitted_bytes;
        let is_full = || uncommitted_bytes.load(Ordering::Relaxed) > MAX_UNCOMMITTED_BYTES;
        if !is_full() {
            return Ok(());
        }
        let mut indices = self.all();
        indices.sort_by_cached_key(|index| Reverse(index.facts().load.uncommitted_bytes));
        let mut made = Ok(());
        for index in indices {
            made = made.and(index.refresh());
            self.close_surplus_writers();
            if !is_full() {
                return Ok(());
            }
        }
        made
    }

    /// Closes the writers that were used longest ago, while there are too many.
    pub(super) fn close_surplus_writers(&self) {
        let has_surplus = || self.shared.total_load.writers.load(Ordering::Relaxed) > MAX_WRITERS;
        if !has_surplus() {
            return;
        }
        let mut indices = self.all();
        indices.retain(|index| index.facts().load.has_writer);
        indices.sort_by_cached_key(|index| index.facts().load.written_at);
        for index in indices.iter().take_while(|_| has_surplus()) {
            let _ = index.close();
        }
    }

    /// Returns whether anything is left to tidy later.
    fn tidy(&self) -> bool {
        let mut has_more = self.shared.receipts.forget_settled();
        let indices = self.all();
        for index in &indices {
            let load = index.facts().load;
            if load.has_writer || load.has_journal {
                let _ = index.lock().map(|mut locked| locked.tidy());
                has_more = true;
            }
            if load.read_at.max(load.written_at).is_none_or(|at| at.elapsed() > IDLE_AFTER) {
                index.contents.release_files();
            }
            has_more |= index.contents.holds_files();
        }
        expire_tombstones(&indices) || has_more
    }
}

fn commit_due_at(index: &Index) -> Option<Instant> {
    let facts = index.facts();
    let (load, interval) = (facts.load, facts.settings.refresh_interval);
    let dirty_since = load.dirty_since?;
    let when_idle = load.written_at.unwrap_or(dirty_since) + IDLE_AFTER;
    let by_interval = interval.and_then(|interval| dirty_since.checked_add(interval));
    let due = by_interval.map_or(when_idle, |due| due.min(when_idle));
    Some(due).max(load.commit_failed_at.map(|at| at + PAUSE_AFTER_FAILED_COMMIT))
}

/// Keeps them for less than `gc_deletes` if they are too many. Returns whether any are left.
fn expire_tombstones(indices: &[Arc<Index>]) -> bool {
    let mut max_age = Duration::MAX;
    loop {
        let expire = |index: &Arc<Index>| {
            let gc_deletes = index.facts().settings.gc_deletes;
            index.contents.expire_tombstones(gc_deletes.min(max_age))
        };
        let bytes: usize = indices.iter().map(expire).sum();
        if bytes <= MAX_TOMBSTONE_BYTES {
            return bytes > 0;
        }
        max_age = (max_age / 2).min(IDLE_AFTER);
    }
}

impl TotalLoad {
    pub(super) fn replace(&self, before: &Load, after: &Load) {
        let shift = |total: &AtomicUsize, before: usize, after: usize| {
            total.fetch_add(after.wrapping_sub(before), Ordering::Relaxed);
        };
        shift(&self.uncommitted_bytes, before.uncommitted_bytes, after.uncommitted_bytes);
        shift(&self.writers, before.has_writer.into(), after.has_writer.into());
    }
}

impl Alarm {
    /// Something may be due sooner than the housekeeping thinks.
    pub(super) fn ring(&self) {
        self.state.lock().is_rung = true;
        self.rung.notify_one();
    }

    /// There is something to tidy, in good time.
    pub(super) fn ring_if_asleep(&self) {
        if !self.state.lock().has_deadline {
            self.ring();
        }
    }

    fn sleep_until(&self, deadline: Option<Instant>) {
        let mut state = self.state.lock();
        state.has_deadline = deadline.is_some();
        match deadline {
            _ if state.is_rung => {}
            Some(deadline) => drop(self.rung.wait_until(&mut state, deadline)),
            None => self.rung.wait(&mut state),
        }
        *state = AlarmState::default();
    }
}
