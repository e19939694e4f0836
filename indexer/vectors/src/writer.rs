//! A store as its one writer sees it.

use std::fs::{
    File, {self},
};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use crate::files::{
    ENTRY_BYTES, FLOATS, Header, KEYS, ROWS, {self},
};
use crate::rows::Rows;
use crate::{Error, Key, MAX_DIMENSIONS, Result, Row, RowSet, Shape, checksums, quantised};

const BUFFER_BYTES: usize = 64 << 10;

/// Appends to a store. After the disk has failed it, drop it and open the store again.
pub struct VectorWriter {
    folder: PathBuf,
    header: Header,
    rows_by_key: FxHashMap<Key, Row>,
    count: Row,
    /// The entries of the rows that readers cannot see yet.
    unpublished: Vec<u8>,
    keys: File,
    quantised: BufWriter<File>,
    floats: BufWriter<File>,
    checksums: BufWriter<File>,
}

impl VectorWriter {
    /// Makes an empty store, in place of any that `folder` holds. The folder is at most two levels
    /// below one that is durable.
    pub fn create(folder: &Path, shape: Shape) -> Result<Self> {
        let mut writer = Self::draft(folder, shape)?;
        writer.install()?;
        Ok(writer)
    }

    /// The same, but readers go on seeing what `folder` holds until [`Self::install`].
    pub fn draft(folder: &Path, shape: Shape) -> Result<Self> {
        if !(1..=MAX_DIMENSIONS).contains(&shape.dimensions) {
            return Err(Error::UnfitDimensions(shape.dimensions));
        }
        Self::begin_generation(folder, shape, 0)
    }

    /// Makes a draft the store, with all its rows at one stroke.
    pub fn install(&mut self) -> Result<()> {
        self.publish()?;
        for parent in self.folder.ancestors().skip(1).take(2).filter(|parent| parent.is_dir()) {
            File::open(parent)?.sync_all()?;
        }
        self.header.write(&self.folder)?;
        self.delete_other_generations()
    }

    /// Opens a store and drops what a crash left unfinished. `None` if there is no store.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let Some(header) = Header::read(folder)? else { return Ok(None) };
        let writer = Self::open_generation(folder, header)?;
        writer.delete_other_generations()?;
        Ok(Some(writer))
    }

    /// What the store was made with.
    pub fn shape(&self) -> Shape {
        self.header.shape
    }

    /// How many rows there are, published or not.
    pub fn rows(&self) -> u32 {
        self.count
    }

    /// `None` for a key that was never appended.
    pub fn row_of(&self, key: Key) -> Option<Row> {
        self.rows_by_key.get(&key).copied()
    }

    /// Does nothing if the store has the key.
    pub fn append(&mut self, key: Key, vector: &[f32]) -> Result<()> {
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

    /// Makes what was appended durable, and visible to readers.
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

    /// Copies the `live` rows to a new generation, and deletes the old. Readers that are open keep
    /// theirs.
    pub fn compact(&mut self, live: &RowSet) -> Result<()> {
        self.publish()?;
        let Header { generation, shape } = self.header;
        let old_files = self.header.files(&self.folder);
        let old = Rows::map(&old_files, shape, self.count)?;
        // The copies get new checksums, which must not cover up damage.
        checksums::verify(&old_files, &old, 0)?;
        let keys = self.rows_by_key.iter().map(|(key, row)| (*row, *key));
        let mut kept: Vec<_> = keys.filter(|(row, _)| live.contains(*row)).collect();
        kept.sort_unstable();
        let mut new = Self::begin_generation(&self.folder, shape, generation)?;
        for (row, key) in kept {
            new.append_row(key, old.quantised(row), old.floats(row))?;
        }
        new.publish()?;
        new.header.write(&self.folder)?;
        *self = new;
        self.delete_other_generations()
    }

    fn append_row(&mut self, key: Key, quantised: &[u8], floats: &[u8]) -> Result<()> {
        let row = self.count;
        self.count = row.checked_add(1).ok_or(Error::Full)?;
        self.quantised.write_all(quantised)?;
        self.floats.write_all(floats)?;
        self.checksums.write_all(&checksums::checksum(quantised, floats))?;
        self.unpublished.extend(files::entry(key, row));
        self.rows_by_key.insert(key, row);
        Ok(())
    }

    /// Generations are numbered by the clock, so that a reader takes no store for an earlier one
    /// in the same folder.
    fn begin_generation(folder: &Path, shape: Shape, after: u64) -> Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
        let header = Header { generation: (now as u64).max(after.saturating_add(1)), shape };
        let files = header.files(folder);
        fs::create_dir_all(&files)?;
        for name in [KEYS, ROWS, FLOATS] {
            File::create(files.join(name))?;
        }
        Self::open_generation(folder, header)
    }

    fn open_generation(folder: &Path, header: Header) -> Result<Self> {
        let files = header.files(folder);
        if [KEYS, ROWS, FLOATS].iter().any(|name| !files.join(name).exists()) {
            return Err(Error::Damaged(folder.into()));
        }
        let mut rows_by_key = FxHashMap::default();
        let count = files::read_keys(&files, 0, |key, row| {
            rows_by_key.insert(key, row);
        })?;
        let open_at_end = |name: &str, bytes_each: usize| {
            let mut file = File::options().write(true).open(files.join(name))?;
            let (end, length) = (u64::from(count) * bytes_each as u64, file.metadata()?.len());
            if length < end {
                return Err(Error::Damaged(folder.into()));
            }
            if length > end {
                file.set_len(end)?;
            }
            file.seek(SeekFrom::Start(end))?;
            Ok(file)
        };
        let buffered = |file| BufWriter::with_capacity(BUFFER_BYTES, file);
        let keys = open_at_end(KEYS, ENTRY_BYTES)?;
        // The last writer may have died between writing its keys and syncing them.
        keys.sync_data()?;
        Ok(Self {
            folder: folder.into(),
            header,
            rows_by_key,
            count,
            unpublished: Vec::new(),
            keys,
            quantised: buffered(open_at_end(ROWS, header.shape.row_bytes())?),
            floats: buffered(open_at_end(FLOATS, header.shape.float_bytes())?),
            checksums: checksums::open_at_end(&files, &Rows::map(&files, header.shape, count)?)?,
        })
    }

    fn delete_other_generations(&self) -> Result<()> {
        let kept = self.header.files(&self.folder);
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path != kept && path.is_dir() {
                fs::remove_dir_all(path)?;
            }
        }
        Ok(())
    }
}
