//! Changes the segments of a folder's index: it adds and deletes documents, commits and merges.

use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tantivy::{DocAddress, DocId, Term};
use xerj_format::documents::{Document, Operation};
use xerj_format::segment::{SegmentBuilder, StagedSegment};
use xerj_format::{Result, Snapshot, directory, migration};
use xerj_proto::failpoint;

use super::merge::Merge;
use super::merge_policy::merges;
use super::segment_set::{LiveSegment, SegmentSet};

/// The share of the machine that the writer of one index may use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WriterResources {
    pub(crate) cores: u32,
    /// The memory that one thread may fill before it writes a segment.
    pub(crate) segment_memory_bytes: usize,
}

/// The open writer of a folder's index. After an error, it must be dropped.
pub(super) struct FolderWriter {
    folder: PathBuf,
    resources: WriterResources,
    set: SegmentSet,
    buffer: Option<Buffer>,
    merges: Vec<Merge>,
    /// Whether the segments have changed since the merge policy last saw them.
    needs_merge_check: bool,
}

/// The segment for the documents that the indexer builds itself, such as those of a pushed run.
struct Buffer {
    builder: SegmentBuilder,
    deleted: Vec<DocId>,
}

impl FolderWriter {
    /// Opens the index in `folder`, and migrates it first if it has an earlier format.
    pub(super) fn open(folder: &Path, resources: WriterResources) -> Result<Self> {
        let old = Snapshot::open(folder)?;
        let mut set = SegmentSet::open(folder)?;
        if !old.has_current_format() {
            migrate(&old, set, resources)?;
            set = SegmentSet::open(folder)?;
        }
        let folder = folder.to_owned();
        Ok(Self {
            folder,
            resources,
            set,
            buffer: None,
            merges: Vec::new(),
            needs_merge_check: true,
        })
    }

    pub(super) fn is_dirty(&self) -> bool {
        self.buffer.is_some() || self.set.is_dirty()
    }

    pub(super) fn is_merging(&self) -> bool {
        !self.merges.is_empty()
    }

    /// Applies additions and deletions in order.
    pub(super) fn run(&mut self, operations: Vec<Operation>) -> Result<()> {
        let mut added = Vec::new();
        for operation in operations {
            match operation {
                Operation::Add(document) => added.push(document),
                Operation::Delete(term) => {
                    self.add(&mem::take(&mut added))?;
                    self.delete(&term)?;
                }
            }
        }
        self.add(&added)
    }

    /// Deletes the documents that have `term`, including those that are not committed yet.
    pub(super) fn delete(&mut self, term: &Term) -> Result<()> {
        if let Some(Buffer { builder, deleted }) = &mut self.buffer {
            deleted.extend(builder.documents_with(term));
        }
        self.set.delete(term)
    }

    /// Adds the documents in `ranges`, which number the documents of `segments` consecutively.
    pub(super) fn adopt(
        &mut self,
        segments: &[StagedSegment],
        ranges: &[Range<u64>],
    ) -> Result<()> {
        let mut start = 0;
        for segment in segments {
            let end = start + u64::from(segment.doc_count());
            let within = ranges.iter().flat_map(|range| range.start.max(start)..range.end.min(end));
            let documents = within.map(|document| (document - start) as DocId);
            self.set.include(segment.folder(), segment.id(), segment.doc_count(), documents)?;
            start = end;
        }
        Ok(())
    }

    /// Adds documents of another index by sharing the segments that hold them. If this fails, some
    /// of them may have been added.
    pub(super) fn borrow(&mut self, donor: &Snapshot, documents: &[DocAddress]) -> Result<()> {
        for in_segment in documents.chunk_by(|first, next| first.segment_ord == next.segment_ord) {
            let segment = donor.searcher().segment_reader(in_segment[0].segment_ord);
            let ids = in_segment.iter().map(|address| address.doc_id);
            self.set.include(donor.folder(), segment.segment_id(), segment.max_doc(), ids)?;
        }
        Ok(())
    }

    /// Makes every change durable and visible, and stores `payload` with the commit.
    pub(super) fn commit(&mut self, payload: String) -> Result<()> {
        self.flush_buffer()?;
        let in_use = self.merges.iter().flat_map(Merge::sources).cloned().collect_vec();
        self.needs_merge_check = true;
        self.set.commit(Some(payload), &in_use)
    }

    /// Puts the results of the finished merges in place, and returns whether there were any. They
    /// become visible at the next commit.
    pub(super) fn install_merges(&mut self) -> Result<bool> {
        let mut has_installed = false;
        for merge in self.merges.extract_if(.., |merge| merge.is_finished()).collect_vec() {
            match merge.join() {
                Ok(finished) => {
                    finished.install(&mut self.set)?;
                    has_installed = true;
                }
                Err(error) => tracing::warn!(%error, "a merge failed; the next commit tries again"),
            }
        }
        Ok(has_installed)
    }

    /// Starts the merges that the policy asks for, on at most half of the cores.
    pub(super) fn start_merges(&mut self) -> Result<()> {
        if self.set.is_dirty() || !mem::take(&mut self.needs_merge_check) {
            return Ok(());
        }
        let is_free = |segment: &&LiveSegment| {
            self.merges.iter().flat_map(Merge::sources).all(|meta| meta.id() != segment.meta.id())
        };
        let free = self.set.segments().iter().filter(is_free).collect_vec();
        let sizes: Vec<_> = free.iter().map(|segment| segment.size()).try_collect()?;
        // One more merge is allowed, so that saved files are merged while a large merge runs.
        let max_merges = self.resources.cores as usize / 2 + 1;
        for positions in merges(&sizes).into_iter().take(max_merges - self.merges.len()) {
            let sources = positions.into_iter().map(|position| free[position]).collect_vec();
            match Merge::start(&self.folder, &self.set, &sources) {
                Ok(merge) => self.merges.push(merge),
                Err(error) => tracing::warn!(%error, "cannot start a merge"),
            }
        }
        Ok(())
    }

    fn add(&mut self, documents: &[Document]) -> Result<()> {
        if documents.is_empty() {
            return Ok(());
        }
        let buffer = match &mut self.buffer {
            Some(buffer) => buffer,
            None => {
                let builder = SegmentBuilder::new(&self.folder, 0)?;
                self.buffer.insert(Buffer { builder, deleted: Vec::new() })
            }
        };
        buffer.builder.add(documents)?;
        if buffer.builder.memory_bytes() >= self.resources.segment_memory_bytes {
            self.flush_buffer()?;
        }
        Ok(())
    }

    fn flush_buffer(&mut self) -> Result<()> {
        let Some(Buffer { builder, mut deleted }) = self.buffer.take() else { return Ok(()) };
        deleted.sort_unstable();
        let segment = builder.finish()?;
        let alive = (0..segment.doc_count()).filter(|doc| deleted.binary_search(doc).is_err());
        self.set.include(segment.folder(), segment.id(), segment.doc_count(), alive)
    }
}

/// Replaces every segment of an index in an earlier format, in one commit.
fn migrate(old: &Snapshot, mut set: SegmentSet, resources: WriterResources) -> Result<()> {
    tracing::info!(index = %old.folder().display(), "migrating an index to the current format");
    let segments =
        migration::rebuild(old, resources.cores as usize, resources.segment_memory_bytes)?;
    hold_for_test("staged");
    set.remove_if(|_| true);
    for segment in &segments {
        set.include(segment.folder(), segment.id(), segment.doc_count(), 0..segment.doc_count())?;
    }
    hold_for_test("linked");
    set.commit(directory::commit_payload(old.folder())?, &[])?;
    hold_for_test("committed");
    Ok(())
}

/// Stops a migration for good at this step, if a test wants to kill the process there.
fn hold_for_test(step: &str) {
    if failpoint::is_set("hold_migration", step) && std::fs::write("migration.held", step).is_ok() {
        loop {
            std::thread::park();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::ops::ControlFlow;

    use xerj_format::documents::{clearing_term, operations};
    use xerj_format::schema::{self, DocumentKind};
    use xerj_proto::{FileChange, Stamp};

    use super::*;

    #[test]
    fn commits_hold_the_latest_changes_whenever_merges_end() {
        let folder = tempfile::tempdir().unwrap();
        schema::create_index(folder.path()).unwrap();
        let resources = WriterResources { cores: 2, segment_memory_bytes: 1 << 20 };
        let mut writer = FolderWriter::open(folder.path(), resources).unwrap();
        let mut expected = BTreeMap::new();
        let mut rng = fastrand::Rng::with_seed(22);
        let mut merge_count = 0;
        for step in 1..=60 {
            for _ in 0..rng.usize(1..6) {
                let path = format!("file{}", rng.u8(..40));
                writer.delete(&clearing_term(&path)).unwrap();
                expected.remove(&path);
                if rng.u8(..5) > 0 {
                    let stamp = Stamp {
                        stat: step,
                        content: rng.u64(..),
                        modified: rng.bool().then(|| rng.i64(..)),
                    };
                    expected.insert(path.clone(), stamp);
                    let change = FileChange { stamp: Some(stamp), ..FileChange::removal(path) };
                    writer.run(operations(change, None).unwrap()).unwrap();
                }
            }
            // A merge is installed a few steps late, so that its sources have changed meanwhile.
            while step % 3 == 0 && writer.is_merging() {
                merge_count += usize::from(writer.install_merges().unwrap());
                std::thread::yield_now();
            }
            writer.commit(String::new()).unwrap();
            writer.start_merges().unwrap();

            let snapshot = Snapshot::open(folder.path()).unwrap();
            let mut found = BTreeMap::new();
            let insert = |path, stamp| {
                found.insert(path, stamp);
                ControlFlow::Continue(())
            };
            snapshot.visit_entries("", insert).unwrap();
            assert_eq!(found, expected);
            assert_eq!(snapshot.count(DocumentKind::Entry).unwrap(), expected.len() as u64);
        }
        assert!(merge_count >= 5, "{merge_count}");
    }
}
