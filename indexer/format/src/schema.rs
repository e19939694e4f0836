//! The tantivy schema that every index has, and the kinds of document that share it.
//!
//! Field and column names are stored in each index, so they cannot change.

use std::path::Path;
use std::sync::LazyLock;

use tantivy::schema::{
    FAST, Field, IndexRecordOption, NumericOptions, STORED, Schema, SchemaBuilder,
    TextFieldIndexing, TextOptions,
};
use tantivy::store::Compressor;
use tantivy::{IndexSettings, Term};
use xerj_proto::FileNoteKind;

use crate::Result;
use crate::analysis::Analyser;

/// The fields of every index.
pub static FIELDS: LazyLock<Fields> = LazyLock::new(|| Fields::new(IndexRecordOption::WithFreqs));

/// The schema of format 2, in which `body` has positions. Its fields have the same ids.
pub(crate) static FORMAT_2_SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Fields::new(IndexRecordOption::WithFreqsAndPositions).schema);

/// The names of the fields that are read as columns.
pub mod column {
    /// The column of [`Fields::stat`](super::Fields::stat).
    pub const STAT: &str = "stat";
    /// The column of [`Fields::content`](super::Fields::content).
    pub const CONTENT: &str = "content";
    /// The column of [`Fields::ordinal`](super::Fields::ordinal).
    pub const ORDINAL: &str = "ordinal";
    /// The column of [`Fields::path`](super::Fields::path).
    pub const PATH: &str = "path";
    /// The column of [`Fields::embedding_key`](super::Fields::embedding_key).
    pub const EMBEDDING_KEY: &str = "meaning";
    /// The column of [`Fields::bloom_filter`](super::Fields::bloom_filter).
    pub const BLOOM_FILTER: &str = "sieve";
    /// The column of [`Fields::format`](super::Fields::format).
    pub const FORMAT: &str = "format";
    /// The column of [`Fields::symbol_count`](super::Fields::symbol_count).
    pub const SYMBOL_COUNT: &str = "symbol_count";
    /// The column of [`Fields::language`](super::Fields::language).
    pub const LANGUAGE: &str = "language";
}

/// The kind of thing that a tantivy document represents.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum DocumentKind {
    /// The stamp of a path: the hashes of the file's metadata and content. It is a separate
    /// document so that a file whose metadata alone has changed keeps its other documents.
    Entry,
    /// The text of a file, or one part of a very large one.
    File,
    /// A passage of a file. A file's passages directly follow its document, even after merges.
    Passage,
    /// A [mapped document](crate::mapped) of the document API.
    Document,
    /// A retired record, which holds the [links](crate::links) that a file no longer has.
    Retired,
    /// A table's description, from which [datasets](crate::datasets) are formed.
    Table,
    /// A row of a table.
    Row,
    /// A note that says why a file is not indexed in full.
    Note(FileNoteKind),
}

impl DocumentKind {
    pub(crate) fn code(self) -> u64 {
        match self {
            Self::Entry => 0,
            Self::File => 1,
            Self::Passage => 2,
            Self::Document => 3,
            Self::Retired => 4,
            Self::Table => 5,
            Self::Row => 6,
            Self::Note(kind) => 100 + kind as u64,
        }
    }

    /// Returns the term that all documents of this kind have.
    pub fn term(self) -> Term {
        Term::from_field_u64(FIELDS.kind, self.code())
    }
}

/// The handles of the schema's fields.
pub struct Fields {
    /// The schema that the fields belong to.
    pub schema: Schema,

    /// The [`DocumentKind`] of every document.
    pub kind: Field,
    /// The terms by which a document is deleted, or by which a retired record is found.
    pub key: Field,
    /// A number that every document has: a passage's distance from its file's document, a row's
    /// offset in its table, a mapped document's `_seq_no`, or else 0.
    pub ordinal: Field,
    /// The encoded record, which is the only stored field. Entries and passages have none.
    pub record: Field,

    /// An entry's path as a [`sort_key`], so that the terms sort in walk order.
    pub entry: Field,
    /// An entry's hash of the file's metadata.
    pub stat: Field,
    /// An entry's hash of the file's bytes.
    pub content: Field,
    /// A note's kind followed by its path, so that the terms sort in the order of listings.
    pub note: Field,

    /// A file's `ax_path`.
    pub path: Field,
    /// A file's `ax_format`.
    pub format: Field,
    /// A file's `language`.
    pub language: Field,
    /// A file's `title`.
    pub title: Field,
    /// A file's `body`. It has no positions, so phrases are matched against the stored text.
    pub body: Field,
    /// A file's `defs`.
    pub defs: Field,
    /// A file's `symbol_count`.
    pub symbol_count: Field,
    /// The distinct trigrams, underscore grams and punctuation pairs of a file's text.
    pub trigrams: Field,
    /// The Bloom filter of a large file, which [`crate::analysis::bloom_filter_may_contain`] reads.
    pub bloom_filter: Field,
    /// The stems of the words in a file's path.
    pub path_words: Field,
    /// The terms of a file's [uses](xerj_proto::uses) and [links](crate::links), except those that
    /// are [shared with `body`](is_shared_with_body).
    pub references: Field,

    /// The stems of a passage's text.
    pub passage: Field,
    /// The stems of the name of a passage's symbol, or of its heading.
    pub names: Field,

    /// The terms of all fields of a mapped document or a row.
    pub mapped_terms: Field,
    /// The column values and text lengths of a mapped document or a row, by field number.
    pub mapped_columns: Field,
    /// The [key](crate::embedding_keys) of the vector of a file or a passage.
    pub embedding_key: Field,
}

impl Fields {
    fn new(body_record: IndexRecordOption) -> Self {
        use IndexRecordOption::{Basic, WithFreqs, WithFreqsAndPositions};
        let mut builder = Schema::builder();

        let exact = || indexed(Analyser::Keyword, Basic);
        let keyword = || exact() | FAST;
        Self {
            kind: builder.add_u64_field("kind", NumericOptions::default().set_indexed()),
            key: builder.add_text_field("key", exact()),
            ordinal: builder.add_u64_field(column::ORDINAL, FAST),
            record: builder.add_bytes_field("record", STORED),
            entry: builder.add_text_field("entry", exact()),
            stat: builder.add_u64_field(column::STAT, FAST),
            content: builder.add_u64_field(column::CONTENT, FAST),
            note: builder.add_text_field("note", exact()),
            path: builder.add_text_field(column::PATH, keyword()),
            format: builder.add_text_field(column::FORMAT, keyword()),
            language: builder.add_text_field(column::LANGUAGE, keyword()),
            title: builder.add_text_field("title", indexed(Analyser::Words, WithFreqsAndPositions)),
            body: builder.add_text_field("body", indexed(Analyser::Words, body_record)),
            defs: builder.add_text_field("defs", indexed(Analyser::Names, WithFreqsAndPositions)),
            symbol_count: builder.add_i64_field(column::SYMBOL_COUNT, FAST),
            trigrams: builder.add_text_field("trigrams", indexed(Analyser::Trigrams, Basic)),
            bloom_filter: builder.add_bytes_field(column::BLOOM_FILTER, FAST),
            path_words: builder.add_text_field("path_words", indexed(Analyser::Stems, WithFreqs)),
            references: builder.add_text_field("references", exact()),
            passage: builder.add_text_field("passage", indexed(Analyser::Stems, WithFreqs)),
            names: builder.add_text_field("names", indexed(Analyser::Stems, WithFreqs)),
            mapped_terms: builder
                .add_text_field("mapped_terms", indexed(Analyser::Packed, WithFreqsAndPositions)),
            mapped_columns: builder.add_json_field("mapped_columns", FAST),
            embedding_key: builder.add_u64_field(column::EMBEDDING_KEY, FAST),
            schema: SchemaBuilder::build(builder),
        }
    }
}

fn indexed(analyser: Analyser, record: IndexRecordOption) -> TextOptions {
    let is_scored_by_length =
        !matches!(analyser, Analyser::Keyword | Analyser::Trigrams | Analyser::Packed);
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(analyser.name())
        .set_index_option(record)
        .set_fieldnorms(is_scored_by_length);
    TextOptions::default().set_indexing_options(indexing)
}

/// Returns whether a term of `references` is left out for a file whose `body` has it too.
///
/// A word with an underscore is in `body` only as a whole, so `body` selects almost the same files.
/// Such names would otherwise be most of the terms of `references`.
pub fn is_shared_with_body(term: &str) -> bool {
    term.contains('_') && term.bytes().all(|byte| byte == b'_' || byte.is_ascii_alphanumeric())
}

/// Creates an empty index for the files of a folder. The directory `folder` must exist.
pub fn create_index(folder: &Path) -> Result<()> {
    crate::directory::create(folder, folder_index_settings())
}

/// Returns the settings of a folder's index.
pub fn folder_index_settings() -> IndexSettings {
    // A record compresses its text and its symbols separately, so that each can be read without the
    // other. Small blocks keep a read from copying neighbouring records. LZ4 is there for rows,
    // which are small and similar, and costs the other records little more than a copy.
    IndexSettings {
        docstore_compression: Compressor::Lz4,
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: 4096,
        ..IndexSettings::default()
    }
}

/// Encodes a path so that byte order is the order in which the walker visits files.
pub fn sort_key(path: &str) -> String {
    path.replace('/', "\0")
}

/// Decodes a [`sort_key`] back into a path.
pub fn path_of(sort_key: &str) -> String {
    sort_key.replace('\0', "/")
}

/// Returns the range of the sort keys of a path and of everything under it.
pub fn sort_keys_within(scope: &str) -> std::ops::Range<String> {
    if scope.is_empty() {
        return String::new()..char::MAX.to_string().repeat(2);
    }
    let key = sort_key(scope);
    let end = format!("{key}\u{1}");
    key..end
}

/// Returns the first character of the terms that notes of this kind have in the `note` field.
pub(crate) fn note_prefix(kind: FileNoteKind) -> char {
    char::from(b'a' + kind as u8)
}

/// Returns the key by which a retired record with this mention term is found. No path starts with
/// an empty component, so it cannot collide with the key of a file.
pub(crate) fn retired_key(term: &str) -> String {
    format!("\0{term}")
}
