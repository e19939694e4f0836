//! Elasticsearch-style mappings, which define the fields of an index and how documents are parsed.
//!
//! A [`Mapping`] holds the [`Field`]s of an index, each with a [`FieldType`]. It is built from
//! Elasticsearch's mapping JSON with [`Mapping::merged`]. [`Mapping::read`] parses a document,
//! converts each of its values to the [`FieldValue`] that the index stores, and extends the mapping
//! with any new fields. The [`analysis`] module splits text into terms, and [`dates`] parses and
//! formats dates. This crate does not know how an index is stored.
//!
//! ```
//! let mut paths = Vec::new();
//! let empty = xerj_mapping::Mapping::default();
//! let grown = empty.read(r#"{"title": "Dune"}"#, &mut |field, _| paths.push(field.path.clone()))?;
//! assert_eq!(paths, ["title", "title.keyword"]);
//! assert!(grown.is_some());
//! # Ok::<(), xerj_proto::fault::Fault>(())
//! ```

pub mod analysis;
pub mod dates;
mod definition;
mod field;
pub mod ip;
mod mapping;
mod numbers;
mod source;
mod vectors;

pub use field::{Field, FieldType, FieldValue, TextOptions, parse_boolean};
pub use mapping::Mapping;
pub use numbers::{NumberType, from_sortable_bits, sortable_bits};
pub use vectors::{MAX_DIMENSIONS, Similarity, VectorOptions};

/// Truncates user input so that it is short enough to quote in an error message.
fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(100)]
}
