//! The interface between the routes and the storage that holds the indices.
//!
//! [`Backend`] has two implementations: `embedded` reads local tantivy indices, and `opensearch`
//! uses a cluster. A backend provides a [`Searcher`] for `_search`, a [`DocumentReader`] for reads
//! by id, and an [`Engine`] for the code tools. Nothing else in the gateway knows which backend is
//! in use. Calls to a backend block, so they must not run on the threads that serve connections.

mod embedded;
mod opensearch;

use std::sync::Arc;
use std::time::Duration;

use xerj_elastic::reader::StoredDocument;
use xerj_elastic::search::{SearchContext, SearchRequest, SearchResponse};
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::damage::Damage;
use xerj_format::layout::Layout;
use xerj_format::lookup::Engine;
use xerj_format::mapped::DocumentRecord;
use xerj_proto::{MappedIndex, Settings};

use crate::catalogue::ResolvedIndex;
use crate::error::Result;

/// Read access to the node's indices.
pub(crate) trait Backend: Send + Sync {
    /// Returns the interface through which the code tools read folders.
    fn engine(&self) -> &dyn Engine;

    /// Returns whether other nodes can change the catalogue too.
    fn is_shared(&self) -> bool;

    /// Returns any damage that this gateway has found in an index. The indexer may not know of it
    /// yet.
    fn damage(&self, index_id: u64) -> Option<Damage>;

    /// Opens the last commit of a mapped index, from which a reader can be built.
    fn snapshot(&self, index: &MappedIndex) -> Result<Arc<Snapshot>>;

    /// Returns a searcher for `indices`. With `keep_alive`, the searcher is a point in time: it
    /// keeps showing the indices as they are now for at least that long.
    fn searcher(
        &self,
        indices: &[ResolvedIndex],
        keep_alive: Option<Duration>,
    ) -> Result<Arc<dyn Searcher>>;

    fn documents(&self, index: &ResolvedIndex) -> Result<Box<dyn DocumentReader>>;

    fn size(&self, index: &ResolvedIndex) -> Result<IndexSize>;
}

/// Runs searches. Each search covers those of the searcher's indices for which its
/// [`SearchContext`] has a reader.
pub(crate) trait Searcher: Send + Sync {
    /// Returns whether the backend supports search by vector.
    fn has_vectors(&self) -> bool;

    fn search(
        &self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
    ) -> xerj_proto::fault::Result<SearchResponse>;

    /// Starts a scroll, and returns its first page and a cursor for the remaining pages.
    fn scroll(
        self: Arc<Self>,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        keep_alive: Duration,
    ) -> xerj_proto::fault::Result<(SearchResponse, Box<dyn ScrollCursor>)>;
}

/// The position of an open scroll.
pub(crate) trait ScrollCursor: Send {
    /// Returns the next page, which is empty at the end. If `keep_alive` is `None`, the previous
    /// value still applies.
    fn next(
        &mut self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        keep_alive: Option<Duration>,
    ) -> xerj_proto::fault::Result<SearchResponse>;
}

/// Reads the documents of one index, as they were at its last refresh.
pub(crate) trait DocumentReader: Send + Sync {
    fn find(&self, id: &str) -> Result<Option<StoredDocument>>;

    /// Calls `visit` on up to `limit` documents of a mapped index. If `term_filter` gives a field
    /// and a term, only the documents with that term are visited.
    fn visit(
        &self,
        term_filter: Option<(&str, &str)>,
        limit: usize,
        visit: &mut dyn FnMut(DocumentRecord) -> Result<()>,
    ) -> Result<()>;
}

/// The size of an index at its last refresh.
#[derive(Default)]
pub(crate) struct IndexSize {
    pub(crate) documents: u64,
    /// The number of deleted documents whose space has not been reclaimed by a merge yet.
    pub(crate) deleted: u64,
    pub(crate) segments: u64,
    pub(crate) bytes: u64,
    /// The part of `bytes` that vector stores take.
    pub(crate) vector_bytes: u64,
}

/// Opens the backend that the node's settings select.
pub(crate) fn open(
    settings: &Settings,
    layout: &Layout,
    embedder: &Embedder,
) -> anyhow::Result<Arc<dyn Backend>> {
    Ok(match &settings.backend {
        Some(settings) => Arc::new(opensearch::OpenSearchBackend::new(settings, embedder.clone())?),
        None => Arc::new(embedded::EmbeddedBackend::new(layout.clone(), embedder.clone())),
    })
}
