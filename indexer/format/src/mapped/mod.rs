//! Documents that bring a mapping of their own.
//!
//! A tantivy schema cannot grow, so all their fields share two of its fields. The terms are in
//! `mapped_terms`, each behind one character for the number of its field. Each field also has a
//! column in `mapped_columns`: its numbers, its keywords, or how many tokens its text has. Numbers
//! have no terms, since a scan of their column is quick.

mod analysed;
mod files_mapping;
pub(crate) mod packed_terms;
mod stored;

use std::path::Path;

use prost::Message;
use tantivy::store::Compressor;
use tantivy::{IndexSettings, Term};

pub use self::analysed::Analysed;
pub use self::files_mapping::files_mapping;
pub use self::stored::{source_files, stored_documents};
use crate::Result;
use crate::documents::Operation;
use crate::schema::FIELDS;

/// The number under which `_id` has its column. A mapping numbers its fields from 1.
pub const ID_COLUMN: u32 = 0;

/// What is stored with a document.
#[derive(Clone, PartialEq, Message)]
pub struct DocumentRecord {
    /// `_id`.
    #[prost(string, tag = "1")]
    pub id: String,
    /// `_version`.
    #[prost(uint64, tag = "2")]
    pub version: u64,
    /// `_seq_no`: the place of its write among all writes to the index.
    #[prost(uint64, tag = "3")]
    pub seq_no: u64,
    /// `_source`, as it was sent.
    #[prost(string, tag = "4")]
    pub source: String,
}

/// Makes an empty index for such documents in a folder that exists.
pub fn create_index(folder: &Path) -> Result<()> {
    // Sources are small and alike, so they compress only in company. A fetch unpacks one block.
    let settings = IndexSettings {
        docstore_compression: Compressor::Lz4,
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: 16 << 10,
        ..IndexSettings::default()
    };
    crate::directory::create(folder, settings)
}

/// Deletes the document with this `_id`.
pub fn deletion(id: &str) -> Operation {
    Operation::Delete(id_term(id))
}

/// The term of an `_id`.
pub fn id_term(id: &str) -> Term {
    Term::from_field_text(FIELDS.key, id)
}

/// A term of a field. A boolean's are [`boolean_term`]s.
pub fn term(field_number: u32, text: &str) -> Term {
    Term::from_field_text(FIELDS.mapped_terms, &format!("{}{text}", term_prefix(field_number)))
}

/// What all terms of a field start with.
pub fn term_prefix(field_number: u32) -> char {
    // A mapping has far fewer fields than there are characters before the surrogates.
    char::from_u32(field_number).unwrap_or(char::MAX)
}

/// The text of a boolean's term.
pub fn boolean_term(value: bool) -> &'static str {
    if value { "T" } else { "F" }
}

/// The name of a field's column.
pub fn column_name(field_number: u32) -> String {
    format!("mapped_columns.{field_number}")
}
