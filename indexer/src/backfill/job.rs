//! The backfill of one index: its place in the line, its failures and its progress.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, mem};

use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::meaning::{
    VectorField, {self},
};
use xerj_mapping::Mapping;
use xerj_proto::{Folder, MappedIndex, VectorProgress};

use super::MIN_BATCH_TEXTS;
use super::graphs::Graphs;
use super::store::{Failure, Store};
use crate::embedded::Embedded;
use crate::error::storage_fault;

/// A job of more than one batch lets smaller ones go first for this long.
const LARGE_JOB_YIELDS: Duration = Duration::from_secs(2);

const FIRST_PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);
const MAX_PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);

/// Opening a large store reads all its keys, so it stays open this long for the next commit.
const CLOSE_WHEN_IDLE_FOR: Duration = Duration::from_secs(30);

/// What matters here of an index's entry in the catalogue.
#[derive(Default, PartialEq)]
pub(super) struct Subject {
    pub(super) index_id: u64,
    generation: u64,
    /// A folder's latest. A new one wants to see a failure or a refusal for itself.
    run: u64,
    contents: Contents,
}

#[derive(Default, PartialEq)]
enum Contents {
    #[default]
    Unknown,
    Files {
        wants_vectors: bool,
    },
    /// With their mapping, encoded.
    Documents(String),
}

pub(super) struct Job {
    folder: PathBuf,
    embedder: Embedder,
    graphs: Arc<Graphs>,
    subject: Subject,
    mapping: Option<Mapping>,
    stores: Vec<Store>,
    /// The writes fill their stores, which need only graphs.
    dense_fields: Vec<VectorField>,
    /// Whether the stores have seen the subject's commit.
    is_surveyed: bool,
    /// That commit, while it has texts to embed.
    snapshot: Option<Snapshot>,
    waiting_since: Instant,
    retry_at: Option<Instant>,
    /// Since the last success.
    failures: u32,
    error: String,
}

impl From<Folder> for Subject {
    fn from(folder: Folder) -> Self {
        let contents = Contents::Files { wants_vectors: folder.wants_vectors() };
        let run = folder.run.map_or(0, |run| run.id);
        Self { index_id: folder.index_id, generation: folder.generation, run, contents }
    }
}

impl From<MappedIndex> for Subject {
    fn from(index: MappedIndex) -> Self {
        let MappedIndex { index_id, generation, mapping, .. } = index;
        Self { index_id, generation, run: 0, contents: Contents::Documents(mapping) }
    }
}

impl Job {
    pub(super) fn new(folder: PathBuf, embedder: Embedder, graphs: Arc<Graphs>) -> Self {
        Self {
            folder,
            embedder,
            graphs,
            dense_fields: Vec::new(),
            subject: Subject::default(),
            mapping: None,
            stores: Vec::new(),
            is_surveyed: false,
            snapshot: None,
            waiting_since: Instant::now(),
            retry_at: None,
            failures: 0,
            error: String::new(),
        }
    }

    pub(super) fn follow(&mut self, subject: Subject) {
        if subject == self.subject {
            return;
        }
        let before = mem::replace(&mut self.subject, subject);
        if before.contents == Contents::Unknown {
            self.delete_stores_of_other_embedders();
        }
        if before.contents != self.subject.contents {
            self.list_stores();
        }
        if before.run != self.subject.run {
            (self.failures, self.error) = (0, String::new());
            self.stores.iter_mut().for_each(Store::forget_refusals);
        }
        (self.is_surveyed, self.retry_at) = (self.stores.is_empty(), None);
        self.dense_fields.iter().for_each(|field| self.want_graphs(*field));
    }

    /// Does what needs no embedder.
    pub(super) fn keep_up(&mut self, engine: &Embedded) {
        self.retry_at.take_if(|at| *at <= Instant::now());
        for store in &mut self.stores {
            if store.refusals.expire_at.is_some_and(|at| at <= Instant::now()) {
                store.forget_refusals();
                self.is_surveyed = false;
            }
        }
        if self.is_surveyed || self.retry_at.is_some() {
            if self.snapshot.is_none() && self.waiting_since.elapsed() >= CLOSE_WHEN_IDLE_FOR {
                self.stores.iter_mut().for_each(Store::close);
            }
            return;
        }
        match self.survey() {
            // Whoever waits for this commit's vectors would take an older failure for its own.
            Ok(()) if self.failures > 0 && self.missing() > 0 => {}
            surveyed => self.conclude(engine, surveyed),
        }
    }

    /// The earliest goes first. `None` if it needs no turn now.
    pub(super) fn place_in_line(&self) -> Option<Instant> {
        let is_large = self.missing() > MIN_BATCH_TEXTS as u64;
        let is_ready = self.is_surveyed && self.snapshot.is_some() && self.retry_at.is_none();
        is_ready.then(|| self.waiting_since + LARGE_JOB_YIELDS * u32::from(is_large))
    }

    pub(super) fn wakes_at(&self) -> Option<Instant> {
        let is_open = self.stores.iter().any(Store::is_open);
        let next = self.retry_at.or(is_open.then(|| self.waiting_since + CLOSE_WHEN_IDLE_FOR));
        self.stores.iter().filter_map(|store| store.refusals.expire_at).chain(next).min()
    }

    /// Embeds at most so many texts, and returns how many.
    pub(super) fn take_turn(&mut self, engine: &Embedded, texts: usize) -> usize {
        let unfinished = self.stores.iter_mut().filter(|store| store.missing() > 0);
        let embedded = match (unfinished.min_by_key(|store| store.missing()), &self.snapshot) {
            (Some(store), Some(snapshot)) => {
                store.fill(snapshot, self.mapping.as_ref(), &self.embedder, texts)
            }
            _ => Ok(0),
        };
        self.waiting_since = Instant::now();
        let count = *embedded.as_ref().unwrap_or(&0);
        self.conclude(engine, embedded.map(drop));
        count
    }

    fn missing(&self) -> u64 {
        self.stores.iter().map(Store::missing).sum()
    }

    fn survey(&mut self) -> Result<(), Failure> {
        if self.snapshot.take().is_none() {
            self.waiting_since = Instant::now();
        }
        let snapshot = Snapshot::open(&self.folder)?;
        self.stores.iter_mut().try_for_each(|store| store.survey(&snapshot))?;
        (self.snapshot, self.is_surveyed) = (Some(snapshot), true);
        Ok(())
    }

    fn conclude(&mut self, engine: &Embedded, outcome: Result<(), Failure>) {
        match outcome.and_then(|()| self.finish_if_done()) {
            Ok(()) => (self.failures, self.error) = (0, String::new()),
            Err(failure) => self.fail(engine, failure),
        }
        let total = self.stores.iter().map(Store::total).sum::<u64>();
        let settled = total.saturating_sub(self.missing());
        let mut refusals = self.stores.iter().map(|store| &store.refusals);
        let refused = refusals.clone().map(|it| it.count).sum::<u64>().min(settled);
        let refusal = refusals.find(|it| refused > 0 && it.count > 0).map(|it| it.latest.clone());
        let progress = VectorProgress {
            embedder: self.embedder.identity().into(),
            done: settled - refused,
            refused,
            refusal: refusal.unwrap_or_default(),
            total,
            error: self.error.clone(),
            failures: self.failures,
            generation: self.subject.generation,
        };
        engine.catalogue().note_vectors(self.subject.index_id, self.subject.run, progress);
    }

    fn finish_if_done(&mut self) -> Result<(), Failure> {
        let is_done = self.missing() == 0;
        let Some(snapshot) = self.snapshot.take_if(|_| is_done) else { return Ok(()) };
        self.stores.iter_mut().try_for_each(|store| store.finish(&snapshot))?;
        self.stores.iter().for_each(|store| self.want_graphs(store.field));
        Ok(())
    }

    fn want_graphs(&self, field: VectorField) {
        // Every folder has lexical vectors by default, and linking them would outlast its run.
        if field != VectorField::Files || !self.embedder.is_lexical() {
            self.graphs.look_at(meaning::store_folder(
                &self.folder,
                field,
                self.embedder.identity(),
            ));
        }
    }

    fn fail(&mut self, engine: &Embedded, failure: Failure) {
        let error = match failure {
            Failure::Embedder(reason) => reason,
            Failure::Storage(cause) => {
                self.stores.iter_mut().for_each(Store::abandon);
                (self.snapshot, self.is_surveyed) = (None, false);
                storage_fault(engine.layout.root(), cause).reason
            }
        };
        let index_id = self.subject.index_id;
        if error != self.error && engine.catalogue().has_index(index_id) {
            tracing::warn!(index_id, error, "cannot make vectors; trying again later");
        }
        let pause = FIRST_PAUSE_AFTER_FAILURE * (1 << self.failures.min(10));
        self.retry_at = Some(Instant::now() + pause.min(MAX_PAUSE_AFTER_FAILURE));
        (self.failures, self.error) = (self.failures.saturating_add(1), error);
    }

    fn list_stores(&mut self) {
        let mut fields = Vec::new();
        match &self.subject.contents {
            Contents::Unknown | Contents::Files { wants_vectors: false } => {}
            Contents::Files { wants_vectors: true } => fields.push(VectorField::Files),
            Contents::Documents(encoded) => {
                let mapping = Mapping::decode(encoded).unwrap_or_default();
                let all = meaning::vector_fields(&mapping).into_iter().map(|(field, _)| field);
                (fields, self.dense_fields) =
                    all.partition(|field| matches!(field, VectorField::Semantic(_)));
                self.mapping = (!fields.is_empty()).then_some(mapping);
            }
        }
        self.snapshot = None;
        self.stores.retain(|store| fields.contains(&store.field));
        fields.retain(|field| self.stores.iter().all(|store| store.field != *field));
        let begin = |field| Store::new(&self.folder, field, &self.embedder);
        self.stores.extend(fields.into_iter().map(begin));
    }

    fn delete_stores_of_other_embedders(&self) {
        let Ok(stores) = fs::read_dir(meaning::stores_folder(&self.folder)) else { return };
        for store in stores.flatten() {
            let name = store.file_name().to_string_lossy().into_owned();
            if meaning::embedder_of_store(&name).is_some_and(|of| of != self.embedder.identity()) {
                tracing::info!(store = %store.path().display(), "the embedder has changed");
                if let Err(error) = fs::remove_dir_all(store.path()) {
                    tracing::warn!(%error, "cannot delete a store; the next start tries again");
                }
            }
        }
    }
}
