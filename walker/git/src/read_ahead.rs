//! Shares the work of a long walk that finds nothing cached with a second thread.
//!
//! Such a walk spends about a third of its time on decompressing commits, and the rest on trees.
//! The thread reads all the commits, a block at a time, and also compares the trees of a block
//! whenever it is far enough ahead. Both threads then stay busy. They meet only in the caches, so
//! the walk's result does not depend on the thread.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use crate::{CommitId, History};

/// The number of commits in a block. Its first trees are rebuilt from the start of their chains of
/// deltas, so a block must not be short.
const BLOCK_LENGTH: usize = 256;
/// The number of blocks that are read ahead. Their commits must be fewer than the cache holds.
const MAX_BLOCKS: usize = 300;

/// A thread that fills the caches ahead of a walk, until it is dropped.
pub(crate) struct ReadAhead(Arc<WalkState>);

struct WalkState {
    /// The time of the commit that the walk is visiting.
    time: AtomicI64,
    is_stopped: AtomicBool,
}

impl ReadAhead {
    /// Starts reading at the commit `start`, for a walk that follows `path`.
    pub(crate) fn start(history: &History, start: CommitId, path: PathBuf) -> Self {
        let state = WalkState { time: AtomicI64::new(i64::MAX), is_stopped: false.into() };
        let state = Arc::new(state);
        let shared = Arc::clone(&state);
        let history = history.for_thread();
        let read = move || read_blocks(&history, start, &path, &shared);
        // If there is no thread to be had, the walk reads everything itself.
        let _ = std::thread::Builder::new().name("git-read-ahead".into()).spawn(read);
        Self(state)
    }

    pub(crate) fn walk_has_reached(&self, time: i64) {
        self.0.time.store(time, Ordering::Relaxed);
    }
}

impl Drop for ReadAhead {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Ordering::Relaxed);
    }
}

/// Follows first parents, because a walk passes over most merged branches.
fn read_blocks(history: &History, start: CommitId, path: &Path, walk: &WalkState) {
    let is_running = || !walk.is_stopped.load(Ordering::Relaxed);
    let mut next = Some(start);
    let mut previous_start_time = i64::MAX;
    for _ in 0..MAX_BLOCKS {
        let mut block = Vec::with_capacity(BLOCK_LENGTH);
        while block.len() < BLOCK_LENGTH
            && let Some(id) = next.filter(|_| is_running())
            && let Some(node) = history.node(id)
        {
            next = history.parents(id, &node).first().copied();
            block.push(node);
        }
        let Some(first) = block.first() else { return };
        if walk.time.load(Ordering::Relaxed) > previous_start_time {
            for pair in block.windows(2).take_while(|_| is_running()) {
                history.compare_at(Some(pair[1].tree), pair[0].tree, path);
            }
        }
        previous_start_time = first.time;
    }
}
