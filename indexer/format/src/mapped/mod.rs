//! The storage of *mapped* documents: those of the document API, whose fields are defined by an
//! Elasticsearch mapping.
//!
//! A tantivy schema cannot grow, so all mapped fields share two tantivy fields. `mapped_terms`
//! holds the terms, each prefixed with one character that encodes its field number.
//! `mapped_columns` holds a column for each field, with its numbers, its keywords, or the token
//! count of its text. Numbers have no terms, because scanning their column is fast.
//!
//! [`AnalysedSource`] turns a JSON source into those terms and columns, and [`DocumentRecord`] is
//! what is stored with the document.

mod analysed_source;
mod files_mapping;
pub(crate) mod packed_terms;
mod segment_sources;

use std::path::Path;

use prost::Message;
use tantivy::store::Compressor;
use tantivy::{IndexSettings, Term};

pub use self::analysed_source::AnalysedSource;
pub use self::files_mapping::files_mapping;
pub use self::segment_sources::{source_files, stored_documents};
use crate::Result;
use crate::schema::FIELDS;
use crate::writer_document::Operation;

/// The field number of the `_id` column. A mapping numbers its own fields from 1.
pub const ID_COLUMN: u32 = 0;

/// The stored record of a mapped document.
#[derive(Clone, PartialEq, Message)]
pub struct DocumentRecord {
    /// The document's `_id`.
    #[prost(string, tag = "1")]
    pub id: String,
    /// The document's `_version`.
    #[prost(uint64, tag = "2")]
    pub version: u64,
    /// The document's `_seq_no`: the position of its last write among all writes to the index.
    #[prost(uint64, tag = "3")]
    pub seq_no: u64,
    /// The document's `_source`, exactly as it was sent.
    #[prost(string, tag = "4")]
    pub source: String,
}

/// Creates an empty index for mapped documents in an existing folder.
pub fn create_index(folder: &Path) -> Result<()> {
    // Sources are small and similar, so they compress well only in blocks of many. A fetch
    // decompresses one block.
    let settings = IndexSettings {
        docstore_compression: Compressor::Lz4,
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: 16 << 10,
        ..IndexSettings::default()
    };
    crate::directory::create(folder, settings)
}

/// Returns the operation that deletes the document with this `_id`.
pub fn deletion(id: &str) -> Operation {
    Operation::Delete(id_term(id))
}

/// Returns the term of an `_id`.
pub fn id_term(id: &str) -> Term {
    Term::from_field_text(FIELDS.key, id)
}

/// Returns the term for `text` in a mapped field. The text of a boolean comes from
/// [`boolean_term`].
pub fn term(field_number: u32, text: &str) -> Term {
    Term::from_field_text(FIELDS.mapped_terms, &format!("{}{text}", term_prefix(field_number)))
}

/// Returns the character that all terms of a field start with.
pub fn term_prefix(field_number: u32) -> char {
    // A mapping has far fewer fields than there are characters before the surrogates.
    char::from_u32(field_number).unwrap_or(char::MAX)
}

/// Returns the text of a boolean's term.
pub fn boolean_term(value: bool) -> &'static str {
    if value { "T" } else { "F" }
}

/// Returns the name of a field's column.
pub fn column_name(field_number: u32) -> String {
    format!("mapped_columns.{field_number}")
}
