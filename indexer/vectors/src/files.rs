//! What a store's folder holds.
//!
//! `header` gives the shape and names the generation, a folder with the files that grow. A row
//! exists once its entry is in `keys`, which is written only after the row is on disk. So whatever
//! a crash leaves past the last whole entry was never seen by a reader, and can be cut off.

use std::fs::{
    File, {self},
};
use std::io::{
    BufReader, ErrorKind, Read, Seek, SeekFrom, Write, {self},
};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::quantised::TRAILER_BYTES;
use crate::{Error, Key, MAX_DIMENSIONS, Result, Row, Shape, Similarity};

const HEADER: &str = "header";
pub(crate) const KEYS: &str = "keys";
pub(crate) const ROWS: &str = "rows";
pub(crate) const FLOATS: &str = "floats";

/// A key, and a check of it and its row's number.
pub(crate) const ENTRY_BYTES: usize = 12;

const SIMILARITIES: [(Similarity, &str); 3] =
    [(Similarity::Cosine, "cosine"), (Similarity::DotProduct, "dot"), (Similarity::L2, "l2")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Header {
    pub(crate) generation: u64,
    pub(crate) shape: Shape,
}

impl Header {
    /// `None` if there is no store.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let bytes = match fs::read(folder.join(HEADER)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        let header = Self::parse(&String::from_utf8_lossy(&bytes));
        header.map(Some).ok_or_else(|| Error::Damaged(folder.into()))
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let generation = words.next()?.parse().ok()?;
        let dimensions = words.next()?.parse().ok().filter(|n| (1..=MAX_DIMENSIONS).contains(n))?;
        let name = words.next()?;
        let (similarity, _) = SIMILARITIES.into_iter().find(|(_, known)| *known == name)?;
        let keeps_floats = words.next()?.parse().ok()?;
        Some(Self { generation, shape: Shape { dimensions, similarity, keeps_floats } })
    }

    /// Makes this generation the store's, at one stroke and durably.
    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        let Shape { dimensions, similarity, keeps_floats } = self.shape;
        let name = SIMILARITIES.iter().find(|(known, _)| *known == similarity).map_or("", |s| s.1);
        let draft = folder.join("header.new");
        let mut file = File::create(&draft)?;
        writeln!(file, "{} {dimensions} {name} {keeps_floats}", self.generation)?;
        file.sync_all()?;
        File::open(self.files(folder))?.sync_all()?;
        fs::rename(draft, folder.join(HEADER))?;
        File::open(folder)?.sync_all()
    }

    /// The generation's folder.
    pub(crate) fn files(&self, folder: &Path) -> PathBuf {
        folder.join(self.generation.to_string())
    }
}

impl Shape {
    pub(crate) fn row_bytes(&self) -> usize {
        self.dimensions + TRAILER_BYTES
    }

    pub(crate) fn float_bytes(&self) -> usize {
        if self.keeps_floats { self.dimensions * size_of::<f32>() } else { 0 }
    }
}

pub(crate) fn entry(key: Key, row: Row) -> [u8; ENTRY_BYTES] {
    let mixed = (key ^ u64::from(row).rotate_left(17)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // Odd, so that the zeros which a power cut can leave are no entry.
    let check = (mixed >> 32) as u32 | 1;
    let mut entry = [0; ENTRY_BYTES];
    entry[..8].copy_from_slice(&key.to_le_bytes());
    entry[8..].copy_from_slice(&check.to_le_bytes());
    entry
}

/// No fewer than the rows that there are.
pub(crate) fn most_rows(files: &Path) -> io::Result<Row> {
    let entries = fs::metadata(files.join(KEYS))?.len() / ENTRY_BYTES as u64;
    Ok(entries.try_into().unwrap_or(Row::MAX))
}

/// Visits the whole entries from row `first` on, and returns how many rows there are. Torn entries
/// at the end are what a crash leaves, and any other bad entry is damage.
pub(crate) fn read_keys(files: &Path, first: Row, mut visit: impl FnMut(Key, Row)) -> Result<Row> {
    let offset_of = |row: Row| u64::from(row) * ENTRY_BYTES as u64;
    let mut file = BufReader::new(File::open(files.join(KEYS))?);
    file.seek(SeekFrom::Start(offset_of(first)))?;
    let (mut found, mut count) = ([0; ENTRY_BYTES], first);
    for row in first..Row::MAX {
        match file.read_exact(&mut found) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            read => read?,
        }
        let key = key_of(found, row);
        if key.is_none() && is_torn(found) {
            continue;
        }
        let Some(key) = key.filter(|_| row == count) else {
            // A writer may have replaced a torn end since the bad entry was read.
            file.get_ref().read_exact_at(&mut found, offset_of(count))?;
            return key_of(found, count).map(|_| count).ok_or_else(|| Error::Damaged(files.into()));
        };
        visit(key, row);
        count += 1;
    }
    Ok(count)
}

/// A power cut leaves zeros, and a sector may end at any multiple of four bytes within an entry.
fn is_torn(entry: [u8; ENTRY_BYTES]) -> bool {
    entry.ends_with(&[0; 4])
}

/// `None` if the entry fails its check.
fn key_of(found: [u8; ENTRY_BYTES], row: Row) -> Option<Key> {
    let [key @ .., _, _, _, _] = found;
    Some(Key::from_le_bytes(key)).filter(|key| found == entry(*key, row))
}
