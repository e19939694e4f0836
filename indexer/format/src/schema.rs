//! The fields of an index, and the kinds of document that share them.

use std::path::Path;
use std::sync::LazyLock;

use tantivy::schema::{
    FAST, Field, IndexRecordOption, NumericOptions, STORED, Schema, SchemaBuilder,
    TextFieldIndexing, TextOptions,
};
use tantivy::store::Compressor;
use tantivy::{IndexSettings, Term};
use xerj_proto::NoteKind;

use crate::Result;
use crate::analysis::Analyser;

/// The fields of every index.
pub static FIELDS: LazyLock<Fields> = LazyLock::new(Fields::new);

/// The names of the fields that are read as columns.
pub mod column {
    /// [`Fields::stat`](super::Fields::stat).
    pub const STAT: &str = "stat";
    /// [`Fields::content`](super::Fields::content).
    pub const CONTENT: &str = "content";
    /// [`Fields::ordinal`](super::Fields::ordinal).
    pub const ORDINAL: &str = "ordinal";
    /// [`Fields::path`](super::Fields::path).
    pub const PATH: &str = "path";
    /// [`Fields::meaning`](super::Fields::meaning).
    pub const MEANING: &str = "meaning";
    /// [`Fields::sieve`](super::Fields::sieve).
    pub const SIEVE: &str = "sieve";
    /// [`Fields::format`](super::Fields::format).
    pub const FORMAT: &str = "format";
    /// [`Fields::symbol_count`](super::Fields::symbol_count).
    pub const SYMBOL_COUNT: &str = "symbol_count";
    /// [`Fields::language`](super::Fields::language).
    pub const LANGUAGE: &str = "language";
}

/// What a document stands for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Kind {
    /// The stamp of a path. It stands apart so that a file that was only touched keeps the rest.
    Entry,
    /// The text of a file, or one part of a very large one.
    File,
    /// A passage. A file's passages follow its document directly, also after merges.
    Passage,
    /// A document with a [mapping of its own](crate::mapped).
    Document,
    /// The [links](crate::links) that a file has ceased to have.
    Retired,
    /// A table's description, from which [datasets](crate::datasets) are formed.
    Table,
    /// A row of a table.
    Row,
    /// Why a file is not indexed in full.
    Note(NoteKind),
}

impl Kind {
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

    /// The term that all documents of this kind have.
    pub fn term(self) -> Term {
        Term::from_field_u64(FIELDS.kind, self.code())
    }
}

/// tantivy's handles of the fields.
pub struct Fields {
    /// All of them.
    pub schema: Schema,

    /// Every document: its [`Kind`].
    pub kind: Field,
    /// Every document: the terms by which it is deleted, or a retired record is found.
    pub key: Field,
    /// Every document: how far a passage stands behind its file or a row within its table, a
    /// mapped one's `_seq_no`, or 0.
    pub ordinal: Field,
    /// All but entries and passages: the only stored field.
    pub record: Field,

    /// Entries: the path, spelt so that terms sort in walk order.
    pub entry: Field,
    /// Entries: the hash of the file's metadata.
    pub stat: Field,
    /// Entries: the hash of the file's bytes.
    pub content: Field,
    /// Notes: the kind and the path, in the order of listings.
    pub note: Field,

    /// Files: `ax_path`.
    pub path: Field,
    /// Files: `ax_format`.
    pub format: Field,
    /// Files: `language`.
    pub language: Field,
    /// Files: `title`.
    pub title: Field,
    /// Files: `body`.
    pub body: Field,
    /// Files: `defs`.
    pub defs: Field,
    /// Files: `symbol_count`.
    pub symbol_count: Field,
    /// Files: each distinct trigram of the text.
    pub trigrams: Field,
    /// Large files: what [`may_hold`](crate::analysis::may_hold) asks.
    pub sieve: Field,
    /// Files: the stems of the words in the path.
    pub path_words: Field,
    /// Files: the terms of its [uses](xerj_proto::uses) and of its [links](crate::links).
    pub references: Field,

    /// Passages: the stems of the text.
    pub passage: Field,
    /// Passages: the stems of the names that it defines, or of its heading.
    pub names: Field,

    /// Mapped documents and rows: the terms of all their fields.
    pub mapped_terms: Field,
    /// Mapped documents and rows: values and lengths, by the number of their field.
    pub mapped_columns: Field,
    /// Files and passages: the [key](crate::meaning) of their vector.
    pub meaning: Field,
}

impl Fields {
    fn new() -> Self {
        use IndexRecordOption::{Basic, WithFreqs, WithFreqsAndPositions};
        let mut builder = Schema::builder();
        let b = &mut builder;
        let exact = || indexed(Analyser::Keyword, Basic);
        let keyword = || exact() | FAST;
        Self {
            kind: b.add_u64_field("kind", NumericOptions::default().set_indexed()),
            key: b.add_text_field("key", exact()),
            ordinal: b.add_u64_field(column::ORDINAL, FAST),
            record: b.add_bytes_field("record", STORED),
            entry: b.add_text_field("entry", exact()),
            stat: b.add_u64_field(column::STAT, FAST),
            content: b.add_u64_field(column::CONTENT, FAST),
            note: b.add_text_field("note", exact()),
            path: b.add_text_field(column::PATH, keyword()),
            format: b.add_text_field(column::FORMAT, keyword()),
            language: b.add_text_field(column::LANGUAGE, keyword()),
            title: b.add_text_field("title", indexed(Analyser::Words, WithFreqsAndPositions)),
            body: b.add_text_field("body", indexed(Analyser::Words, WithFreqsAndPositions)),
            defs: b.add_text_field("defs", indexed(Analyser::Names, WithFreqsAndPositions)),
            symbol_count: b.add_i64_field(column::SYMBOL_COUNT, FAST),
            trigrams: b.add_text_field("trigrams", indexed(Analyser::Trigrams, Basic)),
            sieve: b.add_bytes_field(column::SIEVE, FAST),
            path_words: b.add_text_field("path_words", indexed(Analyser::Stems, WithFreqs)),
            references: b.add_text_field("references", exact()),
            passage: b.add_text_field("passage", indexed(Analyser::Stems, WithFreqs)),
            names: b.add_text_field("names", indexed(Analyser::Stems, WithFreqs)),
            mapped_terms: b
                .add_text_field("mapped_terms", indexed(Analyser::Packed, WithFreqsAndPositions)),
            mapped_columns: b.add_json_field("mapped_columns", FAST),
            meaning: b.add_u64_field(column::MEANING, FAST),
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

/// Makes an empty index in a folder that exists.
pub fn create_index(folder: &Path) -> Result<()> {
    // Records hold their text and their symbols compressed apart, so that reading one does not
    // cost the other. Small blocks keep a read from copying its neighbours. LZ4 is for rows,
    // which are small and alike, and costs the other records little more than a copy.
    let settings = IndexSettings {
        docstore_compression: Compressor::Lz4,
        docstore_compress_dedicated_thread: false,
        docstore_blocksize: 4096,
        ..IndexSettings::default()
    };
    crate::directory::create(folder, settings)
}

/// Spells a path so that byte order is walk order.
pub fn sort_key(path: &str) -> String {
    path.replace('/', "\0")
}

/// The inverse of [`sort_key`].
pub fn path_of(sort_key: &str) -> String {
    sort_key.replace('\0', "/")
}

/// The sort keys of a path and of everything under it.
pub fn sort_keys_within(scope: &str) -> std::ops::Range<String> {
    if scope.is_empty() {
        return String::new()..char::MAX.to_string().repeat(2);
    }
    let key = sort_key(scope);
    let end = format!("{key}\u{1}");
    key..end
}
