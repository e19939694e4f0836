//! Opens a database without locking it and without creating any file next to it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use xerj_input::{Input, Result, TempDir};

use super::unreadable;
use crate::CellSink;

/// The maximum memory that SQLite may use for all the databases in this process. The limit is
/// needed because a generated column can allocate any amount.
pub(super) const MAX_HEAP_BYTES: i64 = 256 << 20;

/// The maximum combined size of a database and its write-ahead log that is copied for reading.
const MAX_COPY_BYTES: u64 = 1 << 30;

/// The first bytes of a rollback journal whose transaction is writing to the database.
const JOURNAL_MAGIC: [u8; 8] = [0xD9, 0xD5, 0x05, 0xF9, 0x20, 0xA1, 0x63, 0xD7];

pub(super) struct Database {
    pub(super) connection: Connection,
    /// The size of the database file plus its write-ahead log.
    pub(super) bytes: u64,
    /// The temporary directory that holds the copy. It is declared last, so that it is removed
    /// after the connection is closed.
    _folder: Option<TempDir>,
}

/// Opens the database read-only, and reports to `sink` any changes that cannot be read.
pub(super) fn open(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<Database> {
    let path = input.path()?;
    let mut bytes = fs::metadata(path)?.len();
    if is_being_written(path) {
        let omission = "a transaction on it is unfinished, so some rows may not be as committed";
        sink.report_doubt(omission);
        sink.report_omission(omission.to_owned());
    }
    if let Some((log, log_bytes)) = sidecar(path, "-wal") {
        bytes += log_bytes;
        if bytes <= MAX_COPY_BYTES {
            // SQLite writes an index file next to a write-ahead log in order to read it, so both
            // files are copied to a temporary directory.
            let folder = input.temp_dir()?;
            let copy = folder.path().join("copy");
            io::copy(&mut input.stream()?, &mut File::create(&copy)?)?;
            io::copy(&mut log.take(log_bytes), &mut File::create(folder.path().join("copy-wal"))?)?;
            let connection = connect(&copy, "mode=ro").map_err(unreadable)?;
            return Ok(Database { connection, bytes, _folder: Some(folder) });
        }
        sink.report_doubt("the latest changes, which are in its -wal file, are left out");
        sink.report_omission(format!(
            "the changes in its -wal file are left out, as the two have over {} GB; run \
             PRAGMA wal_checkpoint(TRUNCATE) on it",
            MAX_COPY_BYTES >> 30
        ));
    }
    // Treating the file as immutable is safe, because a concurrent write changes the file's
    // metadata, which causes it to be indexed again.
    let connection = connect(path, "immutable=1").map_err(unreadable)?;
    Ok(Database { connection, bytes, _folder: None })
}

/// Opens the auxiliary file with this suffix, such as the write-ahead log, and returns it with its
/// size. Returns `None` if the file is missing, empty or a symbolic link.
fn sidecar(database: &Path, suffix: &str) -> Option<(File, u64)> {
    let mut path = PathBuf::from(database);
    path.as_mut_os_string().push(suffix);
    let metadata = fs::symlink_metadata(&path).ok()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return None;
    }
    Some((File::open(path).ok()?, metadata.len()))
}

/// Returns whether a rollback journal shows an unfinished transaction. The journal is not rolled
/// back on a copy, because it can name other files for SQLite to open.
fn is_being_written(database: &Path) -> bool {
    let mut start = [0; 8];
    sidecar(database, "-journal")
        .is_some_and(|(mut file, _)| file.read_exact(&mut start).is_ok() && start == JOURNAL_MAGIC)
}

/// Opens a read-only connection that is hardened against untrusted files.
fn connect(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    // The path is percent-encoded, because `?`, `#` and `%` have special meanings in a URI.
    let path: String =
        path.as_os_str().as_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{path}?{options}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    for feature in [
        DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA,
        DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER,
        DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW,
        // With this enabled, SQLite treats an unknown quoted column name as a string literal.
        DbConfig::SQLITE_DBCONFIG_DQS_DML,
    ] {
        connection.set_db_config(feature, false)?;
    }
    connection.pragma_update(None, "hard_heap_limit", MAX_HEAP_BYTES)?;
    connection.pragma_update(None, "cell_size_check", true)?;
    // This overrides the cache size that the file suggests, which can be arbitrarily large.
    connection.pragma_update(None, "cache_size", -2000)?;
    Ok(connection)
}
