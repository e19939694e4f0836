//! Reads CSV, JSON, spreadsheets and SQLite databases as typed rows, in bounded memory.
//!
//! [`detect`] returns the [`TableFormat`] of an input. The input is then read in two passes.
//! [`TableFormat::survey`] finds the tables and infers the type of each column, and returns a
//! [`Survey`] that lists each [`Table`] and its [`Column`]s. [`TableFormat::rows`] reads the input
//! again and yields each [`Row`] as a JSON object. [`Conventions`] resolve ambiguous dates and
//! numbers. For full-text search, [`TableFormat::lines`] renders the same input as lines of text.
//!
//! Each family of formats has its own module (`delimited`, `json`, `spreadsheets` and `sqlite`),
//! which passes the stored cells to a `CellSink`. The `values` module parses single cells, and the
//! `inference` module implements the two passes.

mod cell;
mod column_words;
mod conventions;
mod delimited;
mod format;
mod inference;
mod json;
mod lines;
mod sink;
mod spreadsheets;
mod sqlite;
mod tally;
mod values;
mod window;

use xerj_input::Input;

use self::cell::Cell;
pub use self::conventions::{Conventions, DateOrder, DecimalMark};
pub use self::format::TableFormat;
use self::format::has_generic_extension;
pub use self::inference::{Column, ColumnType, Row, Survey, Table};
pub use self::lines::SheetLine;
use self::sink::{CellSink, Sheet};

/// The maximum number of typed columns in a table. Further columns are indexed only as text.
const MAX_COLUMNS: usize = 1000;

/// The supported formats. The first one that recognizes an input reads it.
const FORMATS: &[TableFormat] = &[
    spreadsheets::XML_2003,
    spreadsheets::HTML,
    json::ARRAY,
    json::LINES,
    delimited::CSV,
    delimited::TSV,
    delimited::PADDED,
    sqlite::FORMAT,
    spreadsheets::XLSX,
    spreadsheets::XLSB,
    spreadsheets::XLS,
    spreadsheets::ODS,
];

/// Returns the table format of `input`, or `None` if the input is not a table.
pub fn detect(input: &Input<'_>) -> Option<&'static TableFormat> {
    FORMATS.iter().find(|format| (format.matches)(input))
}
