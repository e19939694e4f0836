//! One folder's index.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use xerj_format::documents::{
    Operation, clearing_term, {self},
};
use xerj_format::retention::{
    Retirement, {self},
};
use xerj_format::schema::{
    Kind, path_of, sort_key, sort_keys_within, {self},
};
use xerj_format::{Result, Snapshot};
use xerj_proto::{FileChange, ManifestEntry, Reservation, Stamp, Totals};

use super::writer::{
    Writer, {self},
};
use crate::totals::totals_of;

/// Checkpoints come soon at first, so that a run's first files are searchable at once, and then
/// further apart, so that a long run makes few small segments.
const FIRST_CHECKPOINT_AFTER: Duration = Duration::from_secs(1);
const MAX_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

/// For a writer with room for large segments, which each checkpoint cuts short.
const MAX_ROOMY_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(120);

/// Each is remembered until its commit.
const MAX_UNCOMMITTED_FILES: usize = 200_000;

/// Stamps by sort key; `None` for a path that was removed.
type Stamps = BTreeMap<String, Option<Stamp>>;

pub(crate) struct Store {
    writer: Writer,
    committed: Option<Arc<Snapshot>>,
    uncommitted: Stamps,
    /// The paths that were added to since the last commit, without a clearing or a stamp.
    continued: HashSet<String>,
    /// When the first change since the last commit was applied.
    dirty_since: Option<Instant>,
    /// How many retired records were left when the link history was last pruned.
    retired_after_pruning: u64,
}

/// Changes that are ready for the writer. Making them so needs no lock, and runs side by side.
#[derive(Default)]
pub(crate) struct PreparedBatch {
    operations: Vec<Operation>,
    stamps: Stamps,
    continued: HashSet<String>,
    /// The cleared paths that `against` does not know. Their deletions are left out if nothing has
    /// come since: each is tried on every segment, which is quadratic in a run of small files.
    new_paths: Vec<String>,
    against: Weak<Snapshot>,
}

impl PreparedBatch {
    /// `committed` has the latest version of each file that the changes clear.
    pub(crate) fn new(changes: Vec<FileChange>, committed: &Arc<Snapshot>) -> Result<Self> {
        let mut batch = Self { against: Arc::downgrade(committed), ..Self::default() };
        for change in changes {
            let (key, mut replaced) = (sort_key(&change.path), None);
            if change.clear {
                let term = clearing_term(&key);
                let is_in_batch = batch.stamps.contains_key(&key) || batch.continued.contains(&key);
                if is_in_batch || committed.knows(&term).unwrap_or(true) {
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

impl Store {
    pub(crate) fn new(folder: PathBuf, cores: u32) -> Self {
        Self {
            writer: Writer::new(folder, cores).merging_by_bytes(),
            committed: None,
            uncommitted: Stamps::new(),
            continued: HashSet::new(),
            dirty_since: None,
            retired_after_pruning: 0,
        }
    }

    /// Makes an empty index in `folder`.
    pub(crate) fn create(folder: &Path) -> Result<()> {
        writer::create(folder, schema::create_index)
    }

    /// In a folder that is not watched, no saved file waits for a commit, so it may take longer.
    pub(crate) fn set_watched(&mut self, is_watched: bool) {
        self.writer.wants_room = !is_watched;
    }

    pub(crate) fn apply(&mut self, mut batch: PreparedBatch) -> Result<()> {
        let is_current = self.committed.as_ref().map(Arc::as_ptr) == Some(batch.against.as_ptr());
        let may_be_there = batch.new_paths.iter().filter(|key| {
            !is_current || self.uncommitted.contains_key(*key) || self.continued.contains(*key)
        });
        batch.operations.splice(..0, may_be_there.map(|key| Operation::Delete(clearing_term(key))));
        self.writer.run(batch.operations)?;
        self.continued.extend(batch.continued);
        self.uncommitted.extend(batch.stamps);
        self.dirty_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// Drops the oldest link history if there is too much. A commit must follow if it drops any.
    pub(crate) fn prune_history(&mut self) -> Result<()> {
        // Retired records can only be deleted all at once, which would take uncommitted ones too.
        if self.is_dirty() {
            return Ok(());
        }
        let snapshot = self.committed()?;
        if !retention::is_pruning_due(snapshot.count(Kind::Retired)?, self.retired_after_pruning) {
            return Ok(());
        }
        let mut history = Vec::new();
        for address in snapshot.retired(None)? {
            history.push(Retirement::new(address, snapshot.file(address)?));
        }
        let pruned = retention::prune(history);
        self.retired_after_pruning = pruned.kept.len() as u64;
        if pruned.dropped.is_empty() {
            return Ok(());
        }
        let mut operations = vec![Operation::Delete(Kind::Retired.term())];
        for address in pruned.kept {
            operations.push(documents::retired_addition(&snapshot.file(address)?)?);
        }
        self.apply(PreparedBatch { operations, ..PreparedBatch::default() })
    }

    /// The files that the index holds now within `scopes`, to be read without holding the store.
    pub(crate) fn manifest(&mut self, scopes: Vec<String>) -> Result<Manifest> {
        let within = |scope: &String| self.uncommitted.range(sort_keys_within(scope));
        let uncommitted = scopes.iter().flat_map(within).map(|(k, v)| (k.clone(), *v)).collect();
        Ok(Manifest { committed: self.committed()?, uncommitted, scopes })
    }

    /// Whether the last commit lacks a change to a file that one of these clears.
    pub(crate) fn lags_behind(&self, changes: &[FileChange]) -> bool {
        let mut cleared = changes.iter().filter(|change| change.clear);
        cleared.any(|change| self.uncommitted.contains_key(&sort_key(&change.path)))
    }

    fn is_open(&self) -> bool {
        self.writer.opened_at().is_some()
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.dirty_since.is_some()
    }

    /// Whether all is committed, and a merge is still under way.
    pub(crate) fn is_merging(&self) -> Result<bool> {
        Ok(!self.is_dirty() && self.writer.is_busy()?)
    }

    pub(crate) fn is_checkpoint_due(&self) -> bool {
        let (Some(opened_at), Some(dirty_since)) = (self.writer.opened_at(), self.dirty_since)
        else {
            return false;
        };
        let interval = dirty_since.saturating_duration_since(opened_at);
        let longest = match self.writer.has_room() {
            true => MAX_ROOMY_CHECKPOINT_INTERVAL,
            false => MAX_CHECKPOINT_INTERVAL,
        };
        dirty_since.elapsed() >= interval.clamp(FIRST_CHECKPOINT_AFTER, longest)
            || self.uncommitted.len() >= MAX_UNCOMMITTED_FILES
    }

    /// Makes every change durable and visible. The journal's offset goes into the commit, so that
    /// the index itself says how much of the journal it has seen.
    pub(crate) fn commit(&mut self, journal_offset: u64) -> Result<()> {
        self.writer.commit(&journal_offset.to_string())?;
        self.forget_changes();
        Ok(())
    }

    /// Forgets every change since the last commit, and frees the disk of their files.
    pub(crate) fn abandon(&mut self) {
        self.writer.abandon();
        self.forget_changes();
    }

    /// Closes an idle writer. Returns whether a merge has changed the index's files.
    pub(crate) fn tidy(&mut self) -> Result<bool> {
        let has_merged = self.writer.tidy()?;
        if has_merged || !self.is_open() {
            self.committed = None;
        }
        Ok(has_merged)
    }

    /// What the last commit holds.
    pub(crate) fn totals(&mut self) -> Result<Totals> {
        let snapshot = self.committed()?;
        let notes = |kind| -> Result<_> {
            let first = snapshot.notes(Some(kind), 0..1)?.pop().map(|first| first.path);
            Ok((snapshot.count(Kind::Note(kind))?, first.unwrap_or_default()))
        };
        totals_of(
            snapshot.count(Kind::Entry)?,
            snapshot.count(Kind::File)?,
            notes,
            snapshot.datasets()?,
        )
    }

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

#[cfg(test)]
mod tests {
    use xerj_proto::Content;

    use super::*;

    #[test]
    fn a_new_file_that_comes_twice_is_there_once() {
        let change = |clear| FileChange {
            path: "a.txt".into(),
            clear,
            stamp: clear.then(Stamp::default),
            content: Some(Content { text: "words".into(), ..Content::default() }),
            ..FileChange::default()
        };
        for (first_clears, commits_between) in [(true, false), (true, true), (false, false)] {
            let folder = tempfile::tempdir().unwrap();
            Store::create(folder.path()).unwrap();
            let mut store = Store::new(folder.path().to_owned(), 1);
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
            Store::create(folder.path()).unwrap();
            let mut store = Store::new(folder.path().to_owned(), 1);
            for changes in batches {
                let batch = PreparedBatch::new(changes, &store.committed().unwrap()).unwrap();
                store.apply(batch).unwrap();
            }
            store.commit(0).unwrap();
            assert_eq!(store.totals().unwrap().records, records);
        }
    }
}
