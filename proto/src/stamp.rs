//! Telling whether a file has changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::Settings;
use crate::path::on_disk;

/// What SQLite adds to a database's name for its write-ahead log.
pub const DATABASE_LOG_SUFFIX: &str = "-wal";

/// Looking for a log beside every file would double the cost of a walk.
const DATABASE_EXTENSIONS: [&str; 4] = ["db", "db3", "sqlite", "sqlite3"];

/// Raise this when extractors make something else of the same bytes: every file is then read again.
const READER_REVISION: u64 = 3;

/// Makes the two halves of a [`Stamp`](crate::Stamp).
///
/// Both are seeded with the settings that shape a document, so that changing one of those puts
/// every file out of date.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamper {
    seed: u64,
}

impl Stamper {
    /// The stamper of a node with these settings.
    pub fn new(settings: &Settings) -> Self {
        let shaping = [
            settings.max_parse_bytes,
            settings.max_symbols.into(),
            settings.date_order() as u64,
            settings.decimal_mark() as u64,
        ];
        let bytes = shaping.map(u64::to_le_bytes);
        Self { seed: xxh3_64_with_seed(bytes.as_flattened(), READER_REVISION) }
    }

    /// The stamper of one file. A database changes with its log, since commits go there first.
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

    /// Never zero. The ctime catches an edit that restores size and mtime.
    pub fn stat(self, metadata: &Metadata) -> u64 {
        let facts = [
            metadata.size(),
            metadata.ino(),
            metadata.mtime().cast_unsigned(),
            metadata.mtime_nsec().cast_unsigned(),
            metadata.ctime().cast_unsigned(),
            metadata.ctime_nsec().cast_unsigned(),
        ];
        xxh3_64_with_seed(facts.map(u64::to_le_bytes).as_flattened(), self.seed).max(1)
    }

    /// Feed it the file's bytes.
    pub fn content(self) -> Xxh3 {
        Xxh3::with_seed(self.seed)
    }
}
