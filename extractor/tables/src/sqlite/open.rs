//! Opens a database without leaving a trace: no lock on it, and no file beside it.

use std::fs::{
    File, {self},
};
use std::io::{
    Read, {self},
};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use xerj_input::{Input, Result, TempDir};

use super::unreadable;
use crate::Grid;

/// For all databases that a process has open. A generated column can ask for any amount.
pub(super) const MAX_HEAP_BYTES: i64 = 256 << 20;

/// Of a database with its log.
const MAX_COPY_BYTES: u64 = 1 << 30;

/// How a rollback journal starts while its transaction is writing to the database.
const JOURNAL_MAGIC: [u8; 8] = [0xD9, 0xD5, 0x05, 0xF9, 0x20, 0xA1, 0x63, 0xD7];

pub(super) struct Database {
    pub(super) connection: Connection,
    /// With its log.
    pub(super) bytes: u64,
    /// Outlives the connection to the copy in it.
    _folder: Option<TempDir>,
}

pub(super) fn open(input: &Input<'_>, grid: &mut dyn Grid) -> Result<Database> {
    let path = input.path()?;
    let mut bytes = fs::metadata(path)?.len();
    if is_being_written(path) {
        let omission = "a transaction on it is unfinished, so some rows may not be as committed";
        grid.omit(omission.to_owned());
    }
    if let Some((log, log_bytes)) = sidecar(path, "-wal") {
        bytes += log_bytes;
        if bytes <= MAX_COPY_BYTES {
            // To read a log, SQLite writes an index beside it.
            let folder = input.scratch_folder()?;
            let copy = folder.path().join("copy");
            io::copy(&mut input.stream()?, &mut File::create(&copy)?)?;
            io::copy(&mut log.take(log_bytes), &mut File::create(folder.path().join("copy-wal"))?)?;
            let connection = connect(&copy, "mode=ro").map_err(unreadable)?;
            return Ok(Database { connection, bytes, _folder: Some(folder) });
        }
        grid.omit(format!(
            "the changes in its -wal file are left out, as the two have over {} GB; run \
             PRAGMA wal_checkpoint(TRUNCATE) on it",
            MAX_COPY_BYTES >> 30
        ));
    }
    // A write that comes between changes the file's stamp, and so has it read again.
    let connection = connect(path, "immutable=1").map_err(unreadable)?;
    Ok(Database { connection, bytes, _folder: None })
}

/// The file that SQLite keeps beside a database, with its size, unless it is empty or a link.
fn sidecar(database: &Path, suffix: &str) -> Option<(File, u64)> {
    let mut path = PathBuf::from(database);
    path.as_mut_os_string().push(suffix);
    let metadata = fs::symlink_metadata(&path).ok().filter(|it| it.is_file() && it.len() > 0)?;
    Some((File::open(path).ok()?, metadata.len()))
}

/// The journal is not played back on a copy, since it can name other files to open.
fn is_being_written(database: &Path) -> bool {
    let mut start = [0; 8];
    sidecar(database, "-journal")
        .is_some_and(|(mut file, _)| file.read_exact(&mut start).is_ok() && start == JOURNAL_MAGIC)
}

fn connect(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    // In a URI, a path's `?`, `#` and `%` would be taken for syntax.
    let path: String = path.as_os_str().as_bytes().iter().map(|b| format!("%{b:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{path}?{options}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    for feature in [
        DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA,
        DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER,
        DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW,
        // It would take the name of a column that is not found for a string.
        DbConfig::SQLITE_DBCONFIG_DQS_DML,
    ] {
        connection.set_db_config(feature, false)?;
    }
    connection.pragma_update(None, "hard_heap_limit", MAX_HEAP_BYTES)?;
    connection.pragma_update(None, "cell_size_check", true)?;
    // The file has its own wish, which can be any size.
    connection.pragma_update(None, "cache_size", -2000)?;
    Ok(connection)
}
