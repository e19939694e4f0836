//! Reads a segment's documents from their stored sources alone, so that it can be indexed again.

use std::path::PathBuf;

use tantivy::fastfield::AliveBitSet;
use tantivy::index::SegmentComponent;
use tantivy::store::StoreReader;
use tantivy::{Segment, TantivyError};

use super::DocumentRecord;
use crate::Result;
use crate::stored_record::read_record;

/// Returns the names of the files that [`stored_documents`] reads. All other files of the segment
/// can be derived from these.
pub fn source_files(segment: &Segment) -> [PathBuf; 2] {
    [SegmentComponent::Store, SegmentComponent::Delete].map(|part| segment.relative_path(part))
}

/// Returns the records of a segment's live documents.
pub fn stored_documents(segment: &Segment) -> Result<impl Iterator<Item = Result<DocumentRecord>>> {
    let open = |component| segment.open_read(component).map_err(TantivyError::from);
    let store = StoreReader::open(open(SegmentComponent::Store)?, 1)?;
    let mut alive = None;
    if segment.meta().has_deletes() {
        alive = Some(AliveBitSet::open(open(SegmentComponent::Delete)?.read_bytes()?));
    }
    let is_alive = move |doc: &u32| alive.as_ref().is_none_or(|alive| alive.is_alive(*doc));
    Ok((0..segment.meta().max_doc()).filter(is_alive).map(move |doc| read_record(&store, doc)))
}
