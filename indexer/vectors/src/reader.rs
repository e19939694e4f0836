//! Opens and searches snapshots of a store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::graph::{self, Graph};
use crate::layout::{self, Header};
use crate::rows::{MappedRows, QueryScorer};
use crate::top_k::{TopK, to_finite_f32};
use crate::{Result, RowId, RowSet, VectorKey, checksums};

/// The latest reader of one store. Concurrent callers wait on its lock, so that only one of them
/// loads new rows.
type LatestReader = Arc<Mutex<Option<Arc<VectorReader>>>>;

static READER_CACHE: Mutex<BTreeMap<PathBuf, LatestReader>> = Mutex::new(BTreeMap::new());

/// A snapshot of a store, which can be searched.
pub struct VectorReader {
    header: Header,
    pub(crate) rows: MappedRows,
    graphs: Vec<Arc<Graph>>,
    /// The row of each key. Later readers of the same generation share this map, so it may contain
    /// rows that this snapshot lacks.
    keys: Arc<RwLock<FxHashMap<VectorKey, RowId>>>,
}

impl VectorReader {
    /// Returns a snapshot of the store, or `None` if the store does not exist yet. Only the rows
    /// that were added since the last call in this process are read.
    pub fn open(store_dir: &Path) -> Result<Option<Arc<Self>>> {
        loop {
            let Some(header) = Header::read(store_dir)? else { return Ok(None) };
            let latest = Arc::clone(READER_CACHE.lock().entry(store_dir.into()).or_default());
            let mut latest = latest.lock();
            match Self::catch_up(store_dir, header, latest.as_ref()) {
                Ok(reader) => return Ok(Some(Arc::clone(latest.insert(reader)))),
                // A compaction has deleted the files since the header was read.
                Err(_) if Header::read(store_dir)? != Some(header) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Works like [`Self::open`], but keeps nothing in memory after the reader is dropped.
    pub fn open_uncached(store_dir: &Path) -> Result<Option<Arc<Self>>> {
        Header::read(store_dir)?.map(|header| Self::catch_up(store_dir, header, None)).transpose()
    }

    /// Drops the cached readers of stores that were deleted or compacted, because their files use
    /// disk space for as long as they are mapped.
    pub fn evict_deleted() {
        READER_CACHE.lock().retain(|store_dir, latest| {
            let Some(latest) = latest.try_lock() else { return true };
            latest.as_ref().is_some_and(|reader| reader.header.generation_dir(store_dir).exists())
        });
    }

    /// Returns a reader that includes the rows and graphs that were added since `latest` was
    /// opened.
    fn catch_up(store_dir: &Path, header: Header, latest: Option<&Arc<Self>>) -> Result<Arc<Self>> {
        let generation_dir = header.generation_dir(store_dir);
        let latest = latest.filter(|latest| latest.header == header);
        let known_count = latest.map_or(0, |latest| latest.rows.count);
        let mut new_keys = Vec::new();
        let count =
            layout::read_keys(&generation_dir, known_count, |key, row| new_keys.push((key, row)))?;
        let known_graphs = latest.map_or(&[][..], |latest| &latest.graphs);
        let graphs = Graph::open_all(&generation_dir, count, known_graphs);
        let is_same = count == known_count
            && graph::first_uncovered_row(&graphs) == graph::first_uncovered_row(known_graphs);
        if let Some(latest) = latest.filter(|_| is_same) {
            return Ok(Arc::clone(latest));
        }
        let rows = MappedRows::map(&generation_dir, header.shape, count)?;
        checksums::verify(&generation_dir, &rows, known_count)?;
        let keys = latest.map(|latest| Arc::clone(&latest.keys)).unwrap_or_default();
        keys.write().extend(new_keys);
        Ok(Arc::new(Self { header, rows, graphs, keys }))
    }

    /// Returns the generation and the number of rows. Compaction changes the generation. Readers of
    /// the same generation agree on every row that both contain.
    pub fn identity(&self) -> (u64, u32) {
        (self.header.generation, self.rows.count)
    }

    /// Returns the number of dimensions of every vector.
    pub fn dimensions(&self) -> usize {
        self.header.shape.dimensions
    }

    /// Returns the row of a key, or `None` if its vector is not stored yet.
    pub fn row_of(&self, key: VectorKey) -> Option<RowId> {
        self.keys.read().get(&key).copied().filter(|row| *row < self.rows.count)
    }

    /// Returns the best `k` of the allowed rows with their scores, best first. A graph search keeps
    /// at least `candidates` rows in its beam, and may miss some of the best.
    pub fn nearest(
        &self,
        query: &[f32],
        k: usize,
        candidates: usize,
        allowed: &RowSet,
    ) -> Result<Vec<(RowId, f32)>> {
        self.nearest_with(&self.graphs, query, k, candidates, allowed)
    }

    /// Works like [`Self::nearest`], but scores every allowed row and so misses none.
    pub fn nearest_by_scan(
        &self,
        query: &[f32],
        k: usize,
        allowed: &RowSet,
    ) -> Result<Vec<(RowId, f32)>> {
        self.nearest_with(&[], query, k, k, allowed)
    }

    fn nearest_with(
        &self,
        graphs: &[Arc<Graph>],
        query: &[f32],
        k: usize,
        candidates: usize,
        allowed: &RowSet,
    ) -> Result<Vec<(RowId, f32)>> {
        self.header.shape.check(query)?;
        let scorer = QueryScorer::new(&self.rows, query);
        let mut top_k = TopK::new(k);
        for graph in graphs {
            graph.search(&scorer, k.max(candidates), allowed, &mut top_k);
        }
        let uncovered = allowed.iter_from(graph::first_uncovered_row(graphs));
        scorer.scan(uncovered.take_while(|row| *row < self.rows.count), &mut top_k);
        Ok(top_k.into_rows())
    }

    /// Returns the score that [`Self::nearest`] would give to one row.
    pub fn score(&self, query: &[f32], row: RowId) -> f32 {
        to_finite_f32(QueryScorer::new(&self.rows, query).score(row))
    }
}
