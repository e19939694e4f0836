//! Mappings: the fields of an index, their analysers, and how a document is read.
//!
//! A [`Mapping`] is built from Elasticsearch's JSON with [`Mapping::merged`]. [`Mapping::read`]
//! gives each value of a document to the [`Field`] that takes it. [`analysis`] splits text into
//! terms, and [`dates`] reads and writes dates. Nothing here knows how an index is stored.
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

/// The start of a text that a user sent, short enough to quote in a reason.
fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(100)]
}
