//! The interface through which the gateway's code tools query the index of a folder.
//!
//! An [`Engine`] opens a folder's [`FolderIndex`]. The index finds candidate files, by a
//! [`FileSelector`] or a [`PassageQuery`] and within a [`FileFilter`], and fetches their records by
//! [`FileKey`]. Ranking rules, verification against the disk and the form of replies are left to
//! the caller.
//!
//! There are two implementations. The gateway's reads tantivy indices in the node's data folder,
//! and the one in `xerj-opensearch` queries an OpenSearch or Elasticsearch cluster. Both score
//! passages with [`scoring`].

mod filter;
mod overview;
mod passages;
pub mod scoring;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use tantivy::{DocAddress, TantivyError};
use xerj_proto::{FileNote, Folder, Stamp};

use crate::datasets::TableRecord;
pub use crate::lookup::filter::{FileFilter, FileSelector, PathPattern, TrigramQuery, composed};
pub use crate::lookup::overview::{Directory, Overview};
pub use crate::lookup::passages::{
    Candidates, FileCandidate, NearPassage, PassageCandidate, PassageCounts, PassageQuery,
    TermMatch, WeightedTerm,
};
use crate::{FileRecord, FormatError, NoteRecord, Snapshot};

/// A result with an [`EngineError`].
pub type Result<T> = std::result::Result<T, EngineError>;

/// The reason why a lookup failed.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The index cannot be read.
    #[error(transparent)]
    Storage(#[from] FormatError),
    /// The lookup was cancelled or refused.
    #[error(transparent)]
    Refused(#[from] xerj_proto::fault::Fault),
}

/// A search engine that holds the indices of folders. Its methods and those of its indices block.
pub trait Engine: Send + Sync {
    /// Opens the index of `folder`, at the folder's generation or a later one.
    fn open(&self, folder: &Folder) -> Result<Arc<dyn FolderIndex>>;
}

/// The index of one folder. With the embedded engine, it does not change while it is held.
pub trait FolderIndex: Send + Sync {
    /// Returns the tantivy index on which `_search` plans its queries. For a cluster, that index is
    /// empty.
    fn snapshot(&self) -> Arc<Snapshot>;

    /// Returns the tables of the folder, in walk order.
    fn tables(&self) -> Result<Vec<TableRecord>>;

    /// Returns the tables of some files, without reading those of any other.
    fn tables_of(&self, paths: &[&str]) -> Result<Vec<TableRecord>>;

    /// Counts the passages that contain each term. The terms come from [`crate::analysis::stems`].
    fn passage_counts(&self, terms: &[&str]) -> Result<PassageCounts>;

    /// Returns the files with the best-scoring passages, among those that pass the filter.
    fn passages(&self, query: &PassageQuery<'_>, filter: &FileFilter) -> Result<Candidates>;

    /// Returns the `count` passages whose vectors are nearest to that of `question`, nearest first.
    /// The result is empty with the lexical embedder. An error says why the embedder or the vectors
    /// could not be used.
    fn nearest_passages(
        &self,
        question: &str,
        count: usize,
        filter: &FileFilter,
    ) -> std::result::Result<Vec<NearPassage>, String>;

    /// Returns the files that match both the selector and the filter, in walk order.
    fn files(&self, selector: FileSelector<'_>, filter: &FileFilter) -> Result<Vec<FileEntry>>;

    /// Returns whether any indexed path is `scope` or lies under it.
    fn contains_path(&self, scope: &str) -> Result<bool>;

    /// Returns the stamp of a file, which identifies the version that is indexed.
    fn stamp(&self, path: &str) -> Result<Option<Stamp>>;

    /// Returns the defined names, in lower case, that start with `name` or are within a small edit
    /// distance of it.
    fn similar_names(&self, name: &str) -> Result<Vec<String>>;

    /// Returns lower-case words of the files' texts and paths that match a pattern from
    /// [`crate::analysis::WordForms`]. If very many match, some are left out.
    fn words_matching(&self, pattern: &str) -> Result<BTreeSet<String>>;

    /// Returns up to `count` files whose text has a lower-case word.
    fn files_with_word(&self, word: &str, count: usize) -> Result<Vec<FileKey>>;

    /// Counts the files that use and that define each name. Deleted files are counted until a merge
    /// removes them.
    fn name_counts(&self, names: &[&str]) -> Result<Vec<NameCounts>>;

    /// Counts the files that have each import term (see
    /// [`xerj_proto::uses::import_terms_of_file`]).
    fn import_counts(&self) -> Result<HashMap<String, u64>>;

    /// Summarises the files that pass the filter. The overview lists at least `code_files` files of
    /// code, if there are so many.
    fn overview(&self, filter: &FileFilter, _code_files: usize) -> Result<Overview> {
        Overview::by_listing(self, filter)
    }

    /// Returns the languages of the indexed files.
    fn languages(&self) -> Result<Vec<String>>;

    /// Fetches the record of a file.
    fn file(&self, key: FileKey) -> Result<FileRecord>;

    /// Fetches only the text that patterns are matched against, which may be quicker than
    /// [`Self::file`].
    fn text(&self, key: FileKey) -> Result<PartText> {
        Ok(PartText::of(&self.file(key)?)?)
    }

    /// Returns the keys of the [retired records](crate::links), which [`Self::file`] can fetch.
    /// With a `term`, only the records with a link or an import that has this term are returned.
    fn retired_files(&self, term: Option<&str>) -> Result<Vec<FileKey>>;

    /// Returns the note that says why a file is not indexed, or not indexed in full.
    fn note(&self, path: &str) -> Result<Option<FileNote>>;

    /// Returns a page of the notes on files that are not indexed in full, and the total number of
    /// notes.
    fn notes(&self, page: Range<usize>) -> Result<(Vec<NoteRecord>, u64)>;
}

/// Identifies a file, or one part of a very large file. A key is valid only for the [`FolderIndex`]
/// that returned it.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct FileKey(pub u64);

/// A file that [`FolderIndex::files`] has selected.
#[derive(Clone, Debug)]
pub struct FileEntry {
    /// The key by which to fetch the file.
    pub key: FileKey,
    /// The file's path, relative to the indexed folder.
    pub path: String,
}

/// The original text of a file, or of one part of a very large file.
#[derive(Debug, Default)]
pub struct PartText {
    /// The number of the part, counted from 0.
    pub part: u32,
    /// The line on which the text starts.
    pub first_line: u32,
    /// The text, including any markup.
    pub text: String,
    /// The value of the file's `ax_format` field.
    pub format: String,
}

impl PartText {
    /// Decompresses the text of a record.
    pub fn of(record: &FileRecord) -> crate::Result<Self> {
        Ok(Self {
            part: record.part,
            first_line: record.first_line,
            text: record.original_text()?,
            format: record.format.clone(),
        })
    }
}

/// The numbers of files that use and that define a name.
#[derive(Clone, Copy, Debug)]
pub struct NameCounts {
    /// The number of files that use the name.
    pub used_in: u64,
    /// The number of files that define the name.
    pub defined_in: u64,
}

/// Returns the maximum edit distance at which another name counts as similar to `name`.
pub fn max_edit_distance(name: &str) -> u8 {
    if name.len() > 5 { 2 } else { 1 }
}

impl From<DocAddress> for FileKey {
    fn from(address: DocAddress) -> Self {
        Self(u64::from(address.segment_ord) << 32 | u64::from(address.doc_id))
    }
}

impl From<FileKey> for DocAddress {
    fn from(key: FileKey) -> Self {
        Self::new((key.0 >> 32) as u32, key.0 as u32)
    }
}

impl From<TantivyError> for EngineError {
    fn from(error: TantivyError) -> Self {
        Self::Storage(error.into())
    }
}
