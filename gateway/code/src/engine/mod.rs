//! Implements the traits of [`xerj_format::lookup`] on the tantivy indices in the node's own data
//! directory.
//!
//! [`EmbeddedEngine`] opens a read-only snapshot of a folder's index. The snapshot delegates to
//! five modules: `files` selects files, `passages` scores passages with BM25, `vector_search` finds
//! passages by embedding, `term_dictionary` answers questions about names and languages, and
//! `listing_cache` summarises very large folders. `vocabulary` lists the words of a snapshot.

mod files;
mod listing_cache;
mod passages;
mod term_dictionary;
mod vector_search;
mod vocabulary;

use std::collections::{BTreeSet, HashMap};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use xerj_elastic::reader::IndexReader;
use xerj_embedders::client::Embedder;
use xerj_format::datasets::TableRecord;
use xerj_format::layout::Layout;
use xerj_format::lookup::{
    Candidates, Engine, FileEntry, FileFilter, FileKey, FileSelector, FolderIndex, NameCounts,
    NearPassage, Overview, PassageCounts, PassageQuery, Result,
};
use xerj_format::schema::DocumentKind;
use xerj_format::{FileRecord, NoteRecord, Snapshot};
use xerj_proto::fault::check_cancelled;
use xerj_proto::{FileNoteKind, Folder, Stamp};

use self::listing_cache::ListingCache;
use self::vector_search::VectorSearcher;

/// The engine that reads the indexer's tantivy files directly from the node's data directory.
pub struct EmbeddedEngine {
    layout: Layout,
    vector_searcher: Arc<VectorSearcher>,
    listings: Arc<ListingCache>,
}

impl EmbeddedEngine {
    /// Creates an engine for the data directory that `layout` describes. `embedder` embeds queries.
    pub fn new(layout: Layout, embedder: Embedder) -> Self {
        let vector_searcher = Arc::new(VectorSearcher::new(embedder));
        Self { layout, vector_searcher, listings: Arc::new(ListingCache::new()) }
    }
}

impl Engine for EmbeddedEngine {
    fn open(&self, folder: &Folder) -> Result<Arc<dyn FolderIndex>> {
        let snapshot = Snapshot::open(&self.layout.index(folder.index_id))?;
        Ok(Arc::new(EmbeddedIndex {
            index_id: folder.index_id,
            snapshot: snapshot.into(),
            vector_searcher: Arc::clone(&self.vector_searcher),
            listings: Arc::clone(&self.listings),
        }))
    }
}

/// A snapshot of one folder's tantivy index.
struct EmbeddedIndex {
    index_id: u64,
    snapshot: Arc<Snapshot>,
    vector_searcher: Arc<VectorSearcher>,
    listings: Arc<ListingCache>,
}

impl FolderIndex for EmbeddedIndex {
    fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.snapshot)
    }

    fn tables(&self) -> Result<Vec<TableRecord>> {
        Ok(self.snapshot.tables()?)
    }

    fn tables_of(&self, paths: &[&str]) -> Result<Vec<TableRecord>> {
        let mut tables = Vec::new();
        for path in paths {
            tables.extend(self.snapshot.tables_of(path)?);
        }
        Ok(tables)
    }

    fn passage_counts(&self, terms: &[&str]) -> Result<PassageCounts> {
        passages::counts(self.snapshot.searcher(), terms)
    }

    fn passages(&self, query: &PassageQuery<'_>, filter: &FileFilter) -> Result<Candidates> {
        check_cancelled()?;
        passages::candidates(self.snapshot.searcher(), query, filter)
    }

    fn nearest_passages(
        &self,
        query: &str,
        count: usize,
        filter: &FileFilter,
    ) -> std::result::Result<Vec<NearPassage>, String> {
        let reader = IndexReader::for_files("", self.snapshot());
        self.vector_searcher.nearest_passages(
            &reader,
            self.snapshot.searcher(),
            query,
            count,
            filter,
        )
    }

    fn files(&self, selector: FileSelector<'_>, filter: &FileFilter) -> Result<Vec<FileEntry>> {
        check_cancelled()?;
        files::select(self.snapshot.searcher(), selector, filter)
    }

    fn contains_path(&self, scope: &str) -> Result<bool> {
        let mut is_found = false;
        self.snapshot.visit_entries(scope, |_, _| {
            is_found = true;
            ControlFlow::Break(())
        })?;
        Ok(is_found)
    }

    fn stamp(&self, path: &str) -> Result<Option<Stamp>> {
        Ok(self.snapshot.entry(path)?.map(|(_, stamp)| stamp))
    }

    fn similar_names(&self, name: &str) -> Result<Vec<String>> {
        term_dictionary::similar_names(self.snapshot.searcher(), name)
    }

    fn words_matching(&self, pattern: &str) -> Result<BTreeSet<String>> {
        vocabulary::words_matching(&self.snapshot, pattern)
    }

    fn files_with_word(&self, word: &str, count: usize) -> Result<Vec<FileKey>> {
        vocabulary::files_with_word(&self.snapshot, word, count)
    }

    fn name_counts(&self, names: &[&str]) -> Result<Vec<NameCounts>> {
        names
            .iter()
            .map(|name| term_dictionary::name_counts(self.snapshot.searcher(), name))
            .collect()
    }

    fn import_counts(&self) -> Result<HashMap<String, u64>> {
        term_dictionary::import_counts(self.snapshot.searcher())
    }

    fn overview(&self, filter: &FileFilter, code_files: usize) -> Result<Overview> {
        let searcher = self.snapshot.searcher();
        let is_large = searcher.doc_freq(&DocumentKind::File.term())? >= listing_cache::MIN_FILES;
        if is_large && filter.accepts_all() {
            self.listings.overview(self.index_id, searcher, code_files)
        } else {
            Overview::by_listing(self, filter)
        }
    }

    fn languages(&self) -> Result<Vec<String>> {
        term_dictionary::languages(self.snapshot.searcher())
    }

    fn file(&self, key: FileKey) -> Result<FileRecord> {
        check_cancelled()?;
        Ok(self.snapshot.file(key.into())?)
    }

    fn retired_files(&self, term: Option<&str>) -> Result<Vec<FileKey>> {
        Ok(self.snapshot.retired(term)?.into_iter().map(FileKey::from).collect())
    }

    fn note(&self, path: &str) -> Result<Option<xerj_proto::FileNote>> {
        Ok(self.snapshot.note(path)?.map(|record| record.note))
    }

    fn notes(&self, page: Range<usize>) -> Result<(Vec<NoteRecord>, u64)> {
        let kinds = [
            FileNoteKind::Junk,
            FileNoteKind::TextOnly,
            FileNoteKind::Remark,
            FileNoteKind::PrivateKey,
            FileNoteKind::Binary,
            FileNoteKind::SecretStore,
            FileNoteKind::UnreadArchive,
        ];
        let total = kinds
            .into_iter()
            .map(|kind| self.snapshot.count(DocumentKind::Note(kind)))
            .sum::<xerj_format::Result<u64>>()?;
        Ok((self.snapshot.notes(None, page)?, total))
    }
}
