//! The segments that one worker thread is building, and the schedule on which it finishes them.
//!
//! Large segments are smaller in total and faster to search, but their files become searchable
//! later. The first segment of a run is therefore finished after a second, and each later one takes
//! longer, until the memory budget or [`MAX_BUFFER_AGE`] ends it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use xerj_format::layout::Layout;
use xerj_format::segment::{SegmentBuilder, StagedSegment};
use xerj_format::{FileRecord, Snapshot, documents};
use xerj_proto::{DocumentRange, FileChange, SealedSegments, Target};

use crate::job::{Job, WalkerConnection};
use crate::outbox::Outbox;

const MIN_BUFFER_AGE: Duration = Duration::from_secs(1);
/// The longest time that a file stays unsearchable, which is also the most work that a crash loses.
const MAX_BUFFER_AGE: Duration = Duration::from_secs(30);
/// A buffer is kept for this multiple of the time that the thread has worked on its folder so far.
const BUFFER_AGE_FACTOR: u32 = 3;
/// The maximum age of a buffer with a file that a request waits for.
const URGENT_BUFFER_AGE: Duration = Duration::from_millis(100);

/// The time without a lease after which a thread finishes its segments. It is a fraction of the
/// buffer's maximum age, so that a slow walk does not cause many tiny segments.
const MIN_IDLE_TIMEOUT: Duration = Duration::from_millis(2);
const MAX_IDLE_TIMEOUT: Duration = Duration::from_millis(250);
const IDLE_TIMEOUT_DIVISOR: u32 = 50;

/// The pause after which work on a folder counts as a new run.
const NEW_RUN_PAUSE: Duration = Duration::from_secs(2);

/// The number of consecutive leases for other folders after which a folder's run is assumed to have
/// no more. The walker serves all runs in turn.
const MAX_OTHER_LEASES: u32 = 32;

/// The size of a file that takes so long that no other should wait in a buffer meanwhile.
const SLOW_FILE_BYTES: u64 = 32 << 20;

/// The unfinished segments of one thread, with one buffer for each folder that it works on.
pub(crate) struct SegmentBuffers {
    outbox: Outbox,
    memory_bytes: usize,
    buffers: Vec<Buffer>,
    /// For each folder with recent work, when that work began and when it last went on.
    activity: HashMap<u64, (Instant, Instant)>,
}

/// The files of one folder that are announced together. They are in a single segment, unless one
/// file alone has filled the memory budget.
struct Buffer {
    target: Target,
    walker: WalkerConnection,
    index_folder: PathBuf,
    builder: Option<SegmentBuilder>,
    finished: Vec<StagedSegment>,
    /// The number of documents in `finished` and `builder` together.
    doc_count: u64,
    /// The first document of the file that is being added.
    file_start: u64,
    leases: HashMap<u64, DocumentRange>,
    /// The first failure to write. Nothing is added after it.
    error: Option<String>,
    /// A commit of the index, from which the records of replaced files are read.
    committed: Option<Snapshot>,
    due_at: Instant,
    idle_timeout: Duration,
    leases_since_use: u32,
}

impl SegmentBuffers {
    pub(crate) fn new(outbox: Outbox, memory_bytes: usize) -> Self {
        Self { outbox, memory_bytes, buffers: Vec::new(), activity: HashMap::new() }
    }

    /// Returns how long to wait for a lease before [`Self::seal_all`] is due, or `None` if nothing
    /// is buffered.
    pub(crate) fn idle_timeout(&self) -> Option<Duration> {
        self.buffers.iter().map(|buffer| buffer.idle_timeout).min()
    }

    /// Finishes every segment, and announces them to the walker.
    pub(crate) fn seal_all(&mut self) {
        self.seal_if(|_| true);
    }

    /// Prepares for a lease. This must not be called while a file is being added.
    pub(crate) fn before_lease(&mut self, job: &Job) {
        if job.lease.size >= SLOW_FILE_BYTES {
            self.seal_all();
        }
        for buffer in &mut self.buffers {
            buffer.leases_since_use =
                if buffer.is_for(job) { 0 } else { buffer.leases_since_use + 1 };
        }
    }

    /// Finishes the segments that are due. This must not be called while a file is being added.
    pub(crate) fn after_lease(&mut self) {
        let now = Instant::now();
        self.seal_if(|buffer| {
            now >= buffer.due_at
                || buffer.leases_since_use > MAX_OTHER_LEASES
                || !buffer.finished.is_empty()
                || buffer.error.is_some()
        });
        if self.buffers.iter().map(Buffer::memory_bytes).sum::<usize>() >= self.memory_bytes {
            let largest = self.buffers.iter().map(Buffer::memory_bytes).max();
            self.seal_if(|buffer| Some(buffer.memory_bytes()) == largest);
        }
    }

    /// Adds a change of the leased file, and returns whether that succeeded. A change that clears
    /// the path drops the lease's earlier changes.
    pub(crate) fn add(&mut self, job: &Job, change: FileChange) -> bool {
        let memory_bytes = self.memory_bytes;
        let buffer = self.buffer_for(job);
        if buffer.error.is_none() {
            let added = buffer.add(change, job.lease.known, memory_bytes);
            buffer.error = added.err().map(|error| error.to_string());
        }
        buffer.error.is_none()
    }

    /// Records that the leased file is complete.
    pub(crate) fn end_file(&mut self, job: &Job) {
        let buffer = self.buffer_for(job);
        let documents = DocumentRange { start: buffer.file_start, end: buffer.doc_count };
        buffer.leases.insert(job.lease.id, documents);
    }

    fn buffer_for(&mut self, job: &Job) -> &mut Buffer {
        if let Some(position) = self.buffers.iter().position(|buffer| buffer.is_for(job)) {
            return &mut self.buffers[position];
        }
        let now = Instant::now();
        let target = job.lease.target.unwrap_or_default();
        self.activity.retain(|index_id, (_, last_active)| {
            now - *last_active < NEW_RUN_PAUSE
                || self.buffers.iter().any(|buffer| buffer.target.index_id == *index_id)
        });
        let (began_at, _) = *self.activity.entry(target.index_id).or_insert((now, now));
        let mut max_age = URGENT_BUFFER_AGE;
        let mut idle_timeout = MIN_IDLE_TIMEOUT;
        if !job.lease.urgent {
            max_age = ((now - began_at) * BUFFER_AGE_FACTOR).clamp(MIN_BUFFER_AGE, MAX_BUFFER_AGE);
            idle_timeout = (max_age / IDLE_TIMEOUT_DIVISOR).min(MAX_IDLE_TIMEOUT);
        }
        self.buffers.push_mut(Buffer {
            target,
            walker: job.walker.clone(),
            // Every stage runs in the data folder.
            index_folder: Layout::new(".").index(target.index_id),
            builder: None,
            finished: Vec::new(),
            doc_count: 0,
            file_start: 0,
            leases: HashMap::new(),
            error: None,
            committed: None,
            due_at: now + max_age,
            idle_timeout,
            leases_since_use: 0,
        })
    }

    fn seal_if(&mut self, is_due: impl Fn(&Buffer) -> bool) {
        // The leases of a walker that has gone are from an old epoch, so their work is dropped.
        self.buffers.retain(|buffer| !buffer.walker.is_closed());
        for buffer in self.buffers.extract_if(.., |buffer| is_due(buffer)) {
            // The walker can lease the next files while the segment is being written.
            self.outbox.flush();
            let index_id = buffer.target.index_id;
            let walker = buffer.walker.clone();
            self.outbox.announce(&walker, buffer.seal());
            self.activity
                .entry(index_id)
                .and_modify(|(_, last_active)| *last_active = Instant::now());
        }
    }
}

impl Buffer {
    fn is_for(&self, job: &Job) -> bool {
        Some(self.target) == job.lease.target && self.walker.same_channel(&job.walker)
    }

    fn memory_bytes(&self) -> usize {
        let lease_bytes = self.leases.capacity() * size_of::<(u64, DocumentRange)>();
        self.builder.as_ref().map_or(0, SegmentBuilder::memory_bytes) + lease_bytes
    }

    fn add(
        &mut self,
        change: FileChange,
        is_known: bool,
        memory_bytes: usize,
    ) -> xerj_format::Result<()> {
        let mut replaced = None;
        if change.clear {
            self.file_start = self.doc_count;
            replaced = if is_known { self.committed_record(&change.path) } else { None };
        } else if let Some(full) =
            self.builder.take_if(|builder| builder.memory_bytes() >= memory_bytes)
        {
            self.finished.push(full.finish()?);
        }
        let documents = documents::additions(change, replaced)?;
        let builder = match &mut self.builder {
            Some(builder) => builder,
            None => {
                self.builder.insert(SegmentBuilder::new(&self.index_folder, self.target.epoch)?)
            }
        };
        builder.add(&documents)?;
        self.doc_count += documents.len() as u64;
        Ok(())
    }

    /// Reads the record that a file has in the last commit, from which its links take their dates.
    /// Errors are ignored, because a damaged record must not keep its file from being indexed.
    fn committed_record(&mut self, path: &str) -> Option<FileRecord> {
        if !self.committed.as_ref().is_some_and(Snapshot::is_latest) {
            self.committed = Snapshot::open(&self.index_folder).ok();
        }
        self.committed.as_ref()?.find_file(path).ok().flatten()
    }

    fn seal(mut self) -> SealedSegments {
        if let Some(builder) = self.builder.filter(|_| self.error.is_none()) {
            match builder.finish() {
                Ok(segment) => self.finished.push(segment),
                Err(error) => self.error = Some(error.to_string()),
            }
        }
        SealedSegments {
            target: Some(self.target),
            segments: self.finished.into_iter().map(StagedSegment::into_handle).collect(),
            leases: self.leases,
            error: self.error.unwrap_or_default(),
        }
    }
}
