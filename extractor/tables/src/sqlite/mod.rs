//! Reads SQLite databases, with one sheet for each ordinary table.
//!
//! The `open` module connects to a database without modifying or locking it, and `TableScanner`
//! reads the rows within limits on size and time.

mod open;
mod table;
#[cfg(test)]
mod tests;

use rusqlite::{Connection, ErrorCode};
use table::{Table, TableScanner};
use xerj_input::{Input, Result, Unreadable};

use crate::{CellSink, TableFormat};

pub(crate) const FORMAT: TableFormat =
    TableFormat { name: "sqlite", is_text: false, matches, read };

const SIGNATURE: &[u8] = b"SQLite format 3\0";

/// Returns whether the input is a SQLite database. Many programs use the `.db` extension for their
/// own formats, so only `.sqlite` and `.sqlite3` are trusted without the signature.
fn matches(input: &Input<'_>) -> bool {
    input.head().starts_with(SIGNATURE)
        || (input.has_extension(&["sqlite", "sqlite3"]) && !xerj_input::is_text(input.head()))
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let Some([high, low, ..]) = input.head().strip_prefix(SIGNATURE) else {
        return Err(Unreadable::damaged("it has no SQLite header, so it may be encrypted"));
    };
    // A truncated file is rejected, because SQLite would fill the rest of its last page with zeros
    // and return false rows. The header stores a page size of 65,536 as 1.
    let page_bytes = u64::from(*high) << 8 | u64::from(*low) << 16;
    if !input.path()?.metadata()?.len().is_multiple_of(page_bytes) {
        return Err(Unreadable::damaged("it ends within a page"));
    }
    let database = open::open(input, sink)?;
    let mut scanner = TableScanner::new(input, database.bytes);
    let mut virtual_tables = Vec::new();
    for (table, table_type) in tables(&database.connection).map_err(unreadable)? {
        match table_type.as_str() {
            "table" => scanner.read_table(&database.connection, &table, sink)?,
            "virtual" => virtual_tables.push(table.name),
            _ => {}
        }
    }
    scanner.finish(sink);
    if !virtual_tables.is_empty() {
        sink.report_omission(format!("virtual tables are left out: {}", virtual_tables.join(", ")));
    }
    Ok(())
}

/// Lists the tables in order of name, each with its type: `table`, `view`, `virtual` or `shadow`.
fn tables(connection: &Connection) -> rusqlite::Result<Vec<(Table, String)>> {
    let mut tables = Vec::new();
    connection.pragma_query(Some("main"), "table_list", |row| {
        let name: String = row.get("name")?;
        let is_without_rowid: bool = row.get("wr")?;
        if !name.to_ascii_lowercase().starts_with("sqlite_") {
            tables.push((Table { name, has_rowid: !is_without_rowid }, row.get("type")?));
        }
        Ok(())
    })?;
    tables.sort_by(|(left, _), (right, _)| left.name.cmp(&right.name));
    Ok(tables)
}

/// Converts a SQLite error to the reason why the file cannot be read.
fn unreadable(error: rusqlite::Error) -> Unreadable {
    match error.sqlite_error_code() {
        Some(ErrorCode::OutOfMemory | ErrorCode::TooBig) => Unreadable::TooLarge(format!(
            "a row needs over {} MB of memory",
            open::MAX_HEAP_BYTES >> 20
        )),
        Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure | ErrorCode::DiskFull) => {
            Unreadable::Io(std::io::Error::other(error))
        }
        _ => Unreadable::damaged(error),
    }
}
