//! Starts the threads that read files, and reports their progress to the watchdog.

use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, Sender};
use xerj_proto::stage::Stage;

use crate::extract::Extractor;
use crate::heartbeat::Heartbeat;
use crate::job::{Job, ScanJob};
use crate::outbox::Outbox;
use crate::scratch;
use crate::worker::{Queues, Worker};

/// The stack is large because tree-sitter and its scanners recurse. Unused pages cost no memory.
const STACK_BYTES: usize = 64 << 20;

/// The worker threads and their job queues. The queues need no bound, because the walker limits how
/// many leases it gives to one extractor.
pub(crate) struct Pool {
    ordinary: Sender<Job>,
    urgent: Sender<Job>,
    scans: Sender<ScanJob>,
    _threads: rayon::ThreadPool,
}

impl Pool {
    pub(crate) fn start(stage: &Arc<Stage>) -> anyhow::Result<Self> {
        let (ordinary, ordinary_jobs) = crossbeam_channel::unbounded();
        let (urgent, urgent_jobs) = crossbeam_channel::unbounded();
        let (scans, scan_jobs) = crossbeam_channel::unbounded();
        let outbox = Outbox::start();
        let scratch = scratch::create_directory()?;
        let mut heartbeats = Vec::new();
        let mut new_worker = |jobs: &Receiver<Job>, is_urgent: bool| {
            let heartbeat = Arc::new(Heartbeat::default());
            heartbeats.push(Arc::clone(&heartbeat));
            let stage = Arc::clone(stage);
            let outbox = outbox.clone();
            let queues = Queues {
                leases: jobs.clone(),
                scans: scan_jobs.clone(),
                prefers_leases: is_urgent,
            };
            let scratch = scratch.clone();
            move || {
                let extractor = Extractor::new(Arc::clone(&stage), Arc::clone(&heartbeat), scratch);
                Worker::new(stage, extractor, heartbeat, outbox).run(&queues);
            }
        };

        let thread_count = stage.settings.threads as usize;
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .stack_size(STACK_BYTES)
            .thread_name(|number| format!("extract-{number}"))
            .build()?;
        (0..thread_count).for_each(|_| threads.spawn(new_worker(&ordinary_jobs, false)));
        // Files that a user has just saved get their own thread, so they never wait for a long
        // parse.
        let urgent_thread = thread::Builder::new().name("extract-urgent".into());
        urgent_thread.stack_size(STACK_BYTES).spawn(new_worker(&urgent_jobs, true))?;

        stage.set_report_callback(move |report| {
            report.queued = (ordinary_jobs.len() + urgent_jobs.len()) as u64;
            for file in heartbeats.iter().filter_map(|heartbeat| heartbeat.current()) {
                let stalled_ms =
                    file.last_progress.map_or(0, |time| time.elapsed().as_millis() as u64);
                report.stalled_ms = report.stalled_ms.max(stalled_ms);
                report.working_on.push(file.path);
            }
        });
        Ok(Self { ordinary, urgent, scans, _threads: threads })
    }

    pub(crate) fn submit_scan(&self, job: ScanJob) {
        let _ = self.scans.send(job);
    }

    pub(crate) fn submit(&self, job: Job) {
        let channel = if job.lease.urgent { &self.urgent } else { &self.ordinary };
        let _ = channel.send(job);
    }
}
