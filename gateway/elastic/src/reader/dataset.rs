//! Restricts a folder's index to the rows of one dataset.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use tantivy::Term;
use xerj_format::Snapshot;
use xerj_format::datasets::{self, PATH_FIELD, TABLE_COLUMN, shape_term};
use xerj_format::mapped::column_name;
use xerj_mapping::{Field, Mapping};
use xerj_proto::Dataset;
use xerj_proto::fault::{Fault, Result};

use crate::reader::plan::Plan;
use crate::reader::scorers::Segment;
use crate::reader::{DocId, DocumentAddress, IndexReader};

/// Selects the rows of one dataset among the files and rows that share a folder's index.
pub(crate) struct DatasetView {
    /// The hashes of the table layouts that belong to the dataset.
    shapes: Vec<u64>,
    /// The term of each shape. Every row of the dataset has one of these terms.
    pub(crate) shape_terms: Vec<Term>,
    /// A hash that distinguishes the dataset from the others that share its segments.
    pub(crate) fingerprint: u64,
    /// The prefix of the dataset's terms in the term dictionary.
    pub(crate) namespace: String,
    pub(crate) is_large: bool,
    /// The text fields that index the words of the dataset's keyword columns.
    word_fields: Mapping,
    /// For each segment, whether it holds any of the dataset's rows.
    is_present: Vec<bool>,
    /// The table starts of each file, by path, computed on first use.
    starts: OnceLock<Result<HashMap<String, TableStarts>>>,
    /// The table offsets of each segment, computed on first use.
    offsets: Vec<OnceLock<Result<Option<Arc<TableOffsets>>>>>,
}

/// The tables of one file in ascending order. Each entry is the table's number, and the number of
/// the dataset's rows that precede it.
type TableStarts = Vec<(i64, u64)>;

/// The position within the dataset at which each table of one segment starts.
pub(crate) struct TableOffsets {
    paths: tantivy::columnar::Column<u64>,
    tables: tantivy::columnar::Column<i64>,
    /// The table starts of the dataset's files, sorted by the ordinals of their paths.
    starts: Vec<(u64, TableStarts)>,
}

impl DatasetView {
    pub(crate) fn new(dataset: &Dataset, snapshot: &Snapshot) -> Result<Self> {
        let shape_terms: Vec<_> = dataset.shapes.iter().copied().map(shape_term).collect();
        let mut is_present = Vec::new();
        for segment in snapshot.searcher().segment_readers() {
            let mut rows = 0;
            for term in &shape_terms {
                let inverted = segment.inverted_index(term.field()).map_err(Fault::unreadable)?;
                rows += inverted.doc_freq(term).map_err(Fault::unreadable)?;
            }
            is_present.push(rows > 0);
        }
        let mut hasher = DefaultHasher::new();
        dataset.shapes.hash(&mut hasher);
        Ok(Self {
            shapes: dataset.shapes.clone(),
            shape_terms,
            fingerprint: hasher.finish(),
            namespace: datasets::namespace(&dataset.columns),
            is_large: dataset.is_large,
            word_fields: datasets::word_fields(dataset)?,
            offsets: is_present.iter().map(|_| OnceLock::new()).collect(),
            is_present,
            starts: OnceLock::new(),
        })
    }

    fn starts(&self, snapshot: &Snapshot) -> Result<&HashMap<String, TableStarts>> {
        let starts = self.starts.get_or_init(|| {
            let mut starts = HashMap::<_, TableStarts>::new();
            let mut rows_before = 0;
            for table in snapshot.table_sizes(&self.shapes).map_err(Fault::unreadable)? {
                starts.entry(table.path).or_default().push((table.number.into(), rows_before));
                rows_before += table.row_count;
            }
            Ok(starts)
        });
        starts.as_ref().map_err(Fault::clone)
    }
}

impl IndexReader {
    /// Returns whether a segment may hold any of this reader's documents.
    pub(crate) fn has_documents_in(&self, segment: u32) -> bool {
        self.dataset().is_none_or(|dataset| dataset.is_present[segment as usize])
    }

    /// Returns the field that full-text queries search in place of `field`. Each keyword column of
    /// a dataset has a text field with the same path. Any other field is returned unchanged.
    pub(crate) fn full_text_field<'a>(&'a self, field: &'a Field) -> &'a Field {
        self.dataset().and_then(|dataset| dataset.word_fields.field(&field.path)).unwrap_or(field)
    }

    /// Returns the address of the row with this `_id`, unless it belongs to another dataset.
    pub(crate) fn find_row(&self, id: &str) -> Result<Option<DocumentAddress>> {
        let Some(address) = self.snapshot.find_row(id).map_err(Fault::unreadable)? else {
            return Ok(None);
        };
        let segment = Segment { reader: self, number: address.segment_ord };
        let is_member = segment.score(&Plan::All, None, address.doc_id)?.is_some();
        Ok(is_member.then(|| address.into()))
    }

    /// Returns a segment's table offsets, or `None` if this reader is not a dataset or has no rows
    /// in the segment.
    pub(crate) fn table_offsets(&self, segment: u32) -> Result<Option<Arc<TableOffsets>>> {
        let Some(dataset) = self.dataset().filter(|_| self.has_documents_in(segment)) else {
            return Ok(None);
        };
        let open = || {
            let columns = self.segment(segment).fast_fields();
            let paths = columns.str(&column_name(PATH_FIELD)).map_err(Fault::unreadable)?;
            let tables = columns.column_opt(&column_name(TABLE_COLUMN));
            let Some((paths, tables)) = paths.zip(tables.map_err(Fault::unreadable)?) else {
                return Ok(None);
            };
            let (dictionary, paths) = paths.into_parts();
            let mut starts = Vec::new();
            for (path, file_starts) in dataset.starts(&self.snapshot)? {
                if let Some(ordinal) = dictionary.term_ord(path).map_err(Fault::unreadable)? {
                    starts.push((ordinal, file_starts.clone()));
                }
            }
            starts.sort_by_key(|(ordinal, _)| *ordinal);
            Ok(Some(Arc::new(TableOffsets { paths, tables, starts })))
        };
        dataset.offsets[segment as usize].get_or_init(open).clone()
    }
}

impl TableOffsets {
    /// Returns the number of the dataset's rows that precede the table that contains `doc`.
    #[inline]
    pub(crate) fn start_of(&self, doc: DocId) -> u64 {
        let starts = match &self.starts[..] {
            [(_, only)] => Some(only),
            all => self.paths.first(doc).and_then(|path| {
                let position = all.binary_search_by_key(&path, |(ordinal, _)| *ordinal).ok()?;
                Some(&all[position].1)
            }),
        };
        match starts.map_or(&[][..], Vec::as_slice) {
            [(_, only)] => *only,
            several => {
                let table = self.tables.first(doc).unwrap_or_default();
                let position = several.partition_point(|(number, _)| *number < table);
                several.get(position).map_or(0, |(_, start)| *start)
            }
        }
    }
}
