//! Checksums for each block of a segment file.
//!
//! tantivy keeps one checksum for a whole file, so verifying it would make the first query of a
//! large index read all of it. With a checksum for each block, a query verifies only what it reads.
//!
//! The block checksums of a large file are kept in a hidden file beside it. That file holds a
//! CRC-32 of its remaining bytes, the segment file's length, and a CRC-32 for each block, all
//! little-endian. It is only an optimisation: if it is missing, the block checksums are computed
//! from the segment file after tantivy's whole-file checksum has been verified.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;
use tantivy::directory::{AntiCallToken, TerminatingWrite, WritePtr};

pub(super) const BLOCK_BYTES: usize = 4 << 10;

/// The maximum size of a file without stored block checksums. Verifying such a file whole takes
/// little longer than opening a second file.
const MAX_BYTES_VERIFIED_WHOLE: usize = 256 << 10;

/// Computes the checksums of a file while it is written.
pub(super) struct ChecksummingWriter {
    output: WritePtr,
    checksum_path: PathBuf,
    length: usize,
    checksums: Vec<u32>,
    current_block: Hasher,
}

pub(super) fn checksum_path(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.with_file_name(format!(".{name}.crc"))
}

/// Reads the block checksums of `file`. Returns `None` unless they are intact and were written for
/// a file of this length.
pub(super) fn read_checksums(file: &Path, length: usize) -> Option<Vec<u32>> {
    if length <= MAX_BYTES_VERIFIED_WHOLE {
        return None;
    }
    let bytes = fs::read(checksum_path(file)).ok()?;
    let (own_checksum, body) = bytes.split_first_chunk()?;
    let (written_length, checksums) = body.split_first_chunk()?;
    let (checksums, _) = checksums.as_chunks();
    let is_intact = u32::from_le_bytes(*own_checksum) == crc32fast::hash(body)
        && u64::from_le_bytes(*written_length) == length as u64
        && checksums.len() == length.div_ceil(BLOCK_BYTES);
    is_intact.then(|| checksums.iter().copied().map(u32::from_le_bytes).collect())
}

pub(super) fn compute_checksums(file: &[u8]) -> Vec<u32> {
    file.chunks(BLOCK_BYTES).map(crc32fast::hash).collect()
}

impl ChecksummingWriter {
    pub(super) fn new(output: WritePtr, file: &Path) -> Self {
        Self {
            output,
            checksum_path: checksum_path(file),
            length: 0,
            checksums: Vec::new(),
            current_block: Hasher::new(),
        }
    }

    fn end_block(&mut self) {
        self.checksums.push(std::mem::take(&mut self.current_block).finalize());
    }
}

impl Write for ChecksummingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let left_in_block = BLOCK_BYTES - self.length % BLOCK_BYTES;
        let written = self.output.write(&bytes[..bytes.len().min(left_in_block)])?;
        self.current_block.update(&bytes[..written]);
        self.length += written;
        if written == left_in_block {
            self.end_block();
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl TerminatingWrite for ChecksummingWriter {
    fn terminate_ref(&mut self, token: AntiCallToken) -> io::Result<()> {
        self.output.terminate_ref(token)?;
        if !self.length.is_multiple_of(BLOCK_BYTES) {
            self.end_block();
        }
        if self.length <= MAX_BYTES_VERIFIED_WHOLE {
            return Ok(());
        }
        let mut body = (self.length as u64).to_le_bytes().to_vec();
        body.extend(self.checksums.iter().flat_map(|checksum| checksum.to_le_bytes()));
        fs::write(&self.checksum_path, [&crc32fast::hash(&body).to_le_bytes(), &body[..]].concat())
    }
}
