//! The loop of one worker thread, which takes leases and delivers their results.

use std::sync::Arc;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use xerj_proto::stage::Stage;

use crate::delivery::Delivery;
use crate::extract::Extractor;
use crate::heartbeat::Heartbeat;
use crate::job::Job;
use crate::outbox::Outbox;
use crate::segments::SegmentBuffers;

/// The state of one worker thread.
pub(crate) struct Worker {
    stage: Arc<Stage>,
    extractor: Extractor,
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
        Self { stage, extractor, heartbeat, outbox, segments }
    }

    /// Processes jobs until their queue closes.
    pub(crate) fn run(mut self, jobs: &Receiver<Job>) {
        loop {
            let received = match self.segments.as_ref().and_then(SegmentBuffers::idle_timeout) {
                Some(timeout) => jobs.recv_timeout(timeout),
                None => jobs.recv().map_err(RecvTimeoutError::from),
            };
            match received {
                // If the walker has disconnected, its leases are from an old epoch, and the indexer
                // would reject their results.
                Ok(job) if job.walker.is_closed() => {}
                Ok(job) => self.process(&job),
                Err(RecvTimeoutError::Timeout) => {
                    self.segments.iter_mut().for_each(SegmentBuffers::seal_all)
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
            // The walker grants no more leases until it has the results of these.
            if jobs.is_empty() {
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
        let ending = self.extractor.read_file(&job.lease, &mut delivery);
        self.heartbeat.while_waiting(|| delivery.finish(ending));
        self.stage.count_done(1, 0);
        self.heartbeat.end_file();
        if let Some(segments) = &mut self.segments {
            segments.after_lease();
        }
    }
}
