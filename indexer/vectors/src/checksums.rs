//! Stores a CRC-32 for each row, in a file beside the rows.
//!
//! The file is not synced, and an older store may lack it. A row without a checksum is therefore
//! trusted, and the next writer computes its checksum.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::rows::MappedRows;
use crate::{Error, Result, RowId};

const CHECKSUMS_FILE: &str = "checksums";
const CHECKSUM_BYTES: u64 = 4;

/// Returns the checksum of a row. It is always odd, so that the zeros that a power cut can leave
/// are not mistaken for a checksum.
pub(crate) fn checksum(quantised: &[u8], floats: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(quantised);
    hasher.update(floats);
    (hasher.finalize() | 1).to_le_bytes()
}

/// Verifies the checksums of the rows from `first` onwards.
pub(crate) fn verify(generation_dir: &Path, rows: &MappedRows, first: RowId) -> Result<()> {
    let mut file = match File::open(generation_dir.join(CHECKSUMS_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        opened => BufReader::new(opened?),
    };
    file.seek(SeekFrom::Start(u64::from(first) * CHECKSUM_BYTES))?;
    for row in first..rows.count {
        let mut stored = [0; 4];
        match file.read_exact(&mut stored) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
            read => read?,
        }
        if stored != [0; 4] && stored != checksum(rows.quantised(row), rows.floats(row)) {
            return Err(Error::Damaged(generation_dir.into()));
        }
    }
    Ok(())
}

/// Opens the file for appending, with exactly one checksum for each of `rows`.
pub(crate) fn open_at_end(generation_dir: &Path, rows: &MappedRows) -> io::Result<BufWriter<File>> {
    let file =
        File::options().append(true).create(true).open(generation_dir.join(CHECKSUMS_FILE))?;
    let present = (file.metadata()?.len() / CHECKSUM_BYTES).min(rows.count.into());
    file.set_len(present * CHECKSUM_BYTES)?;
    let mut file = BufWriter::new(file);
    for row in present as RowId..rows.count {
        file.write_all(&checksum(rows.quantised(row), rows.floats(row)))?;
    }
    file.flush()?;
    Ok(file)
}
