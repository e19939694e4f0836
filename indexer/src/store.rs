//! One folder's index, as its writer sees it. Nothing else in the indexer knows the engine.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tantivy::IndexWriter;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use xerj_format::documents::{self, Document, Operation};
use xerj_format::layout::sync_folder;
use xerj_format::schema::{self, Kind, path_of, sort_key, sort_keys_within};
use xerj_format::{Result, Snapshot};
use xerj_proto::{FileChange, LeftOut, ManifestEntry, NoteKind, Reservation, Stamp, Totals};

/// What an indexing thread gathers before it writes a segment. A commit must write all of it, so
/// this also bounds how long a saved file waits during a large run.
const THREAD_MEMORY_BYTES: usize = 64 << 20;
const MAX_THREADS: u32 = 6;

/// Checkpoints come soon at first, so that a run's first files are searchable at once, and then
/// further apart, so that a long run makes few small segments.
const FIRST_CHECKPOINT_AFTER: Duration = Duration::from_secs(1);
const MAX_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

const CLOSE_WHEN_IDLE_FOR: Duration = Duration::from_secs(30);

/// Stamps by sort key; `None` for a path that was removed.
type Stamps = BTreeMap<String, Option<Stamp>>;

pub(crate) struct Store {
    folder: PathBuf,
    threads: u32,
    writer: Option<Writer>,
    committed: Option<Arc<Snapshot>>,
    uncommitted: Stamps,
    /// When the first change since the last commit was applied.
    dirty_since: Option<Instant>,
}

struct Writer {
    tantivy: IndexWriter<Document>,
    opened_at: Instant,
    used_at: Instant,
    /// The segments when readers were last told of a change.
    announced: HashSet<String>,
}

/// Changes that are ready for the writer. Making them so needs no lock, and runs side by side.
#[derive(Default)]
pub(crate) struct PreparedBatch {
    operations: Vec<Operation>,
    stamps: Stamps,
}

impl PreparedBatch {
    pub(crate) fn new(changes: Vec<FileChange>) -> Result<Self> {
        let mut batch = Self::default();
        for change in changes {
            if change.clear || change.stamp.is_some() {
                batch.stamps.insert(sort_key(&change.path), change.stamp);
            }
            batch.operations.extend(documents::operations(change)?);
        }
        Ok(batch)
    }

    pub(crate) fn hold_until_written(&mut self, reservation: Reservation) {
        documents::hold_until_consumed(&mut self.operations, reservation);
    }
}

impl Store {
    pub(crate) fn new(folder: PathBuf, cores: u32) -> Self {
        Self {
            folder,
            threads: (cores / 2 + 1).min(MAX_THREADS),
            writer: None,
            committed: None,
            uncommitted: Stamps::new(),
            dirty_since: None,
        }
    }

    /// Makes an empty index in `folder`.
    pub(crate) fn create(folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        schema::create_index(folder)?;
        Ok(folder.parent().map_or(Ok(()), sync_folder)?)
    }

    pub(crate) fn apply(&mut self, batch: PreparedBatch) -> Result<()> {
        self.writer()?.tantivy.run(batch.operations)?;
        self.uncommitted.extend(batch.stamps);
        self.dirty_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// The files that the index holds now within `scopes`, to be read without holding the store.
    pub(crate) fn manifest(&mut self, scopes: Vec<String>) -> Result<Manifest> {
        let within = |scope: &String| self.uncommitted.range(sort_keys_within(scope));
        let uncommitted = scopes.iter().flat_map(within).map(|(k, v)| (k.clone(), *v)).collect();
        Ok(Manifest { committed: self.committed()?, uncommitted, scopes })
    }

    pub(crate) fn is_open(&self) -> bool {
        self.writer.is_some()
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.dirty_since.is_some()
    }

    pub(crate) fn is_checkpoint_due(&self) -> bool {
        let (Some(writer), Some(dirty_since)) = (&self.writer, self.dirty_since) else {
            return false;
        };
        let interval = dirty_since.saturating_duration_since(writer.opened_at);
        dirty_since.elapsed() >= interval.clamp(FIRST_CHECKPOINT_AFTER, MAX_CHECKPOINT_INTERVAL)
    }

    /// Makes every change durable and visible. The journal's offset goes into the commit, so that
    /// the index itself says how much of the journal it has seen.
    pub(crate) fn commit(&mut self, journal_offset: u64) -> Result<()> {
        let writer = self.writer()?;
        let mut commit = writer.tantivy.prepare_commit()?;
        commit.set_payload(&journal_offset.to_string());
        commit.commit()?;
        writer.announced = writer.segments()?;
        sync_folder(&self.folder)?;
        self.committed = None;
        self.uncommitted.clear();
        self.dirty_since = None;
        Ok(())
    }

    /// Forgets every change since the last commit, and frees the disk of their files.
    pub(crate) fn abandon(&mut self) {
        *self = Self { threads: self.threads, ..Self::new(std::mem::take(&mut self.folder), 0) };
        if let Err(error) = self.writer() {
            tracing::warn!(%error, "cannot clear away unfinished segments");
        }
        self.writer = None;
    }

    /// Closes a writer that has nothing left to do. Returns whether a merge has changed the
    /// index's files, which readers must hear of so that they let go of the old ones.
    pub(crate) fn tidy(&mut self) -> Result<bool> {
        let Some(writer) = &mut self.writer else { return Ok(false) };
        let segments = writer.segments()?;
        let has_merged = segments != writer.announced;
        if has_merged {
            writer.announced = segments;
            self.committed = None;
        } else if writer.used_at.elapsed() > CLOSE_WHEN_IDLE_FOR {
            writer.tantivy.garbage_collect_files().wait()?;
            writer.used_at = Instant::now();
            // tantivy does not say whether it is merging, but a merge's files give it away.
            let is_merging = fs::read_dir(&self.folder)?.flatten().any(|file| {
                let name = file.file_name().to_string_lossy().into_owned();
                name.strip_suffix(".store").is_some_and(|segment| !segments.contains(segment))
            });
            if !is_merging && self.dirty_since.is_none() {
                self.writer = None;
                self.committed = None;
            }
        }
        Ok(has_merged)
    }

    /// What the last commit holds.
    pub(crate) fn totals(&mut self) -> Result<Totals> {
        let snapshot = self.committed()?;
        let notes = |kind| snapshot.count(Kind::Note(kind));
        let mut left_out = Vec::new();
        for (kind, rule) in
            [(NoteKind::PrivateKey, "private keys"), (NoteKind::Binary, "binary files")]
        {
            if let Some(first) = snapshot.notes(Some(kind), 0..1)?.pop() {
                left_out.push(LeftOut {
                    rule: rule.into(),
                    count: notes(kind)?,
                    example: first.path,
                });
            }
        }
        let junk = notes(NoteKind::Junk)?;
        let without_text = junk + left_out.iter().map(|rule| rule.count).sum::<u64>();
        Ok(Totals {
            files: snapshot.count(Kind::Entry)?.saturating_sub(without_text),
            records: snapshot.count(Kind::File)?,
            junk,
            text_only: notes(NoteKind::TextOnly)?,
            left_out,
        })
    }

    fn committed(&mut self) -> Result<Arc<Snapshot>> {
        let snapshot = match self.committed.take() {
            Some(snapshot) => snapshot,
            None => Arc::new(Snapshot::open(&self.folder)?),
        };
        Ok(Arc::clone(self.committed.insert(snapshot)))
    }

    fn writer(&mut self) -> Result<&mut Writer> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => self.open_writer()?,
        };
        Ok(self.writer.insert(Writer { used_at: Instant::now(), ..writer }))
    }

    fn open_writer(&self) -> Result<Writer> {
        let options = IndexWriterOptions::builder()
            .memory_budget_per_thread(THREAD_MEMORY_BYTES)
            .num_worker_threads(self.threads as usize)
            .num_merge_threads(self.threads.div_ceil(2) as usize)
            .build();
        let tantivy = schema::open_for_writing(&self.folder)?.writer_with_options(options)?;
        let mut policy = LogMergePolicy::default();
        // Each saved file makes a tiny segment, and those should merge with each other only.
        policy.set_min_layer_size(500);
        policy.set_del_docs_ratio_before_merge(0.3);
        tantivy.set_merge_policy(Box::new(policy));
        // A crash leaves files whose names the next commit would want.
        tantivy.garbage_collect_files().wait()?;
        let now = Instant::now();
        let mut writer =
            Writer { tantivy, opened_at: now, used_at: now, announced: HashSet::new() };
        writer.announced = writer.segments()?;
        Ok(writer)
    }
}

impl Writer {
    fn segments(&self) -> Result<HashSet<String>> {
        let ids = self.tantivy.index().searchable_segment_ids()?;
        Ok(ids.iter().map(|id| id.uuid_string()).collect())
    }
}

/// The last commit, with the changes since laid over it.
pub(crate) struct Manifest {
    committed: Arc<Snapshot>,
    uncommitted: Stamps,
    scopes: Vec<String>,
}

impl Manifest {
    /// Visits each file in walk order.
    pub(crate) fn visit(
        self,
        mut visit: impl FnMut(ManifestEntry) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut emit = |(key, stamp): (String, Option<Stamp>)| match stamp {
            Some(_) => visit(ManifestEntry { path: path_of(&key), stamp }),
            None => ControlFlow::Continue(()),
        };
        let mut newer = self.uncommitted.into_iter().peekable();
        for scope in &self.scopes {
            self.committed.visit_entries(scope, |key, stamp| {
                while let Some(earlier) = newer.next_if(|(new_key, _)| *new_key < key) {
                    emit(earlier)?;
                }
                emit(newer.next_if(|(new_key, _)| *new_key == key).unwrap_or((key, Some(stamp))))
            })?;
        }
        let _ = newer.try_for_each(emit);
        Ok(())
    }
}
