//! Creates, appends to and compacts a store.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use crate::layout::{self, ENTRY_BYTES, FLOATS_FILE, Header, KEYS_FILE, ROWS_FILE};
use crate::rows::MappedRows;
use crate::{
    Error, MAX_DIMENSIONS, Result, RowId, RowSet, StoreConfig, VectorKey, VectorReader, checksums,
    quantised,
};

const BUFFER_BYTES: usize = 64 << 10;

/// The only writer of a store. After an I/O error, drop it and open the store again.
pub struct VectorWriter {
    store_dir: PathBuf,
    header: Header,
    rows_by_key: FxHashMap<VectorKey, RowId>,
    count: RowId,
    /// The key entries of the rows that are not yet visible to readers.
    unpublished: Vec<u8>,
    keys: File,
    quantised: BufWriter<File>,
    floats: BufWriter<File>,
    checksums: BufWriter<File>,
}

impl VectorWriter {
    /// Creates an empty store, replacing any store in `store_dir`. That directory must be at most
    /// two levels below one that is already durable.
    pub fn create(store_dir: &Path, shape: StoreConfig) -> Result<Self> {
        let mut writer = Self::draft(store_dir, shape)?;
        writer.install()?;
        Ok(writer)
    }

    /// Works like [`Self::create`], but readers keep seeing the previous store until
    /// [`Self::install`] is called.
    pub fn draft(store_dir: &Path, shape: StoreConfig) -> Result<Self> {
        if !(1..=MAX_DIMENSIONS).contains(&shape.dimensions) {
            return Err(Error::UnsupportedDimensions(shape.dimensions));
        }
        Self::begin_generation(store_dir, shape, 0)
    }

    /// Atomically replaces the previous store with this draft and all of its rows.
    pub fn install(&mut self) -> Result<()> {
        self.publish()?;
        for parent in self.store_dir.ancestors().skip(1).take(2).filter(|parent| parent.is_dir()) {
            File::open(parent)?.sync_all()?;
        }
        self.header.write(&self.store_dir)?;
        self.delete_other_generations()
    }

    /// Opens a store and truncates whatever a crash left unfinished. Returns `None` if there is no
    /// store.
    pub fn open(store_dir: &Path) -> Result<Option<Self>> {
        let Some(header) = Header::read(store_dir)? else { return Ok(None) };
        let writer = Self::open_generation(store_dir, header)?;
        writer.delete_other_generations()?;
        Ok(Some(writer))
    }

    /// Returns the settings with which the store was created.
    pub fn config(&self) -> StoreConfig {
        self.header.shape
    }

    /// Returns the number of rows, including unpublished ones.
    pub fn row_count(&self) -> u32 {
        self.count
    }

    /// Returns the row of a key, or `None` if the key was never appended.
    pub fn row_of(&self, key: VectorKey) -> Option<RowId> {
        self.rows_by_key.get(&key).copied()
    }

    /// Returns every key that was appended, in no particular order.
    pub fn keys(&self) -> impl Iterator<Item = VectorKey> {
        self.rows_by_key.keys().copied()
    }

    /// Appends a vector under a key. Does nothing if the store already has the key.
    pub fn append(&mut self, key: VectorKey, vector: &[f32]) -> Result<()> {
        let shape = self.header.shape;
        shape.check(vector)?;
        if self.rows_by_key.contains_key(&key) {
            return Ok(());
        }
        let mut row = Vec::with_capacity(shape.row_bytes());
        quantised::encode(vector, shape.similarity, &mut row);
        let kept = if shape.keeps_floats { vector } else { &[] };
        let floats: Vec<u8> = kept.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.append_row(key, &row, &floats)
    }

    /// Appends a copy of a row of `source` under `key`. Does nothing if the store already has the
    /// key. Both stores must hold vectors of the same embedder.
    pub fn append_copy(&mut self, key: VectorKey, source: &VectorReader, row: RowId) -> Result<()> {
        if source.rows.shape != self.header.shape {
            return Err(Error::UnsupportedDimensions(source.dimensions()));
        }
        if self.rows_by_key.contains_key(&key) {
            return Ok(());
        }
        self.append_row(key, source.rows.quantised(row), source.rows.floats(row))
    }

    /// Makes the appended rows durable and visible to readers.
    pub fn publish(&mut self) -> Result<()> {
        if self.unpublished.is_empty() {
            return Ok(());
        }
        self.quantised.flush()?;
        self.quantised.get_ref().sync_data()?;
        if self.header.shape.keeps_floats {
            self.floats.flush()?;
            self.floats.get_ref().sync_data()?;
        }
        self.checksums.flush()?;
        self.keys.write_all(&self.unpublished)?;
        self.unpublished = Vec::new();
        Ok(self.keys.sync_data()?)
    }

    /// Copies the `live` rows to a new generation, and deletes the old one. Open readers keep their
    /// snapshots.
    pub fn compact(&mut self, live: &RowSet) -> Result<()> {
        self.publish()?;
        let Header { generation, shape } = self.header;
        let old_dir = self.header.generation_dir(&self.store_dir);
        let old = MappedRows::map(&old_dir, shape, self.count)?;
        // The rows are verified first, because the copies get new checksums that would hide any
        // damage.
        checksums::verify(&old_dir, &old, 0)?;
        let keys = self.rows_by_key.iter().map(|(key, row)| (*row, *key));
        let mut kept: Vec<_> = keys.filter(|(row, _)| live.contains(*row)).collect();
        kept.sort_unstable();
        let mut new = Self::begin_generation(&self.store_dir, shape, generation)?;
        for (row, key) in kept {
            new.append_row(key, old.quantised(row), old.floats(row))?;
        }
        new.publish()?;
        new.header.write(&self.store_dir)?;
        *self = new;
        self.delete_other_generations()
    }

    fn append_row(&mut self, key: VectorKey, quantised: &[u8], floats: &[u8]) -> Result<()> {
        let row = self.count;
        self.count = row.checked_add(1).ok_or(Error::Full)?;
        self.quantised.write_all(quantised)?;
        self.floats.write_all(floats)?;
        self.checksums.write_all(&checksums::checksum(quantised, floats))?;
        self.unpublished.extend(layout::entry(key, row));
        self.rows_by_key.insert(key, row);
        Ok(())
    }

    /// Creates the files of a new generation. Its number comes from the clock, so that a reader
    /// never mistakes a store for an earlier one in the same directory.
    fn begin_generation(
        store_dir: &Path,
        shape: StoreConfig,
        previous_generation: u64,
    ) -> Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
        let header =
            Header { generation: (now as u64).max(previous_generation.saturating_add(1)), shape };
        let generation_dir = header.generation_dir(store_dir);
        fs::create_dir_all(&generation_dir)?;
        for name in [KEYS_FILE, ROWS_FILE, FLOATS_FILE] {
            File::create(generation_dir.join(name))?;
        }
        Self::open_generation(store_dir, header)
    }

    fn open_generation(store_dir: &Path, header: Header) -> Result<Self> {
        let generation_dir = header.generation_dir(store_dir);
        if [KEYS_FILE, ROWS_FILE, FLOATS_FILE]
            .iter()
            .any(|name| !generation_dir.join(name).exists())
        {
            return Err(Error::Damaged(store_dir.into()));
        }
        let mut rows_by_key = FxHashMap::default();
        let count = layout::read_keys(&generation_dir, 0, |key, row| {
            rows_by_key.insert(key, row);
        })?;
        let open_at_end = |name: &str, bytes_each: usize| {
            let mut file = File::options().write(true).open(generation_dir.join(name))?;
            let end = u64::from(count) * bytes_each as u64;
            let length = file.metadata()?.len();
            if length < end {
                return Err(Error::Damaged(store_dir.into()));
            }
            if length > end {
                file.set_len(end)?;
            }
            file.seek(SeekFrom::Start(end))?;
            Ok(file)
        };
        let buffered = |file| BufWriter::with_capacity(BUFFER_BYTES, file);
        let keys = open_at_end(KEYS_FILE, ENTRY_BYTES)?;
        // The last writer may have died between writing its keys and syncing them.
        keys.sync_data()?;
        Ok(Self {
            store_dir: store_dir.into(),
            header,
            rows_by_key,
            count,
            unpublished: Vec::new(),
            keys,
            quantised: buffered(open_at_end(ROWS_FILE, header.shape.row_bytes())?),
            floats: buffered(open_at_end(FLOATS_FILE, header.shape.float_bytes())?),
            checksums: checksums::open_at_end(
                &generation_dir,
                &MappedRows::map(&generation_dir, header.shape, count)?,
            )?,
        })
    }

    fn delete_other_generations(&self) -> Result<()> {
        let kept = self.header.generation_dir(&self.store_dir);
        for entry in fs::read_dir(&self.store_dir)? {
            let path = entry?.path();
            if path != kept && path.is_dir() {
                fs::remove_dir_all(path)?;
            }
        }
        Ok(())
    }
}
