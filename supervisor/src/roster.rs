//! The processes that a node should have, and what is known of each.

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

use crate::Config;

/// Each process holds its own grammars and parsers; past this, more threads are cheaper.
const MAX_EXTRACTOR_PROCESSES: u32 = 4;

/// How long a poll waits for a process that may be frozen.
const POLL_PATIENCE: Duration = Duration::from_millis(100);

const RATE_WINDOW: Duration = Duration::from_secs(2);

/// A process that has run this long has recovered.
const STABLE_AFTER: Duration = Duration::from_secs(5);

/// This many early deaths in a row are a crash loop. One bad file costs three.
const CRASH_LOOP_DEATHS: u32 = 4;

pub(crate) struct Roster {
    slots: Vec<Arc<Slot>>,
    started: Instant,
    polls: AtomicU64,
}

/// A place for one process, which outlives the processes that fill it.
pub(crate) struct Slot {
    pub(crate) kind: StageKind,
    pub(crate) settings: Settings,
    /// Asks the task that owns the process to kill it.
    pub(crate) kill: Notify,
    answered: watch::Sender<u64>,
    state: Mutex<SlotState>,
}

#[derive(Default)]
pub(crate) struct SlotState {
    pub(crate) pid: u32,
    /// Absent between a death and the next start.
    pub(crate) started: Option<Instant>,
    pub(crate) lifeline: Option<mpsc::Sender<Result<Poll, Status>>>,
    pub(crate) report: Report,
    /// Counted in the watchdog's rounds, so that a machine that slept kills no one on waking.
    pub(crate) silence: Duration,
    /// Why the process is ending, when that is known better than its exit status tells.
    pub(crate) cause_of_death: Option<String>,
    restarts: u32,
    early_deaths: u32,
    last_exit: Option<String>,
    /// The counters of this slot's earlier processes.
    inherited: Report,
    /// Recent values of `done`.
    samples: VecDeque<(Instant, u64)>,
}

impl Roster {
    pub(crate) fn new(config: &Config, admin_key: Option<String>) -> Self {
        let slot = |kind, threads, is_embedder| {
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
                is_personal: config.idle_limit.is_some(),
                backend: config
                    .backend
                    .clone()
                    .filter(|_| matches!(kind, StageKind::Indexer | StageKind::Gateway)),
                relay: config.relay.clone().filter(|_| kind == StageKind::Indexer),
            };
            let (kill, answered, state) = Default::default();
            Arc::new(Slot { kind, settings, kill, answered, state })
        };
        let workers = config.workers;
        let mut slots = Vec::from(
            [StageKind::Indexer, StageKind::Gateway, StageKind::Walker]
                .map(|kind| slot(kind, workers, false)),
        );
        let processes = workers.min(MAX_EXTRACTOR_PROCESSES);
        let shares = (0..processes).map(|n| (workers + n) / processes);
        slots.extend(shares.map(|threads| slot(StageKind::Extractor, threads, false)));
        slots.extend(config.embedder.is_some().then(|| slot(StageKind::Extractor, workers, true)));
        Self { slots, started: Instant::now(), polls: AtomicU64::new(0) }
    }

    pub(crate) fn slots(&self) -> &[Arc<Slot>] {
        &self.slots
    }

    pub(crate) fn slot_of(&self, pid: u32) -> Option<&Arc<Slot>> {
        self.slots.iter().find(|slot| slot.state().is_process(pid))
    }

    /// Asks every process for a report, and waits a moment for them.
    pub(crate) async fn poll(&self) {
        let number = self.polls.fetch_add(1, Ordering::Relaxed) + 1;
        let mut asked = Vec::new();
        for slot in &self.slots {
            let lifeline = slot.state().lifeline.clone();
            let poll = Ok(Poll { number, settings: None });
            if lifeline.is_some_and(|lifeline| lifeline.try_send(poll).is_ok()) {
                asked.push(slot.answered.subscribe());
            }
        }
        let answers = async {
            for answered in &mut asked {
                let _ = answered.wait_for(|answered| *answered >= number).await;
            }
        };
        let _ = tokio::time::timeout(POLL_PATIENCE, answers).await;
    }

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

    pub(crate) fn stage(&self, kind: StageKind) -> StageState {
        let mut stage = StageState { kind: kind.into(), ..StageState::default() };
        for slot in self.slots.iter().filter(|slot| slot.kind == kind) {
            let state = slot.state();
            stage.done += state.done();
            stage.bytes += state.inherited.bytes + state.report.bytes;
            stage.errors += state.inherited.errors + state.report.errors;
            stage.busy_ms += state.inherited.busy_ms + state.report.busy_ms;
            stage.queued += state.report.queued;
            stage.per_second += state.per_second();
            stage.processes.push(state.process(slot.settings.is_embedder));
        }
        stage
    }
}

impl Slot {
    pub(crate) fn state(&self) -> MutexGuard<'_, SlotState> {
        self.state.lock()
    }

    /// Whether it parses users' files, and so runs under their limits of time and memory.
    pub(crate) fn is_worker(&self) -> bool {
        self.kind == StageKind::Extractor && !self.settings.is_embedder
    }

    /// Takes a report in, unless its process has been replaced meanwhile.
    pub(crate) fn record(&self, report: Report) {
        let mut state = self.state();
        if !state.is_process(report.pid) {
            return;
        }
        let number = report.number;
        state.report = report;
        state.silence = Duration::ZERO;
        state.sample();
        self.answered.send_replace(number);
    }
}

impl SlotState {
    pub(crate) fn begin(&mut self, pid: u32) {
        self.restarts += u32::from(self.last_exit.is_some());
        self.pid = pid;
        self.started = Some(Instant::now());
        self.silence = Duration::ZERO;
    }

    /// Records a death, and returns how many early ones there have been in a row.
    pub(crate) fn end(&mut self, exit: String) -> u32 {
        let was_stable = self.is_stable();
        self.early_deaths = if was_stable { 1 } else { self.early_deaths + 1 };
        self.started = None;
        self.lifeline = None;
        self.last_exit = Some(exit);
        let last = std::mem::take(&mut self.report);
        self.inherited.done += last.done;
        self.inherited.bytes += last.bytes;
        self.inherited.busy_ms += last.busy_ms;
        self.inherited.errors += last.errors + 1;
        self.early_deaths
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
        self.inherited.done + self.report.done
    }

    fn sample(&mut self) {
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
        let condition = match (self.started, &self.lifeline) {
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
            crash_loop: self.early_deaths >= CRASH_LOOP_DEATHS && !self.is_stable(),
            is_embedder,
        }
    }
}
