//! The queues of files, and the rules by which they are leased to workers.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use xerj_proto::Outcome;

use super::task::{CRASHES_BEFORE_PLAIN_TEXT, FileKey, FileTask};
use super::worker::{LARGE_FILE_BYTES, Worker};

/// Everything that the scheduler's lock protects.
#[derive(Default)]
pub(super) struct SchedulerState {
    /// The last id that was given to a worker or a lease.
    pub(super) last_id: u64,
    pub(super) workers: HashMap<u64, Worker>,
    pub(super) suspects: VecDeque<FileTask>,
    pub(super) urgent: VecDeque<FileTask>,
    /// One queue for each pass, in round-robin order. No queue is ever empty.
    pub(super) pass_queues: VecDeque<VecDeque<FileTask>>,
    /// The files that have been read but are not in the index yet, by the id of their lease.
    pub(super) buffered: HashMap<u64, BufferedFile>,
    /// The id of the lease of each file that is leased or buffered. The results of two leases on
    /// one path could reach the index in the wrong order, so a second task waits in `waiting`.
    claims: HashMap<FileKey, u64>,
    pub(super) waiting: HashMap<FileKey, Vec<FileTask>>,
}

/// A file whose documents are in a segment that the index has not adopted yet.
pub(super) struct BufferedFile {
    pub(super) task: FileTask,
    pub(super) outcome: Outcome,
    /// The worker that is building the segment, or `None` once the indexer has been asked to adopt
    /// it. From then on, the file cannot be withdrawn.
    pub(super) worker: Option<u64>,
}

impl SchedulerState {
    pub(super) fn enqueue(&mut self, task: FileTask) {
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
    pub(super) fn dispatch(&mut self) {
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

    fn lease(&mut self, worker_id: u64, mut task: FileTask) {
        let key = task.key();
        // A saved file does not wait for a large segment that holds its previous version.
        if let Some(&lease_id) = self.claims.get(&key).filter(|_| task.is_urgent)
            && self.buffered.get(&lease_id).is_some_and(BufferedFile::can_be_withdrawn)
        {
            self.withdraw(lease_id);
        }
        let worker = self.workers.get_mut(&worker_id);
        let Some(worker) = worker.filter(|_| !self.claims.contains_key(&key)) else {
            task.is_contested = true;
            return self.waiting.entry(key).or_default().push(task);
        };
        self.last_id += 1;
        self.claims.insert(key, self.last_id);
        // If the worker has just died, `disconnect` queues the file again.
        let _ = worker.connection.send(task.lease(self.last_id));
        worker.leases.insert(self.last_id, task);
    }

    /// Ends a task's claim on its path, and queues the tasks that were waiting for that.
    pub(super) fn release(&mut self, task: &FileTask) {
        let key = task.key();
        self.claims.remove(&key);
        for waiting in self.waiting.remove(&key).unwrap_or_default() {
            self.enqueue(waiting);
        }
    }

    /// Discards what has been read of a buffered file, and queues the file to be read again.
    pub(super) fn withdraw(&mut self, lease_id: u64) {
        let Some(BufferedFile { task, outcome, .. }) = self.buffered.remove(&lease_id) else {
            return;
        };
        task.tracker.remove_buffered(task.change.size, outcome);
        self.release(&task);
        // Unless it was read as plain text, the file has just shown that it crashes no worker.
        let crashes = if task.crashes >= CRASHES_BEFORE_PLAIN_TEXT { task.crashes } else { 0 };
        self.enqueue(FileTask { is_contested: true, crashes, ..task });
    }

    /// Withdraws the buffered files for which `is_selected` returns true.
    pub(super) fn withdraw_if(&mut self, is_selected: impl Fn(&BufferedFile) -> bool) {
        let selected = self.buffered.iter().filter(|(_, file)| is_selected(file));
        let mut lease_ids: Vec<_> = selected.map(|(lease_id, _)| *lease_id).collect();
        lease_ids.sort_unstable();
        lease_ids.into_iter().for_each(|lease_id| self.withdraw(lease_id));
    }
}

impl BufferedFile {
    /// Returns whether withdrawing the file is both possible and quicker than waiting for it.
    pub(super) fn can_be_withdrawn(&self) -> bool {
        self.worker.is_some() && !self.task.is_urgent && self.task.change.size <= LARGE_FILE_BYTES
    }
}
