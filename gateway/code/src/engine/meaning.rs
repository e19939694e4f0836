//! The passages that a real embedder puts near a question.

use std::collections::HashSet;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use parking_lot::Mutex;
use tantivy::{DocAddress, Searcher};
use xerj_elastic::reader::{Address, Neighbour, Reader};
use xerj_embedders::client::Embedder;
use xerj_format::lookup::{FileKey, Filter, NearPassage, Selector};
use xerj_format::meaning::VectorField;

use super::files;

/// Past this, a question is answered by its words alone.
const PATIENCE: Duration = Duration::from_secs(2);

type Embedded = Result<Arc<[f32]>, String>;

/// Embeds questions. Each folder of a search asks, so it remembers the last.
pub(super) struct Questions {
    embedder: Embedder,
    last: Mutex<Option<(String, Arc<[f32]>)>>,
}

impl Questions {
    pub(super) fn new(embedder: Embedder) -> Self {
        Self { embedder, last: Mutex::default() }
    }

    /// The error says why meaning played no part.
    pub(super) fn near_passages(
        &self,
        (reader, searcher): (&Reader, &Searcher),
        question: &str,
        count: usize,
        filter: &Filter,
    ) -> Result<Vec<NearPassage>, String> {
        if self.embedder.is_lexical() {
            return Ok(Vec::new());
        }
        let vectors = reader.vectors(VectorField::Files, &self.embedder).map_err(|it| it.reason)?;
        let Some(vectors) = vectors else { return Ok(Vec::new()) };
        let vector = self.embed(question)?;
        let admitted = (!filter.is_open()).then(|| files::select(searcher, Selector::All, filter));
        let admitted = admitted.transpose().map_err(|error| error.to_string())?;
        let admitted = admitted.map(|files| files.iter().map(|it| it.key).collect::<HashSet<_>>());
        let admits = admitted.as_ref().map(|keys| |at: Address| keys.contains(&key_of(at)));
        let admits = admits.as_ref().map(|admits| admits as &dyn Fn(Address) -> bool);
        let mut nearest = vectors.nearest(&vector, count, None, admits).map_err(|it| it.reason)?;
        nearest.truncate(count);
        with_paths(searcher, &nearest).map_err(|error| error.to_string())
    }

    fn embed(&self, question: &str) -> Embedded {
        if let Some((_, vector)) = self.last.lock().as_ref().filter(|(text, _)| text == question) {
            return Ok(Arc::clone(vector));
        }
        let (embedder, text) = (self.embedder.clone(), question.to_owned());
        let (answer, answered) = mpsc::sync_channel(1);
        let embedding =
            thread::Builder::new().spawn(move || answer.send(embedder.embed_query(&text)));
        embedding.map_err(|error| error.to_string())?;
        let vector =
            answered.recv_timeout(PATIENCE).map_err(|_| "the embedder is slow to answer")?;
        let vector: Arc<[f32]> = vector.map_err(|error| error.to_string())?.into();
        *self.last.lock() = Some((question.to_owned(), Arc::clone(&vector)));
        Ok(vector)
    }
}

fn key_of(address: Address) -> FileKey {
    DocAddress::from(address).into()
}

fn with_paths(
    searcher: &Searcher,
    nearest: &[Neighbour],
) -> xerj_format::lookup::Result<Vec<NearPassage>> {
    let mut passages = Vec::new();
    for (segment, own) in nearest.iter().into_group_map_by(|it| it.address.segment) {
        let docs = own.iter().map(|it| it.address.doc).unique().collect_vec();
        files::with_paths(searcher.segment_reader(segment), &docs, |doc, path| {
            passages.extend(own.iter().filter(|it| it.address.doc == doc).map(|it| NearPassage {
                key: key_of(it.address),
                path: path.to_owned(),
                position: it.passage.unwrap_or_default(),
                cosine: it.measure,
            }));
        })?;
    }
    passages.sort_by(|a, b| b.cosine.total_cmp(&a.cosine).then(a.path.cmp(&b.path)));
    Ok(passages)
}
