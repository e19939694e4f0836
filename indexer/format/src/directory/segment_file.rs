//! A segment file that gives out only bytes that have passed their checksum.

use std::collections::HashMap;
use std::io::{
    ErrorKind, {self},
};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use tantivy::HasLen;
use tantivy::directory::footer::Footer;
use tantivy::directory::{FileHandle, FileSlice, OwnedBytes};

use super::blocks::{BLOCK_BYTES, compute_checksums, read_checksums};
use crate::damage::Damage;

const MIN_CACHE_CAPACITY: usize = 1024;

/// Every commit has readers open an index's files again, and they should not read them whole again.
static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Cache {
    files: HashMap<PathBuf, Arc<Checksums>>,
    /// At this size the entries of deleted files are dropped.
    capacity: usize,
}

/// The block checksums of one version of a file.
#[derive(Debug)]
struct Checksums {
    /// The inode, the length and the modification time.
    version: (u64, u64, SystemTime),
    blocks: Vec<u32>,
}

/// Each merge and each snapshot opens its own, and so verifies for itself what it reads.
#[derive(Debug)]
pub(super) struct SegmentFile {
    path: PathBuf,
    bytes: OwnedBytes,
    checksums: Arc<Checksums>,
    /// Which blocks need not be verified again. It is empty for a file of stored records, which are
    /// verified at every read because their bytes go into replies and backups.
    verified: Vec<AtomicBool>,
}

impl SegmentFile {
    /// `bytes` is the whole file at `path`, mapped into memory.
    pub(super) fn new(path: PathBuf, bytes: OwnedBytes) -> io::Result<Self> {
        let checksums = checksums_of(&path, &bytes)?;
        let mut verified = Vec::new();
        if path.extension().is_none_or(|extension| extension != "store") {
            verified.resize_with(checksums.blocks.len(), AtomicBool::default);
        }
        Ok(Self { path, bytes, checksums, verified })
    }

    fn is_block_intact(&self, number: usize) -> bool {
        let is_verified = self.verified.get(number);
        if is_verified.is_some_and(|is_verified| is_verified.load(Ordering::Relaxed)) {
            return true;
        }
        let start = number * BLOCK_BYTES;
        let block = &self.bytes[start..self.bytes.len().min(start + BLOCK_BYTES)];
        let is_intact = self.checksums.blocks.get(number) == Some(&crc32fast::hash(block));
        is_verified.inspect(|is_verified| is_verified.store(is_intact, Ordering::Relaxed));
        is_intact
    }
}

fn checksums_of(path: &Path, bytes: &OwnedBytes) -> io::Result<Arc<Checksums>> {
    let metadata = path.metadata()?;
    let version = (metadata.ino(), metadata.len(), metadata.modified()?);
    let cached = CACHE.lock().files.get(path).cloned();
    if let Some(checksums) = cached.filter(|cached| cached.version == version) {
        return Ok(checksums);
    }
    let blocks = match read_checksums(path, bytes.len()) {
        Some(blocks) => blocks,
        None if is_intact(bytes) => compute_checksums(bytes),
        None => return Err(damaged(path)),
    };
    let checksums = Arc::new(Checksums { version, blocks });
    CACHE.lock().insert(path.to_owned(), Arc::clone(&checksums));
    Ok(checksums)
}

impl HasLen for SegmentFile {
    fn len(&self) -> usize {
        self.bytes.len()
    }
}

impl FileHandle for SegmentFile {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let mut blocks = range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        if blocks.all(|number| self.is_block_intact(number)) {
            Ok(self.bytes.slice(range))
        } else {
            Err(damaged(&self.path))
        }
    }
}

impl Cache {
    fn insert(&mut self, path: PathBuf, checksums: Arc<Checksums>) {
        if self.files.len() >= self.capacity {
            self.files.retain(|path, _| path.exists());
            self.capacity = MIN_CACHE_CAPACITY.max(2 * self.files.len());
        }
        self.files.insert(path, checksums);
    }
}

/// Verifies every checksum of a file, whatever is known of it already.
pub(super) fn is_wholly_intact(path: &Path, bytes: &OwnedBytes) -> bool {
    match read_checksums(path, bytes.len()) {
        Some(blocks) => blocks == compute_checksums(bytes),
        None => is_intact(bytes),
    }
}

/// Verifies the checksum in tantivy's footer.
fn is_intact(bytes: &OwnedBytes) -> bool {
    // tantivy panics on a file that is too short for the footer's length and magic number.
    const MIN_FOOTER_BYTES: usize = 8;
    if bytes.len() < MIN_FOOTER_BYTES {
        return false;
    }
    let Ok((footer, body)) = Footer::extract_footer(FileSlice::new(Arc::new(bytes.clone()))) else {
        return false;
    };
    footer.is_compatible().is_ok() && footer.crc == crc32fast::hash(&bytes[..body.len()])
}

fn damaged(path: &Path) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, Damage::wrong_checksum(path.to_owned()).record())
}
