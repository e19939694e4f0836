//! Takes the changes of one lease to where they are indexed, and reports the lease's result.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use xerj_proto::{FileChange, Outcome, Stamp, failpoint};

use crate::changes::ChangeSink;
use crate::job::Job;
use crate::outbox::{Outbox, Payload};
use crate::segments::SegmentBuffers;

/// The way in which a lease ends.
pub(crate) enum Ending {
    /// The file has been read, and this is its last change.
    Changed(Box<FileChange>, Outcome),
    /// The file has not been parsed, because its content is probably indexed already.
    Reusable(Stamp),
    /// There is no regular file at the path.
    Gone,
}

/// The destination of one lease's changes.
pub(crate) struct Delivery<'a> {
    job: &'a Job,
    outbox: &'a Outbox,
    /// The thread's segments, or `None` if changes are sent to the indexer.
    segments: Option<&'a mut SegmentBuffers>,
    is_refused: Arc<AtomicBool>,
    text_bytes: u64,
}

impl<'a> Delivery<'a> {
    pub(crate) fn new(
        job: &'a Job,
        outbox: &'a Outbox,
        segments: Option<&'a mut SegmentBuffers>,
    ) -> Self {
        Self { job, outbox, segments, is_refused: Arc::default(), text_bytes: 0 }
    }

    /// Ends the lease, and returns the size of the text that it delivered.
    pub(crate) fn finish(mut self, ending: Ending) -> u64 {
        if let Ending::Changed(change, _) = &ending {
            self.count_text(change);
        }
        match (ending, &mut self.segments) {
            (Ending::Changed(change, outcome), Some(segments)) => {
                // A failure is reported with the segments, so that it can fail the run.
                segments.add(self.job, *change);
                segments.end_file(self.job);
                self.enqueue(Payload::Buffered, Some(outcome));
            }
            (Ending::Changed(..), None)
                if failpoint::is_set("hold_indexing", &self.job.lease.path) => {}
            (Ending::Changed(change, outcome), None) => {
                self.enqueue(Payload::Change(change), Some(outcome))
            }
            (Ending::Reusable(stamp), _) => {
                self.enqueue(Payload::Reuse(stamp), Some(Outcome::Unchanged))
            }
            (Ending::Gone, _) => self.enqueue(Payload::Nothing, Some(Outcome::Gone)),
        }
        self.text_bytes
    }

    fn count_text(&mut self, change: &FileChange) {
        self.text_bytes += change.content.as_ref().map_or(0, |content| content.text.len() as u64);
    }

    fn enqueue(&self, payload: Payload, outcome: Option<Outcome>) {
        self.outbox.send(self.job, payload, outcome, &self.is_refused);
    }
}

impl ChangeSink for Delivery<'_> {
    fn send(&mut self, change: FileChange) {
        self.count_text(&change);
        match &mut self.segments {
            // All of a file's documents are adopted at once, so it needs no provisional stamp.
            Some(segments) => {
                let is_added = segments.add(self.job, FileChange { stamp: None, ..change });
                self.is_refused.fetch_or(!is_added, Ordering::Relaxed);
            }
            None => self.enqueue(Payload::Change(Box::new(change)), None),
        }
    }

    fn is_refused(&self) -> bool {
        self.is_refused.load(Ordering::Relaxed)
    }
}
