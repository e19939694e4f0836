//! The vector stores of an index's `dense_vector` fields, and the compaction that they share with
//! the stores of embeddings.
//!
//! The documents' sources hold the same vectors. A store that is damaged, is missing, or lacks a
//! key of the last commit is therefore rebuilt from them. A row of a store is *dead* if no live
//! document has its key.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use xerj_format::embedding_keys::{self, DenseVector, Granularity, VectorField};
use xerj_format::{FormatError, Result, Snapshot};
use xerj_mapping::{Mapping, VectorOptions};
use xerj_vectors::{RowSet, Similarity, StoreConfig, VectorWriter};

/// The minimum number of dead rows that justifies a compaction.
const MIN_DEAD_ROWS: u64 = 256;

/// The number of rows from which a store is kept open. A smaller store reopens in a millisecond,
/// and its open files would count against the process's limit.
const MIN_ROWS_TO_KEEP_OPEN: u32 = 10_000;

pub(crate) struct DenseVectorStores {
    index_folder: PathBuf,
    /// The open stores, keyed by field number.
    open: HashMap<u32, VectorWriter>,
    /// The number of rows that each store had when it was last known to be complete. A store that
    /// still has this number is not compared with the documents again.
    complete_rows: HashMap<u32, u32>,
    /// The sequence number at which to check for compaction next. No store can be mostly dead
    /// before then.
    next_compaction_check: u64,
}

impl DenseVectorStores {
    pub(crate) fn new(index_folder: PathBuf) -> Self {
        Self {
            index_folder,
            open: HashMap::new(),
            complete_rows: HashMap::new(),
            next_compaction_check: MIN_DEAD_ROWS,
        }
    }

    /// Rebuilds the stores that are damaged or incomplete.
    pub(crate) fn repair(&mut self, mapping: &Mapping) -> Result<()> {
        let mut result = Ok(());
        for (field, _) in embedding_keys::vector_fields(mapping) {
            if let VectorField::Dense(number) = field
                && !self.open.contains_key(&number)
            {
                result = result.and(self.take_complete(number, mapping).map(drop));
            }
        }
        result
    }

    pub(crate) fn append(&mut self, vectors: &[DenseVector], mapping: &Mapping) -> Result<()> {
        for DenseVector { field_number: number, key, values } in vectors {
            let writer = match self.take_complete(*number, mapping)? {
                Some(writer) => writer,
                None => {
                    let options = options_of(&self.index_folder, *number, mapping)?;
                    let folder = folder_of(&self.index_folder, *number);
                    VectorWriter::create(&folder, shape_of(options, values.len()))
                        .map_err(to_format_error)?
                }
            };
            self.open
                .entry(*number)
                .or_insert(writer)
                .append(*key, values)
                .map_err(to_format_error)?;
        }
        Ok(())
    }

    /// Makes the appended vectors durable and visible. It must be called before the documents are
    /// committed, because committed documents are never replayed.
    pub(crate) fn publish(&mut self) -> Result<()> {
        self.open.values_mut().try_for_each(VectorWriter::publish).map_err(to_format_error)?;
        self.complete_rows
            .extend(self.open.iter().map(|(number, writer)| (*number, writer.row_count())));
        self.open.retain(|_, writer| is_worth_keeping_open(writer));
        Ok(())
    }

    /// Closes all stores, and discards the vectors that were not published.
    pub(crate) fn close(&mut self) {
        self.open.clear();
    }

    /// Compacts the stores that are mostly dead, and returns whether there were any. The last
    /// commit must include every write, or the vectors of the uncommitted writes would be lost.
    pub(crate) fn compact_if_due(&mut self, mapping: &Mapping, next_seq_no: u64) -> Result<bool> {
        if next_seq_no < self.next_compaction_check {
            return Ok(false);
        }
        let mut has_compacted = false;
        let mut max_live = 0;
        self.next_compaction_check = next_seq_no + MIN_DEAD_ROWS;
        for (field, _) in embedding_keys::vector_fields(mapping) {
            let VectorField::Dense(number) = field else { continue };
            let Some(mut writer) = self.take_complete(number, mapping)? else { continue };
            let snapshot = Snapshot::open(&self.index_folder)?;
            let mut live = 0;
            visit_all_keys(&snapshot, field, Granularity::Passages, |_| live += 1)?;
            has_compacted |=
                compact_if_mostly_dead(&mut writer, live, &snapshot, field, Granularity::Passages)?;
            self.complete_rows.insert(number, writer.row_count());
            max_live = max_live.max(live);
            self.open.extend(is_worth_keeping_open(&writer).then_some((number, writer)));
        }
        self.next_compaction_check += max_live / 4;
        Ok(has_compacted)
    }

    /// Takes the field's store, after rebuilding it if it lacks a vector of the last commit.
    /// Returns `None` if the field has no vectors yet.
    fn take_complete(&mut self, number: u32, mapping: &Mapping) -> Result<Option<VectorWriter>> {
        if let Some(writer) = self.open.remove(&number) {
            return Ok(Some(writer));
        }
        let options = options_of(&self.index_folder, number, mapping)?;
        let found = match VectorWriter::open(&folder_of(&self.index_folder, number)) {
            Err(xerj_vectors::Error::Damaged(_)) => None,
            opened => opened.map_err(to_format_error)?,
        };
        let found =
            found.filter(|writer| writer.config() == shape_of(options, writer.config().dimensions));
        let writer = match found {
            Some(writer) if self.complete_rows.get(&number) == Some(&writer.row_count()) => {
                Some(writer)
            }
            found => {
                let snapshot = Snapshot::open(&self.index_folder)?;
                match found {
                    Some(writer) if has_every_key(&writer, &snapshot, number)? => Some(writer),
                    _ => rebuild(&self.index_folder, &snapshot, number, mapping)?,
                }
            }
        };
        self.complete_rows.extend(writer.iter().map(|writer| (number, writer.row_count())));
        Ok(writer)
    }
}

/// Verifies every vector store of an index, and returns the folders of the damaged ones.
pub(crate) fn damaged_stores(index_folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut damaged = Vec::new();
    for entry in fs::read_dir(embedding_keys::stores_folder(index_folder)).into_iter().flatten() {
        let store = entry?.path();
        match xerj_vectors::verify(&store) {
            Ok(()) => {}
            Err(xerj_vectors::Error::Damaged(_)) => damaged.push(store),
            Err(error) => return Err(io::Error::other(error)),
        }
    }
    Ok(damaged)
}

pub(crate) fn is_worth_keeping_open(writer: &VectorWriter) -> bool {
    writer.row_count() >= MIN_ROWS_TO_KEEP_OPEN
}

pub(crate) fn is_mostly_dead(writer: &VectorWriter, live_keys: u64) -> bool {
    u64::from(writer.row_count()).saturating_sub(live_keys) >= live_keys.max(MIN_DEAD_ROWS)
}

/// Compacts a store if most of its rows are dead, and returns whether it did. `live_keys` is the
/// number of keys in the snapshot's documents.
pub(crate) fn compact_if_mostly_dead(
    writer: &mut VectorWriter,
    live_keys: u64,
    snapshot: &Snapshot,
    field: VectorField,
    granularity: Granularity,
) -> Result<bool> {
    if !is_mostly_dead(writer, live_keys) {
        return Ok(false);
    }
    let mut live = RowSet::new(writer.row_count());
    visit_all_keys(snapshot, field, granularity, |key| {
        if let Some(row) = writer.row_of(key) {
            live.insert(row);
        }
    })?;
    writer.compact(&live).map_err(to_format_error)?;
    Ok(true)
}

/// Visits the keys of all live documents in the snapshot.
pub(crate) fn visit_all_keys(
    snapshot: &Snapshot,
    field: VectorField,
    granularity: Granularity,
    mut visit: impl FnMut(embedding_keys::EmbeddingKey),
) -> Result<()> {
    let mut segments = 0..snapshot.segment_states().len() as u32;
    segments.try_for_each(|segment| {
        snapshot.visit_keys(segment, field, granularity, &mut |_, key| visit(key))
    })
}

fn has_every_key(writer: &VectorWriter, snapshot: &Snapshot, number: u32) -> Result<bool> {
    let mut has_all = true;
    visit_all_keys(snapshot, VectorField::Dense(number), Granularity::Passages, |key| {
        has_all &= writer.row_of(key).is_some();
    })?;
    Ok(has_all)
}

/// Rebuilds a field's store from the sources. If they have no vector for the field, the store is
/// deleted.
fn rebuild(
    index_folder: &Path,
    snapshot: &Snapshot,
    number: u32,
    mapping: &Mapping,
) -> Result<Option<VectorWriter>> {
    let folder = folder_of(index_folder, number);
    let field = VectorField::Dense(number);
    let options = options_of(index_folder, number, mapping)?;
    let mut draft = None;
    for segment in 0..snapshot.segment_states().len() as u32 {
        let mut docs = Vec::new();
        snapshot.visit_keys(segment, field, Granularity::Passages, &mut |doc, _| docs.push(doc))?;
        docs.dedup();
        for doc in docs {
            for vector in snapshot.dense_vectors(segment, doc, number, mapping)? {
                let writer = match &mut draft {
                    Some(writer) => writer,
                    None => {
                        tracing::warn!(store = %folder.display(), "rebuilding a vector store");
                        let shape = shape_of(options, vector.values.len());
                        draft.insert(VectorWriter::draft(&folder, shape).map_err(to_format_error)?)
                    }
                };
                writer.append(vector.key, &vector.values).map_err(to_format_error)?;
            }
        }
    }
    match &mut draft {
        Some(writer) => writer.install().map_err(to_format_error)?,
        None if folder.exists() => fs::remove_dir_all(&folder)?,
        None => {}
    }
    Ok(draft)
}

fn options_of(index_folder: &Path, number: u32, mapping: &Mapping) -> Result<VectorOptions> {
    let mut fields = embedding_keys::vector_fields(mapping).into_iter();
    let field = fields.find(|(field, _)| *field == VectorField::Dense(number));
    field.and_then(|(_, options)| options).ok_or_else(|| FormatError::Damaged(index_folder.into()))
}

/// Returns the shape of a field's store. `dimensions` is used if the mapping does not specify any.
fn shape_of(options: VectorOptions, dimensions: usize) -> StoreConfig {
    let similarity = match options.similarity {
        xerj_mapping::Similarity::Cosine => Similarity::Cosine,
        xerj_mapping::Similarity::DotProduct | xerj_mapping::Similarity::InnerProduct => {
            Similarity::DotProduct
        }
        xerj_mapping::Similarity::L2 => Similarity::L2,
    };
    StoreConfig {
        dimensions: options.dimensions.unwrap_or(dimensions),
        similarity,
        keeps_floats: true,
    }
}

fn folder_of(index_folder: &Path, field_number: u32) -> PathBuf {
    embedding_keys::store_folder(index_folder, VectorField::Dense(field_number), "")
}

fn to_format_error(error: xerj_vectors::Error) -> FormatError {
    io::Error::other(error).into()
}
