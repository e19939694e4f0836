//! The stores of an index's `dense_vector`s, and the upkeep that stores of embeddings share.
//!
//! The documents' sources hold the same vectors, so a store that is damaged, is gone, or lacks a
//! key of the last commit is made again from them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use xerj_format::meaning::{
    DenseVector, Granularity, VectorField, {self},
};
use xerj_format::{FormatError, Result, Snapshot};
use xerj_mapping::{Mapping, VectorOptions};
use xerj_vectors::{RowSet, Shape, Similarity, VectorWriter};

/// Fewer dead rows are not worth a compaction.
const MIN_DEAD_ROWS: u64 = 256;

/// A smaller store is opened again in a millisecond, and its open files count against a limit.
const WORTH_KEEPING_OPEN_ROWS: u32 = 10_000;

pub(crate) struct DenseStores {
    index_folder: PathBuf,
    /// By the number of the field.
    open: HashMap<u32, VectorWriter>,
    /// How many rows each store had when it was last known to be whole. One that still has them
    /// is not compared with the documents again.
    whole_rows: HashMap<u32, u32>,
    /// No store can be mostly dead before the index has come to this sequence number.
    review_at: u64,
}

impl DenseStores {
    pub(crate) fn new(index_folder: PathBuf) -> Self {
        Self {
            index_folder,
            open: HashMap::new(),
            whole_rows: HashMap::new(),
            review_at: MIN_DEAD_ROWS,
        }
    }

    /// Makes the stores again that are not whole.
    pub(crate) fn mend(&mut self, mapping: &Mapping) -> Result<()> {
        let mut mended = Ok(());
        for (field, _) in meaning::vector_fields(mapping) {
            if let VectorField::Dense(number) = field
                && !self.open.contains_key(&number)
            {
                mended = mended.and(self.take_whole(number, mapping).map(drop));
            }
        }
        mended
    }

    pub(crate) fn append(&mut self, vectors: &[DenseVector], mapping: &Mapping) -> Result<()> {
        for DenseVector { field_number: number, key, values } in vectors {
            let writer = match self.take_whole(*number, mapping)? {
                Some(writer) => writer,
                None => {
                    let options = options_of(&self.index_folder, *number, mapping)?;
                    let folder = folder_of(&self.index_folder, *number);
                    VectorWriter::create(&folder, shape_of(options, values.len()))
                        .map_err(failed)?
                }
            };
            self.open.entry(*number).or_insert(writer).append(*key, values).map_err(failed)?;
        }
        Ok(())
    }

    /// Must come before the commit of the documents, since no replay comes after it.
    pub(crate) fn publish(&mut self) -> Result<()> {
        self.open.values_mut().try_for_each(VectorWriter::publish).map_err(failed)?;
        self.whole_rows.extend(self.open.iter().map(|(number, writer)| (*number, writer.rows())));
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
            let Some(mut writer) = self.take_whole(number, mapping)? else { continue };
            let (snapshot, mut live) = (Snapshot::open(&self.index_folder)?, 0);
            visit_all(&snapshot, field, Granularity::Passages, |_| live += 1)?;
            has_compacted |=
                compact_if_mostly_dead(&mut writer, live, &snapshot, field, Granularity::Passages)?;
            self.whole_rows.insert(number, writer.rows());
            most_live = most_live.max(live);
            self.open.extend(is_worth_keeping_open(&writer).then_some((number, writer)));
        }
        self.review_at += most_live / 4;
        Ok(has_compacted)
    }

    /// The field's store, with every vector of the last commit. `None` if it needs none yet.
    fn take_whole(&mut self, number: u32, mapping: &Mapping) -> Result<Option<VectorWriter>> {
        if let Some(writer) = self.open.remove(&number) {
            return Ok(Some(writer));
        }
        let options = options_of(&self.index_folder, number, mapping)?;
        let found = match VectorWriter::open(&folder_of(&self.index_folder, number)) {
            Err(xerj_vectors::Error::Damaged(_)) => None,
            opened => opened.map_err(failed)?,
        };
        let found = found.filter(|it| it.shape() == shape_of(options, it.shape().dimensions));
        let writer = match found {
            Some(writer) if self.whole_rows.get(&number) == Some(&writer.rows()) => Some(writer),
            found => {
                let snapshot = Snapshot::open(&self.index_folder)?;
                match found {
                    Some(writer) if has_every_key(&writer, &snapshot, number)? => Some(writer),
                    _ => rebuild(&self.index_folder, &snapshot, number, mapping)?,
                }
            }
        };
        self.whole_rows.extend(writer.iter().map(|writer| (number, writer.rows())));
        Ok(writer)
    }
}

/// Verifies every vector store of an index, and returns the folders of the damaged ones.
pub(crate) fn damaged_stores(index_folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut damaged = Vec::new();
    for entry in fs::read_dir(meaning::stores_folder(index_folder)).into_iter().flatten() {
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

pub(crate) fn visit_all(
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

fn has_every_key(writer: &VectorWriter, snapshot: &Snapshot, number: u32) -> Result<bool> {
    let mut has_all = true;
    visit_all(snapshot, VectorField::Dense(number), Granularity::Passages, |key| {
        has_all &= writer.row_of(key).is_some();
    })?;
    Ok(has_all)
}

/// Makes a field's store from the sources. If they have no vector for it, no store is left.
fn rebuild(
    index_folder: &Path,
    snapshot: &Snapshot,
    number: u32,
    mapping: &Mapping,
) -> Result<Option<VectorWriter>> {
    let (folder, field) = (folder_of(index_folder, number), VectorField::Dense(number));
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
                        tracing::warn!(store = %folder.display(), "making a store again");
                        let shape = shape_of(options, vector.values.len());
                        draft.insert(VectorWriter::draft(&folder, shape).map_err(failed)?)
                    }
                };
                writer.append(vector.key, &vector.values).map_err(failed)?;
            }
        }
    }
    match &mut draft {
        Some(writer) => writer.install().map_err(failed)?,
        None if folder.exists() => fs::remove_dir_all(&folder)?,
        None => {}
    }
    Ok(draft)
}

fn options_of(index_folder: &Path, number: u32, mapping: &Mapping) -> Result<VectorOptions> {
    let mut fields = meaning::vector_fields(mapping).into_iter();
    let field = fields.find(|(field, _)| *field == VectorField::Dense(number));
    field.and_then(|(_, options)| options).ok_or_else(|| FormatError::Damaged(index_folder.into()))
}

/// `dimensions` count if the mapping gives none.
fn shape_of(options: VectorOptions, dimensions: usize) -> Shape {
    let similarity = match options.similarity {
        xerj_mapping::Similarity::Cosine => Similarity::Cosine,
        xerj_mapping::Similarity::DotProduct | xerj_mapping::Similarity::InnerProduct => {
            Similarity::DotProduct
        }
        xerj_mapping::Similarity::L2 => Similarity::L2,
    };
    Shape { dimensions: options.dimensions.unwrap_or(dimensions), similarity, keeps_floats: true }
}

fn folder_of(index_folder: &Path, field_number: u32) -> PathBuf {
    meaning::store_folder(index_folder, VectorField::Dense(field_number), "")
}

fn failed(error: xerj_vectors::Error) -> FormatError {
    io::Error::other(error).into()
}
