//! The write side of one folder's index, which also tracks the changes since the last commit.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, test_kill_process};
use xerj_format::documents::{self, Operation, clearing_term};
use xerj_format::layout::Layout;
use xerj_format::retention::{self, RetiredRecordSummary};
use xerj_format::schema::{self, DocumentKind, sort_key};
use xerj_format::segment::{self, StagedSegment};
use xerj_format::{Result, Snapshot};
use xerj_proto::{AdoptedFile, FileChange, Stamp, Totals};

use super::folder_writer::{FolderWriter, WriterResources};
use super::index_folder;
use super::manifest::{Manifest, Stamps};
use crate::totals::totals_of;

/// The minimum time from a change to its checkpoint. The interval starts short, so that a run's
/// first files are searchable at once. It then grows, so that a long run makes few small segments.
const MIN_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);
const MAX_CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

/// The number of uncommitted files that forces a commit, because the path of each is held in
/// memory.
const MAX_UNCOMMITTED_FILES: usize = 200_000;

/// The time after which an unused writer is closed, which releases the index's files.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// The index of one folder. After an error, the caller must [abandon](Self::abandon) its changes.
pub(crate) struct FolderStore {
    layout: Layout,
    folder: PathBuf,
    resources: WriterResources,
    open: Option<OpenStore>,
    committed: Option<Arc<Snapshot>>,
    uncommitted: Stamps,
    /// The time of the oldest uncommitted change.
    dirty_since: Option<Instant>,
    /// The number of retired records that remained after the last pruning of the link history.
    retired_after_pruning: u64,
}

struct OpenStore {
    writer: FolderWriter,
    opened_at: Instant,
    used_at: Instant,
    /// A commit of the run's donor, once the run has looked a file up there.
    donor: Option<Arc<Snapshot>>,
}

/// Changes that have been converted into writer operations. Preparing them needs no lock, so it
/// runs in parallel.
#[derive(Default)]
pub(crate) struct PreparedBatch {
    operations: Vec<Operation>,
    stamps: Stamps,
}

impl PreparedBatch {
    /// Prepares `changes`. `committed` must have the latest version of each file that they clear.
    pub(crate) fn new(changes: Vec<FileChange>, committed: &Snapshot) -> Result<Self> {
        let mut batch = Self::default();
        for change in changes {
            let key = sort_key(&change.path);
            let mut replaced = None;
            if change.clear {
                batch.operations.push(Operation::Delete(clearing_term(&key)));
                // A damaged record must not keep its file from being indexed again.
                replaced = committed.find_file(&change.path).ok().flatten();
            }
            if change.clear || change.stamp.is_some() {
                batch.stamps.insert(key, change.stamp);
            }
            batch.operations.extend(documents::operations(change, replaced)?);
        }
        Ok(batch)
    }
}

impl FolderStore {
    pub(crate) fn new(layout: &Layout, index_id: u64, resources: WriterResources) -> Self {
        Self {
            layout: layout.clone(),
            folder: layout.index(index_id),
            resources,
            open: None,
            committed: None,
            uncommitted: Stamps::new(),
            dirty_since: None,
            retired_after_pruning: 0,
        }
    }

    /// Creates an empty index.
    pub(crate) fn create(layout: &Layout, index_id: u64) -> Result<()> {
        layout.mark_current_version()?;
        index_folder::create(&layout.index(index_id), schema::create_index)
    }

    /// Migrates the index if it has an earlier format. Any write also does so first.
    pub(crate) fn migrate(&mut self) -> Result<()> {
        self.open().map(drop)
    }

    pub(crate) fn apply(&mut self, batch: PreparedBatch) -> Result<()> {
        self.open()?.writer.run(batch.operations)?;
        self.uncommitted.extend(batch.stamps);
        self.dirty_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// Replaces `files` with their documents in `segments`. A commit must follow at once, because
    /// the manifest does not show them until then.
    pub(crate) fn adopt(
        &mut self,
        segments: &[StagedSegment],
        files: &[AdoptedFile],
    ) -> Result<()> {
        let writer = &mut self.open()?.writer;
        let mut ranges = Vec::new();
        for file in files {
            writer.delete(&clearing_term(&sort_key(&file.path)))?;
            ranges.extend(file.documents.map(|documents| documents.start..documents.end));
        }
        writer.adopt(segments, &ranges)?;
        self.dirty_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    /// Gives a file its new stamp if this index holds the same content for it, or else takes the
    /// file from the index in the folder `donor` if that one does. Returns whether either did.
    pub(crate) fn reuse(&mut self, path: &str, stamp: Stamp, donor: Option<&Path>) -> Result<bool> {
        let committed = self.committed()?;
        let indexed = match self.uncommitted.get(&sort_key(path)) {
            Some(stamp) => *stamp,
            None => committed.entry(path)?.map(|(_, stamp)| stamp),
        };
        let is_found = match (indexed, donor) {
            (Some(indexed), _) => indexed.content == stamp.content,
            (None, Some(donor)) => self.open()?.borrow_file(donor, path, stamp)?,
            (None, None) => false,
        };
        if is_found {
            let entry =
                FileChange { path: path.into(), stamp: Some(stamp), ..FileChange::default() };
            self.apply(PreparedBatch::new(vec![entry], &committed)?)?;
        }
        Ok(is_found)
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
            operations.push(Operation::Add(documents::retired_document(&snapshot.file(address)?)?));
        }
        self.apply(PreparedBatch { operations, ..PreparedBatch::default() })
    }

    /// Returns the files that the index now holds within `scopes`. The result can be read without
    /// holding the store's lock.
    pub(crate) fn manifest(&mut self, scopes: Vec<String>) -> Result<Manifest> {
        Ok(Manifest::new(self.committed()?, &self.uncommitted, scopes))
    }

    /// Returns whether any file that `changes` clear has an uncommitted change.
    pub(crate) fn has_uncommitted_versions(&self, changes: &[FileChange]) -> bool {
        let mut cleared = changes.iter().filter(|change| change.clear);
        cleared.any(|change| self.uncommitted.contains_key(&sort_key(&change.path)))
    }

    pub(crate) fn is_dirty(&self) -> bool {
        self.dirty_since.is_some()
    }

    pub(crate) fn is_merging(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.writer.is_merging())
    }

    pub(crate) fn is_checkpoint_due(&self) -> bool {
        let (Some(open), Some(dirty_since)) = (&self.open, self.dirty_since) else { return false };
        let interval = dirty_since.saturating_duration_since(open.opened_at);
        dirty_since.elapsed() >= interval.clamp(MIN_CHECKPOINT_INTERVAL, MAX_CHECKPOINT_INTERVAL)
            || self.uncommitted.len() >= MAX_UNCOMMITTED_FILES
    }

    /// Makes every change durable and visible. The offset of the catalogue's journal is stored in
    /// the commit, so that the index records how much of the journal it has seen.
    pub(crate) fn commit(&mut self, journal_offset: u64) -> Result<()> {
        self.open()?.writer.commit(journal_offset.to_string())?;
        self.forget_changes();
        Ok(())
    }

    /// Discards every change since the last commit, and deletes their files.
    pub(crate) fn abandon(&mut self) {
        self.open = None;
        self.forget_changes();
        if let Err(error) = index_folder::delete_uncommitted_files(&self.folder) {
            tracing::warn!(%error, "cannot delete unfinished segments");
        }
    }

    /// Puts the results of finished merges in place. Returns whether a commit should follow.
    pub(crate) fn install_merges(&mut self) -> Result<bool> {
        let Some(OpenStore { writer, .. }) = &mut self.open else { return Ok(false) };
        let has_installed = writer.install_merges()?;
        if has_installed {
            self.dirty_since.get_or_insert_with(Instant::now);
        }
        Ok(has_installed)
    }

    /// Starts the merges that the last commit has made due.
    pub(crate) fn start_merges(&mut self) -> Result<()> {
        self.open.as_mut().map_or(Ok(()), |open| open.writer.start_merges())
    }

    /// Deletes the staged segments that can no longer be adopted in `epoch`, and closes the writer
    /// if it is idle.
    pub(crate) fn clean_up(&mut self, epoch: u64) {
        let is_idle = |open: &mut OpenStore| {
            open.used_at.elapsed() > IDLE_TIMEOUT
                && !open.writer.is_dirty()
                && !open.writer.is_merging()
        };
        if self.open.is_some() || self.committed.is_some() {
            self.remove_abandoned_segments(epoch);
        }
        self.open.take_if(is_idle);
        if self.open.is_none() {
            self.committed = None;
        }
    }

    /// Deletes the segments that extractors have staged in an earlier epoch than `epoch`, or left
    /// behind when they died.
    pub(crate) fn remove_abandoned_segments(&self, epoch: u64) {
        segment::remove_abandoned(&self.folder, |staged_epoch, process_id| {
            let process = Pid::from_raw(process_id.cast_signed());
            let is_dead = process.is_none_or(|process| test_kill_process(process).is_err());
            is_dead || (staged_epoch < epoch && process_id != std::process::id())
        });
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
            None => Arc::new(Snapshot::open(&self.folder)?),
        };
        Ok(Arc::clone(self.committed.insert(snapshot)))
    }

    fn open(&mut self) -> Result<&mut OpenStore> {
        let now = Instant::now();
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                self.layout.mark_current_version()?;
                // Opening the writer may migrate the index.
                self.committed = None;
                let writer = FolderWriter::open(&self.folder, self.resources)?;
                OpenStore { writer, opened_at: now, used_at: now, donor: None }
            }
        };
        Ok(self.open.insert(OpenStore { used_at: now, ..open }))
    }

    fn forget_changes(&mut self) {
        self.committed = None;
        self.uncommitted.clear();
        self.dirty_since = None;
    }
}

impl OpenStore {
    /// Adds the donor's documents for `path` if they were made from the content in `stamp`, and
    /// returns whether it did. A donor that cannot be read only means that the file is parsed.
    fn borrow_file(&mut self, donor_folder: &Path, path: &str, stamp: Stamp) -> Result<bool> {
        if self.donor.as_ref().is_none_or(|donor| donor.folder() != donor_folder) {
            self.donor = Snapshot::open(donor_folder).ok().map(Arc::new);
        }
        let Some(donor) = self.donor.clone() else { return Ok(false) };
        let Ok(Some((entry, donor_stamp))) = donor.entry(path) else { return Ok(false) };
        if donor_stamp.content != stamp.content {
            return Ok(false);
        }
        let key = clearing_term(&sort_key(path));
        let Ok(mut documents) = donor.documents_with_term(&key) else { return Ok(false) };
        documents.retain(|address| *address != entry);
        let is_borrowed = self.writer.borrow(&donor, &documents).is_ok();
        if !is_borrowed {
            // A merge has probably deleted the donor's segment, so its next commit is used.
            self.donor = None;
            self.writer.delete(&key)?;
        }
        Ok(is_borrowed)
    }
}

#[cfg(test)]
mod tests {
    use xerj_proto::Content;

    use super::*;

    #[test]
    fn a_file_that_is_applied_twice_is_indexed_once() {
        let change = |clear| FileChange {
            path: "a.txt".into(),
            clear,
            stamp: clear.then(Stamp::default),
            content: Some(Content { text: "words".into(), ..Content::default() }),
            ..FileChange::default()
        };
        let removal = FileChange::removal("a.txt".into());
        let cases = [
            (vec![vec![change(true)], vec![change(true), change(true)]], 1),
            (vec![vec![change(false)], vec![change(false)]], 1),
            (vec![vec![change(false)], vec![change(true)]], 1),
            (vec![vec![change(true)], vec![removal]], 0),
        ];
        for (batches, records) in cases {
            for commits_between in [false, true] {
                let folder = tempfile::tempdir().unwrap();
                let layout = Layout::new(folder.path());
                FolderStore::create(&layout, 1).unwrap();
                let resources = WriterResources { cores: 1, segment_memory_bytes: 1 << 20 };
                let mut store = FolderStore::new(&layout, 1, resources);
                for changes in batches.clone() {
                    let batch = PreparedBatch::new(changes, &store.committed().unwrap()).unwrap();
                    store.apply(batch).unwrap();
                    if commits_between {
                        store.commit(0).unwrap();
                    }
                }
                store.commit(0).unwrap();
                assert_eq!(store.totals().unwrap().records, records);
            }
        }
    }
}
