//! The write side of one folder's index, which also tracks the changes since the last commit.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use xerj_format::documents::{self, Operation, clearing_term};
use xerj_format::retention::{self, RetiredRecordSummary};
use xerj_format::schema::{self, DocumentKind, path_of, sort_key, sort_keys_within};
use xerj_format::{Result, Snapshot};
use xerj_proto::{FileChange, ManifestEntry, Reservation, Stamp, Totals};

use super::writer::{self, LazyWriter};
use crate::totals::totals_of;

/// The minimum time from a change to its checkpoint. The interval starts short, so that a run's
/// first files are searchable at once. It then grows, so that a long run makes few small segments.
const MIN_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);
const MAX_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

/// The maximum interval in bulk mode. It is longer because each checkpoint ends the large segments
/// that bulk mode is meant to build.
const MAX_BULK_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(120);

/// The number of uncommitted files that forces a commit, because the path of each is held in
/// memory.
const MAX_UNCOMMITTED_FILES: usize = 200_000;

/// Stamps keyed by sort key. `None` marks a path that was removed.
type Stamps = BTreeMap<String, Option<Stamp>>;

pub(crate) struct FolderStore {
    writer: LazyWriter,
    committed: Option<Arc<Snapshot>>,
    uncommitted: Stamps,
    /// The paths that have received further parts or rows since the last commit, without being
    /// cleared or stamped.
    continued: HashSet<String>,
    /// The time of the oldest uncommitted change.
    dirty_since: Option<Instant>,
    /// The number of retired records that remained after the last pruning of the link history.
    retired_after_pruning: u64,
}

/// Changes that have been converted into writer operations. Preparing them needs no lock, so it
/// runs in parallel.
#[derive(Default)]
pub(crate) struct PreparedBatch {
    operations: Vec<Operation>,
    stamps: Stamps,
    continued: HashSet<String>,
    /// The cleared paths that are not in `base_snapshot`. Their deletions are omitted unless they
    /// have been written since. Every deletion is tried on every segment, which takes quadratic
    /// time in a run of small files.
    new_paths: Vec<String>,
    /// The snapshot against which the batch was prepared.
    base_snapshot: Weak<Snapshot>,
}

impl PreparedBatch {
    /// Prepares `changes`. `committed` must have the latest version of each file that they clear.
    pub(crate) fn new(changes: Vec<FileChange>, committed: &Arc<Snapshot>) -> Result<Self> {
        let mut batch = Self { base_snapshot: Arc::downgrade(committed), ..Self::default() };
        for change in changes {
            let key = sort_key(&change.path);
            let mut replaced = None;
            if change.clear {
                let term = clearing_term(&key);
                let is_in_batch = batch.stamps.contains_key(&key) || batch.continued.contains(&key);
                if is_in_batch || committed.contains_term(&term).unwrap_or(true) {
                    batch.operations.push(Operation::Delete(term));
                    // A damaged record must not keep its file from being indexed again.
                    replaced = committed.find_file(&change.path).ok().flatten();
                } else {
                    batch.new_paths.push(key.clone());
                }
            }
            if change.clear || change.stamp.is_some() {
                batch.stamps.insert(key, change.stamp);
            } else {
                batch.continued.insert(key);
            }
            batch.operations.extend(documents::operations(change, replaced)?);
        }
        Ok(batch)
    }

    pub(crate) fn hold_until_written(&mut self, reservation: Reservation) {
        documents::hold_until_consumed(&mut self.operations, reservation);
    }
}

impl FolderStore {
    pub(crate) fn new(folder: PathBuf, cores: u32) -> Self {
        Self {
            writer: LazyWriter::new(folder, cores).with_byte_size_merges(),
            committed: None,
            uncommitted: Stamps::new(),
            continued: HashSet::new(),
            dirty_since: None,
            retired_after_pruning: 0,
        }
    }

    /// Creates an empty index in `folder`.
    pub(crate) fn create(folder: &Path) -> Result<()> {
        writer::create(folder, schema::create_index)
    }

    /// Chooses bulk mode for a folder that is not watched. Its commits may take longer, because no
    /// newly saved file waits for them.
    pub(crate) fn set_watched(&mut self, is_watched: bool) {
        self.writer.bulk_mode = !is_watched;
    }

    pub(crate) fn apply(&mut self, mut batch: PreparedBatch) -> Result<()> {
        let is_current =
            self.committed.as_ref().map(Arc::as_ptr) == Some(batch.base_snapshot.as_ptr());
        let possibly_indexed = batch.new_paths.iter().filter(|key| {
            !is_current || self.uncommitted.contains_key(*key) || self.continued.contains(*key)
        });
        batch
            .operations
            .splice(..0, possibly_indexed.map(|key| Operation::Delete(clearing_term(key))));
        self.writer.run(batch.operations)?;
        self.continued.extend(batch.continued);
        self.uncommitted.extend(batch.stamps);
        self.dirty_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// Drops the oldest link history if there is too much. A commit must follow if it drops any.
    pub(crate) fn prune_history(&mut self) -> Result<()> {
        // Retired records can only be deleted all at once, which would also delete uncommitted
        // ones.
        if self.is_dirty() {
            return Ok(());
        }
        let snapshot = self.committed()?;
        if !retention::is_pruning_due(
            snapshot.count(DocumentKind::Retired)?,
            self.retired_after_pruning,
        ) {
            return Ok(());
        }
        let mut history = Vec::new();
        for address in snapshot.retired(None)? {
            history.push(RetiredRecordSummary::new(address, snapshot.file(address)?));
        }
        let pruned = retention::prune(history);
        self.retired_after_pruning = pruned.kept.len() as u64;
        if pruned.dropped.is_empty() {
            return Ok(());
        }
        let mut operations = vec![Operation::Delete(DocumentKind::Retired.term())];
        for address in pruned.kept {
            operations.push(documents::retired_addition(&snapshot.file(address)?)?);
        }
        self.apply(PreparedBatch { operations, ..PreparedBatch::default() })
    }

    /// Returns the files that the index now holds within `scopes`. The result can be read without
    /// holding the store's lock.
    pub(crate) fn manifest(&mut self, scopes: Vec<String>) -> Result<Manifest> {
        let within = |scope: &String| self.uncommitted.range(sort_keys_within(scope));
        let uncommitted =
            scopes.iter().flat_map(within).map(|(key, stamp)| (key.clone(), *stamp)).collect();
        Ok(Manifest { committed: self.committed()?, uncommitted, scopes })
    }

    /// Returns whether any file that `changes` clear has an uncommitted change.
    pub(crate) fn has_uncommitted_versions(&self, changes: &[FileChange]) -> bool {
        let mut cleared = changes.iter().filter(|change| change.clear);
        cleared.any(|change| self.uncommitted.contains_key(&sort_key(&change.path)))
    }

    fn is_open(&self) -> bool {
        self.writer.opened_at().is_some()
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.dirty_since.is_some()
    }

    /// Returns whether everything is committed and a merge is still in progress.
    pub(crate) fn is_merging(&self) -> Result<bool> {
        Ok(!self.is_dirty() && self.writer.is_busy()?)
    }

    pub(crate) fn is_checkpoint_due(&self) -> bool {
        let (Some(opened_at), Some(dirty_since)) = (self.writer.opened_at(), self.dirty_since)
        else {
            return false;
        };
        let interval = dirty_since.saturating_duration_since(opened_at);
        let max_interval = if self.writer.is_in_bulk_mode() {
            MAX_BULK_CHECKPOINT_INTERVAL
        } else {
            MAX_CHECKPOINT_INTERVAL
        };
        dirty_since.elapsed() >= interval.clamp(MIN_CHECKPOINT_INTERVAL, max_interval)
            || self.uncommitted.len() >= MAX_UNCOMMITTED_FILES
    }

    /// Makes every change durable and visible. The offset of the catalogue's journal is stored in
    /// the commit, so that the index records how much of the journal it has seen.
    pub(crate) fn commit(&mut self, journal_offset: u64) -> Result<()> {
        self.writer.commit(&journal_offset.to_string())?;
        self.forget_changes();
        Ok(())
    }

    /// Discards every change since the last commit, and deletes their files.
    pub(crate) fn abandon(&mut self) {
        self.writer.abandon();
        self.forget_changes();
    }

    /// Closes an idle writer. Returns whether a merge has changed the index's files.
    pub(crate) fn clean_up(&mut self) -> Result<bool> {
        let has_merged = self.writer.clean_up()?;
        if has_merged || !self.is_open() {
            self.committed = None;
        }
        Ok(has_merged)
    }

    /// Returns the totals of the last commit.
    pub(crate) fn totals(&mut self) -> Result<Totals> {
        let snapshot = self.committed()?;
        let notes = |kind| -> Result<_> {
            let first = snapshot.notes(Some(kind), 0..1)?.pop().map(|first| first.path);
            Ok((snapshot.count(DocumentKind::Note(kind))?, first.unwrap_or_default()))
        };
        totals_of(
            snapshot.count(DocumentKind::Entry)?,
            snapshot.count(DocumentKind::File)?,
            notes,
            snapshot.datasets()?,
        )
    }

    /// Returns a snapshot of the last commit.
    pub(crate) fn committed(&mut self) -> Result<Arc<Snapshot>> {
        let snapshot = match self.committed.take() {
            Some(snapshot) => snapshot,
            None => Arc::new(Snapshot::open(self.writer.folder())?),
        };
        Ok(Arc::clone(self.committed.insert(snapshot)))
    }

    fn forget_changes(&mut self) {
        self.committed = None;
        self.uncommitted.clear();
        self.continued.clear();
        self.dirty_since = None;
    }
}

/// The paths and stamps of the last commit, overlaid with the uncommitted changes.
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

#[cfg(test)]
mod tests {
    use xerj_proto::Content;

    use super::*;

    #[test]
    fn a_new_file_that_is_applied_twice_is_indexed_once() {
        let change = |clear| FileChange {
            path: "a.txt".into(),
            clear,
            stamp: clear.then(Stamp::default),
            content: Some(Content { text: "words".into(), ..Content::default() }),
            ..FileChange::default()
        };
        for (first_clears, commits_between) in [(true, false), (true, true), (false, false)] {
            let folder = tempfile::tempdir().unwrap();
            FolderStore::create(folder.path()).unwrap();
            let mut store = FolderStore::new(folder.path().to_owned(), 1);
            let empty = store.committed().unwrap();
            let first = PreparedBatch::new(vec![change(first_clears)], &empty).unwrap();
            let second = PreparedBatch::new(vec![change(true), change(true)], &empty).unwrap();
            let third = PreparedBatch::new(vec![change(true)], &empty).unwrap();
            store.apply(first).unwrap();
            for batch in [third, second] {
                if commits_between {
                    store.commit(0).unwrap();
                    store.committed().unwrap();
                }
                store.apply(batch).unwrap();
                store.commit(0).unwrap();
                assert_eq!(store.totals().unwrap().records, 1);
            }
        }

        let removal = FileChange { path: "a.txt".into(), clear: true, ..FileChange::default() };
        for (batches, records) in [
            (vec![vec![change(true), change(true)]], 1),
            (vec![vec![change(true)], vec![removal]], 0),
        ] {
            let folder = tempfile::tempdir().unwrap();
            FolderStore::create(folder.path()).unwrap();
            let mut store = FolderStore::new(folder.path().to_owned(), 1);
            for changes in batches {
                let batch = PreparedBatch::new(changes, &store.committed().unwrap()).unwrap();
                store.apply(batch).unwrap();
            }
            store.commit(0).unwrap();
            assert_eq!(store.totals().unwrap().records, records);
        }
    }
}
