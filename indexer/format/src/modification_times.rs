//! Presents the modification times of files as a column of their documents.
//!
//! A file's document is kept when the file is only touched, and may be shared with another
//! worktree. The time is therefore stored in the file's entry, and is joined to the documents by
//! path the first time that a search of a snapshot needs it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use tantivy::SegmentReader;
use tantivy::columnar::{Column, ColumnarReader, ColumnarWriter, DynamicColumn};

use crate::schema::{column, path_of};
use crate::{Result, Snapshot};

/// The field number under which an entry stores its time. No dataset has a field with this number.
pub(crate) const MODIFIED_COLUMN: u32 = 6000;

/// For each segment, the times of its files, or `None` if none of them has one.
pub(crate) type ModificationTimes = Vec<Option<Column<i64>>>;

impl Snapshot {
    /// Returns the modification time of each file's document in a segment, in epoch milliseconds.
    pub fn modification_times(&self, segment: u32) -> Result<Option<Column<i64>>> {
        let mut cached = self.modification_times.lock();
        let columns = match &*cached {
            Some(columns) => columns,
            None => cached.insert(self.join_modification_times()?),
        };
        Ok(columns[segment as usize].clone())
    }

    fn join_modification_times(&self) -> Result<ModificationTimes> {
        let mut by_path = HashMap::new();
        self.visit_entries("", |key, stamp| {
            by_path.extend(stamp.modified.map(|millis| (path_of(&key).into_bytes(), millis)));
            ControlFlow::Continue(())
        })?;
        let segments = self.searcher().segment_readers().iter();
        segments.map(|segment| joined_column(segment, &by_path)).collect()
    }
}

fn joined_column(
    segment: &SegmentReader,
    by_path: &HashMap<Vec<u8>, i64>,
) -> Result<Option<Column<i64>>> {
    let Some(paths) = segment.fast_fields().str(column::PATH)? else { return Ok(None) };
    let (dictionary, ordinals) = paths.into_parts();
    let mut by_ordinal = Vec::with_capacity(dictionary.num_terms());
    let mut terms = dictionary.stream()?;
    while terms.advance() {
        by_ordinal.push(by_path.get(terms.key()).copied());
    }
    let mut writer = ColumnarWriter::default();
    for doc in 0..segment.max_doc() {
        if let Some(millis) = ordinals.first(doc).and_then(|ordinal| by_ordinal[ordinal as usize]) {
            writer.record_numerical(doc, "modified", millis);
        }
    }
    let mut bytes = Vec::new();
    writer.serialize(segment.max_doc(), None, &mut bytes)?;
    let handle = ColumnarReader::open(bytes)?.read_columns("modified")?.pop();
    let opened: Option<DynamicColumn> = handle.map(|handle| handle.open()).transpose()?;
    Ok(opened.and_then(Into::into))
}
