//! Reads the rows of a database's tables within limits on size and time. The limits are needed
//! because generated columns and default values can expand a small file enormously.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, Statement};
use xerj_input::{Input, Result, Unreadable};

use super::unreadable;
use crate::{Cell, CellSink, Sheet};

/// The maximum size of one text value.
const MAX_VALUE_BYTES: u64 = 4 << 20;

/// The total size of values that any database may yield, however small its file is.
const BASE_BYTE_BUDGET: u64 = 64 << 20;
/// The additional size of values that a database may yield for each byte of its file.
const MAX_EXPANSION_RATIO: u64 = 50;

/// The time that SQLite may spend on any database. Each megabyte of the file adds one second.
const BASE_TIME_BUDGET: Duration = Duration::from_secs(20);

/// The BLOB that the query returns in place of a text that is too long. The query replaces real
/// BLOBs with empty ones, so the two cannot be confused.
const LONG_TEXT_MARKER: &[u8] = &[1];

pub(super) struct Table {
    pub(super) name: String,
    pub(super) has_rowid: bool,
}

struct Column {
    name: String,
    /// Whether this is a virtual generated column, whose value is computed when it is read.
    is_computed: bool,
}

/// Reads the tables of one database, and tracks the remaining budget of bytes and time.
pub(super) struct TableScanner<'a> {
    input: &'a Input<'a>,
    bytes_left: u64,
    time_left: Duration,
    has_blobs: bool,
    has_long_texts: bool,
}

impl<'a> TableScanner<'a> {
    pub(super) fn new(input: &'a Input<'a>, database_bytes: u64) -> Self {
        let bytes_left = BASE_BYTE_BUDGET + database_bytes * MAX_EXPANSION_RATIO;
        let time_left = BASE_TIME_BUDGET + Duration::from_secs(database_bytes >> 20);
        Self { input, bytes_left, time_left, has_blobs: false, has_long_texts: false }
    }

    /// Passes one table to `sink` as a sheet.
    pub(super) fn read_table(
        &mut self,
        connection: &Connection,
        table: &Table,
        sink: &mut dyn CellSink,
    ) -> Result<()> {
        let mut columns = columns(connection, table).map_err(unreadable)?;
        let rowid = positive_rowid(connection, table, &columns).map_err(unreadable)?;
        let mut query = select(connection, table, rowid, &columns);
        // A generated column may call a function that only the program that created the table
        // defines.
        if query.is_err() && columns.iter().any(|column| column.is_computed) {
            sink.report_omission(format!(
                "the generated columns of {} cannot be computed",
                table.name
            ));
            columns.retain(|column| !column.is_computed);
            query = select(connection, table, rowid, &columns);
        }
        let names: Vec<String> = columns.into_iter().map(|column| column.name).collect();
        let outcome = match query {
            Ok(mut query) => {
                sink.start_sheet(Sheet { name: &table.name, columns: Some(&names) })?;
                self.read_rows(&mut query, names.len(), sink)?
            }
            Err(error) => Err(error),
        };
        match outcome {
            // An SQL error, such as an unknown collation, does not mean that the file is damaged.
            Err(error) if is_sql_error(&error) => {
                sink.report_omission(format!(
                    "the table {} cannot be read to its end: {error}",
                    table.name
                ));
                Ok(())
            }
            outcome => outcome.map_err(unreadable),
        }
    }

    /// Passes each row of `query` to `sink`. An error from SQLite while it fetches a row is
    /// returned as the inner result, so that the caller can decide whether it is fatal.
    fn read_rows(
        &mut self,
        query: &mut Statement<'_>,
        width: usize,
        sink: &mut dyn CellSink,
    ) -> Result<rusqlite::Result<()>> {
        let mut rows = query.raw_query();
        let mut position = 0;
        loop {
            let start = Instant::now();
            let row = match rows.next() {
                Ok(Some(row)) => row,
                end => return Ok(end.map(drop)),
            };
            self.time_left = self.time_left.checked_sub(start.elapsed()).ok_or_else(|| {
                Unreadable::TooLarge("its generated columns take too long to compute".to_owned())
            })?;
            position += 1;
            let rowid: Option<i64> = row.get(width).map_err(unreadable)?;
            let cells = (0..width).map(|index| self.cell(row.get_ref(index).map_err(unreadable)?));
            let cells = cells.collect::<Result<Vec<_>>>()?;
            self.input.report_progress();
            sink.add_row(rowid.map_or(position, i64::unsigned_abs), &cells)?;
        }
    }

    fn cell<'v>(&mut self, value: ValueRef<'v>) -> Result<Cell<'v>> {
        let bytes = if let ValueRef::Text(text) = value { text.len() as u64 } else { 0 };
        self.bytes_left = self.bytes_left.checked_sub(bytes + 1).ok_or_else(|| {
            Unreadable::TooLarge(format!(
                "its values expand to over {MAX_EXPANSION_RATIO} times its size"
            ))
        })?;
        Ok(match value {
            ValueRef::Null => Cell::Empty,
            ValueRef::Integer(number) => Cell::Integer(number),
            ValueRef::Real(number) if number.is_finite() => Cell::Float(number),
            ValueRef::Real(number) => Cell::Text(number.to_string().into()),
            // SQLite does not validate text, so a value may be in an encoding other than UTF-8.
            ValueRef::Text(bytes) => Cell::Text(match str::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(_) => xerj_input::decode(bytes)
                    .map_or_else(|| String::from_utf8_lossy(bytes), Cow::Owned),
            }),
            ValueRef::Blob(marker) => {
                self.has_long_texts |= marker == LONG_TEXT_MARKER;
                self.has_blobs |= marker != LONG_TEXT_MARKER;
                Cell::Empty
            }
        })
    }

    /// Reports the kinds of values that were skipped.
    pub(super) fn finish(self, sink: &mut dyn CellSink) {
        if self.has_blobs {
            sink.report_omission("BLOB values are left out".to_owned());
        }
        if self.has_long_texts {
            sink.report_omission(format!(
                "values of over {} MB are left out",
                MAX_VALUE_BYTES >> 20
            ));
        }
    }
}

fn is_sql_error(error: &rusqlite::Error) -> bool {
    matches!(error, rusqlite::Error::SqlInputError { .. })
        || error.sqlite_error_code() == Some(ErrorCode::Unknown)
}

fn columns(connection: &Connection, table: &Table) -> rusqlite::Result<Vec<Column>> {
    let mut columns = Vec::new();
    connection.pragma(Some("main"), "table_xinfo", &table.name, |row| {
        let is_computed = row.get::<_, i64>("hidden")? == 2;
        columns.push(Column { name: row.get("name")?, is_computed });
        Ok(())
    })?;
    Ok(columns)
}

/// Returns an alias of the rowid that no column shadows, if every row has a positive rowid that can
/// serve as its row number.
fn positive_rowid(
    connection: &Connection,
    table: &Table,
    columns: &[Column],
) -> rusqlite::Result<Option<&'static str>> {
    let is_free =
        |name: &&str| !columns.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    let name = ["rowid", "_rowid_", "oid"].into_iter().find(is_free);
    let Some(name) = name.filter(|_| table.has_rowid) else { return Ok(None) };
    let query = format!("SELECT min({name}) FROM {} NOT INDEXED", quoted(&table.name));
    let min_rowid: Option<i64> = connection.query_row(&query, [], |row| row.get(0))?;
    Ok((min_rowid > Some(0)).then_some(name))
}

/// Prepares a query for the columns, followed by the rowid. BLOBs and oversized texts are detected
/// with `typeof` and `octet_length`, which do not load the stored value.
fn select<'c>(
    connection: &'c Connection,
    table: &Table,
    rowid: Option<&str>,
    columns: &[Column],
) -> rusqlite::Result<Statement<'c>> {
    let values = columns.iter().map(|column| {
        let name = quoted(&column.name);
        format!(
            "CASE WHEN typeof({name}) = 'blob' THEN x'' \
             WHEN typeof({name}) = 'text' AND octet_length({name}) > {MAX_VALUE_BYTES} THEN x'01' \
             ELSE {name} END, "
        )
    });
    let values: String = values.collect();
    let rowid = rowid.unwrap_or("NULL");
    connection.prepare(&format!("SELECT {values}{rowid} FROM {} NOT INDEXED", quoted(&table.name)))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
