//! The threads that read files, and what the watchdog sees of them.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use xerj_proto::stage::Stage;
use xerj_proto::{Lease, WorkerMessage};

use crate::extract::Extractor;
use crate::outbox::Outbox;
use crate::scratch;

/// tree-sitter and its scanners recurse in places, and only touched pages cost memory.
const STACK_BYTES: usize = 64 << 20;

/// A lease, and the connection on which it came.
pub(crate) struct Job {
    pub(crate) lease: Lease,
    pub(crate) walker: mpsc::UnboundedSender<WorkerMessage>,
}

/// The channels hold no more than the walker leases to one worker.
pub(crate) struct Pool {
    ordinary: Sender<Job>,
    urgent: Sender<Job>,
    _threads: rayon::ThreadPool,
}

impl Pool {
    pub(crate) fn start(stage: &Arc<Stage>) -> anyhow::Result<Self> {
        let (ordinary, ordinary_jobs) = crossbeam_channel::unbounded();
        let (urgent, urgent_jobs) = crossbeam_channel::unbounded();
        let (outbox, scratch) = (Outbox::start(), scratch::claim()?);
        let mut pulses = Vec::new();
        let mut worker = |jobs: &Receiver<Job>| {
            let pulse = Arc::new(Pulse::default());
            pulses.push(Arc::clone(&pulse));
            let (stage, outbox, jobs) = (Arc::clone(stage), outbox.clone(), jobs.clone());
            let (runtime, scratch) = (Handle::current(), scratch.clone());
            move || {
                let _runtime = runtime.enter();
                let mut extractor = Extractor::new(stage, outbox, pulse, scratch);
                // The leases of a walker that has gone are of an epoch that is over.
                jobs.iter()
                    .filter(|job| !job.walker.is_closed())
                    .for_each(|job| extractor.run(&job));
            }
        };

        let count = stage.settings.threads as usize;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_BYTES)
            .thread_name(|number| format!("extract-{number}"))
            .build()?;
        (0..count).for_each(|_| threads.spawn(worker(&ordinary_jobs)));
        // A saved file must not wait for a long parse to end.
        let urgent_thread = thread::Builder::new().name("extract-urgent".into());
        urgent_thread.stack_size(STACK_BYTES).spawn(worker(&urgent_jobs))?;

        stage.describe_with(move |report| {
            report.queued = (ordinary_jobs.len() + urgent_jobs.len()) as u64;
            for (path, progress) in pulses.iter().filter_map(|pulse| pulse.0.lock().clone()) {
                let stalled_ms = progress.map_or(0, |time| time.elapsed().as_millis() as u64);
                report.stalled_ms = report.stalled_ms.max(stalled_ms);
                report.working_on.push(path);
            }
        });
        Ok(Self { ordinary, urgent, _threads: threads })
    }

    pub(crate) fn submit(&self, job: Job) {
        let channel = if job.lease.urgent { &self.urgent } else { &self.ordinary };
        let _ = channel.send(job);
    }
}

/// A thread's current file, and when it last made progress; no time while it waits for the indexer.
#[derive(Default)]
pub(crate) struct Pulse(Mutex<Option<(String, Option<Instant>)>>);

impl Pulse {
    pub(crate) fn begin(&self, path: &str) {
        *self.0.lock() = Some((path.to_owned(), Some(Instant::now())));
    }

    pub(crate) fn beat(&self) {
        self.set_progress(Some(Instant::now()));
    }

    /// A slow indexer is no reason to kill a worker.
    pub(crate) fn while_waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.set_progress(None);
        let result = wait();
        self.beat();
        result
    }

    pub(crate) fn end(&self) {
        *self.0.lock() = None;
    }

    fn set_progress(&self, time: Option<Instant>) {
        if let Some((_, progress)) = &mut *self.0.lock() {
            *progress = time;
        }
    }
}
