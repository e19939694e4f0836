//! The loop of one worker thread, which takes leases and delivers their results.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use xerj_proto::stage::Stage;

use crate::delivery::Delivery;
use crate::extract::{Extent, Extractor};
use crate::heartbeat::Heartbeat;
use crate::job::{Job, ScanJob};
use crate::outbox::Outbox;
use crate::scan::Scanner;
use crate::segments::SegmentBuffers;

/// The queues from which one thread takes its work.
pub(crate) struct Queues {
    pub(crate) leases: Receiver<Job>,
    pub(crate) scans: Receiver<ScanJob>,
    /// Whether leases go before scans. Otherwise, indexing pauses while a search waits for a scan.
    pub(crate) prefers_leases: bool,
}

enum Work {
    Lease(Job),
    Scan(ScanJob),
    /// Nothing has arrived within the timeout.
    Idle,
}

impl Queues {
    /// Waits for work, and returns `None` if a queue has closed.
    fn next(&self, timeout: Option<Duration>) -> Option<Work> {
        if self.prefers_leases
            && let Ok(job) = self.leases.try_recv()
        {
            return Some(Work::Lease(job));
        }
        let timer = timeout.map_or_else(crossbeam_channel::never, crossbeam_channel::after);
        crossbeam_channel::select_biased! {
            recv(self.scans) -> job => job.ok().map(Work::Scan),
            recv(self.leases) -> job => job.ok().map(Work::Lease),
            recv(timer) -> _ => Some(Work::Idle),
        }
    }
}

/// The state of one worker thread.
pub(crate) struct Worker {
    stage: Arc<Stage>,
    extractor: Extractor,
    scanner: Scanner,
    heartbeat: Arc<Heartbeat>,
    outbox: Outbox,
    /// The thread's segments, or `None` if changes are sent to the indexer.
    segments: Option<SegmentBuffers>,
}

impl Worker {
    pub(crate) fn new(
        stage: Arc<Stage>,
        extractor: Extractor,
        heartbeat: Arc<Heartbeat>,
        outbox: Outbox,
    ) -> Self {
        let memory_bytes = stage.settings.segment_memory_bytes as usize;
        let segments =
            (memory_bytes > 0).then(|| SegmentBuffers::new(outbox.clone(), memory_bytes));
        Self { stage, extractor, scanner: Scanner::default(), heartbeat, outbox, segments }
    }

    /// Processes jobs until their queues close.
    pub(crate) fn run(mut self, queues: &Queues) {
        while let Some(work) =
            queues.next(self.segments.as_ref().and_then(SegmentBuffers::idle_timeout))
        {
            match work {
                // If the walker has disconnected, its leases are from an old epoch, and the indexer
                // would reject their results.
                Work::Lease(job) if job.walker.is_closed() => {}
                Work::Lease(job) => self.process(&job),
                Work::Scan(ScanJob { request, walker }) => {
                    let _ = walker.send(self.scanner.scan(
                        &mut self.extractor,
                        &self.heartbeat,
                        request,
                    ));
                }
                Work::Idle => self.segments.iter_mut().for_each(SegmentBuffers::seal_all),
            }
            // The walker grants no more leases until it has the results of these.
            if queues.leases.is_empty() {
                self.outbox.flush();
            }
        }
    }

    fn process(&mut self, job: &Job) {
        if let Some(segments) = &mut self.segments {
            segments.before_lease(job);
        }
        self.heartbeat.begin_file(&job.lease.path);
        let mut delivery = Delivery::new(job, &self.outbox, self.segments.as_mut());
        let ending = self.extractor.read_file(&job.lease, Extent::Everything, &mut delivery);
        let text_bytes = self.heartbeat.while_waiting(|| delivery.finish(ending));
        self.stage.count_done(1, text_bytes);
        self.heartbeat.end_file();
        if let Some(segments) = &mut self.segments {
            segments.after_lease();
        }
    }
}
