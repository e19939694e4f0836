//! The stores of an index's `dense_vector`s, and the upkeep that stores of embeddings share.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::path::{Path, PathBuf};

use xerj_format::meaning::{self, DenseVector, Granularity, VectorField};
use xerj_format::{FormatError, Result, Snapshot};
use xerj_mapping::Mapping;
use xerj_vectors::{RowSet, Shape, Similarity, VectorWriter};

/// Fewer dead rows are not worth a compaction.
const MIN_DEAD_ROWS: u64 = 256;

/// A smaller store is opened again in a millisecond, and its open files count against a limit.
const WORTH_KEEPING_OPEN_ROWS: u32 = 10_000;

pub(crate) struct DenseStores {
    index_folder: PathBuf,
    /// By the number of the field.
    open: HashMap<u32, VectorWriter>,
    /// No store can be mostly dead before the index has come to this sequence number.
    review_at: u64,
}

impl DenseStores {
    pub(crate) fn new(index_folder: PathBuf) -> Self {
        Self { index_folder, open: HashMap::new(), review_at: MIN_DEAD_ROWS }
    }

    pub(crate) fn append(&mut self, vectors: &[DenseVector], mapping: &Mapping) -> Result<()> {
        for vector in vectors {
            let writer = match self.open.entry(vector.field_number) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(closed) => {
                    closed.insert(open_or_create(&self.index_folder, vector, mapping)?)
                }
            };
            writer.append(vector.key, &vector.values).map_err(failed)?;
        }
        Ok(())
    }

    /// Must come before the commit of the documents, since no replay comes after it.
    pub(crate) fn publish(&mut self) -> Result<()> {
        self.open.values_mut().try_for_each(VectorWriter::publish).map_err(failed)?;
        self.open.retain(|_, writer| is_worth_keeping_open(writer));
        Ok(())
    }

    /// Forgets what was not published.
    pub(crate) fn close(&mut self) {
        self.open.clear();
    }

    /// Compacts the stores that are mostly dead, and returns whether there were any. The last
    /// commit must hold every write, or the vectors of the others would be lost.
    pub(crate) fn review(&mut self, mapping: &Mapping, next_seq_no: u64) -> Result<bool> {
        if next_seq_no < self.review_at {
            return Ok(false);
        }
        let (mut has_compacted, mut most_live) = (false, 0);
        self.review_at = next_seq_no + MIN_DEAD_ROWS;
        for (field, _) in meaning::vector_fields(mapping) {
            let VectorField::Dense(number) = field else { continue };
            let writer = match self.open.remove(&number) {
                Some(writer) => Some(writer),
                None => {
                    VectorWriter::open(&folder_of(&self.index_folder, number)).map_err(failed)?
                }
            };
            let Some(mut writer) = writer else { continue };
            let (snapshot, mut live) = (Snapshot::open(&self.index_folder)?, 0);
            visit_all(&snapshot, field, Granularity::Passages, |_| live += 1)?;
            has_compacted |=
                compact_if_mostly_dead(&mut writer, live, &snapshot, field, Granularity::Passages)?;
            most_live = most_live.max(live);
            self.open.extend(is_worth_keeping_open(&writer).then_some((number, writer)));
        }
        self.review_at += most_live / 4;
        Ok(has_compacted)
    }
}

pub(crate) fn is_worth_keeping_open(writer: &VectorWriter) -> bool {
    writer.rows() >= WORTH_KEEPING_OPEN_ROWS
}

/// `live_keys` counts those of the snapshot's documents. Returns whether the store was compacted.
pub(crate) fn compact_if_mostly_dead(
    writer: &mut VectorWriter,
    live_keys: u64,
    snapshot: &Snapshot,
    field: VectorField,
    granularity: Granularity,
) -> Result<bool> {
    if u64::from(writer.rows()).saturating_sub(live_keys) < live_keys.max(MIN_DEAD_ROWS) {
        return Ok(false);
    }
    let mut live = RowSet::new(writer.rows());
    visit_all(snapshot, field, granularity, |key| {
        if let Some(row) = writer.row_of(key) {
            live.insert(row);
        }
    })?;
    writer.compact(&live).map_err(failed)?;
    Ok(true)
}

fn visit_all(
    snapshot: &Snapshot,
    field: VectorField,
    granularity: Granularity,
    mut visit: impl FnMut(meaning::Key),
) -> Result<()> {
    let mut segments = 0..snapshot.segment_states().len() as u32;
    segments.try_for_each(|segment| {
        snapshot.visit_keys(segment, field, granularity, &mut |_, key| visit(key))
    })
}

fn open_or_create(
    index_folder: &Path,
    first: &DenseVector,
    mapping: &Mapping,
) -> Result<VectorWriter> {
    let folder = folder_of(index_folder, first.field_number);
    if let Some(writer) = VectorWriter::open(&folder).map_err(failed)? {
        return Ok(writer);
    }
    let mut fields = meaning::vector_fields(mapping).into_iter();
    let field = fields.find(|(field, _)| *field == VectorField::Dense(first.field_number));
    let similarity = match field.and_then(|(_, options)| options).map(|options| options.similarity)
    {
        Some(xerj_mapping::Similarity::Cosine) => Similarity::Cosine,
        Some(xerj_mapping::Similarity::DotProduct | xerj_mapping::Similarity::InnerProduct) => {
            Similarity::DotProduct
        }
        Some(xerj_mapping::Similarity::L2) => Similarity::L2,
        None => return Err(FormatError::Damaged(index_folder.into())),
    };
    let shape = Shape { dimensions: first.values.len(), similarity, keeps_floats: true };
    VectorWriter::create(&folder, shape).map_err(failed)
}

fn folder_of(index_folder: &Path, field_number: u32) -> PathBuf {
    meaning::store_folder(index_folder, VectorField::Dense(field_number), "")
}

fn failed(error: xerj_vectors::Error) -> FormatError {
    io::Error::other(error).into()
}
