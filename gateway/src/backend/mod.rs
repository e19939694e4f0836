//! The seam between the routes and what holds the indices: tantivy, or a cluster. Its calls block.
//!
//! The code tools' part of it is the [`Engine`]. Nothing else in the gateway knows which it is.

mod clustered;
mod embedded;

use std::sync::Arc;
use std::time::Duration;

use xerj_elastic::reader::Stored;
use xerj_elastic::search::{Context, Found, SearchRequest};
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::damage::Damage;
use xerj_format::layout::Layout;
use xerj_format::lookup::Engine;
use xerj_format::mapped::DocumentRecord;
use xerj_proto::{MappedIndex, Settings};

use crate::catalogue::Resolved;
use crate::error::Result;

pub(crate) trait Backend: Send + Sync {
    fn engine(&self) -> &dyn Engine;

    /// Whether other nodes change the catalogue too.
    fn is_shared(&self) -> bool;

    /// The damage that this gateway has met in an index, which the indexer may not know of yet.
    fn damage(&self, index_id: u64) -> Option<Damage>;

    /// What a reader of a mapped index stands on.
    fn snapshot(&self, index: &MappedIndex) -> Result<Arc<Snapshot>>;

    /// With `keep_alive`, it shows the indices as they are now for at least that long.
    fn searcher(
        &self,
        indices: &[Resolved],
        keep_alive: Option<Duration>,
    ) -> Result<Arc<dyn Searcher>>;

    fn documents(&self, index: &Resolved) -> Result<Box<dyn Documents>>;

    fn size(&self, index: &Resolved) -> Result<Size>;
}

/// Searches those of its indices that a context has readers of.
pub(crate) trait Searcher: Send + Sync {
    fn has_vectors(&self) -> bool;

    fn search(
        &self,
        context: &Context<'_>,
        request: &SearchRequest,
    ) -> xerj_proto::fault::Result<Found>;

    /// The first page, and the way to the others.
    fn scroll(
        self: Arc<Self>,
        context: &Context<'_>,
        request: &SearchRequest,
        keep_alive: Duration,
    ) -> xerj_proto::fault::Result<(Found, Box<dyn Pages>)>;
}

pub(crate) trait Pages: Send {
    /// Empty at the end. Without `keep_alive`, the last holds.
    fn next(
        &mut self,
        context: &Context<'_>,
        request: &SearchRequest,
        keep_alive: Option<Duration>,
    ) -> xerj_proto::fault::Result<Found>;
}

/// One index as of its last refresh.
pub(crate) trait Documents: Send + Sync {
    fn find(&self, id: &str) -> Result<Option<Stored>>;

    /// Of a mapped index: all, or those that have a term in a field, up to `most`.
    fn visit(
        &self,
        having: Option<(&str, &str)>,
        most: usize,
        visit: &mut dyn FnMut(DocumentRecord) -> Result<()>,
    ) -> Result<()>;
}

/// As of the last refresh.
#[derive(Default)]
pub(crate) struct Size {
    pub(crate) documents: u64,
    /// Documents whose room a merge has yet to free.
    pub(crate) deleted: u64,
    pub(crate) segments: u64,
    pub(crate) bytes: u64,
    /// The part of `bytes` that vector stores take.
    pub(crate) vector_bytes: u64,
}

pub(crate) fn open(
    settings: &Settings,
    layout: &Layout,
    embedder: &Embedder,
) -> anyhow::Result<Arc<dyn Backend>> {
    Ok(match &settings.backend {
        Some(settings) => Arc::new(clustered::Clustered::new(settings, embedder.clone())?),
        None => Arc::new(embedded::Embedded::new(layout.clone(), embedder.clone())),
    })
}
