//! The document type that is added to segments.

use std::io::Write;
use std::iter::{Empty, Map};
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use tantivy::indexer::UserOperation;
use tantivy::schema::document::{ReferenceValue, ReferenceValueLeaf};
use tantivy::schema::{Field, Value};
use xerj_proto::Reservation;

use crate::schema::{DocumentKind, FIELDS};

/// An addition or a deletion in a batch for the index writer.
pub type Operation = UserOperation<Document>;

/// A tantivy document whose values can share a file's text without copying it.
#[derive(Debug)]
pub struct Document {
    values: Vec<(Field, FieldValue)>,
    /// The share of the queue's byte budget that is released when the writer drops this document.
    pub(crate) reservation: Option<Reservation>,
}

impl Document {
    pub(crate) fn new(kind: DocumentKind, ordinal: u64) -> Self {
        let mut document = Self { values: Vec::with_capacity(6), reservation: None };
        document.add(FIELDS.kind, FieldValue::Number(kind.code()));
        document.add(FIELDS.ordinal, FieldValue::Number(ordinal));
        document
    }

    pub(crate) fn add(&mut self, field: Field, value: FieldValue) {
        self.values.push((field, value));
    }

    pub(crate) fn values(&self) -> &[(Field, FieldValue)] {
        &self.values
    }

    /// Returns the range of its file's text that a passage covers, or `None` if this document is
    /// not a passage.
    pub(crate) fn passage_bytes(&self) -> Option<Range<usize>> {
        self.values.iter().find_map(|(field, value)| match value {
            FieldValue::Slice(_, bytes) if *field == FIELDS.passage => Some(bytes.clone()),
            _ => None,
        })
    }
}

/// A field value of a [`Document`].
#[derive(Debug)]
pub enum FieldValue {
    /// The value of a `u64` field.
    Number(u64),
    /// The value of an `i64` field or column.
    Integer(i64),
    /// The value of a text field.
    Text(String),
    /// The value of a text field, as a byte range of a shared string.
    Slice(Arc<String>, Range<usize>),
    /// The value of a bytes field.
    Bytes(Vec<u8>),
    /// The value of `mapped_columns`. A column's name is repeated for each of its values.
    Columns(Vec<(ColumnName, FieldValue)>),
}

/// The name of a column: its field number in decimal, stored without an allocation.
#[derive(Debug)]
pub struct ColumnName {
    digits: [u8; 10],
    length: u8,
}

impl ColumnName {
    pub(crate) fn new(field_number: u32) -> Self {
        let mut digits = [0; 10];
        let mut unused = &mut digits[..];
        write!(unused, "{field_number}").expect("a u32 has at most ten digits");
        Self { length: 10 - unused.len() as u8, digits }
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.digits[..self.length.into()]).unwrap_or_default()
    }
}

impl FieldValue {
    /// Returns a value that shares all of `text`.
    pub(crate) fn whole(text: &Arc<String>) -> Self {
        Self::Slice(Arc::clone(text), 0..text.len())
    }

    /// Returns the value of a text field, or an empty string for any other value.
    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Slice(text, bytes) => &text[bytes.clone()],
            _ => "",
        }
    }
}

impl<'a> Value<'a> for &'a FieldValue {
    type ArrayIter = Empty<Self>;
    type ObjectIter = Map<slice::Iter<'a, (ColumnName, FieldValue)>, BorrowColumn<'a>>;

    fn as_value(&self) -> ReferenceValue<'a, Self> {
        ReferenceValue::Leaf(match self {
            FieldValue::Number(number) => ReferenceValueLeaf::U64(*number),
            FieldValue::Integer(number) => ReferenceValueLeaf::I64(*number),
            FieldValue::Columns(columns) => {
                let borrow: BorrowColumn<'a> = |(name, value)| (name.as_str(), value);
                return ReferenceValue::Object(columns.iter().map(borrow));
            }
            FieldValue::Text(text) => ReferenceValueLeaf::Str(text),
            FieldValue::Slice(text, range) => ReferenceValueLeaf::Str(&text[range.clone()]),
            FieldValue::Bytes(bytes) => ReferenceValueLeaf::Bytes(bytes),
        })
    }
}

type BorrowColumn<'a> = fn(&'a (ColumnName, FieldValue)) -> (&'a str, &'a FieldValue);
type Borrow<'a> = fn(&'a (Field, FieldValue)) -> (Field, &'a FieldValue);

impl tantivy::Document for Document {
    type Value<'a> = &'a FieldValue;
    type FieldsValuesIter<'a> = Map<slice::Iter<'a, (Field, FieldValue)>, Borrow<'a>>;

    fn iter_fields_and_values(&self) -> Self::FieldsValuesIter<'_> {
        self.values.iter().map(|(field, value)| (*field, value))
    }
}
