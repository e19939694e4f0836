//! The values of a field, by document.

use std::sync::{Arc, LazyLock};

use serde_json::json;
use tantivy::columnar::{Column, ColumnIndex, ColumnValues, Dictionary};
use xerj_format::mapped::{ID_COLUMN, column_name};
use xerj_format::schema::column;
use xerj_mapping::{Field, Mapping};
use xerj_proto::fault::{Fault, Result};

use crate::reader::dataset::TablePlaces;
use crate::reader::{DocId, Reader};

/// The numbers, dates or booleans of one field in one segment, as the mapping encodes them.
#[derive(Clone)]
pub struct Numbers(Column<i64>);

/// The keywords or ips of one field in one segment. Ordinals sort as their terms do.
#[derive(Clone)]
pub struct Strings {
    ordinals: Column<u64>,
    terms: Terms,
}

#[derive(Clone)]
enum Terms {
    Dictionary(Arc<Dictionary>),
    Only(Arc<str>),
}

/// Where each document of a segment stands in its index, which settles ties. Documents of the API
/// stand in the order of their writes, and rows in that of their files, whatever merges do.
pub struct Places {
    seq_nos: Option<Arc<dyn ColumnValues<u64>>>,
    /// For files: the place of the segment's first document.
    base: u64,
    /// For rows, which `seq_nos` places within their tables.
    tables: Option<Arc<TablePlaces>>,
}

impl Reader {
    /// A field of the mapping, or `_id` or `_index`, which are keywords.
    pub fn field(&self, path: &str) -> Option<&Field> {
        static METADATA: LazyLock<[Field; 2]> = LazyLock::new(|| {
            let mapping = json!({"properties": {"any": {"type": "keyword"}}});
            let mapping = Mapping::default().merged(&mapping).expect("a keyword is a valid field");
            ["_id", "_index"].map(|name| {
                let mut field = mapping.field("any").expect("it was just mapped").clone();
                (field.number, field.path, field.source_path) =
                    (ID_COLUMN, name.into(), name.into());
                field
            })
        });
        self.mapping.field(path).or_else(|| METADATA.iter().find(|field| field.path == path))
    }

    /// `None` if no document of the segment has a value. For a mapped text field, its lengths.
    pub fn numbers(&self, segment: u32, field: &Field) -> Result<Option<Numbers>> {
        let Some(name) = self.column_of(segment, field) else { return Ok(None) };
        let column = self.segment(segment).fast_fields().column_opt(&name);
        Ok(column.map_err(Fault::unreadable)?.map(Numbers))
    }

    /// `None` if no document of the segment has a value.
    pub fn strings(&self, segment: u32, field: &Field) -> Result<Option<Strings>> {
        if field.path == "_index" {
            let values = Arc::new(Zeros(self.max_doc(segment)));
            let ordinals = Column { index: ColumnIndex::Full, values };
            return Ok(Some(Strings { ordinals, terms: Terms::Only(Arc::clone(&self.name)) }));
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
            Strings { ordinals, terms: Terms::Dictionary(dictionary) }
        }))
    }

    /// The order of a segment's documents within the index.
    pub fn places(&self, segment: u32) -> Result<Places> {
        let base = self.segments()[..segment as usize].iter().map(|s| u64::from(s.max_doc())).sum();
        let columns = self.segment(segment).fast_fields();
        let seq_nos = (!self.is_files()).then(|| columns.column_first_or_default(column::ORDINAL));
        let seq_nos = seq_nos.transpose().map_err(Fault::unreadable)?;
        Ok(Places { seq_nos, base, tables: self.table_places(segment)? })
    }

    fn column_of(&self, segment: u32, field: &Field) -> Option<String> {
        if !self.is_files() {
            return self.is_present_in(segment).then(|| column_name(field.number));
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

impl Numbers {
    /// In the order of the source, with repeats.
    pub fn values(&self, doc: DocId) -> impl Iterator<Item = i64> {
        self.0.values_for_doc(doc)
    }

    /// The first of [`Self::values`].
    pub fn first(&self, doc: DocId) -> Option<i64> {
        self.0.first(doc)
    }

    /// Whether any document has more than one.
    pub fn has_several(&self) -> bool {
        self.0.get_cardinality().is_multivalue()
    }

    /// Puts the first of each document in `firsts`, which must be all `None`.
    pub fn firsts(&self, docs: &[DocId], firsts: &mut [Option<i64>]) {
        self.0.first_vals(docs, firsts);
    }

    pub(crate) fn column(&self) -> &Column<i64> {
        &self.0
    }
}

impl Strings {
    /// Each once.
    pub fn ordinals(&self, doc: DocId) -> impl Iterator<Item = u64> {
        self.ordinals.values_for_doc(doc)
    }

    /// Whether any document has more than one.
    pub fn has_several(&self) -> bool {
        self.ordinals.get_cardinality().is_multivalue()
    }

    /// Puts the first of each document in `firsts`, which must be all `None`.
    pub fn firsts(&self, docs: &[DocId], firsts: &mut [Option<u64>]) {
        self.ordinals.first_vals(docs, firsts);
    }

    pub(crate) fn column(&self) -> &Column<u64> {
        &self.ordinals
    }

    /// Ordinals are below this.
    pub fn term_count(&self) -> u64 {
        match &self.terms {
            Terms::Dictionary(dictionary) => dictionary.num_terms() as u64,
            Terms::Only(_) => 1,
        }
    }

    /// Each call unpacks a block of terms, so for many use [`Self::visit_terms`].
    pub fn term(&self, ordinal: u64) -> Result<String> {
        let mut term = String::new();
        self.visit_terms(&[ordinal], |text| term.push_str(text))?;
        Ok(term)
    }

    /// Visits the terms of ascending ordinals.
    pub fn visit_terms(&self, ordinals: &[u64], mut visit: impl FnMut(&str)) -> Result<()> {
        match &self.terms {
            Terms::Dictionary(dictionary) => {
                let visit = |bytes: &[u8]| visit(&String::from_utf8_lossy(bytes));
                dictionary.sorted_ords_to_term_cb(ordinals, visit).map_err(Fault::unreadable)?;
            }
            Terms::Only(term) => ordinals.iter().for_each(|_| visit(term)),
        }
        Ok(())
    }

    /// As a binary search: the ordinal of `term`, or the one that it would take.
    pub fn search(&self, term: &str) -> Result<std::result::Result<u64, u64>> {
        use tantivy::columnar::TermOrdHit::{Exact, Next};
        Ok(match &self.terms {
            Terms::Dictionary(terms) => match terms.term_ord_or_next(term) {
                Ok(Exact(ordinal)) => Ok(ordinal),
                Ok(Next(ordinal)) => Err(ordinal.min(self.term_count())),
                Err(error) => return Err(Fault::unreadable(error)),
            },
            Terms::Only(only) if **only == *term => Ok(0),
            Terms::Only(only) => Err(u64::from(**only < *term)),
        })
    }
}

impl Places {
    /// The place of a document.
    #[inline]
    pub fn of(&self, doc: DocId) -> u64 {
        let Some(column) = &self.seq_nos else { return self.base + u64::from(doc) };
        column.get_val(doc) + self.tables.as_ref().map_or(0, |tables| tables.start_of(doc))
    }

    /// No document of the segment stands before this.
    pub fn first(&self) -> u64 {
        self.seq_nos.as_ref().map_or(self.base, |column| column.min_value())
    }
}

/// The ordinal 0, for this many documents.
struct Zeros(u32);

impl ColumnValues<u64> for Zeros {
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
