//! Joins a store of vectors to the documents that hold their keys.

use std::sync::{Arc, Weak};

use itertools::Itertools;
use parking_lot::Mutex;
use xerj_embedders::client::Embedder;
use xerj_format::Snapshot;
use xerj_format::meaning::{Granularity, VectorField, store_folder};
use xerj_format::schema::column;
use xerj_proto::fault::{Fault, Result};
use xerj_vectors::{Row, RowSet, VectorReader};

use crate::reader::{Address, DocId, Reader};

/// One for each field of each snapshot that is open. Readers come and go with their requests.
static JOINS: Mutex<Vec<KnownJoin>> = Mutex::new(Vec::new());
type KnownJoin = (Weak<Snapshot>, VectorField, Arc<Join>);

const DEFAULT_CANDIDATES: usize = 100;

/// The vectors of one field's live documents.
pub struct Vectors {
    store: Arc<VectorReader>,
    join: Arc<Join>,
}

/// A document, or a passage of a file, that is near a vector.
#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    /// Of the document or the file.
    pub address: Address,
    /// The position in its file's outline.
    pub passage: Option<u32>,
    /// A cosine, a dot product, or a negated squared distance.
    pub measure: f32,
}

struct Join {
    store_identity: (u64, u32),
    /// By row. Equal texts share one.
    holders: Vec<Holder>,
    rows: RowSet,
}

struct Holder {
    row: Row,
    address: Address,
    /// How far its passage stands behind the file; 0 for a whole document.
    ordinal: u32,
}

impl Reader {
    /// `None` while the field has no store.
    pub fn vectors(&self, field: VectorField, embedder: &Embedder) -> Result<Option<Vectors>> {
        let folder = store_folder(self.snapshot.folder(), field, embedder.identity());
        let opened = VectorReader::open(&folder);
        let opened = opened.inspect_err(|_| xerj_format::damage::suspect(self.snapshot.folder()));
        let Some(store) = opened.map_err(Fault::unreadable)? else {
            return Ok(None);
        };
        let snapshot = Arc::downgrade(&self.snapshot);
        let is_own = |(known, of, _): &(Weak<_>, _, _)| known.ptr_eq(&snapshot) && *of == field;
        let known =
            JOINS.lock().iter().find(|entry| is_own(entry)).map(|entry| Arc::clone(&entry.2));
        if let Some(join) = known.filter(|join| join.store_identity == store.identity()) {
            return Ok(Some(Vectors { store, join }));
        }
        let join = Arc::new(self.join(field, Granularity::of(embedder.is_lexical()), &store)?);
        let mut joins = JOINS.lock();
        joins.retain(|entry| entry.0.strong_count() > 0 && !is_own(entry));
        joins.push((snapshot.clone(), field, Arc::clone(&join)));
        Ok(Some(Vectors { store, join }))
    }

    fn join(
        &self,
        field: VectorField,
        granularity: Granularity,
        store: &VectorReader,
    ) -> Result<Join> {
        let store_identity = store.identity();
        let (mut holders, mut rows) = (Vec::new(), RowSet::new(store_identity.1));
        for segment in 0..self.segment_count() {
            let ordinals =
                self.segment(segment).fast_fields().column_first_or_default::<u64>(column::ORDINAL);
            let ordinals = ordinals.map_err(Fault::unreadable)?;
            let mut add = |doc: DocId, key| {
                let Some(row) = store.row_of(key) else { return };
                let ordinal = if self.is_files() { ordinals.get_val(doc) as u32 } else { 0 };
                holders.push(Holder {
                    row,
                    address: Address { segment, doc: doc - ordinal },
                    ordinal,
                });
                rows.insert(row);
            };
            self.snapshot
                .visit_keys(segment, field, granularity, &mut add)
                .map_err(Fault::unreadable)?;
        }
        holders.sort_by_key(|holder| holder.row);
        Ok(Join { store_identity, holders, rows })
    }
}

impl Vectors {
    /// How many numbers each has.
    pub fn dimensions(&self) -> usize {
        self.store.dimensions()
    }

    /// The holders of the `count` nearest vectors among those of admitted documents, nearest first.
    pub fn nearest(
        &self,
        vector: &[f32],
        count: usize,
        candidates: Option<usize>,
        admits: Option<&dyn Fn(Address) -> bool>,
    ) -> Result<Vec<Neighbour>> {
        let Join { holders, store_identity: (_, row_count), rows } = &*self.join;
        let is_admitted = |holder: &&Holder| admits.is_none_or(|admits| admits(holder.address));
        let narrowed = admits.map(|_| {
            let mut rows = RowSet::new(*row_count);
            for holder in holders.iter().filter(is_admitted) {
                rows.insert(holder.row);
            }
            rows
        });
        let candidates = candidates.unwrap_or(DEFAULT_CANDIDATES).max(count);
        let nearest =
            self.store.nearest(vector, count, candidates, narrowed.as_ref().unwrap_or(rows));
        let holders_of = |(row, measure): (Row, f32)| {
            let from = &holders[holders.partition_point(|holder| holder.row < row)..];
            let own = from.iter().take_while(move |holder| holder.row == row).filter(is_admitted);
            own.map(move |it| Neighbour {
                address: it.address,
                passage: it.ordinal.checked_sub(1),
                measure,
            })
        };
        Ok(nearest.map_err(Fault::unreadable)?.into_iter().flat_map(holders_of).collect())
    }

    /// At least `k` documents if there are that many, each by its nearest vector.
    pub(super) fn nearest_documents(
        &self,
        vector: &[f32],
        k: usize,
        candidates: Option<usize>,
        admits: Option<&dyn Fn(Address) -> bool>,
    ) -> Result<Vec<Neighbour>> {
        let mut count = k;
        loop {
            let nearest = self.nearest(vector, count, candidates, admits)?;
            let is_all = nearest.len() < count;
            let documents = nearest.into_iter().unique_by(|it| it.address).collect_vec();
            if is_all || documents.len() >= k {
                return Ok(documents);
            }
            count *= 4;
        }
    }
}
