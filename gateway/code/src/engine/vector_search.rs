//! Finds the passages whose embedding vectors are nearest to that of a query.

use std::collections::HashSet;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use parking_lot::Mutex;
use tantivy::{DocAddress, Searcher};
use xerj_elastic::reader::{DocumentAddress, IndexReader, Neighbour};
use xerj_embedders::client::Embedder;
use xerj_format::embedding_keys::VectorField;
use xerj_format::lookup::{FileFilter, FileKey, FileSelector, NearPassage};

use super::files;

/// The maximum time to wait for the embedder. After that, the query is ranked by its words alone.
const EMBED_TIMEOUT: Duration = Duration::from_secs(2);

/// Embeds queries and searches the stored vectors with them.
pub(super) struct VectorSearcher {
    embedder: Embedder,
    /// The latest query and its vector. It is cached because a search repeats its query for each
    /// folder.
    last_query: Mutex<Option<(String, Arc<[f32]>)>>,
}

impl VectorSearcher {
    pub(super) fn new(embedder: Embedder) -> Self {
        Self { embedder, last_query: Mutex::default() }
    }

    /// Returns up to `count` passages, the nearest first, or none if the embedder is the lexical
    /// one. The error says why vectors could not be used.
    pub(super) fn nearest_passages(
        &self,
        reader: &IndexReader,
        searcher: &Searcher,
        query: &str,
        count: usize,
        filter: &FileFilter,
    ) -> Result<Vec<NearPassage>, String> {
        if self.embedder.is_lexical() {
            return Ok(Vec::new());
        }
        let vectors =
            reader.vectors(VectorField::Files, &self.embedder).map_err(|error| error.reason)?;
        let Some(vectors) = vectors else { return Ok(Vec::new()) };
        let vector = self.embed(query)?;
        let allowed_keys = if filter.accepts_all() {
            None
        } else {
            let allowed_files = files::select(searcher, FileSelector::All, filter)
                .map_err(|error| error.to_string())?;
            Some(allowed_files.iter().map(|file| file.key).collect::<HashSet<_>>())
        };
        let is_allowed = allowed_keys
            .as_ref()
            .map(|keys| |address: DocumentAddress| keys.contains(&key_of(address)));
        let is_allowed =
            is_allowed.as_ref().map(|is_allowed| is_allowed as &dyn Fn(DocumentAddress) -> bool);
        let mut nearest =
            vectors.nearest(&vector, count, None, is_allowed).map_err(|error| error.reason)?;
        nearest.truncate(count);
        to_passages(searcher, &nearest).map_err(|error| error.to_string())
    }

    /// Embeds the query on a separate thread, so that the wait can time out.
    fn embed(&self, query: &str) -> Result<Arc<[f32]>, String> {
        if let Some((_, vector)) = self.last_query.lock().as_ref().filter(|(text, _)| text == query)
        {
            return Ok(Arc::clone(vector));
        }
        let embedder = self.embedder.clone();
        let text = query.to_owned();
        let (sender, receiver) = mpsc::sync_channel(1);
        let spawned =
            thread::Builder::new().spawn(move || sender.send(embedder.embed_query(&text)));
        spawned.map_err(|error| error.to_string())?;
        let vector =
            receiver.recv_timeout(EMBED_TIMEOUT).map_err(|_| "the embedder is slow to answer")?;
        let vector: Arc<[f32]> = vector.map_err(|error| error.to_string())?.into();
        *self.last_query.lock() = Some((query.to_owned(), Arc::clone(&vector)));
        Ok(vector)
    }
}

fn key_of(address: DocumentAddress) -> FileKey {
    DocAddress::from(address).into()
}

/// Looks up the path of each neighbour's file, and returns the passages with the nearest first.
fn to_passages(
    searcher: &Searcher,
    nearest: &[Neighbour],
) -> xerj_format::lookup::Result<Vec<NearPassage>> {
    let mut passages = Vec::new();
    for (segment, in_segment) in
        nearest.iter().into_group_map_by(|neighbour| neighbour.address.segment)
    {
        let docs = in_segment.iter().map(|neighbour| neighbour.address.doc).unique().collect_vec();
        files::visit_paths(searcher.segment_reader(segment), &docs, |doc, path| {
            let in_file = in_segment.iter().filter(|neighbour| neighbour.address.doc == doc);
            passages.extend(in_file.map(|neighbour| NearPassage {
                key: key_of(neighbour.address),
                path: path.to_owned(),
                position: neighbour.passage.unwrap_or_default(),
                cosine: neighbour.similarity,
            }));
        })?;
    }
    passages.sort_by(|a, b| b.cosine.total_cmp(&a.cosine).then(a.path.cmp(&b.path)));
    Ok(passages)
}
