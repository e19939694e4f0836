//! A handle to a segment file that returns only bytes whose checksum has been verified.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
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
use tantivy::index::SegmentComponent;

use super::blocks::{BLOCK_BYTES, compute_checksums, read_checksums};
use super::components::is_component_file;
use crate::damage::Damage;

const MIN_CACHE_CAPACITY: usize = 1024;

/// The block checksums of recently opened files. Readers reopen an index's files after every
/// commit, and the cache saves them from reading each file in full again.
static CACHE: LazyLock<Mutex<ChecksumCache>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct ChecksumCache {
    files: HashMap<PathBuf, Arc<Checksums>>,
    /// The number of entries at which those of deleted files are evicted.
    capacity: usize,
}

/// The block checksums of one version of a file.
#[derive(Debug)]
struct Checksums {
    /// The inode, the length and the modification time.
    version: (u64, u64, SystemTime),
    blocks: Vec<u32>,
    /// The blocks that the searches of this process have verified.
    verified: VerifiedBlocks,
}

/// For each block of a file, whether it has been verified already. The list is empty for the
/// document store, which is verified on every read because its bytes go into replies and backups.
type VerifiedBlocks = Arc<[AtomicBool]>;

/// An open segment file.
#[derive(Debug)]
pub(super) struct SegmentFile {
    path: PathBuf,
    bytes: OwnedBytes,
    checksums: Arc<Checksums>,
    verified: VerifiedBlocks,
}

impl SegmentFile {
    /// Creates a handle. `bytes` must be the whole file at `path`, mapped into memory. A handle
    /// that `is_shared` trusts the blocks that other shared handles have verified.
    pub(super) fn new(path: PathBuf, bytes: OwnedBytes, is_shared: bool) -> io::Result<Self> {
        let checksums = checksums_of(&path, &bytes)?;
        let verified = if is_shared {
            Arc::clone(&checksums.verified)
        } else {
            unverified(&path, checksums.blocks.len())
        };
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

/// Returns a file's block checksums from the cache or from its checksum file, or else computes
/// them.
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
        None => return Err(damage_error(path)),
    };
    let verified = unverified(path, blocks.len());
    let checksums = Arc::new(Checksums { version, blocks, verified });
    CACHE.lock().insert(path.to_owned(), Arc::clone(&checksums));
    Ok(checksums)
}

fn unverified(path: &Path, block_count: usize) -> VerifiedBlocks {
    let count = if is_component_file(path, SegmentComponent::Store) { 0 } else { block_count };
    (0..count).map(|_| AtomicBool::default()).collect()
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
            Err(damage_error(&self.path))
        }
    }
}

impl ChecksumCache {
    fn insert(&mut self, path: PathBuf, checksums: Arc<Checksums>) {
        if self.files.len() >= self.capacity {
            self.files.retain(|path, _| path.exists());
            self.capacity = MIN_CACHE_CAPACITY.max(2 * self.files.len());
        }
        self.files.insert(path, checksums);
    }
}

/// Verifies every checksum of a file, without using the cache.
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

fn damage_error(path: &Path) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, Damage::wrong_checksum(path.to_owned()).record())
}
