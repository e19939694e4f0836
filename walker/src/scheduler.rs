//! Leases files to extractors: fairly between passes, urgent ones first, and suspects alone.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::pin::pin;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use xerj_proto::{ByteBudget, Lease, LeaseResult, Outcome, Reservation};

use crate::diff::Change;
use crate::pass::Pass;
use crate::scopes::Scopes;

/// What a thread may hold ahead of its work, so that it does not wait for the next lease.
const FILES_PER_THREAD: usize = 64;
const BYTES_PER_THREAD: u64 = 2 << 20;

/// A file past this size takes seconds, and nothing should queue behind it.
pub(crate) const LARGE_FILE_BYTES: u64 = 8 << 20;

/// A worker's death is a strike against every file that it held, and from then on each is tried
/// alone. One death alone could still be someone's `kill`, so it takes two to convict.
const PLAIN_TEXT_AT_STRIKES: u8 = 3;
const GIVE_UP_AT_STRIKES: u8 = 5;

/// A file that a pass wants read.
pub(crate) struct Task {
    pass: Pass,
    path: String,
    change: Change,
    is_urgent: bool,
    strikes: u8,
    _queued: Reservation,
}

impl Task {
    /// Blocks while the pass's queue is full.
    pub(crate) fn new(
        pass: Pass,
        path: &str,
        change: Change,
        is_urgent: bool,
        queue: &Arc<ByteBudget>,
    ) -> Self {
        let queued = queue.reserve(size_of::<Self>() + path.len());
        pass.ledger.expect(change.size);
        Self { pass, path: path.to_owned(), change, is_urgent, strikes: 0, _queued: queued }
    }

    fn key(&self) -> (u64, String) {
        (self.pass.site.folder.index_id, self.path.clone())
    }

    fn lease(&self, id: u64) -> Lease {
        let folder = &self.pass.site.folder;
        Lease {
            id,
            target: Some(folder.target()),
            root: folder.root.clone(),
            path: self.path.clone(),
            follow_symlinks: folder.options.as_ref().is_some_and(|options| options.follow_symlinks),
            known: self.change.known,
            urgent: self.is_urgent,
            plain_text: self.strikes >= PLAIN_TEXT_AT_STRIKES,
            size: self.change.size,
        }
    }

    fn settle(self, outcome: Option<Outcome>) {
        self.pass.ledger.settle(self.path, self.change, outcome);
    }
}

struct Worker {
    /// Unbounded in name only: it never holds more than `leases`.
    connection: mpsc::UnboundedSender<Lease>,
    threads: usize,
    leases: HashMap<u64, Task>,
}

impl Worker {
    fn holds_a_suspect(&self) -> bool {
        self.leases.values().any(|task| task.strikes > 0)
    }

    fn bytes(&self) -> u64 {
        self.leases.values().map(|task| task.change.size).sum()
    }

    fn has_room(&self) -> bool {
        let small = || self.leases.values().filter(|task| task.change.size <= LARGE_FILE_BYTES);
        let (files, bytes) =
            small().fold((0, 0), |(n, bytes), task| (n + 1, bytes + task.change.size));
        let free_threads = self.threads.saturating_sub(self.leases.len() - files);
        files < free_threads * FILES_PER_THREAD && bytes < free_threads as u64 * BYTES_PER_THREAD
    }
}

#[derive(Default)]
pub(crate) struct Scheduler {
    state: Mutex<State>,
    lease_ended: Notify,
}

#[derive(Default)]
struct State {
    last_id: u64,
    workers: HashMap<u64, Worker>,
    suspects: VecDeque<Task>,
    urgent: VecDeque<Task>,
    /// One queue for each pass, served in turn. None is empty.
    turns: VecDeque<VecDeque<Task>>,
    /// Two leases on one path could reach the indexer in the wrong order, so the second waits.
    leased: HashSet<(u64, String)>,
    waiting_for_path: Vec<Task>,
}

impl Scheduler {
    pub(crate) fn submit(&self, task: Task) {
        let mut state = self.state.lock();
        // Checked under the lock, so that no task slips in behind `drop_abandoned`.
        if task.pass.ledger.is_abandoned() {
            return;
        }
        let is_backed_up = !task.is_urgent && !state.turns.is_empty();
        state.enqueue(task);
        if !is_backed_up {
            state.dispatch();
        }
    }

    pub(crate) fn connect(&self, threads: u32, connection: mpsc::UnboundedSender<Lease>) -> u64 {
        let mut state = self.state.lock();
        state.last_id += 1;
        let id = state.last_id;
        let worker = Worker { connection, threads: threads as usize, leases: HashMap::new() };
        state.workers.insert(id, worker);
        state.dispatch();
        id
    }

    pub(crate) fn finish(&self, worker: u64, results: Vec<LeaseResult>) {
        self.end_leases(|state| {
            for result in results {
                let leases = state.workers.get_mut(&worker).map(|worker| &mut worker.leases);
                if let Some(task) = leases.and_then(|leases| leases.remove(&result.id)) {
                    state.leased.remove(&task.key());
                    task.settle(Some(result.outcome()));
                }
            }
        });
    }

    pub(crate) fn disconnect(&self, worker: u64) {
        self.end_leases(|state| {
            let leases = state.workers.remove(&worker).map(|worker| worker.leases);
            for mut task in leases.unwrap_or_default().into_values() {
                state.leased.remove(&task.key());
                task.strikes += 1;
                if task.strikes == PLAIN_TEXT_AT_STRIKES {
                    tracing::warn!(path = task.path, "this file kills workers; reading it as text");
                }
                match task.strikes {
                    GIVE_UP_AT_STRIKES.. => task.settle(None),
                    _ => state.enqueue(task),
                }
            }
        });
    }

    /// Returns when the leases that are now out on paths within `scopes` have ended.
    pub(crate) async fn quiesce(&self, index_id: u64, scopes: &Scopes) {
        let newest = self.state.lock().last_id;
        let is_awaited = |(id, task): (&u64, &Task)| {
            *id <= newest
                && task.pass.site.folder.index_id == index_id
                && scopes.contain(&task.path)
        };
        loop {
            let mut lease_ended = pin!(self.lease_ended.notified());
            lease_ended.as_mut().enable();
            if !self.state.lock().workers.values().flat_map(|w| &w.leases).any(is_awaited) {
                return;
            }
            lease_ended.await;
        }
    }

    /// The paths of a folder that are with an extractor now.
    pub(crate) fn leased_paths(&self, index_id: u64) -> Vec<String> {
        let state = self.state.lock();
        state
            .leased
            .iter()
            .filter(|(id, _)| *id == index_id)
            .map(|(_, path)| path.clone())
            .collect()
    }

    pub(crate) fn drop_abandoned(&self) {
        let is_wanted = |task: &Task| !task.pass.ledger.is_abandoned();
        let mut state = self.state.lock();
        state.suspects.retain(is_wanted);
        state.urgent.retain(is_wanted);
        state.waiting_for_path.retain(is_wanted);
        state.turns.retain(|queue| queue.front().is_some_and(is_wanted));
    }

    /// Files that wait for an extractor.
    pub(crate) fn queued(&self) -> u64 {
        let state = self.state.lock();
        let in_turns: usize = state.turns.iter().map(VecDeque::len).sum();
        (in_turns + state.urgent.len() + state.suspects.len() + state.waiting_for_path.len()) as u64
    }

    fn end_leases(&self, end: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        end(&mut state);
        for task in std::mem::take(&mut state.waiting_for_path) {
            state.enqueue(task);
        }
        state.dispatch();
        self.lease_ended.notify_waiters();
    }
}

impl State {
    fn enqueue(&mut self, task: Task) {
        let is_of_its_pass = |queue: &&mut VecDeque<Task>| {
            queue.front().is_some_and(|other| Arc::ptr_eq(&other.pass.ledger, &task.pass.ledger))
        };
        if task.pass.ledger.is_abandoned() {
            drop(task);
        } else if task.strikes > 0 {
            self.suspects.push_back(task);
        } else if task.is_urgent {
            self.urgent.push_back(task);
        } else if let Some(queue) = self.turns.iter_mut().find(is_of_its_pass) {
            queue.push_back(task);
        } else {
            self.turns.push_back(VecDeque::from([task]));
        }
    }

    /// A restarted worker arrives empty, so suspects never wait long for one.
    fn dispatch(&mut self) {
        while let Some(worker) = self.least_loaded(|worker| worker.leases.is_empty())
            && let Some(task) = self.suspects.pop_front()
        {
            self.lease(worker, task);
        }
        while let Some(worker) = self.best_for_urgent()
            && let Some(task) = self.urgent.pop_front()
        {
            self.lease(worker, task);
        }
        while let Some(worker) = self.least_loaded(Worker::has_room)
            && let Some(mut queue) = self.turns.pop_front()
        {
            let task = queue.pop_front();
            if !queue.is_empty() {
                self.turns.push_back(queue);
            }
            task.into_iter().for_each(|task| self.lease(worker, task));
        }
    }

    /// A worker that holds a suspect is the last choice: a saved file must not wait for a suspect,
    /// and if that worker dies, the saved file is tried alone like any other.
    fn best_for_urgent(&self) -> Option<u64> {
        let load = |worker: &Worker| {
            // The longer it has held an urgent file, the likelier it is stuck on it.
            let urgent = worker.leases.iter().filter(|(_, task)| task.is_urgent);
            let oldest = urgent.map(|(id, _)| Reverse(*id)).max();
            (oldest, worker.holds_a_suspect(), worker.bytes())
        };
        self.workers.iter().min_by_key(|(_, worker)| load(worker)).map(|(id, _)| *id)
    }

    fn least_loaded(&self, is_fit: impl Fn(&Worker) -> bool) -> Option<u64> {
        let fit =
            self.workers.iter().filter(|(_, worker)| !worker.holds_a_suspect() && is_fit(worker));
        fit.min_by_key(|(_, worker)| worker.bytes()).map(|(id, _)| *id)
    }

    fn lease(&mut self, worker: u64, task: Task) {
        let worker = self.workers.get_mut(&worker);
        let Some(worker) = worker.filter(|_| self.leased.insert(task.key())) else {
            return self.waiting_for_path.push(task);
        };
        self.last_id += 1;
        // If the worker has just died, its disconnection takes the lease back.
        let _ = worker.connection.send(task.lease(self.last_id));
        worker.leases.insert(self.last_id, task);
    }
}
