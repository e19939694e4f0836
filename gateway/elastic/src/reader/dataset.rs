//! What narrows a folder's index to the rows of one dataset.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use tantivy::Term;
use xerj_format::Snapshot;
use xerj_format::datasets::{
    PATH_FIELD, TABLE_COLUMN, shape_of, shape_term, {self},
};
use xerj_format::mapped::column_name;
use xerj_mapping::{Field, Mapping};
use xerj_proto::Dataset;
use xerj_proto::fault::{Fault, Result};

use crate::reader::scorers::Segment;
use crate::reader::{Address, DocId, Reader};

pub(crate) struct DatasetView {
    shapes: Vec<u64>,
    /// Each of its rows has one of them.
    pub(crate) shape_terms: Vec<Term>,
    /// Tells it from the other datasets that share its segments.
    pub(crate) fingerprint: u64,
    pub(crate) namespace: String,
    pub(crate) is_large: bool,
    word_fields: Mapping,
    /// By segment, whether any of its rows is there.
    is_present: Vec<bool>,
    starts: OnceLock<Result<HashMap<String, TableStarts>>>,
    /// By segment.
    places: Vec<OnceLock<Result<Option<Arc<TablePlaces>>>>>,
}

/// For the tables of one file, ascending: the number, and how many rows of the dataset come before.
type TableStarts = Vec<(i64, u64)>;

/// Where the tables of one segment start within their dataset.
pub(crate) struct TablePlaces {
    paths: tantivy::columnar::Column<u64>,
    tables: tantivy::columnar::Column<i64>,
    /// By the ordinal of a path.
    starts: Vec<TableStarts>,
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
            places: is_present.iter().map(|_| OnceLock::new()).collect(),
            is_present,
            starts: OnceLock::new(),
        })
    }

    fn starts(&self, snapshot: &Snapshot) -> Result<&HashMap<String, TableStarts>> {
        let starts = self.starts.get_or_init(|| {
            let (mut starts, mut before) = (HashMap::<_, TableStarts>::new(), 0);
            for record in snapshot.tables().map_err(Fault::unreadable)? {
                if self.shapes.contains(&shape_of(&record.table)) {
                    starts
                        .entry(record.path)
                        .or_default()
                        .push((record.table.number.into(), before));
                    before += record.table.row_count;
                }
            }
            Ok(starts)
        });
        starts.as_ref().map_err(Fault::clone)
    }
}

impl Reader {
    /// Whether a segment may have any of its documents.
    pub(crate) fn is_present_in(&self, segment: u32) -> bool {
        self.dataset().is_none_or(|dataset| dataset.is_present[segment as usize])
    }

    /// The field in which the words of a text are sought: a dataset's keyword columns have one of
    /// their own, under the same path.
    pub(crate) fn by_words<'a>(&'a self, field: &'a Field) -> &'a Field {
        self.dataset().and_then(|dataset| dataset.word_fields.field(&field.path)).unwrap_or(field)
    }

    /// The row with this `_id`, unless it is of another dataset.
    pub(crate) fn find_row(&self, id: &str) -> Result<Option<Address>> {
        let Some(address) = self.snapshot.find_row(id).map_err(Fault::unreadable)? else {
            return Ok(None);
        };
        let segment = Segment { reader: self, number: address.segment_ord };
        Ok(segment
            .score(&crate::reader::plan::Plan::All, None, address.doc_id)?
            .map(|_| address.into()))
    }

    /// `None` unless it is a dataset with rows in the segment.
    pub(crate) fn table_places(&self, segment: u32) -> Result<Option<Arc<TablePlaces>>> {
        let Some(dataset) = self.dataset().filter(|_| self.is_present_in(segment)) else {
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
            let (known, mut starts) = (dataset.starts(&self.snapshot)?, Vec::new());
            let mut stream = dictionary.stream().map_err(Fault::unreadable)?;
            while stream.advance() {
                let path = String::from_utf8_lossy(stream.key());
                starts.push(known.get(&*path).cloned().unwrap_or_default());
            }
            Ok(Some(Arc::new(TablePlaces { paths, tables, starts })))
        };
        dataset.places[segment as usize].get_or_init(open).clone()
    }
}

impl TablePlaces {
    /// How many rows of the dataset come before the table that a row is in.
    #[inline]
    pub(crate) fn start_of(&self, doc: DocId) -> u64 {
        let starts = match &self.starts[..] {
            [only] => Some(only),
            all => self.paths.first(doc).and_then(|path| all.get(path as usize)),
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
