//! Reads the per-document values of a field from its column, for sorting and aggregations.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use tantivy::columnar::{Column, ColumnIndex, ColumnValues, Dictionary};
use xerj_format::mapped::{ID_COLUMN, column_name};
use xerj_format::schema::column;
use xerj_mapping::{Field, Mapping};
use xerj_proto::fault::{Fault, Result};

use crate::reader::dataset::TableOffsets;
use crate::reader::{DocId, IndexReader};

/// The numbers, dates or booleans of one field in one segment, in the mapping's `i64` encoding.
#[derive(Clone)]
pub(crate) struct NumericColumn(Column<i64>);

/// The keywords or IP addresses of one field in one segment. Each value is an ordinal into the
/// segment's sorted terms.
#[derive(Clone)]
pub(crate) struct StringColumn {
    ordinals: Column<u64>,
    terms: ColumnTerms,
}

/// The terms that a column's ordinals refer to.
#[derive(Clone)]
enum ColumnTerms {
    Dictionary(Arc<Dictionary>),
    /// The single value that every document has, as in `_index`.
    Constant(Arc<str>),
}

/// Gives each document of a segment its position in the whole index, which breaks ties.
///
/// Documents of the API are ordered by when they were written, and rows by where they are in their
/// files. Merges do not change either order.
pub struct DocOrder {
    /// The sequence number of each document or row. Files have none.
    seq_nos: Option<Arc<dyn ColumnValues<u64>>>,
    /// The position of the segment's first document, which is used for files.
    base: u64,
    /// The position at which each table starts, because a row's sequence number is relative to its
    /// table.
    tables: Option<Arc<TableOffsets>>,
}

impl IndexReader {
    /// Returns a field of the mapping, or one of the keyword metadata fields `_id` and `_index`.
    pub fn field(&self, path: &str) -> Option<&Field> {
        static METADATA: LazyLock<[Field; 2]> = LazyLock::new(|| {
            let mapping = json!({"properties": {"any": {"type": "keyword"}}});
            let mapping = Mapping::default().merged(&mapping).expect("a keyword is a valid field");
            ["_id", "_index"].map(|name| {
                let mut field = mapping.field("any").expect("it was just mapped").clone();
                field.number = ID_COLUMN;
                field.path = name.into();
                field.source_path = name.into();
                field
            })
        });
        self.mapping.field(path).or_else(|| METADATA.iter().find(|field| field.path == path))
    }

    /// Opens a field's numeric column, or returns `None` if no document of the segment has a value.
    /// For a mapped text field, the column holds the number of tokens.
    pub(crate) fn numeric_column(
        &self,
        segment: u32,
        field: &Field,
    ) -> Result<Option<NumericColumn>> {
        if self.is_file_view() && field.path == "ax_modified" {
            let times = self.snapshot.modification_times(segment).map_err(Fault::unreadable)?;
            return Ok(times.map(NumericColumn));
        }
        let Some(name) = self.column_of(segment, field) else { return Ok(None) };
        let column = self.segment(segment).fast_fields().column_opt(&name);
        Ok(column.map_err(Fault::unreadable)?.map(NumericColumn))
    }

    /// Opens a field's string column, or returns `None` if no document of the segment has a value.
    pub(crate) fn string_column(
        &self,
        segment: u32,
        field: &Field,
    ) -> Result<Option<StringColumn>> {
        if field.path == "_index" {
            let values = Arc::new(ZeroOrdinals(self.max_doc(segment)));
            let ordinals = Column { index: ColumnIndex::Full, values };
            return Ok(Some(StringColumn {
                ordinals,
                terms: ColumnTerms::Constant(Arc::clone(&self.name)),
            }));
        }
        if field.path == "_id" && self.dataset().is_some_and(|dataset| dataset.is_large) {
            return Err(Fault::illegal_argument(format!(
                "[{}] is too large to sort or aggregate by [_id]; sort by [_doc] for file order",
                self.name
            )));
        }
        let Some(name) = self.column_of(segment, field) else { return Ok(None) };
        let column = self.segment(segment).fast_fields().str(&name).map_err(Fault::unreadable)?;
        Ok(column.map(|column| {
            let (dictionary, ordinals) = column.into_parts();
            StringColumn { ordinals, terms: ColumnTerms::Dictionary(dictionary) }
        }))
    }

    /// Returns the order of a segment's documents within the index.
    pub fn doc_order(&self, segment: u32) -> Result<DocOrder> {
        let earlier_segments = &self.segments()[..segment as usize];
        let base = earlier_segments.iter().map(|earlier| u64::from(earlier.max_doc())).sum();
        let columns = self.segment(segment).fast_fields();
        let seq_nos =
            (!self.is_file_view()).then(|| columns.column_first_or_default(column::ORDINAL));
        let seq_nos = seq_nos.transpose().map_err(Fault::unreadable)?;
        Ok(DocOrder { seq_nos, base, tables: self.table_offsets(segment)? })
    }

    /// Returns the name of a field's column, if the segment can have one.
    fn column_of(&self, segment: u32, field: &Field) -> Option<String> {
        if !self.is_file_view() {
            return self.has_documents_in(segment).then(|| column_name(field.number));
        }
        let name = match field.path.as_str() {
            "ax_path" | "_id" => column::PATH,
            "ax_format" => column::FORMAT,
            "language" => column::LANGUAGE,
            "symbol_count" => column::SYMBOL_COUNT,
            _ => return None,
        };
        Some(name.into())
    }
}

impl NumericColumn {
    /// Returns a document's values in the order of its source, including duplicates.
    pub(crate) fn values(&self, doc: DocId) -> impl Iterator<Item = i64> {
        self.0.values_for_doc(doc)
    }

    /// Returns a document's first value.
    pub(crate) fn first(&self, doc: DocId) -> Option<i64> {
        self.0.first(doc)
    }

    /// Returns whether any document has more than one value.
    pub(crate) fn is_multivalued(&self) -> bool {
        self.0.get_cardinality().is_multivalue()
    }

    /// Writes the first value of each of `docs` into `first_values`, which must be all `None`.
    pub(crate) fn first_values(&self, docs: &[DocId], first_values: &mut [Option<i64>]) {
        self.0.first_vals(docs, first_values);
    }

    pub(crate) fn column(&self) -> &Column<i64> {
        &self.0
    }
}

impl StringColumn {
    /// Returns the distinct ordinals of a document's values.
    pub(crate) fn ordinals(&self, doc: DocId) -> impl Iterator<Item = u64> {
        self.ordinals.values_for_doc(doc)
    }

    /// Returns whether any document has more than one value.
    pub(crate) fn is_multivalued(&self) -> bool {
        self.ordinals.get_cardinality().is_multivalue()
    }

    /// Writes the first ordinal of each of `docs` into `first_values`, which must be all `None`.
    pub(crate) fn first_values(&self, docs: &[DocId], first_values: &mut [Option<u64>]) {
        self.ordinals.first_vals(docs, first_values);
    }

    pub(crate) fn column(&self) -> &Column<u64> {
        &self.ordinals
    }

    /// Returns the number of distinct terms. Every ordinal is less than this.
    pub(crate) fn term_count(&self) -> u64 {
        match &self.terms {
            ColumnTerms::Dictionary(dictionary) => dictionary.num_terms() as u64,
            ColumnTerms::Constant(_) => 1,
        }
    }

    /// Visits the term of each of `ordinals`, which must be ascending.
    pub(crate) fn visit_terms(&self, ordinals: &[u64], mut visit: impl FnMut(&str)) -> Result<()> {
        match &self.terms {
            ColumnTerms::Dictionary(dictionary) => {
                let visit = |bytes: &[u8]| visit(&String::from_utf8_lossy(bytes));
                dictionary.sorted_ords_to_term_cb(ordinals, visit).map_err(Fault::unreadable)?;
            }
            ColumnTerms::Constant(term) => ordinals.iter().for_each(|_| visit(term)),
        }
        Ok(())
    }

    /// Searches for `term` like `binary_search`. Returns `Ok` with its ordinal, or `Err` with the
    /// ordinal that it would have if it were inserted.
    pub(crate) fn search(&self, term: &str) -> Result<std::result::Result<u64, u64>> {
        use tantivy::columnar::TermOrdHit::{Exact, Next};
        Ok(match &self.terms {
            ColumnTerms::Dictionary(terms) => match terms.term_ord_or_next(term) {
                Ok(Exact(ordinal)) => Ok(ordinal),
                Ok(Next(ordinal)) => Err(ordinal.min(self.term_count())),
                Err(error) => return Err(Fault::unreadable(error)),
            },
            ColumnTerms::Constant(only) if **only == *term => Ok(0),
            ColumnTerms::Constant(only) => Err(u64::from(**only < *term)),
        })
    }
}

impl DocOrder {
    /// Returns a document's position in the index.
    #[inline]
    pub fn position(&self, doc: DocId) -> u64 {
        let Some(column) = &self.seq_nos else { return self.base + u64::from(doc) };
        column.get_val(doc) + self.tables.as_ref().map_or(0, |tables| tables.start_of(doc))
    }
}

/// A column in which each of the given number of documents has the ordinal 0.
struct ZeroOrdinals(u32);

impl ColumnValues<u64> for ZeroOrdinals {
    fn get_val(&self, _: u32) -> u64 {
        0
    }

    fn min_value(&self) -> u64 {
        0
    }

    fn max_value(&self) -> u64 {
        0
    }

    fn num_vals(&self) -> u32 {
        self.0
    }
}
