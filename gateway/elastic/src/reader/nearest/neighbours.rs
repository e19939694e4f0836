//! Finds the nearest vectors in a vector store, and maps them to the documents that hold their
//! keys.

use std::sync::{Arc, Weak};

use itertools::Itertools;
use parking_lot::Mutex;
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::embedding_keys::{Granularity, VectorField, store_folder};
use xerj_format::schema::column;
use xerj_proto::fault::{Fault, Result};
use xerj_vectors::{RowId, RowSet, VectorReader};

use crate::reader::{DocId, DocumentAddress, IndexReader};

/// The cached join of each field of each open snapshot. The cache is global because a reader lives
/// only as long as its request.
static JOIN_CACHE: Mutex<Vec<CachedJoin>> = Mutex::new(Vec::new());

struct CachedJoin {
    snapshot: Weak<Snapshot>,
    field: VectorField,
    join: Arc<VectorJoin>,
}

const DEFAULT_CANDIDATES: usize = 100;

/// The vectors of one field's live documents.
pub struct FieldVectors {
    store: Arc<VectorReader>,
    join: Arc<VectorJoin>,
}

/// A document, or a passage of a file, whose vector is near the query vector.
#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    /// The address of the document or the file.
    pub address: DocumentAddress,
    /// The position of the passage in its file's outline, or `None` for a whole document.
    pub passage: Option<u32>,
    /// The cosine, the dot product or the negated squared distance. Higher values are nearer.
    pub similarity: f32,
}

/// Maps the rows of a vector store to the documents of one snapshot.
struct VectorJoin {
    store_identity: (u64, u32),
    /// The owners of the vectors, sorted by row. Documents with equal texts share a row.
    owners: Vec<VectorOwner>,
    /// The rows that have at least one owner.
    rows: RowSet,
}

/// A document or passage that holds the key of the vector in `row`.
struct VectorOwner {
    row: RowId,
    address: DocumentAddress,
    /// The number of documents from the file to this passage, or 0 for a whole document.
    ordinal: u32,
}

impl IndexReader {
    /// Opens the vectors of a field, or returns `None` if the field has no store yet.
    pub fn vectors(&self, field: VectorField, embedder: &Embedder) -> Result<Option<FieldVectors>> {
        let folder = store_folder(self.snapshot.folder(), field, embedder.identity());
        let opened = VectorReader::open(&folder);
        let opened = opened
            .inspect_err(|_| xerj_format::damage::request_verification(self.snapshot.folder()));
        let Some(store) = opened.map_err(Fault::unreadable)? else {
            return Ok(None);
        };
        let snapshot = Arc::downgrade(&self.snapshot);
        let is_same_key =
            |cached: &CachedJoin| cached.snapshot.ptr_eq(&snapshot) && cached.field == field;
        let cached_join = JOIN_CACHE
            .lock()
            .iter()
            .find(|cached| is_same_key(cached))
            .map(|cached| Arc::clone(&cached.join));
        if let Some(join) = cached_join.filter(|join| join.store_identity == store.identity()) {
            return Ok(Some(FieldVectors { store, join }));
        }
        let join =
            Arc::new(self.build_join(field, Granularity::of(embedder.is_lexical()), &store)?);
        let mut joins = JOIN_CACHE.lock();
        joins.retain(|cached| cached.snapshot.strong_count() > 0 && !is_same_key(cached));
        joins.push(CachedJoin { snapshot: snapshot.clone(), field, join: Arc::clone(&join) });
        Ok(Some(FieldVectors { store, join }))
    }

    fn build_join(
        &self,
        field: VectorField,
        granularity: Granularity,
        store: &VectorReader,
    ) -> Result<VectorJoin> {
        let store_identity = store.identity();
        let (_, row_count) = store_identity;
        let mut owners = Vec::new();
        let mut rows = RowSet::new(row_count);
        for segment in 0..self.segment_count() {
            let ordinals =
                self.segment(segment).fast_fields().column_first_or_default::<u64>(column::ORDINAL);
            let ordinals = ordinals.map_err(Fault::unreadable)?;
            let mut add = |doc: DocId, key| {
                let Some(row) = store.row_of(key) else { return };
                let ordinal = if self.is_file_view() { ordinals.get_val(doc) as u32 } else { 0 };
                owners.push(VectorOwner {
                    row,
                    address: DocumentAddress { segment, doc: doc - ordinal },
                    ordinal,
                });
                rows.insert(row);
            };
            self.snapshot
                .visit_keys(segment, field, granularity, &mut add)
                .map_err(Fault::unreadable)?;
        }
        owners.sort_by_key(|owner| owner.row);
        Ok(VectorJoin { store_identity, owners, rows })
    }
}

impl FieldVectors {
    /// Returns the number of dimensions of each vector.
    pub fn dimensions(&self) -> usize {
        self.store.dimensions()
    }

    /// Returns the owners of the `count` nearest vectors, nearest first. If `accepts` is given,
    /// only the documents that it accepts are considered.
    pub fn nearest(
        &self,
        vector: &[f32],
        count: usize,
        candidates: Option<usize>,
        accepts: Option<&dyn Fn(DocumentAddress) -> bool>,
    ) -> Result<Vec<Neighbour>> {
        let VectorJoin { owners, store_identity: (_, row_count), rows } = &*self.join;
        let is_accepted =
            |owner: &&VectorOwner| accepts.is_none_or(|accepts| accepts(owner.address));
        let accepted_rows = accepts.map(|_| {
            let mut rows = RowSet::new(*row_count);
            for owner in owners.iter().filter(is_accepted) {
                rows.insert(owner.row);
            }
            rows
        });
        let candidates = candidates.unwrap_or(DEFAULT_CANDIDATES).max(count);
        let nearest =
            self.store.nearest(vector, count, candidates, accepted_rows.as_ref().unwrap_or(rows));
        let neighbours_of = |(row, measure): (RowId, f32)| {
            let from = &owners[owners.partition_point(|owner| owner.row < row)..];
            let row_owners =
                from.iter().take_while(move |owner| owner.row == row).filter(is_accepted);
            row_owners.map(move |owner| Neighbour {
                address: owner.address,
                passage: owner.ordinal.checked_sub(1),
                similarity: measure,
            })
        };
        Ok(nearest.map_err(Fault::unreadable)?.into_iter().flat_map(neighbours_of).collect())
    }

    /// Returns at least `k` distinct documents if that many exist, each with its nearest vector.
    pub(super) fn nearest_documents(
        &self,
        vector: &[f32],
        k: usize,
        candidates: Option<usize>,
        accepts: Option<&dyn Fn(DocumentAddress) -> bool>,
    ) -> Result<Vec<Neighbour>> {
        let mut count = k;
        loop {
            let nearest = self.nearest(vector, count, candidates, accepts)?;
            let is_exhausted = nearest.len() < count;
            let documents =
                nearest.into_iter().unique_by(|neighbour| neighbour.address).collect_vec();
            if is_exhausted || documents.len() >= k {
                return Ok(documents);
            }
            count *= 4;
        }
    }
}
