//! Lists the processes that a node should have, and keeps the latest state of each.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, mpsc, watch};
use tonic::Status;
use xerj_proto::{
    Condition, PipelineState, Poll, ProcessState, Report, Settings, StageKind, StageState,
};

use crate::config::NodeConfig;

/// The number of workers up to which each is a process of its own, so that a crash stops only one.
const SINGLE_THREADED_PROCESSES: u32 = 4;

/// The maximum number of workers in one process. Threads share the grammars, but also the memory
/// limit and every crash.
const MAX_THREADS_PER_PROCESS: u32 = 4;

/// The memory that a worker fills before it writes a segment, unless its memory limit is low.
const SEGMENT_MEMORY_BYTES: u64 = 128 << 20;

/// The maximum time that a poll waits for reports, since a process may be frozen.
const POLL_TIMEOUT: Duration = Duration::from_millis(100);

/// The period over which a stage's throughput is measured.
const RATE_WINDOW: Duration = Duration::from_secs(2);

/// A process that has run for this long counts as stable. An exit before then is an early exit.
const STABLE_AFTER: Duration = Duration::from_secs(5);

/// This many consecutive early exits count as a crash loop. One bad file causes three.
const CRASH_LOOP_EXITS: u32 = 4;

/// The slots of all of a node's processes.
pub(crate) struct ProcessTable {
    slots: Vec<Arc<ProcessSlot>>,
    started: Instant,
    /// The number of the latest poll.
    polls: AtomicU64,
}

/// The entry for one process, which persists when that process is restarted.
pub(crate) struct ProcessSlot {
    pub(crate) kind: StageKind,
    pub(crate) settings: Settings,
    /// Notifying this asks the task that owns the process to kill it.
    pub(crate) kill: Notify,
    /// The number of the latest poll that the process has answered.
    answered: watch::Sender<u64>,
    state: Mutex<SlotState>,
}

/// The mutable state of a slot.
#[derive(Default)]
pub(crate) struct SlotState {
    pub(crate) pid: u32,
    /// The start time of the process, or `None` between its exit and the next start.
    pub(crate) started: Option<Instant>,
    /// The stream on which polls are sent, or `None` until the process has connected.
    pub(crate) poll_sender: Option<mpsc::Sender<Result<Poll, Status>>>,
    pub(crate) report: Report,
    /// The time since the last report. It is the sum of the watchdog's intervals and not clock
    /// time, so that no process is killed when the machine wakes from sleep.
    pub(crate) time_since_report: Duration,
    /// The reason why the process is exiting, if more is known than its exit status shows.
    pub(crate) exit_reason: Option<String>,
    restarts: u32,
    early_exits: u32,
    last_exit: Option<String>,
    /// The summed counters of this slot's earlier processes.
    earlier_totals: Report,
    /// Recent values of the `done` counter, from which the throughput is computed.
    samples: VecDeque<(Instant, u64)>,
}

impl ProcessTable {
    pub(crate) fn new(config: &NodeConfig, admin_key: Option<String>) -> Self {
        let is_embedded = config.backend.is_none() && config.relay.is_none();
        let slot = |kind, threads, is_embedder| {
            // Half of an extractor's memory limit is left for its parsers.
            let memory_per_thread = match kind {
                StageKind::Extractor => config.worker_memory_bytes / 2 / u64::from(threads),
                _ => u64::MAX,
            };
            let settings = Settings {
                threads,
                file_timeout_ms: config.file_timeout.as_millis() as u64,
                max_parse_bytes: config.max_parse_bytes,
                max_symbols: config.max_symbols,
                date_order: config.date_order.into(),
                decimal_mark: config.decimal_mark.into(),
                admin_key: admin_key.clone().filter(|_| kind == StageKind::Gateway),
                embedder: config.embedder.clone(),
                is_embedder,
                tls: config.tls.clone(),
                is_personal: config.idle_timeout.is_some(),
                backend: config
                    .backend
                    .clone()
                    .filter(|_| matches!(kind, StageKind::Indexer | StageKind::Gateway)),
                relay: config.relay.clone().filter(|_| kind == StageKind::Indexer),
                segment_memory_bytes: if is_embedded {
                    SEGMENT_MEMORY_BYTES.min(memory_per_thread)
                } else {
                    0
                },
            };
            Arc::new(ProcessSlot {
                kind,
                settings,
                kill: Notify::new(),
                answered: watch::Sender::default(),
                state: Mutex::default(),
            })
        };
        let workers = config.workers;
        let mut slots = Vec::from(
            [StageKind::Indexer, StageKind::Gateway, StageKind::Walker]
                .map(|kind| slot(kind, workers, false)),
        );
        let processes =
            workers.min(SINGLE_THREADED_PROCESSES).max(workers.div_ceil(MAX_THREADS_PER_PROCESS));
        // The worker threads are divided among the processes as evenly as possible.
        let thread_counts = (0..processes).map(|index| (workers + index) / processes);
        slots.extend(thread_counts.map(|threads| slot(StageKind::Extractor, threads, false)));
        slots.extend(config.embedder.is_some().then(|| slot(StageKind::Extractor, workers, true)));
        Self { slots, started: Instant::now(), polls: AtomicU64::new(0) }
    }

    pub(crate) fn slots(&self) -> &[Arc<ProcessSlot>] {
        &self.slots
    }

    pub(crate) fn slot_of(&self, pid: u32) -> Option<&Arc<ProcessSlot>> {
        self.slots.iter().find(|slot| slot.state().is_process(pid))
    }

    /// Asks every process for a report, and waits briefly for the answers.
    pub(crate) async fn poll(&self) {
        let number = self.polls.fetch_add(1, Ordering::Relaxed) + 1;
        let mut receivers = Vec::new();
        for slot in &self.slots {
            let poll_sender = slot.state().poll_sender.clone();
            let poll = Ok(Poll { number, settings: None });
            if poll_sender.is_some_and(|poll_sender| poll_sender.try_send(poll).is_ok()) {
                receivers.push(slot.answered.subscribe());
            }
        }
        let answers = async {
            for answered in &mut receivers {
                let _ = answered.wait_for(|answered| *answered >= number).await;
            }
        };
        let _ = tokio::time::timeout(POLL_TIMEOUT, answers).await;
    }

    /// Returns the state of every stage, as of the latest reports.
    pub(crate) fn pipeline(&self) -> PipelineState {
        PipelineState {
            pid: std::process::id(),
            uptime_ms: self.started.elapsed().as_millis() as u64,
            stages: StageKind::ALL.map(|kind| self.stage(kind)).into(),
            backend: self.slots.iter().find_map(|slot| slot.state().report.backend.clone()),
            folders: self
                .slots
                .iter()
                .flat_map(|slot| slot.state().report.folders.clone())
                .collect(),
        }
    }

    /// Returns the counters of one stage, summed over its processes.
    pub(crate) fn stage(&self, kind: StageKind) -> StageState {
        let mut stage = StageState { kind: kind.into(), ..StageState::default() };
        for slot in self.slots.iter().filter(|slot| slot.kind == kind) {
            let state = slot.state();
            stage.done += state.done();
            stage.bytes += state.earlier_totals.bytes + state.report.bytes;
            stage.errors += state.earlier_totals.errors + state.report.errors;
            stage.busy_ms += state.earlier_totals.busy_ms + state.report.busy_ms;
            stage.queued += state.report.queued;
            stage.per_second += state.per_second();
            stage.processes.push(state.process(slot.settings.is_embedder));
        }
        stage
    }
}

impl ProcessSlot {
    pub(crate) fn state(&self) -> MutexGuard<'_, SlotState> {
        self.state.lock()
    }

    /// Returns whether the process parses users' files, and therefore runs under the time and
    /// memory limits for parsers.
    pub(crate) fn is_worker(&self) -> bool {
        self.kind == StageKind::Extractor && !self.settings.is_embedder
    }

    /// Stores a report, unless the process that sent it has been replaced in the meantime.
    pub(crate) fn record(&self, report: Report) {
        let mut state = self.state();
        if !state.is_process(report.pid) {
            return;
        }
        let number = report.number;
        state.report = report;
        state.time_since_report = Duration::ZERO;
        state.record_sample();
        self.answered.send_replace(number);
    }
}

impl SlotState {
    pub(crate) fn record_start(&mut self, pid: u32) {
        self.restarts += u32::from(self.last_exit.is_some());
        self.pid = pid;
        self.started = Some(Instant::now());
        self.time_since_report = Duration::ZERO;
    }

    /// Records an exit, and returns the number of consecutive early exits.
    pub(crate) fn record_exit(&mut self, exit: String) -> u32 {
        let was_stable = self.is_stable();
        self.early_exits = if was_stable { 1 } else { self.early_exits + 1 };
        self.started = None;
        self.poll_sender = None;
        self.last_exit = Some(exit);
        let last = std::mem::take(&mut self.report);
        self.earlier_totals.done += last.done;
        self.earlier_totals.bytes += last.bytes;
        self.earlier_totals.busy_ms += last.busy_ms;
        self.earlier_totals.errors += last.errors + 1;
        self.early_exits
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.report.queued > 0 || !self.report.working_on.is_empty()
    }

    fn is_process(&self, pid: u32) -> bool {
        self.started.is_some() && self.pid == pid
    }

    fn is_stable(&self) -> bool {
        self.started.is_some_and(|started| started.elapsed() >= STABLE_AFTER)
    }

    fn done(&self) -> u64 {
        self.earlier_totals.done + self.report.done
    }

    fn record_sample(&mut self) {
        self.samples.retain(|(time, _)| time.elapsed() <= RATE_WINDOW);
        if self.samples.back().is_none_or(|(time, _)| time.elapsed() >= RATE_WINDOW / 20) {
            self.samples.push_back((Instant::now(), self.done()));
        }
    }

    fn per_second(&self) -> f64 {
        let oldest = self.samples.iter().find(|(time, _)| time.elapsed() <= RATE_WINDOW);
        oldest.map_or(0.0, |(time, done)| {
            (self.done() - done) as f64 / time.elapsed().max(RATE_WINDOW / 20).as_secs_f64()
        })
    }

    fn process(&self, is_embedder: bool) -> ProcessState {
        let condition = match (self.started, &self.poll_sender) {
            (None, _) if self.last_exit.is_some() => Condition::Backoff,
            (_, None) => Condition::Starting,
            _ if self.is_busy() => Condition::Busy,
            _ => Condition::Idle,
        };
        ProcessState {
            pid: self.pid,
            condition: condition.into(),
            restarts: self.restarts,
            last_exit: self.last_exit.clone(),
            rss_bytes: self.report.rss_bytes,
            working_on: self.report.working_on.clone(),
            crash_loop: self.early_exits >= CRASH_LOOP_EXITS && !self.is_stable(),
            is_embedder,
        }
    }
}
