//! The default backend, which reads tantivy indices from the node's own data directory.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use xerj_elastic::reader::{IndexReader, StoredDocument};
use xerj_elastic::search::{Scroll, SearchContext, SearchRequest, SearchResponse};
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::damage::{self, Damage};
use xerj_format::embedding_keys::stores_folder;
use xerj_format::layout::Layout;
use xerj_format::lookup::Engine;
use xerj_format::mapped::{DocumentRecord, boolean_term, term};
use xerj_format::schema::DocumentKind;
use xerj_mapping::FieldType;
use xerj_proto::MappedIndex;

use super::{Backend, DocumentReader, IndexSize, ScrollCursor, Searcher};
use crate::catalogue::{IndexKind, ResolvedIndex};
use crate::error::Result;

pub(super) struct EmbeddedBackend {
    engine: xerj_code::engine::EmbeddedEngine,
    layout: Layout,
}

/// The embedded backend's searcher. It needs no state, because each reader in a search's context
/// already holds one commit of its index.
struct EmbeddedSearcher;

/// Reads documents from one commit of an index.
struct CommitReader {
    reader: IndexReader,
    /// The snapshot that `visit` scans. Only a mapped index has one.
    snapshot: Option<Arc<Snapshot>>,
}

impl EmbeddedBackend {
    pub(super) fn new(layout: Layout, embedder: Embedder) -> Self {
        Self { engine: xerj_code::engine::EmbeddedEngine::new(layout.clone(), embedder), layout }
    }
}

impl Backend for EmbeddedBackend {
    fn engine(&self) -> &dyn Engine {
        &self.engine
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn damage(&self, index_id: u64) -> Option<Damage> {
        damage::found_in(&self.layout.index(index_id))
    }

    fn snapshot(&self, index: &MappedIndex) -> Result<Arc<Snapshot>> {
        Ok(Arc::new(Snapshot::open(&self.layout.index(index.index_id))?))
    }

    fn searcher(&self, _: &[ResolvedIndex], _: Option<Duration>) -> Result<Arc<dyn Searcher>> {
        Ok(Arc::new(EmbeddedSearcher))
    }

    fn documents(&self, index: &ResolvedIndex) -> Result<Box<dyn DocumentReader>> {
        let snapshot = index.kind.mapped().map(|handle| handle.snapshot()).transpose()?;
        Ok(Box::new(CommitReader { reader: index.reader()?, snapshot }))
    }

    fn size(&self, index: &ResolvedIndex) -> Result<IndexSize> {
        let size_on_disk = || size_on_disk(&self.layout.index(index.kind.index_id()));
        Ok(match &index.kind {
            IndexKind::Folder(handle) => IndexSize {
                documents: handle.folder.totals.as_ref().map_or(0, |totals| totals.records),
                deleted: 0,
                ..size_on_disk()
            },
            // A dataset's rows are stored in its folder's index, so their bytes count there.
            IndexKind::Dataset(dataset) => {
                IndexSize { documents: dataset.entry().row_count, ..IndexSize::default() }
            }
            IndexKind::Mapped(handle) => {
                let snapshot = handle.snapshot()?;
                let (documents, deleted) = snapshot.live_and_deleted();
                IndexSize {
                    documents,
                    deleted,
                    segments: snapshot.segment_states().len() as u64,
                    ..size_on_disk()
                }
            }
        })
    }
}

impl Searcher for EmbeddedSearcher {
    fn has_vectors(&self) -> bool {
        true
    }

    fn search(
        &self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
    ) -> xerj_proto::fault::Result<SearchResponse> {
        xerj_elastic::search::search(context, request)
    }

    fn scroll(
        self: Arc<Self>,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        _: Duration,
    ) -> xerj_proto::fault::Result<(SearchResponse, Box<dyn ScrollCursor>)> {
        let mut scroll = Box::<Scroll>::default();
        Ok((scroll.start(context, request)?, scroll))
    }
}

impl ScrollCursor for Scroll {
    fn next(
        &mut self,
        context: &SearchContext<'_>,
        request: &SearchRequest,
        _: Option<Duration>,
    ) -> xerj_proto::fault::Result<SearchResponse> {
        Self::next(self, context, request)
    }
}

impl DocumentReader for CommitReader {
    fn find(&self, id: &str) -> Result<Option<StoredDocument>> {
        Ok(self.reader.find(id)?.map(|(_, stored)| stored))
    }

    fn visit(
        &self,
        term_filter: Option<(&str, &str)>,
        limit: usize,
        visit: &mut dyn FnMut(DocumentRecord) -> Result<()>,
    ) -> Result<()> {
        let query_term = match term_filter {
            Some((name, text)) => self.reader.mapping().field(name).map(|field| match field.kind {
                FieldType::Boolean => term(field.number, boolean_term(text == "true")),
                _ => term(field.number, text),
            }),
            None => Some(DocumentKind::Document.term()),
        };
        let Some((snapshot, query_term)) = self.snapshot.as_ref().zip(query_term) else {
            return Ok(());
        };
        for address in snapshot.documents_with_term(&query_term)?.into_iter().take(limit) {
            xerj_proto::fault::check_cancelled()?;
            visit(snapshot.document(address)?)?;
        }
        Ok(())
    }
}

/// Measures the bytes and segments in an index's directory. Merges may delete files during the
/// scan, so a file that cannot be read counts as empty.
fn size_on_disk(directory: &Path) -> IndexSize {
    let vector_bytes = directory_bytes(&stores_folder(directory));
    let mut size = IndexSize { bytes: vector_bytes, vector_bytes, ..IndexSize::default() };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        size.bytes +=
            entry.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |file| file.len());
        size.segments +=
            u64::from(entry.path().extension().is_some_and(|extension| extension == "store"));
    }
    size
}

/// Returns the total size of the files under a directory.
fn directory_bytes(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let bytes = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => directory_bytes(&entry.path()),
        metadata => metadata.map_or(0, |file| file.len()),
    };
    entries.map(bytes).sum()
}
