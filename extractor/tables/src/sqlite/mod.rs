//! SQLite databases: each ordinary table is a sheet.

mod open;
mod table;
#[cfg(test)]
mod tests;

use rusqlite::{Connection, ErrorCode};
use table::{Scan, Table};
use xerj_input::{Input, Result, Unreadable};

use crate::{Format, Grid};

pub(crate) const FORMAT: Format = Format { name: "sqlite", is_text: false, claims, read };

const SIGNATURE: &[u8] = b"SQLite format 3\0";

/// Many programs name files of their own `.db`, so only the full name is taken at its word.
fn claims(input: &Input<'_>) -> bool {
    input.head().starts_with(SIGNATURE)
        || (input.has_extension(&["sqlite", "sqlite3"]) && !xerj_input::is_text(input.head()))
}

fn read(input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
    let Some([high, low, ..]) = input.head().strip_prefix(SIGNATURE) else {
        return Err(Unreadable::damaged("it has no SQLite header, as if it were encrypted"));
    };
    // SQLite takes the missing end of a page for zeros, which make rows. The size 65,536 is 1.
    let page_bytes = u64::from(*high) << 8 | u64::from(*low) << 16;
    if !input.path()?.metadata()?.len().is_multiple_of(page_bytes) {
        return Err(Unreadable::damaged("it ends within a page"));
    }
    let database = open::open(input, grid)?;
    let mut scan = Scan::new(input, database.bytes);
    let mut virtual_tables = Vec::new();
    for (table, kind) in tables(&database.connection).map_err(unreadable)? {
        match kind.as_str() {
            "table" => scan.table(&database.connection, &table, grid)?,
            "virtual" => virtual_tables.push(table.name),
            _ => {}
        }
    }
    scan.finish(grid);
    if !virtual_tables.is_empty() {
        grid.omit(format!("virtual tables are left out: {}", virtual_tables.join(", ")));
    }
    Ok(())
}

/// By name, each with its kind: `table`, `view`, `virtual` or `shadow`.
fn tables(connection: &Connection) -> rusqlite::Result<Vec<(Table, String)>> {
    let mut tables = Vec::new();
    connection.pragma_query(Some("main"), "table_list", |row| {
        let (name, is_without_rowid): (String, bool) = (row.get("name")?, row.get("wr")?);
        if !name.to_ascii_lowercase().starts_with("sqlite_") {
            tables.push((Table { name, has_rowid: !is_without_rowid }, row.get("type")?));
        }
        Ok(())
    })?;
    tables.sort_by(|(one, _), (other, _)| one.name.cmp(&other.name));
    Ok(tables)
}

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
