//! The seam between xerj's gateway and the engine that holds its indices.
//!
//! An [`Engine`] opens a folder's [`Index`], which gives candidates and fetches by key. Ranking
//! rules, verification and the shape of replies sit above it. [`Embedded`] is tantivy on the
//! node's own data folder, and [`Clustered`] is OpenSearch or Elasticsearch.

mod filter;
mod passages;
pub mod scoring;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use tantivy::{DocAddress, TantivyError};
use xerj_proto::{Folder, Note, Stamp};

use crate::datasets::TableRecord;
pub use crate::lookup::filter::{Filter, PathPattern, Selector, TrigramQuery, composed};
pub use crate::lookup::passages::{
    Candidates, FileCandidate, NearPassage, PassageCandidate, PassageCounts, PassageQuery, Weighted,
};
use crate::{FileRecord, FormatError, NoteRecord, Snapshot};

/// A result with an [`EngineError`].
pub type Result<T> = std::result::Result<T, EngineError>;

/// Why an index gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The index cannot be read.
    #[error(transparent)]
    Storage(#[from] FormatError),
    /// The work was stopped, or cannot be done.
    #[error(transparent)]
    Refused(#[from] xerj_proto::fault::Fault),
}

/// Holds indices. Its calls, and theirs, block.
pub trait Engine: Send + Sync {
    /// The folder's index, at least as new as the folder's generation.
    fn open(&self, folder: &Folder) -> Result<Arc<dyn Index>>;
}

/// One folder's index. An embedded one does not change for as long as it is held.
pub trait Index: Send + Sync {
    /// The tantivy index that `_search` plans its queries on. That of a cluster has no documents.
    fn snapshot(&self) -> Arc<Snapshot>;

    /// Its tables, in walk order.
    fn tables(&self) -> Result<Vec<TableRecord>>;

    /// How common terms from [`crate::analysis::stems`] are among passages.
    fn passage_counts(&self, terms: &[&str]) -> Result<PassageCounts>;

    /// Of the files that pass the filter, those with the best passages.
    fn passages(&self, query: &PassageQuery<'_>, filter: &Filter) -> Result<Candidates>;

    /// The passages that a real embedder puts nearest to a question, the nearest first; none with
    /// the lexical one. The error says why the embedder or the vectors could not be used.
    fn near_passages(
        &self,
        question: &str,
        count: usize,
        filter: &Filter,
    ) -> std::result::Result<Vec<NearPassage>, String>;

    /// The files that pass both, in walk order.
    fn files(&self, selector: Selector<'_>, filter: &Filter) -> Result<Vec<FileEntry>>;

    /// Whether any path that the index knows is `scope` or lies under it.
    fn holds(&self, scope: &str) -> Result<bool>;

    /// Which version of a file the index has.
    fn stamp(&self, path: &str) -> Result<Option<Stamp>>;

    /// Defined names, in lower case, that are spelt almost like `name` or start with it.
    fn close_names(&self, name: &str) -> Result<Vec<String>>;

    /// In how many files each name is used and defined. Deleted files count until they are merged away.
    fn name_counts(&self, names: &[&str]) -> Result<Vec<NameCounts>>;

    /// For each term of [`xerj_proto::uses::import_terms_of_file`], how many files have it.
    fn import_counts(&self) -> Result<HashMap<String, u64>>;

    /// The languages that its files are in.
    fn languages(&self) -> Result<Vec<String>>;

    /// Fetches a file.
    fn file(&self, key: FileKey) -> Result<FileRecord>;

    /// The [retired records](crate::links), to be fetched as files: all, or those with a
    /// link or an import that has this term.
    fn retired_files(&self, term: Option<&str>) -> Result<Vec<FileKey>>;

    /// Why this file is not indexed, or not in full.
    fn note(&self, path: &str) -> Result<Option<Note>>;

    /// A page of the reasons why files are not indexed in full, and how many there are.
    fn notes(&self, page: Range<usize>) -> Result<(Vec<NoteRecord>, u64)>;
}

/// Names a file, or one part of a very large one, to the [`Index`] that gave it out.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct FileKey(pub u64);

/// A file that was selected.
#[derive(Clone, Debug)]
pub struct FileEntry {
    /// To fetch it by.
    pub key: FileKey,
    /// Relative to its folder.
    pub path: String,
}

/// How widespread a name is.
#[derive(Clone, Copy, Debug)]
pub struct NameCounts {
    /// Files that use it.
    pub used_in: u64,
    /// Files that define it.
    pub defined_in: u64,
}

/// How many edits may lie between `name` and a name that is close to it.
pub fn edits_allowed(name: &str) -> u8 {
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
