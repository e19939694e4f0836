//! Checksums for each block of a large segment file.
//!
//! tantivy keeps one checksum for a whole file, so verifying it would make the first query of a
//! large index read all of it. With a checksum for each block, a query verifies only what it reads.
//!
//! They are kept in a hidden file beside the segment file: a CRC-32 of the rest, the segment file's
//! length, and a CRC-32 for each block, all little-endian. The file is only an optimisation. If it
//! is missing or damaged, tantivy's checksum is verified instead.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crc32fast::Hasher;
use tantivy::directory::{AntiCallToken, TerminatingWrite, WritePtr};

const BLOCK_BYTES: usize = 64 << 10;

/// A file with no more blocks than this is verified whole in less time than it takes to open another.
const MAX_BLOCKS_VERIFIED_WHOLE: usize = 4;

/// The checksums of one file, and which of them have been verified.
#[derive(Debug)]
pub(super) struct BlockChecksums {
    blocks: Vec<(u32, AtomicBool)>,
}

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

impl BlockChecksums {
    /// Returns `None` unless there are intact checksums for a file of this length.
    pub(super) fn read(file: &Path, length: usize) -> Option<Self> {
        if length <= MAX_BLOCKS_VERIFIED_WHOLE * BLOCK_BYTES {
            return None;
        }
        let bytes = fs::read(checksum_path(file)).ok()?;
        let (own_checksum, body) = bytes.split_first_chunk()?;
        let (written_length, checksums) = body.split_first_chunk()?;
        let is_intact = u32::from_le_bytes(*own_checksum) == crc32fast::hash(body)
            && u64::from_le_bytes(*written_length) == length as u64;
        let unverified = |checksum: &[u8; 4]| (u32::from_le_bytes(*checksum), false.into());
        is_intact.then(|| Self { blocks: checksums.as_chunks().0.iter().map(unverified).collect() })
    }

    /// Whether the blocks of `file` that overlap `range` are intact. Each is verified only once.
    pub(super) fn are_intact(&self, file: &[u8], range: &Range<usize>) -> bool {
        (range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES)).all(|number| {
            let Some((checksum, is_verified)) = self.blocks.get(number) else { return false };
            if is_verified.load(Ordering::Relaxed) {
                return true;
            }
            let start = number * BLOCK_BYTES;
            let block = &file[start..file.len().min(start + BLOCK_BYTES)];
            let is_intact = crc32fast::hash(block) == *checksum;
            is_verified.store(is_intact, Ordering::Relaxed);
            is_intact
        })
    }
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
        if self.checksums.len() <= MAX_BLOCKS_VERIFIED_WHOLE {
            return Ok(());
        }
        let mut body = (self.length as u64).to_le_bytes().to_vec();
        body.extend(self.checksums.iter().flat_map(|checksum| checksum.to_le_bytes()));
        fs::write(&self.checksum_path, [&crc32fast::hash(&body).to_le_bytes(), &body[..]].concat())
    }
}
