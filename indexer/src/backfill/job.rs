//! The backfill of one index: its scheduling, its retries and its progress reports.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, mem};

use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::embedding_keys::{self, VectorField};
use xerj_mapping::Mapping;
use xerj_proto::{Folder, MappedIndex, Run, RunState, VectorProgress};

use super::MIN_BATCH_TEXTS;
use super::graphs::GraphBuilder;
use super::store::{BackfillError, EmbeddingStore};
use crate::embedded::EmbeddedEngine;
use crate::error::storage_fault;

/// The delay given to a job of more than one batch, so that smaller jobs are served first.
const LARGE_JOB_DELAY: Duration = Duration::from_secs(2);

const INITIAL_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(60);

/// How long an idle store stays open for the next commit. Opening a large store reads all its keys.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// The time without a commit after which a folder's store is compacted.
const COMPACTION_DELAY: Duration = Duration::from_secs(10);

/// The number of files up to which a folder gets its lexical vectors before any query needs them.
const MAX_FILES_EMBEDDED_UNASKED: u64 = 1000;

/// The parts of an index's catalogue entry that the backfill depends on.
#[derive(Default, PartialEq)]
pub(super) struct IndexEntry {
    pub(super) index_id: u64,
    generation: u64,
    /// The id of the folder's latest run. A new run retries earlier failures and refusals, so that
    /// it reports only its own.
    run: u64,
    /// The id of the index from which that run took files, or 0.
    donor_index_id: u64,
    urgency: Urgency,
    contents: IndexContents,
}

/// How soon an index gets lexical vectors if it has none yet. Only semantic queries read those, so
/// most large folders never need them. The vectors of a model take too long to compute on demand,
/// and are always computed at once.
#[derive(Clone, Copy, Default, PartialEq)]
enum Urgency {
    #[default]
    Now,
    /// The folder's size is not known yet.
    AfterRun,
    OnDemand,
}

#[derive(Default, PartialEq)]
enum IndexContents {
    #[default]
    Unknown,
    Files {
        wants_vectors: bool,
    },
    /// A mapped index, with its encoded mapping.
    Documents(String),
}

/// Keeps the vector stores of one index up to date with its latest commit.
pub(super) struct BackfillJob {
    folder: PathBuf,
    embedder: Embedder,
    graphs: Arc<GraphBuilder>,
    entry: IndexEntry,
    mapping: Option<Mapping>,
    stores: Vec<EmbeddingStore>,
    /// The `dense_vector` fields. Writes fill their stores, so the backfill only builds their
    /// graphs.
    dense_fields: Vec<VectorField>,
    /// Whether the stores have been compared with the index's latest commit.
    is_scanned: bool,
    /// The commit that was scanned, for as long as it has texts to embed.
    snapshot: Option<Snapshot>,
    waiting_since: Instant,
    retry_at: Option<Instant>,
    compact_at: Option<Instant>,
    /// The number of failures since the last success.
    failures: u32,
    error: String,
}

impl From<Folder> for IndexEntry {
    fn from(folder: Folder) -> Self {
        let contents = IndexContents::Files { wants_vectors: folder.wants_vectors() };
        let files = folder.totals.as_ref().map_or(0, |totals| totals.files);
        let urgency = match folder.run_state() {
            _ if folder.needs_vectors => Urgency::Now,
            RunState::Running => Urgency::AfterRun,
            _ if files > MAX_FILES_EMBEDDED_UNASKED => Urgency::OnDemand,
            _ => Urgency::Now,
        };
        let Run { id: run, donor_index_id, .. } = folder.run.unwrap_or_default();
        Self {
            index_id: folder.index_id,
            generation: folder.generation,
            run,
            donor_index_id,
            urgency,
            contents,
        }
    }
}

impl From<MappedIndex> for IndexEntry {
    fn from(index: MappedIndex) -> Self {
        let MappedIndex { index_id, generation, mapping, .. } = index;
        Self {
            index_id,
            generation,
            run: 0,
            donor_index_id: 0,
            urgency: Urgency::Now,
            contents: IndexContents::Documents(mapping),
        }
    }
}

impl BackfillJob {
    pub(super) fn new(folder: PathBuf, embedder: Embedder, graphs: Arc<GraphBuilder>) -> Self {
        Self {
            folder,
            embedder,
            graphs,
            dense_fields: Vec::new(),
            entry: IndexEntry::default(),
            mapping: None,
            stores: Vec::new(),
            is_scanned: false,
            snapshot: None,
            waiting_since: Instant::now(),
            retry_at: None,
            compact_at: None,
            failures: 0,
            error: String::new(),
        }
    }

    /// Updates the job from the index's current catalogue entry.
    pub(super) fn update(&mut self, entry: IndexEntry) {
        if entry == self.entry {
            return;
        }
        let before = mem::replace(&mut self.entry, entry);
        if before.contents == IndexContents::Unknown {
            self.delete_stores_of_other_embedders();
        }
        if before.contents != self.entry.contents {
            self.update_stores();
        }
        if before.run != self.entry.run {
            self.failures = 0;
            self.error = String::new();
            self.stores.iter_mut().for_each(EmbeddingStore::forget_refusals);
        }
        self.is_scanned = self.stores.is_empty();
        self.retry_at = None;
        self.compact_at = None;
        self.dense_fields.iter().for_each(|field| self.request_graphs(*field));
    }

    /// Does the work that needs no embedder: it expires timers, closes idle stores and scans a new
    /// commit for missing vectors.
    pub(super) fn poll(&mut self, engine: &EmbeddedEngine) {
        self.retry_at.take_if(|at| *at <= Instant::now());
        for store in &mut self.stores {
            if store.refusals.expire_at.is_some_and(|at| at <= Instant::now()) {
                store.forget_refusals();
                self.is_scanned = false;
            }
        }
        if self.compact_at.is_some_and(|at| at <= Instant::now()) && self.snapshot.is_none() {
            self.is_scanned = false;
        }
        if self.is_scanned || self.retry_at.is_some() {
            if self.snapshot.is_none() && self.waiting_since.elapsed() >= IDLE_TIMEOUT {
                self.stores.iter_mut().for_each(EmbeddingStore::close);
            }
            return;
        }
        let may_wait =
            self.embedder.is_lexical() && !self.stores.iter().any(EmbeddingStore::exists);
        if may_wait && self.entry.urgency != Urgency::Now {
            self.is_scanned = true;
            if self.entry.urgency == Urgency::OnDemand {
                self.report(
                    engine,
                    VectorProgress { is_deferred: true, ..VectorProgress::default() },
                );
            }
            return;
        }
        match self.scan(engine) {
            // No progress is reported yet, because a caller that waits for this commit's vectors
            // would mistake the older failure for a new one.
            Ok(()) if self.failures > 0 && self.missing() > 0 => {}
            scanned => self.record_outcome(engine, scanned),
        }
    }

    /// Returns the time by which jobs are ordered, earliest first, or `None` if this job has
    /// nothing to embed now.
    pub(super) fn due_at(&self) -> Option<Instant> {
        let is_large = self.missing() > MIN_BATCH_TEXTS as u64;
        let is_ready = self.is_scanned && self.snapshot.is_some() && self.retry_at.is_none();
        is_ready.then(|| self.waiting_since + LARGE_JOB_DELAY * u32::from(is_large))
    }

    /// Returns the time at which the job's next timer expires.
    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let is_open = self.stores.iter().any(EmbeddingStore::is_open);
        let next = self
            .retry_at
            .or(self.compact_at)
            .or(is_open.then(|| self.waiting_since + IDLE_TIMEOUT));
        self.stores.iter().filter_map(|store| store.refusals.expire_at).chain(next).min()
    }

    /// Embeds at most `max_texts` texts, and returns how many it handled.
    pub(super) fn embed_batch(&mut self, engine: &EmbeddedEngine, max_texts: usize) -> usize {
        let unfinished = self.stores.iter_mut().filter(|store| store.missing() > 0);
        let embedded = match (unfinished.min_by_key(|store| store.missing()), &self.snapshot) {
            (Some(store), Some(snapshot)) => {
                store.fill(snapshot, self.mapping.as_ref(), &self.embedder, max_texts)
            }
            _ => Ok(0),
        };
        self.waiting_since = Instant::now();
        let count = *embedded.as_ref().unwrap_or(&0);
        self.record_outcome(engine, embedded.map(drop));
        count
    }

    fn missing(&self) -> u64 {
        self.stores.iter().map(EmbeddingStore::missing).sum()
    }

    fn scan(&mut self, engine: &EmbeddedEngine) -> Result<(), BackfillError> {
        if self.snapshot.take().is_none() {
            self.waiting_since = Instant::now();
        }
        let snapshot = Snapshot::open(&self.folder)?;
        let donor =
            Some(self.entry.donor_index_id).filter(|index_id| *index_id != 0).map(|index_id| {
                embedding_keys::store_folder(
                    &engine.layout.index(index_id),
                    VectorField::Files,
                    self.embedder.identity(),
                )
            });
        self.stores.iter_mut().try_for_each(|store| store.scan(&snapshot, donor.as_deref()))?;
        self.snapshot = Some(snapshot);
        self.is_scanned = true;
        Ok(())
    }

    /// Records the outcome of a step, and publishes the job's progress in the catalogue.
    fn record_outcome(&mut self, engine: &EmbeddedEngine, outcome: Result<(), BackfillError>) {
        match outcome.and_then(|()| self.finish_if_done()) {
            Ok(()) => {
                self.failures = 0;
                self.error.clear();
            }
            Err(failure) => self.fail(engine, failure),
        }
        let total = self.stores.iter().map(EmbeddingStore::total).sum::<u64>();
        let settled = total.saturating_sub(self.missing());
        let all_refusals = || self.stores.iter().map(|store| &store.refusals);
        let refused = all_refusals().map(|refusals| refusals.count).sum::<u64>().min(settled);
        let first_refusals = all_refusals().find(|refusals| refused > 0 && refusals.count > 0);
        let refusal = first_refusals.map(|refusals| refusals.latest.clone());
        let progress = VectorProgress {
            done: settled - refused,
            refused,
            refusal: refusal.unwrap_or_default(),
            total,
            error: self.error.clone(),
            failures: self.failures,
            ..VectorProgress::default()
        };
        self.report(engine, progress);
    }

    /// Publishes `progress` for this job's embedder and generation.
    fn report(&self, engine: &EmbeddedEngine, progress: VectorProgress) {
        let embedder = self.embedder.identity().into();
        let progress = VectorProgress { embedder, generation: self.entry.generation, ..progress };
        engine.catalogue().report_vector_progress(self.entry.index_id, self.entry.run, progress);
    }

    fn finish_if_done(&mut self) -> Result<(), BackfillError> {
        let is_done = self.missing() == 0;
        let Some(snapshot) = self.snapshot.take_if(|_| is_done) else { return Ok(()) };
        // A renamed file may leave a folder's index a few commits before it comes back, and must
        // then find its vectors. A folder's store is therefore compacted only after a quiet period.
        let is_folder = matches!(self.entry.contents, IndexContents::Files { .. });
        let may_compact = !is_folder || self.compact_at.is_some_and(|at| at <= Instant::now());
        let is_deferred = !may_compact && self.stores.iter().any(EmbeddingStore::needs_compaction);
        self.compact_at = is_deferred.then(|| Instant::now() + COMPACTION_DELAY);
        self.stores.iter_mut().try_for_each(|store| store.finish(&snapshot, may_compact))?;
        self.stores.iter().for_each(|store| self.request_graphs(store.field));
        Ok(())
    }

    fn request_graphs(&self, field: VectorField) {
        // Every folder has lexical vectors by default, and building their graph would take longer
        // than the indexing run.
        if field != VectorField::Files || !self.embedder.is_lexical() {
            let store = embedding_keys::store_folder(&self.folder, field, self.embedder.identity());
            self.graphs.enqueue(store);
        }
    }

    /// Records a failure, and schedules a retry with exponential backoff.
    fn fail(&mut self, engine: &EmbeddedEngine, failure: BackfillError) {
        let error = match failure {
            BackfillError::Embedder(reason) => reason,
            BackfillError::Storage(cause) => {
                self.stores.iter_mut().for_each(EmbeddingStore::abandon);
                self.snapshot = None;
                self.is_scanned = false;
                storage_fault(engine.layout.root(), cause).reason
            }
        };
        let index_id = self.entry.index_id;
        if error != self.error && engine.catalogue().has_index(index_id) {
            tracing::warn!(index_id, error, "cannot make vectors; trying again later");
        }
        let delay = INITIAL_RETRY_DELAY * (1 << self.failures.min(10));
        self.retry_at = Some(Instant::now() + delay.min(MAX_RETRY_DELAY));
        self.failures = self.failures.saturating_add(1);
        self.error = error;
    }

    /// Updates the list of stores to match the index's vector fields.
    fn update_stores(&mut self) {
        let mut fields = Vec::new();
        match &self.entry.contents {
            IndexContents::Unknown | IndexContents::Files { wants_vectors: false } => {}
            IndexContents::Files { wants_vectors: true } => fields.push(VectorField::Files),
            IndexContents::Documents(encoded) => {
                let mapping = Mapping::decode(encoded).unwrap_or_default();
                let all =
                    embedding_keys::vector_fields(&mapping).into_iter().map(|(field, _)| field);
                (fields, self.dense_fields) =
                    all.partition(|field| matches!(field, VectorField::Semantic(_)));
                self.mapping = (!fields.is_empty()).then_some(mapping);
            }
        }
        self.snapshot = None;
        self.stores.retain(|store| fields.contains(&store.field));
        fields.retain(|field| self.stores.iter().all(|store| store.field != *field));
        let new_store = |field| EmbeddingStore::new(&self.folder, field, &self.embedder);
        self.stores.extend(fields.into_iter().map(new_store));
    }

    fn delete_stores_of_other_embedders(&self) {
        let Ok(stores) = fs::read_dir(embedding_keys::stores_folder(&self.folder)) else { return };
        for store in stores.flatten() {
            let name = store.file_name().to_string_lossy().into_owned();
            if embedding_keys::embedder_of_store(&name)
                .is_some_and(|identity| identity != self.embedder.identity())
            {
                tracing::info!(store = %store.path().display(), "the embedder has changed");
                if let Err(error) = fs::remove_dir_all(store.path()) {
                    tracing::warn!(%error, "cannot delete a store; the next start tries again");
                }
            }
        }
    }
}
