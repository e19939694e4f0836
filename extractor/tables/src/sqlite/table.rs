//! The rows of tables, within bounds: generated columns and defaults can make much of a small file.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, Statement};
use xerj_input::{Input, Result, Unreadable};

use super::unreadable;
use crate::{Cell, Grid, Sheet};

/// Of one text.
const MAX_VALUE_BYTES: u64 = 4 << 20;

/// What any database may give, and what it may give for each of its bytes.
const FREE_BYTES: u64 = 64 << 20;
const MAX_RATIO: u64 = 50;

/// What SQLite may spend on any database. It gets a second more for each MB.
const FREE_TIME: Duration = Duration::from_secs(20);

/// Stands in the query's result for a text that is too long. Other BLOBs are made empty.
const LONG_TEXT: &[u8] = &[1];

pub(super) struct Table {
    pub(super) name: String,
    pub(super) has_rowid: bool,
}

struct Column {
    name: String,
    /// Worked out when it is read.
    is_computed: bool,
}

/// One pass over a database's tables.
pub(super) struct Scan<'a> {
    input: &'a Input<'a>,
    bytes_left: u64,
    time_left: Duration,
    has_blobs: bool,
    has_long_texts: bool,
}

impl<'a> Scan<'a> {
    pub(super) fn new(input: &'a Input<'a>, database_bytes: u64) -> Self {
        let bytes_left = FREE_BYTES + database_bytes * MAX_RATIO;
        let time_left = FREE_TIME + Duration::from_secs(database_bytes >> 20);
        Self { input, bytes_left, time_left, has_blobs: false, has_long_texts: false }
    }

    pub(super) fn table(
        &mut self,
        connection: &Connection,
        table: &Table,
        grid: &mut dyn Grid,
    ) -> Result<()> {
        let mut columns = columns(connection, table).map_err(unreadable)?;
        let rowid = positive_rowid(connection, table, &columns).map_err(unreadable)?;
        let mut query = select(connection, table, rowid, &columns);
        // The program that made the table may have had functions of its own.
        if query.is_err() && columns.iter().any(|column| column.is_computed) {
            grid.omit(format!("the generated columns of {} cannot be computed", table.name));
            columns.retain(|column| !column.is_computed);
            query = select(connection, table, rowid, &columns);
        }
        let names: Vec<String> = columns.into_iter().map(|column| column.name).collect();
        let outcome = match query {
            Ok(mut query) => {
                grid.sheet(Sheet { name: &table.name, columns: Some(&names) })?;
                self.rows(&mut query, names.len(), grid)?
            }
            Err(error) => Err(error),
        };
        match outcome {
            // SQLite's plain error, as for a collation that it lacks. The file is sound.
            Err(error) if is_about_sql(&error) => {
                grid.omit(format!("the table {} cannot be read to its end: {error}", table.name));
                Ok(())
            }
            outcome => outcome.map_err(unreadable),
        }
    }

    /// The inner error is SQLite's.
    fn rows(
        &mut self,
        query: &mut Statement<'_>,
        width: usize,
        grid: &mut dyn Grid,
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
            self.input.show_progress();
            grid.row(rowid.map_or(position, i64::unsigned_abs), &cells)?;
        }
    }

    fn cell<'v>(&mut self, value: ValueRef<'v>) -> Result<Cell<'v>> {
        let bytes = if let ValueRef::Text(text) = value { text.len() as u64 } else { 0 };
        self.bytes_left = self.bytes_left.checked_sub(bytes + 1).ok_or_else(|| {
            Unreadable::TooLarge(format!("its values come to over {MAX_RATIO} times its size"))
        })?;
        Ok(match value {
            ValueRef::Null => Cell::Empty,
            ValueRef::Integer(number) => Cell::Integer(number),
            ValueRef::Real(number) if number.is_finite() => Cell::Float(number),
            ValueRef::Real(number) => Cell::Text(number.to_string().into()),
            // SQLite stores whatever bytes a program calls text.
            ValueRef::Text(bytes) => Cell::Text(match str::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(_) => xerj_input::decode(bytes)
                    .map_or_else(|| String::from_utf8_lossy(bytes), Cow::Owned),
            }),
            ValueRef::Blob(mark) => {
                self.has_long_texts |= mark == LONG_TEXT;
                self.has_blobs |= mark != LONG_TEXT;
                Cell::Empty
            }
        })
    }

    pub(super) fn finish(self, grid: &mut dyn Grid) {
        if self.has_blobs {
            grid.omit("BLOB values are left out".to_owned());
        }
        if self.has_long_texts {
            grid.omit(format!("values of over {} MB are left out", MAX_VALUE_BYTES >> 20));
        }
    }
}

fn is_about_sql(error: &rusqlite::Error) -> bool {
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

/// A name for the rowid that no column has taken, if every row has a positive one.
fn positive_rowid(
    connection: &Connection,
    table: &Table,
    columns: &[Column],
) -> rusqlite::Result<Option<&'static str>> {
    let is_free = |name: &&str| !columns.iter().any(|it| it.name.eq_ignore_ascii_case(name));
    let name = ["rowid", "_rowid_", "oid"].into_iter().find(is_free);
    let Some(name) = name.filter(|_| table.has_rowid) else { return Ok(None) };
    let query = format!("SELECT min({name}) FROM {} NOT INDEXED", quoted(&table.name));
    let least: Option<i64> = connection.query_row(&query, [], |row| row.get(0))?;
    Ok((least > Some(0)).then_some(name))
}

/// The columns and then the rowid. `typeof` and `octet_length` do not load a stored value.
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
    let (values, rowid) = (values.collect::<String>(), rowid.unwrap_or("NULL"));
    connection.prepare(&format!("SELECT {values}{rowid} FROM {} NOT INDEXED", quoted(&table.name)))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
