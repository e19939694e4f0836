//! The segments of a folder's index, and the documents in them that are alive.
//!
//! A segment's files never change. Replacing a file marks its documents as deleted, and a commit
//! writes those marks and the list of segments. Nothing else is buffered, so a commit is quick
//! however much has been indexed since the last one.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use tantivy::directory::TerminatingWrite;
use tantivy::fastfield::write_alive_bitset;
use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::schema::IndexRecordOption;
use tantivy::{
    BitSet, DocId, DocSet, Index, Opstamp, SegmentMeta, SegmentReader, TERMINATED, Term,
};
use xerj_format::schema::{DocumentKind, FIELDS};
use xerj_format::{FormatError, Result, directory};

use super::merge_policy::SegmentSize;

/// The segments of one index, including the changes since its last commit.
pub(super) struct SegmentSet {
    folder: PathBuf,
    index: Index,
    segments: Vec<LiveSegment>,
    /// The number of the last commit. It is part of the names of the files of deletions.
    opstamp: Opstamp,
    is_dirty: bool,
}

/// One segment of a [`SegmentSet`].
pub(super) struct LiveSegment {
    /// The segment as of the last commit, or as it was added.
    pub(super) meta: SegmentMeta,
    pub(super) alive: BitSet,
    reader: SegmentReader,
    /// Whether `alive` differs from the deletions in `meta`.
    has_new_deletions: bool,
    /// The lowest and the highest key of the segment's documents. A run visits paths in order, so
    /// this rules most segments out when a new file is deleted to make way for its documents.
    keys: RangeInclusive<Vec<u8>>,
    bytes: u64,
}

impl SegmentSet {
    /// Opens the last commit of the index in `folder`, and deletes the files that are not in it.
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let index = directory::open_for_writing(folder)?;
        let commit = index.load_metas()?;
        directory::delete_other_files(folder, &commit.segments);
        let open = |meta| LiveSegment::open(folder, &index, meta);
        let segments = commit.segments.into_iter().map(open).collect::<Result<_>>()?;
        let opstamp = commit.opstamp;
        Ok(Self { folder: folder.to_owned(), index, segments, opstamp, is_dirty: false })
    }

    pub(super) fn index(&self) -> &Index {
        &self.index
    }

    pub(super) fn segments(&self) -> &[LiveSegment] {
        &self.segments
    }

    pub(super) fn get(&self, id: SegmentId) -> Option<&LiveSegment> {
        self.segments.iter().find(|segment| segment.meta.id() == id)
    }

    pub(super) fn is_dirty(&self) -> bool {
        self.is_dirty
    }

    /// Makes `documents` of a segment alive. A segment that is not in the set yet is linked from
    /// the folder `source`, and its other documents count as deleted.
    pub(super) fn include(
        &mut self,
        source: &Path,
        id: SegmentId,
        doc_count: DocId,
        documents: impl IntoIterator<Item = DocId>,
    ) -> Result<()> {
        let position = match self.segments.iter().position(|segment| segment.meta.id() == id) {
            Some(position) => position,
            None => {
                let meta = self.index.new_segment_meta(id, doc_count);
                directory::link_segment(&meta, source, &self.folder)?;
                let mut segment = LiveSegment::open(&self.folder, &self.index, meta)?;
                segment.alive = BitSet::with_max_value(doc_count);
                self.segments.push(segment);
                self.segments.len() - 1
            }
        };
        let segment = &mut self.segments[position];
        for document in documents {
            segment.alive.insert(document);
        }
        segment.has_new_deletions = true;
        self.is_dirty = true;
        Ok(())
    }

    /// Deletes the documents that have `term`.
    pub(super) fn delete(&mut self, term: &Term) -> Result<()> {
        let bytes = term.serialized_value_bytes();
        for segment in &mut self.segments {
            let is_in_range = (&segment.keys.start()[..]..=segment.keys.end()).contains(&bytes);
            if term.field() == FIELDS.key && !is_in_range {
                continue;
            }
            let alive_before = segment.alive.len();
            visit_documents(&segment.reader, term, |document| segment.alive.remove(document))?;
            segment.has_new_deletions |= segment.alive.len() < alive_before;
            self.is_dirty |= segment.has_new_deletions;
        }
        Ok(())
    }

    /// Removes whole segments.
    pub(super) fn remove_if(&mut self, is_removed: impl Fn(SegmentId) -> bool) {
        self.segments.retain(|segment| !is_removed(segment.meta.id()));
        self.is_dirty = true;
    }

    /// Makes every change durable and visible. It then deletes the files that are no longer needed,
    /// except those of the segments that are `in_use`.
    pub(super) fn commit(&mut self, payload: Option<String>, in_use: &[SegmentMeta]) -> Result<()> {
        self.opstamp += 1;
        self.segments.retain(|segment| segment.alive.len() > 0);
        for segment in &mut self.segments {
            segment.write_deletions(&self.index, self.opstamp)?;
        }
        self.segments.sort_by_key(|segment| std::cmp::Reverse(segment.meta.max_doc()));
        let metas: Vec<_> = self.segments.iter().map(|segment| segment.meta.clone()).collect();
        directory::write_commit(&self.index, metas.clone(), self.opstamp, payload)?;
        self.is_dirty = false;
        directory::delete_other_files(&self.folder, metas.iter().chain(in_use));
        Ok(())
    }
}

impl LiveSegment {
    fn open(folder: &Path, index: &Index, meta: SegmentMeta) -> Result<Self> {
        let reader = SegmentReader::open(&index.segment(meta.clone()))?;
        let mut alive = BitSet::with_max_value_and_full(meta.max_doc());
        if let Some(committed) = reader.alive_bitset() {
            alive.intersect_update(committed.bitset());
        }
        let inverted = reader.inverted_index(FIELDS.key)?;
        let [mut lowest, mut highest] = [Vec::new(), Vec::new()];
        if let Some(last) = inverted.terms().num_terms().checked_sub(1) {
            inverted.terms().ord_to_term(0, &mut lowest)?;
            inverted.terms().ord_to_term(last as u64, &mut highest)?;
        }
        let files = directory::files_of(&meta).into_iter();
        let bytes = files
            .filter_map(|name| fs::metadata(folder.join(name)).ok())
            .map(|file| file.len())
            .sum();
        Ok(Self { meta, alive, reader, has_new_deletions: false, keys: lowest..=highest, bytes })
    }

    /// Measures the segment for the merge policy.
    ///
    /// Entries are not counted unless there is nothing else. They are tiny, and all of them are
    /// replaced when the files are merely touched or are shared with another worktree.
    pub(super) fn size(&self) -> Result<SegmentSize> {
        let documents = u64::from(self.meta.max_doc());
        let deleted = documents - self.alive.len() as u64;
        let mut size = SegmentSize { bytes: self.bytes, documents, deleted };
        if deleted > 0 {
            visit_documents(&self.reader, &DocumentKind::Entry.term(), |entry| {
                size.documents -= 1;
                size.deleted -= u64::from(!self.alive.contains(entry));
            })?;
        }
        Ok(if size.documents == 0 { SegmentSize { documents, deleted, ..size } } else { size })
    }

    fn write_deletions(&mut self, index: &Index, opstamp: Opstamp) -> Result<()> {
        if !std::mem::take(&mut self.has_new_deletions) {
            return Ok(());
        }
        let deleted = self.meta.max_doc() - self.alive.len() as u32;
        self.meta = index.new_segment_meta(self.meta.id(), self.meta.max_doc());
        if deleted > 0 {
            self.meta = self.meta.clone().with_delete_meta(deleted, opstamp);
            let segment = index.segment(self.meta.clone());
            let mut file =
                segment.open_write(SegmentComponent::Delete).map_err(FormatError::index)?;
            write_alive_bitset(&self.alive, &mut file)?;
            file.terminate()?;
        }
        Ok(())
    }
}

/// Visits the documents that have `term`, including deleted ones.
fn visit_documents(
    segment: &SegmentReader,
    term: &Term,
    mut visit: impl FnMut(DocId),
) -> Result<()> {
    let inverted = segment.inverted_index(term.field())?;
    if let Some(mut postings) = inverted.read_postings(term, IndexRecordOption::Basic)? {
        while postings.doc() != TERMINATED {
            visit(postings.doc());
            postings.advance();
        }
    }
    Ok(())
}
