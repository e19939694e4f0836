//! tantivy, on the node's own data folder.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use xerj_elastic::reader::{Reader, Stored};
use xerj_elastic::search::{Context, Found, Scroll, SearchRequest};
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::damage::{
    Damage, {self},
};
use xerj_format::layout::Layout;
use xerj_format::lookup::Engine;
use xerj_format::mapped::{DocumentRecord, boolean_term, term};
use xerj_format::meaning::stores_folder;
use xerj_format::schema::Kind;
use xerj_mapping::FieldType;
use xerj_proto::MappedIndex;

use super::{Backend, Documents, Pages, Searcher, Size};
use crate::catalogue::{IndexKind, Resolved};
use crate::error::Result;

pub(super) struct Embedded {
    engine: xerj_code::engine::Embedded,
    layout: Layout,
}

/// A context's readers have the documents themselves, each as of one commit.
struct InReaders;

struct Commit {
    reader: Reader,
    /// Of a mapped index.
    snapshot: Option<Arc<Snapshot>>,
}

impl Embedded {
    pub(super) fn new(layout: Layout, embedder: Embedder) -> Self {
        Self { engine: xerj_code::engine::Embedded::new(layout.clone(), embedder), layout }
    }
}

impl Backend for Embedded {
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

    fn searcher(&self, _: &[Resolved], _: Option<Duration>) -> Result<Arc<dyn Searcher>> {
        Ok(Arc::new(InReaders))
    }

    fn documents(&self, index: &Resolved) -> Result<Box<dyn Documents>> {
        let snapshot = index.kind.mapped().map(|listed| listed.snapshot()).transpose()?;
        Ok(Box::new(Commit { reader: index.reader()?, snapshot }))
    }

    fn size(&self, index: &Resolved) -> Result<Size> {
        let on_disk = || on_disk(&self.layout.index(index.kind.index_id()));
        Ok(match &index.kind {
            IndexKind::Folder(listed) => Size {
                documents: listed.folder.totals.as_ref().map_or(0, |totals| totals.records),
                deleted: 0,
                ..on_disk()
            },
            // Its rows lie in its folder's index, whose bytes count under `-docs`.
            IndexKind::Dataset(dataset) => {
                Size { documents: dataset.entry().row_count, ..Size::default() }
            }
            IndexKind::Mapped(listed) => {
                let snapshot = listed.snapshot()?;
                let (documents, deleted) = snapshot.live_and_deleted();
                Size {
                    documents,
                    deleted,
                    segments: snapshot.segment_states().len() as u64,
                    ..on_disk()
                }
            }
        })
    }
}

impl Searcher for InReaders {
    fn has_vectors(&self) -> bool {
        true
    }

    fn search(
        &self,
        context: &Context<'_>,
        request: &SearchRequest,
    ) -> xerj_proto::fault::Result<Found> {
        xerj_elastic::search::search(context, request)
    }

    fn scroll(
        self: Arc<Self>,
        context: &Context<'_>,
        request: &SearchRequest,
        _: Duration,
    ) -> xerj_proto::fault::Result<(Found, Box<dyn Pages>)> {
        let mut scroll = Box::<Scroll>::default();
        Ok((scroll.start(context, request)?, scroll))
    }
}

impl Pages for Scroll {
    fn next(
        &mut self,
        context: &Context<'_>,
        request: &SearchRequest,
        _: Option<Duration>,
    ) -> xerj_proto::fault::Result<Found> {
        Self::next(self, context, request)
    }
}

impl Documents for Commit {
    fn find(&self, id: &str) -> Result<Option<Stored>> {
        Ok(self.reader.find(id)?.map(|(_, stored)| stored))
    }

    fn visit(
        &self,
        having: Option<(&str, &str)>,
        most: usize,
        visit: &mut dyn FnMut(DocumentRecord) -> Result<()>,
    ) -> Result<()> {
        let wanted = match having {
            Some((field, text)) => self.reader.mapping().field(field).map(|it| match it.kind {
                FieldType::Boolean => term(it.number, boolean_term(text == "true")),
                _ => term(it.number, text),
            }),
            None => Some(Kind::Document.term()),
        };
        let Some((snapshot, wanted)) = self.snapshot.as_ref().zip(wanted) else { return Ok(()) };
        for address in snapshot.having(&wanted)?.into_iter().take(most) {
            xerj_proto::fault::check_cancelled()?;
            visit(snapshot.document(address)?)?;
        }
        Ok(())
    }
}

/// Merges remove files meanwhile, so one that cannot be looked at counts for nothing.
fn on_disk(directory: &Path) -> Size {
    let vector_bytes = bytes_within(&stores_folder(directory));
    let mut size = Size { bytes: vector_bytes, vector_bytes, ..Size::default() };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        size.bytes +=
            entry.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |file| file.len());
        size.segments +=
            u64::from(entry.path().extension().is_some_and(|extension| extension == "store"));
    }
    size
}

fn bytes_within(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let bytes = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => bytes_within(&entry.path()),
        found => found.map_or(0, |file| file.len()),
    };
    entries.map(bytes).sum()
}
