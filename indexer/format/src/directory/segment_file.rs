//! A segment file that gives out only bytes that have passed their checksum.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use tantivy::HasLen;
use tantivy::directory::footer::Footer;
use tantivy::directory::{FileHandle, FileSlice, OwnedBytes};

use super::blocks::BlockChecksums;
use crate::damage::Damage;

const MIN_CACHE_CAPACITY: usize = 1024;

/// Every commit has readers open an index's files again, and they should not verify them again.
static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Cache {
    files: HashMap<PathBuf, Arc<Verification>>,
    /// At this size the entries of deleted files are dropped.
    capacity: usize,
}

/// How far one version of a file has been verified.
#[derive(Debug)]
struct Verification {
    /// The inode, the length and the modification time.
    version: (u64, u64, SystemTime),
    /// `None` if the file was verified whole.
    blocks: Option<BlockChecksums>,
}

#[derive(Debug)]
pub(super) struct SegmentFile {
    path: PathBuf,
    bytes: OwnedBytes,
    verification: Arc<Verification>,
}

impl SegmentFile {
    /// `bytes` is the whole file at `path`, mapped into memory.
    pub(super) fn new(path: PathBuf, bytes: OwnedBytes) -> io::Result<Self> {
        let metadata = path.metadata()?;
        let version = (metadata.ino(), metadata.len(), metadata.modified()?);
        let cached = CACHE.lock().files.get(&path).cloned();
        if let Some(verification) = cached.filter(|cached| cached.version == version) {
            return Ok(Self { path, bytes, verification });
        }
        let blocks = BlockChecksums::read(&path, bytes.len());
        if blocks.is_none() && !is_intact(&bytes) {
            return Err(damaged(&path));
        }
        let verification = Arc::new(Verification { version, blocks });
        CACHE.lock().insert(path.clone(), Arc::clone(&verification));
        Ok(Self { path, bytes, verification })
    }
}

impl HasLen for SegmentFile {
    fn len(&self) -> usize {
        self.bytes.len()
    }
}

impl FileHandle for SegmentFile {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        match &self.verification.blocks {
            Some(blocks) if !blocks.are_intact(&self.bytes, &range) => Err(damaged(&self.path)),
            _ => Ok(self.bytes.slice(range)),
        }
    }
}

impl Cache {
    fn insert(&mut self, path: PathBuf, verification: Arc<Verification>) {
        if self.files.len() >= self.capacity {
            self.files.retain(|path, _| path.exists());
            self.capacity = MIN_CACHE_CAPACITY.max(2 * self.files.len());
        }
        self.files.insert(path, verification);
    }
}

/// Verifies every checksum of a file, whatever is known of it already.
pub(super) fn is_wholly_intact(path: &Path, bytes: &OwnedBytes) -> bool {
    match BlockChecksums::read(path, bytes.len()) {
        Some(blocks) => blocks.are_intact(bytes, &(0..bytes.len())),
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
