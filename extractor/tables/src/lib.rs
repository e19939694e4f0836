//! Reads tables as typed rows, in bounded memory.
//!
//! [`detect`] tells the [`Format`] of an input. Each format is one module, which gives its cells
//! to a `Grid` as they were saved. [`Format::survey`] finds the tables among them and the
//! types of their columns, and [`Format::rows`] then gives their rows.

mod delimited;
mod grid;
mod json;
mod lines;
mod spreadsheets;
mod sqlite;
mod tally;
mod typing;
mod values;
mod window;

use grid::{Cell, Grid, Sheet};
pub use lines::Line;
pub use typing::{Column, ColumnType, Conventions, DateOrder, DecimalMark, Row, Survey, Table};
use xerj_input::{Input, Result};

/// Of one table. Further columns are text only.
const MAX_COLUMNS: usize = 1000;

/// The first that claims an input reads it.
const FORMATS: &[Format] = &[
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

/// One way to save tables.
pub struct Format {
    /// `ax_format`.
    pub name: &'static str,
    /// Whether the file is text, which is then also indexed as it is written.
    pub is_text: bool,
    /// Asked of every file, so it looks at the head and the name before anything else. It also
    /// claims a damaged or encrypted file that is named as its own, to give the reason.
    claims: fn(&Input<'_>) -> bool,
    read: fn(&Input<'_>, &mut dyn Grid) -> Result<()>,
}

/// `None` for what holds no table.
pub fn detect(input: &Input<'_>) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.claims)(input))
}

/// Whether its name says nothing of its content.
fn has_mute_name(input: &Input<'_>) -> bool {
    input.has_extension(&["", "txt", "dat", "data"])
}

impl Format {
    /// Gives every cell of an input that this format claims.
    fn read(&self, input: &Input<'_>, grid: &mut dyn Grid) -> Result<()> {
        (self.read)(input, grid)
    }
}
