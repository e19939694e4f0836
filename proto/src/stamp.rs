//! Computes the stamps by which a changed file is detected.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::Settings;
use crate::path::on_disk;

/// The suffix that SQLite appends to a database's name for its write-ahead log.
pub const DATABASE_LOG_SUFFIX: &str = "-wal";

/// Only files with these extensions are checked for a write-ahead log, because checking every file
/// would double the cost of a walk.
const DATABASE_EXTENSIONS: [&str; 4] = ["db", "db3", "sqlite", "sqlite3"];

/// Increase this number whenever extractors produce different output for the same bytes. Every file
/// is then indexed again.
const EXTRACTION_REVISION: u64 = 6;

/// Computes the two hashes of a [`Stamp`](crate::Stamp).
///
/// Both hashes are seeded with the settings that affect extraction, so changing one of those
/// settings makes every file out of date.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamper {
    seed: u64,
}

impl Stamper {
    /// Creates the stamper for a node with these settings.
    pub fn new(settings: &Settings) -> Self {
        let extraction_settings = [
            settings.max_parse_bytes,
            settings.max_symbols.into(),
            settings.date_order() as u64,
            settings.decimal_mark() as u64,
        ];
        let bytes = extraction_settings.map(u64::to_le_bytes);
        Self { seed: xxh3_64_with_seed(bytes.as_flattened(), EXTRACTION_REVISION) }
    }

    /// Returns the stamper for one file. For a database, the seed includes the metadata of its
    /// write-ahead log, because commits are written there first.
    pub fn for_file(self, root: &str, path: &str) -> Self {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        if !DATABASE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)) {
            return self;
        }
        match on_disk(root, &format!("{path}{DATABASE_LOG_SUFFIX}")).symlink_metadata() {
            Ok(log) if log.size() > 0 => Self { seed: self.stat(&log) },
            _ => self,
        }
    }

    /// Hashes a file's metadata. The result is never zero. It includes the ctime, which catches an
    /// edit that restores the size and the mtime.
    pub fn stat(self, metadata: &Metadata) -> u64 {
        let fields = [
            metadata.size(),
            metadata.ino(),
            metadata.mtime().cast_unsigned(),
            metadata.mtime_nsec().cast_unsigned(),
            metadata.ctime().cast_unsigned(),
            metadata.ctime_nsec().cast_unsigned(),
        ];
        xxh3_64_with_seed(fields.map(u64::to_le_bytes).as_flattened(), self.seed).max(1)
    }

    /// Returns a hasher for the file's content.
    pub fn content(self) -> Xxh3 {
        Xxh3::with_seed(self.seed)
    }
}
