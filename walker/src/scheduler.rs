//! Assigns changed files to extractor processes, which are called workers here.
//!
//! A lease assigns one file to one worker until the worker reports a result or dies. The
//! [`Scheduler`] serves three kinds of queue, in this order:
//!
//! 1. Suspects are files whose worker died. Each is retried alone on an idle worker, to find the
//!    file that caused the crash.
//! 2. Urgent files have just been saved, and are leased at once.
//! 3. All other files wait in one queue for each pass, and the queues are served round-robin.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::pin::pin;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use xerj_proto::{ByteBudget, Folder, Lease, LeaseResult, Outcome, Reservation};

use crate::changed_file::ChangedFile;
use crate::progress::PassTracker;
use crate::scopes::Scopes;

/// The number of files that a worker may hold for each thread, so that no thread waits for its next
/// lease.
const FILES_PER_THREAD: usize = 64;
/// The total size of the files that a worker may hold for each thread.
const BYTES_PER_THREAD: u64 = 2 << 20;

/// A larger file takes seconds to extract, so no other file should queue behind it.
pub(crate) const LARGE_FILE_BYTES: u64 = 8 << 20;

/// The number of crashes after which a file is read as plain text.
///
/// A worker's death counts against every file that it held, and each of them is then retried alone.
/// One death with a single file could still be an external `kill`, so two are required.
const CRASHES_BEFORE_PLAIN_TEXT: u8 = 3;
/// The number of crashes after which a file is reported as unreadable.
const MAX_CRASHES: u8 = 5;

/// A file that a pass has queued for extraction.
pub(crate) struct FileTask {
    folder: Arc<Folder>,
    /// The progress of the pass that queued the file.
    tracker: Arc<PassTracker>,
    path: String,
    change: ChangedFile,
    is_urgent: bool,
    /// The number of workers that have died while they held this file.
    crashes: u8,
    /// The task's share of its pass's queue budget, which is released when the task is dropped.
    _reservation: Reservation,
}

impl FileTask {
    /// Creates a task and counts it as pending. This blocks while the pass's `queue` is full.
    pub(crate) fn new(
        folder: Arc<Folder>,
        tracker: Arc<PassTracker>,
        path: &str,
        change: ChangedFile,
        is_urgent: bool,
        queue: &Arc<ByteBudget>,
    ) -> Self {
        let queued = queue.reserve(size_of::<Self>() + path.len());
        tracker.add_pending(change.size);
        Self {
            folder,
            tracker,
            path: path.to_owned(),
            change,
            is_urgent,
            crashes: 0,
            _reservation: queued,
        }
    }

    fn key(&self) -> (u64, String) {
        (self.folder.index_id, self.path.clone())
    }

    fn lease(&self, id: u64) -> Lease {
        let folder = &self.folder;
        Lease {
            id,
            target: Some(folder.target()),
            root: folder.root.clone(),
            path: self.path.clone(),
            follow_symlinks: folder.options.as_ref().is_some_and(|options| options.follow_symlinks),
            known: self.change.is_indexed,
            urgent: self.is_urgent,
            plain_text: self.crashes >= CRASHES_BEFORE_PLAIN_TEXT,
            size: self.change.size,
        }
    }

    fn complete(self, outcome: Option<Outcome>) {
        self.tracker.complete(self.path, self.change, outcome);
    }
}

/// A connected extractor process.
struct Worker {
    /// The channel to the worker. It needs no bound, because it never holds more than `leases`
    /// does.
    connection: mpsc::UnboundedSender<Lease>,
    threads: usize,
    leases: HashMap<u64, FileTask>,
}

impl Worker {
    fn holds_suspect(&self) -> bool {
        self.leases.values().any(|task| task.crashes > 0)
    }

    fn bytes(&self) -> u64 {
        self.leases.values().map(|task| task.change.size).sum()
    }

    /// Returns whether the worker can take another file. Each large file occupies a whole thread.
    fn has_capacity(&self) -> bool {
        let sizes = self.leases.values().map(|task| task.change.size);
        let small_sizes = sizes.filter(|size| *size <= LARGE_FILE_BYTES);
        let (files, bytes) =
            small_sizes.fold((0, 0), |(files, bytes), size| (files + 1, bytes + size));
        let free_threads = self.threads.saturating_sub(self.leases.len() - files);
        files < free_threads * FILES_PER_THREAD && bytes < free_threads as u64 * BYTES_PER_THREAD
    }
}

/// The queues of files and the workers that they are leased to. All folders share one scheduler.
#[derive(Default)]
pub(crate) struct Scheduler {
    state: Mutex<SchedulerState>,
    lease_ended: Notify,
}

#[derive(Default)]
struct SchedulerState {
    /// The last id that was given to a worker or a lease.
    last_id: u64,
    workers: HashMap<u64, Worker>,
    suspects: VecDeque<FileTask>,
    urgent: VecDeque<FileTask>,
    /// One queue for each pass, in round-robin order. No queue is ever empty.
    pass_queues: VecDeque<VecDeque<FileTask>>,
    /// The index id and path of each leased file. The results of two leases on one path could reach
    /// the indexer in the wrong order, so a second task waits in `waiting_for_path`.
    leased: HashSet<(u64, String)>,
    waiting_for_path: Vec<FileTask>,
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
                if let Some(task) = leases.and_then(|leases| leases.remove(&result.id)) {
                    state.leased.remove(&task.key());
                    task.complete(Some(result.outcome()));
                }
            }
        });
    }

    /// Removes a worker that has died, and queues its files again as suspects.
    pub(crate) fn disconnect(&self, worker: u64) {
        self.end_leases(|state| {
            let leases = state.workers.remove(&worker).map(|worker| worker.leases);
            for mut task in leases.unwrap_or_default().into_values() {
                state.leased.remove(&task.key());
                task.crashes += 1;
                if task.crashes == CRASHES_BEFORE_PLAIN_TEXT {
                    tracing::warn!(path = task.path, "this file kills workers; reading it as text");
                }
                match task.crashes {
                    MAX_CRASHES.. => task.complete(None),
                    _ => state.enqueue(task),
                }
            }
        });
    }

    /// Waits until the current leases on paths within `scopes` have ended.
    pub(crate) async fn wait_for_leases(&self, index_id: u64, scopes: &Scopes) {
        let newest = self.state.lock().last_id;
        let is_awaited = |(id, task): (&u64, &FileTask)| {
            *id <= newest && task.folder.index_id == index_id && scopes.contains(&task.path)
        };
        loop {
            let mut lease_ended = pin!(self.lease_ended.notified());
            lease_ended.as_mut().enable();
            if !self.state.lock().workers.values().flat_map(|worker| &worker.leases).any(is_awaited)
            {
                return;
            }
            lease_ended.await;
        }
    }

    /// Returns the paths of a folder that are currently leased.
    pub(crate) fn leased_paths(&self, index_id: u64) -> Vec<String> {
        let state = self.state.lock();
        state
            .leased
            .iter()
            .filter(|(id, _)| *id == index_id)
            .map(|(_, path)| path.clone())
            .collect()
    }

    /// Discards the queued files of cancelled passes.
    pub(crate) fn drop_cancelled(&self) {
        let is_active = |task: &FileTask| !task.tracker.is_cancelled();
        let mut state = self.state.lock();
        state.suspects.retain(is_active);
        state.urgent.retain(is_active);
        state.waiting_for_path.retain(is_active);
        state.pass_queues.retain(|queue| queue.front().is_some_and(is_active));
    }

    /// Returns the number of files that wait for a worker.
    pub(crate) fn queued(&self) -> u64 {
        let state = self.state.lock();
        let in_pass_queues: usize = state.pass_queues.iter().map(VecDeque::len).sum();
        (in_pass_queues + state.urgent.len() + state.suspects.len() + state.waiting_for_path.len())
            as u64
    }

    /// Runs `end`, and then dispatches the tasks that the ended leases were blocking.
    fn end_leases(&self, end: impl FnOnce(&mut SchedulerState)) {
        let mut state = self.state.lock();
        end(&mut state);
        for task in std::mem::take(&mut state.waiting_for_path) {
            state.enqueue(task);
        }
        state.dispatch();
        self.lease_ended.notify_waiters();
    }
}

impl SchedulerState {
    fn enqueue(&mut self, task: FileTask) {
        let is_same_pass = |queue: &&mut VecDeque<FileTask>| {
            queue.front().is_some_and(|other| Arc::ptr_eq(&other.tracker, &task.tracker))
        };
        if task.tracker.is_cancelled() {
            drop(task);
        } else if task.crashes > 0 {
            self.suspects.push_back(task);
        } else if task.is_urgent {
            self.urgent.push_back(task);
        } else if let Some(queue) = self.pass_queues.iter_mut().find(is_same_pass) {
            queue.push_back(task);
        } else {
            self.pass_queues.push_back(VecDeque::from([task]));
        }
    }

    /// Leases as many queued files as the workers can take. A restarted worker is idle, so suspects
    /// never wait long.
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
        while let Some(worker) = self.least_loaded(Worker::has_capacity)
            && let Some(mut queue) = self.pass_queues.pop_front()
        {
            let task = queue.pop_front();
            if !queue.is_empty() {
                self.pass_queues.push_back(queue);
            }
            task.into_iter().for_each(|task| self.lease(worker, task));
        }
    }

    /// Chooses the worker for an urgent file.
    ///
    /// Workers that hold a suspect are avoided, because a saved file should not wait for one. If
    /// such a worker is chosen and dies, the saved file is retried alone like any other.
    fn best_for_urgent(&self) -> Option<u64> {
        let load = |worker: &Worker| {
            // The longer a worker has held an urgent file, the more likely it is to be stuck on it.
            let urgent = worker.leases.iter().filter(|(_, task)| task.is_urgent);
            let oldest = urgent.map(|(id, _)| Reverse(*id)).max();
            (oldest, worker.holds_suspect(), worker.bytes())
        };
        self.workers.iter().min_by_key(|(_, worker)| load(worker)).map(|(id, _)| *id)
    }

    /// Returns the eligible worker with the fewest leased bytes, among those without a suspect.
    fn least_loaded(&self, is_eligible: impl Fn(&Worker) -> bool) -> Option<u64> {
        let eligible = self
            .workers
            .iter()
            .filter(|(_, worker)| !worker.holds_suspect() && is_eligible(worker));
        eligible.min_by_key(|(_, worker)| worker.bytes()).map(|(id, _)| *id)
    }

    fn lease(&mut self, worker: u64, task: FileTask) {
        let worker = self.workers.get_mut(&worker);
        let Some(worker) = worker.filter(|_| self.leased.insert(task.key())) else {
            return self.waiting_for_path.push(task);
        };
        self.last_id += 1;
        // If the worker has just died, `disconnect` queues the file again.
        let _ = worker.connection.send(task.lease(self.last_id));
        worker.leases.insert(self.last_id, task);
    }
}
