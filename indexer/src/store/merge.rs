//! Merges segments of a folder's index on a background thread.

use std::io;
use std::path::Path;
use std::thread::{self, JoinHandle};

use tantivy::indexer::merge_filtered_segments;
use tantivy::{BitSet, DocId, Segment, SegmentMeta};
use xerj_format::Result;
use xerj_format::schema::folder_index_settings;
use xerj_format::segment::{StagedSegment, StagingFolder};

use super::segment_set::{LiveSegment, SegmentSet};

/// A merge that has started. If it is dropped, its thread still ends and its result is deleted.
pub(super) struct Merge {
    /// The merged segments, each with the documents that were alive at the start.
    sources: Vec<(SegmentMeta, BitSet)>,
    thread: JoinHandle<Result<StagedSegment>>,
}

impl Merge {
    /// Starts to merge segments of `set`, which must have no uncommitted changes.
    pub(super) fn start(folder: &Path, set: &SegmentSet, sources: &[&LiveSegment]) -> Result<Self> {
        let staging = StagingFolder::create(folder, 0)?;
        let segments: Vec<_> =
            sources.iter().map(|source| set.index().segment(source.meta.clone())).collect();
        let thread =
            thread::Builder::new().name("merge".into()).spawn(move || merge(&segments, staging))?;
        let sources = sources.iter().map(|source| (source.meta.clone(), source.alive.clone()));
        Ok(Self { sources: sources.collect(), thread })
    }

    /// Returns the merged segments, whose files must stay until the merge has ended.
    pub(super) fn sources(&self) -> impl Iterator<Item = &SegmentMeta> {
        self.sources.iter().map(|(meta, _)| meta)
    }

    pub(super) fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the merge. A failed merge leaves the index unchanged.
    pub(super) fn join(self) -> Result<FinishedMerge> {
        let merged = self.thread.join().map_err(|_| io::Error::other("a merge panicked"))??;
        Ok(FinishedMerge { sources: self.sources, merged })
    }
}

/// A merged segment that has not replaced its sources yet.
pub(super) struct FinishedMerge {
    sources: Vec<(SegmentMeta, BitSet)>,
    merged: StagedSegment,
}

impl FinishedMerge {
    /// Replaces the sources with the merged segment, and repeats the deletions that were made in
    /// them meanwhile. The merge is discarded if a document that it left out is alive again.
    pub(super) fn install(self, set: &mut SegmentSet) -> Result<()> {
        // The merged segment holds the live documents of its sources in their order.
        let mut alive: Vec<DocId> = Vec::new();
        let mut next_id = 0;
        for (meta, alive_at_start) in &self.sources {
            let source = set.get(meta.id());
            for document in 0..meta.max_doc() {
                let is_alive = source.is_some_and(|source| source.alive.contains(document));
                if alive_at_start.contains(document) {
                    alive.extend(is_alive.then_some(next_id));
                    next_id += 1;
                } else if is_alive {
                    return Ok(());
                }
            }
        }
        set.include(self.merged.folder(), self.merged.id(), self.merged.doc_count(), alive)?;
        set.remove_if(|id| self.sources.iter().any(|(meta, _)| meta.id() == id));
        Ok(())
    }
}

fn merge(segments: &[Segment], staging: StagingFolder) -> Result<StagedSegment> {
    let no_filters = segments.iter().map(|_| None).collect();
    let settings = folder_index_settings();
    let index = merge_filtered_segments(segments, settings, no_filters, staging.directory()?)?;
    let merged = index.searchable_segment_metas()?.pop();
    let merged = merged.ok_or_else(|| io::Error::other("a merge wrote no segment"))?;
    Ok(StagedSegment::new(staging, merged.id(), merged.max_doc()))
}
