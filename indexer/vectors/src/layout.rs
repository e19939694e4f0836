//! The layout of a store's directory.
//!
//! The `header` file holds the store's settings and names its current generation. A generation is a
//! subdirectory with three append-only files: `rows` has the quantised vectors, `floats` has the
//! original values, and `keys` has one entry for each row.
//!
//! A row exists once its entry is in `keys`, and that entry is written only after the row is on
//! disk. No reader has seen what a crash leaves after the last complete entry, so it can be
//! truncated.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::quantised::TRAILER_BYTES;
use crate::{Error, MAX_DIMENSIONS, Result, RowId, Similarity, StoreConfig, VectorKey};

const HEADER_FILE: &str = "header";
pub(crate) const KEYS_FILE: &str = "keys";
pub(crate) const ROWS_FILE: &str = "rows";
pub(crate) const FLOATS_FILE: &str = "floats";

/// The size of an entry in `keys`, which is a key followed by a checksum of the key and the row
/// number.
pub(crate) const ENTRY_BYTES: usize = 12;

const SIMILARITIES: [(Similarity, &str); 3] =
    [(Similarity::Cosine, "cosine"), (Similarity::DotProduct, "dot"), (Similarity::L2, "l2")];

/// The contents of the `header` file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Header {
    pub(crate) generation: u64,
    pub(crate) shape: StoreConfig,
}

impl Header {
    /// Reads the header, or returns `None` if the directory holds no store.
    pub(crate) fn read(store_dir: &Path) -> Result<Option<Self>> {
        let bytes = match fs::read(store_dir.join(HEADER_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        let header = Self::parse(&String::from_utf8_lossy(&bytes));
        header.map(Some).ok_or_else(|| Error::Damaged(store_dir.into()))
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let generation = words.next()?.parse().ok()?;
        let dimensions =
            words.next()?.parse().ok().filter(|count| (1..=MAX_DIMENSIONS).contains(count))?;
        let name = words.next()?;
        let (similarity, _) = SIMILARITIES.into_iter().find(|(_, known)| *known == name)?;
        let keeps_floats = words.next()?.parse().ok()?;
        Some(Self { generation, shape: StoreConfig { dimensions, similarity, keeps_floats } })
    }

    /// Atomically and durably makes this generation the store's current one.
    pub(crate) fn write(&self, store_dir: &Path) -> io::Result<()> {
        let StoreConfig { dimensions, similarity, keeps_floats } = self.shape;
        let name = SIMILARITIES
            .iter()
            .find(|(known, _)| *known == similarity)
            .map_or("", |(_, name)| name);
        let temporary = store_dir.join("header.new");
        let mut file = File::create(&temporary)?;
        writeln!(file, "{} {dimensions} {name} {keeps_floats}", self.generation)?;
        file.sync_all()?;
        File::open(self.generation_dir(store_dir))?.sync_all()?;
        fs::rename(temporary, store_dir.join(HEADER_FILE))?;
        File::open(store_dir)?.sync_all()
    }

    /// Returns the directory of this generation.
    pub(crate) fn generation_dir(&self, store_dir: &Path) -> PathBuf {
        store_dir.join(self.generation.to_string())
    }
}

impl StoreConfig {
    pub(crate) fn row_bytes(&self) -> usize {
        self.dimensions + TRAILER_BYTES
    }

    pub(crate) fn float_bytes(&self) -> usize {
        if self.keeps_floats { self.dimensions * size_of::<f32>() } else { 0 }
    }
}

/// Encodes the entry in `keys` for a row.
pub(crate) fn entry(key: VectorKey, row: RowId) -> [u8; ENTRY_BYTES] {
    let mixed = (key ^ u64::from(row).rotate_left(17)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // The checksum is odd, so that the zeros that a power cut can leave are never a valid entry.
    let checksum = (mixed >> 32) as u32 | 1;
    let mut entry = [0; ENTRY_BYTES];
    entry[..8].copy_from_slice(&key.to_le_bytes());
    entry[8..].copy_from_slice(&checksum.to_le_bytes());
    entry
}

/// Returns an upper bound on the number of rows, without reading the keys.
pub(crate) fn max_row_count(generation_dir: &Path) -> io::Result<RowId> {
    let entries = fs::metadata(generation_dir.join(KEYS_FILE))?.len() / ENTRY_BYTES as u64;
    Ok(entries.try_into().unwrap_or(RowId::MAX))
}

/// Visits the valid entries from row `first` onwards, and returns the total number of rows. Torn
/// entries at the end are left by a crash and are ignored. Any other invalid entry means that the
/// store is damaged.
pub(crate) fn read_keys(
    generation_dir: &Path,
    first: RowId,
    mut visit: impl FnMut(VectorKey, RowId),
) -> Result<RowId> {
    let offset_of = |row: RowId| u64::from(row) * ENTRY_BYTES as u64;
    let mut file = BufReader::new(File::open(generation_dir.join(KEYS_FILE))?);
    file.seek(SeekFrom::Start(offset_of(first)))?;
    let mut stored = [0; ENTRY_BYTES];
    let mut count = first;
    for row in first..RowId::MAX {
        match file.read_exact(&mut stored) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            read => read?,
        }
        let key = key_of(stored, row);
        if key.is_none() && is_torn(stored) {
            continue;
        }
        let Some(key) = key.filter(|_| row == count) else {
            // A writer may have replaced a torn tail since the invalid entry was read, so it is
            // read again.
            file.get_ref().read_exact_at(&mut stored, offset_of(count))?;
            return key_of(stored, count)
                .map(|_| count)
                .ok_or_else(|| Error::Damaged(generation_dir.into()));
        };
        visit(key, row);
        count += 1;
    }
    Ok(count)
}

/// Returns whether an entry was only partly written. A power cut leaves zeros, and a sector may end
/// at any multiple of four bytes within an entry.
fn is_torn(entry: [u8; ENTRY_BYTES]) -> bool {
    entry.ends_with(&[0; 4])
}

/// Returns the key in an entry, or `None` if the entry's checksum is wrong.
fn key_of(stored: [u8; ENTRY_BYTES], row: RowId) -> Option<VectorKey> {
    let [key @ .., _, _, _, _] = stored;
    Some(VectorKey::from_le_bytes(key)).filter(|key| stored == entry(*key, row))
}
