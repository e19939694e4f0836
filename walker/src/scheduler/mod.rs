//! Assigns changed files to extractor processes, which are called workers here.
//!
//! A lease assigns one file to one worker until the worker reports a result or dies. The
//! [`Scheduler`] serves three kinds of queue, in this order:
//!
//! 1. Suspects are files whose worker died. Each is retried alone on an idle worker, to find the
//!    file that caused the crash.
//! 2. Urgent files have just been saved, and are leased at once.
//! 3. All other files wait in one queue for each pass, and the queues are served round-robin.
//!
//! A worker reports most files as *buffered*: they have been read into a segment that it finishes
//! later. A buffered file is done once the indexer has adopted that segment. Until then it can be
//! *withdrawn*, because it has changed again or its worker has died, and is then read again.

mod state;
mod task;
mod worker;

use std::collections::{HashMap, VecDeque};
use std::pin::pin;

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use xerj_proto::{AdoptedFile, DocumentRange, Lease, LeaseResult, Outcome};

use self::state::{BufferedFile, SchedulerState};
pub(crate) use self::task::FileTask;
use self::task::{CRASHES_BEFORE_PLAIN_TEXT, MAX_CRASHES};
pub(crate) use self::worker::LARGE_FILE_BYTES;
use self::worker::Worker;
use crate::scopes::Scopes;

/// The number of buffered files up to which a pass withdraws them instead of waiting for them.
const MAX_WITHDRAWN_FILES: usize = 64;

/// The queues of files and the workers that they are leased to. All folders share one scheduler.
#[derive(Default)]
pub(crate) struct Scheduler {
    state: Mutex<SchedulerState>,
    lease_ended: Notify,
}

impl Scheduler {
    /// Queues a file, unless its pass has been cancelled.
    pub(crate) fn submit(&self, task: FileTask) {
        let mut state = self.state.lock();
        // The check is made under the lock, so that no task is queued after `drop_cancelled` has
        // run.
        if task.tracker.is_cancelled() {
            return;
        }
        let is_backed_up = !task.is_urgent && !state.pass_queues.is_empty();
        state.enqueue(task);
        if !is_backed_up {
            state.dispatch();
        }
    }

    /// Registers a worker and returns its id.
    pub(crate) fn connect(&self, threads: u32, connection: mpsc::UnboundedSender<Lease>) -> u64 {
        let mut state = self.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        let worker = Worker { connection, threads: threads as usize, leases: HashMap::new() };
        state.workers.insert(id, worker);
        state.dispatch();
        id
    }

    /// Ends the leases for which a worker has reported results.
    pub(crate) fn finish(&self, worker: u64, results: Vec<LeaseResult>) {
        self.end_leases(|state| {
            for result in results {
                let leases = state.workers.get_mut(&worker).map(|worker| &mut worker.leases);
                let Some(mut task) = leases.and_then(|leases| leases.remove(&result.id)) else {
                    continue;
                };
                let outcome = result.outcome();
                if result.is_buffered && !task.tracker.is_cancelled() {
                    task.reservation = None;
                    task.tracker.add_buffered(task.change.size, outcome);
                    let file = BufferedFile { task, outcome, worker: Some(worker) };
                    let is_awaited = state
                        .waiting
                        .get(&file.task.key())
                        .into_iter()
                        .flatten()
                        .any(|task| task.is_urgent);
                    let is_outdated = is_awaited && file.can_be_withdrawn();
                    state.buffered.insert(result.id, file);
                    if is_outdated {
                        state.withdraw(result.id);
                    }
                    continue;
                }
                state.release(&task);
                if outcome == Outcome::NotReused {
                    state.enqueue(FileTask { must_parse: true, ..task });
                } else {
                    task.complete(Some(outcome));
                }
            }
        });
    }

    /// Marks the files of a worker's finished segments as being adopted, except those that have
    /// been withdrawn. Returns their lease ids, and the same files as the indexer needs them.
    pub(crate) fn begin_adoption(
        &self,
        leases: HashMap<u64, DocumentRange>,
    ) -> (Vec<u64>, Vec<AdoptedFile>) {
        let mut state = self.state.lock();
        let adopt = |(lease_id, documents)| {
            let BufferedFile { task, worker, .. } = state.buffered.get_mut(&lease_id)?;
            *worker = None;
            let path = task.path.clone();
            Some((
                lease_id,
                AdoptedFile { path, documents: Some(documents), size: task.change.size },
            ))
        };
        leases.into_iter().filter_map(adopt).unzip()
    }

    /// Completes the files that [`Self::begin_adoption`] returned. If the indexer has not adopted
    /// them, their passes are cancelled.
    pub(crate) fn end_adoption(&self, lease_ids: Vec<u64>, is_adopted: bool) {
        self.end_leases(|state| {
            for lease_id in lease_ids {
                let Some(BufferedFile { task, .. }) = state.buffered.remove(&lease_id) else {
                    continue;
                };
                if !is_adopted {
                    task.tracker.cancel();
                }
                state.release(&task);
                task.tracker.complete_buffered();
            }
        });
    }

    /// Removes a worker that has died. Its leased files become suspects, and its buffered files are
    /// read again.
    pub(crate) fn disconnect(&self, worker: u64) {
        self.end_leases(|state| {
            let leases = state.workers.remove(&worker).map(|worker| worker.leases);
            for mut task in leases.unwrap_or_default().into_values() {
                state.release(&task);
                task.crashes += 1;
                if task.crashes == CRASHES_BEFORE_PLAIN_TEXT {
                    tracing::warn!(path = task.path, "this file kills workers; reading it as text");
                }
                match task.crashes {
                    MAX_CRASHES.. => task.complete(None),
                    _ => state.enqueue(task),
                }
            }
            state.withdraw_if(|file| file.worker == Some(worker));
        });
    }

    /// Waits until the index has, or will never get, what the current leases on paths within
    /// `scopes` have read.
    pub(crate) async fn wait_for_leases(&self, index_id: u64, scopes: &Scopes) {
        let newest = self.state.lock().last_id;
        let is_awaited = |lease_id: u64, task: &FileTask| {
            lease_id <= newest && task.folder.index_id == index_id && scopes.contains(&task.path)
        };
        let is_settled = || {
            let mut state = self.state.lock();
            let mut leases = state.workers.values().flat_map(|worker| &worker.leases);
            if leases.any(|(lease_id, task)| is_awaited(*lease_id, task)) {
                return false;
            }
            let buffered =
                state.buffered.iter().filter(|(lease_id, file)| is_awaited(**lease_id, &file.task));
            let buffered: Vec<_> = buffered.take(MAX_WITHDRAWN_FILES + 1).collect();
            if buffered.len() > MAX_WITHDRAWN_FILES
                || !buffered.iter().all(|(_, file)| file.can_be_withdrawn())
            {
                return false;
            }
            let lease_ids: Vec<_> = buffered.into_iter().map(|(lease_id, _)| *lease_id).collect();
            lease_ids.into_iter().for_each(|lease_id| state.withdraw(lease_id));
            state.dispatch();
            true
        };
        loop {
            let mut lease_ended = pin!(self.lease_ended.notified());
            lease_ended.as_mut().enable();
            if is_settled() {
                return;
            }
            lease_ended.await;
        }
    }

    /// Returns the paths of a folder that are currently leased.
    pub(crate) fn leased_paths(&self, index_id: u64) -> Vec<String> {
        let state = self.state.lock();
        let tasks = state.workers.values().flat_map(|worker| worker.leases.values());
        tasks
            .filter(|task| task.folder.index_id == index_id)
            .map(|task| task.path.clone())
            .collect()
    }

    /// Returns the path and the metadata hash of each file of a folder that is queued, leased or
    /// buffered.
    pub(crate) fn unfinished_files(&self, index_id: u64) -> Vec<(String, u64)> {
        let state = self.state.lock();
        let queued = state.pass_queues.iter().chain([&state.urgent, &state.suspects]).flatten();
        let leased = state.workers.values().flat_map(|worker| worker.leases.values());
        let buffered = state.buffered.values().map(|file| &file.task);
        let tasks = buffered.chain(leased).chain(queued).chain(state.waiting.values().flatten());
        let own =
            tasks.filter(|task| task.folder.index_id == index_id && !task.tracker.is_cancelled());
        own.map(|task| (task.path.clone(), task.change.stat)).collect()
    }

    /// Discards the queued and buffered files of cancelled passes.
    pub(crate) fn drop_cancelled(&self) {
        let is_active = |task: &FileTask| !task.tracker.is_cancelled();
        self.end_leases(|state| {
            state.suspects.retain(is_active);
            state.urgent.retain(is_active);
            state.waiting.values_mut().for_each(|tasks| tasks.retain(is_active));
            state.pass_queues.retain(|queue| queue.front().is_some_and(is_active));
            state.withdraw_if(|file| file.worker.is_some() && !is_active(&file.task));
        });
    }

    /// Returns the number of files that wait for a worker.
    pub(crate) fn queued(&self) -> u64 {
        let state = self.state.lock();
        let in_pass_queues: usize = state.pass_queues.iter().map(VecDeque::len).sum();
        let waiting: usize = state.waiting.values().map(Vec::len).sum();
        (in_pass_queues + state.urgent.len() + state.suspects.len() + waiting) as u64
    }

    /// Runs `end`, and then dispatches the tasks that the ended leases were blocking.
    fn end_leases(&self, end: impl FnOnce(&mut SchedulerState)) {
        let mut state = self.state.lock();
        end(&mut state);
        state.dispatch();
        self.lease_ended.notify_waiters();
    }
}
