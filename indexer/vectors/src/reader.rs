//! A store as its searchers see it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::best::{Best, narrow};
use crate::files::{
    Header, {self},
};
use crate::graph::{
    Graph, {self},
};
use crate::rows::{Rows, Search};
use crate::{Key, Result, Row, RowSet, checksums};

/// The latest reader of one store. Its lock makes callers share the work of catching up.
type Latest = Arc<Mutex<Option<Arc<VectorReader>>>>;

static OPEN: Mutex<BTreeMap<PathBuf, Latest>> = Mutex::new(BTreeMap::new());

/// A store as of one moment.
pub struct VectorReader {
    header: Header,
    rows: Rows,
    graphs: Vec<Arc<Graph>>,
    /// Shared with the later readers of the generation, so it may hold rows that this one lacks.
    keys: Arc<RwLock<FxHashMap<Key, Row>>>,
}

impl VectorReader {
    /// The store as it is now, or `None` if there is none yet. Only what is new since the last call
    /// in this process is read.
    pub fn open(folder: &Path) -> Result<Option<Arc<Self>>> {
        loop {
            let Some(header) = Header::read(folder)? else { return Ok(None) };
            let latest = Arc::clone(OPEN.lock().entry(folder.into()).or_default());
            let mut latest = latest.lock();
            match Self::catch_up(folder, header, latest.as_ref()) {
                Ok(reader) => return Ok(Some(Arc::clone(latest.insert(reader)))),
                // A compaction has deleted the files since the header was read.
                Err(_) if Header::read(folder)? != Some(header) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Lets go of the stores that were deleted or compacted, whose files take up the disk for as
    /// long as they are mapped.
    pub fn forget_deleted() {
        OPEN.lock().retain(|folder, latest| {
            let Some(latest) = latest.try_lock() else { return true };
            latest.as_ref().is_some_and(|reader| reader.header.files(folder).exists())
        });
    }

    fn catch_up(folder: &Path, header: Header, latest: Option<&Arc<Self>>) -> Result<Arc<Self>> {
        let files = header.files(folder);
        let latest = latest.filter(|latest| latest.header == header);
        let known = latest.map_or(0, |latest| latest.rows.count);
        let mut new_keys = Vec::new();
        let count = files::read_keys(&files, known, |key, row| new_keys.push((key, row)))?;
        let known_graphs = latest.map_or(&[][..], |latest| &latest.graphs);
        let graphs = Graph::open_all(&files, count, known_graphs);
        let is_same = count == known && graph::covered(&graphs) == graph::covered(known_graphs);
        if let Some(latest) = latest.filter(|_| is_same) {
            return Ok(Arc::clone(latest));
        }
        let rows = Rows::map(&files, header.shape, count)?;
        checksums::verify(&files, &rows, known)?;
        let keys = latest.map(|latest| Arc::clone(&latest.keys)).unwrap_or_default();
        keys.write().extend(new_keys);
        Ok(Arc::new(Self { header, rows, graphs, keys }))
    }

    /// The generation, which a compaction changes, and the count of rows. Readers of one generation
    /// agree on the rows that both have.
    pub fn identity(&self) -> (u64, u32) {
        (self.header.generation, self.rows.count)
    }

    /// The length of every vector.
    pub fn dimensions(&self) -> usize {
        self.header.shape.dimensions
    }

    /// `None` for a key whose vector is not stored yet.
    pub fn row_of(&self, key: Key) -> Option<Row> {
        self.keys.read().get(&key).copied().filter(|row| *row < self.rows.count)
    }

    /// The best `k` of the allowed rows with their measures, best first. Where a graph is walked,
    /// at least so many `candidates` are kept, and one of the best may be missed.
    pub fn nearest(
        &self,
        query: &[f32],
        k: usize,
        candidates: usize,
        allowed: &RowSet,
    ) -> Result<Vec<(Row, f32)>> {
        self.nearest_with(&self.graphs, query, k, candidates, allowed)
    }

    /// The same, by measuring every allowed row.
    pub fn nearest_by_scan(
        &self,
        query: &[f32],
        k: usize,
        allowed: &RowSet,
    ) -> Result<Vec<(Row, f32)>> {
        self.nearest_with(&[], query, k, k, allowed)
    }

    fn nearest_with(
        &self,
        graphs: &[Arc<Graph>],
        query: &[f32],
        k: usize,
        candidates: usize,
        allowed: &RowSet,
    ) -> Result<Vec<(Row, f32)>> {
        self.header.shape.check(query)?;
        let (search, mut best) = (Search::new(&self.rows, query), Best::new(k));
        for graph in graphs {
            graph.search(&search, k.max(candidates), allowed, &mut best);
        }
        let rest = allowed.iter_from(graph::covered(graphs));
        search.scan(rest.take_while(|row| *row < self.rows.count), &mut best);
        Ok(best.into_rows())
    }

    /// What [`Self::nearest`] gives for one row.
    pub fn measure(&self, query: &[f32], row: Row) -> f32 {
        narrow(Search::new(&self.rows, query).measure(row))
    }
}
