//! Makes typed rows of the cells of any format, in two passes.
//!
//! The `survey` finds each sheet's `header`, tells the `body` from totals and notes, and keeps a
//! `profile` of each column. From that `evidence` comes the `decision` on its `reading`, by which
//! the second pass can `emit` rows.

mod body;
mod decision;
mod emit;
mod evidence;
mod header;
mod names;
mod outline;
mod profile;
mod reading;
mod stack;
mod survey;

use xerj_input::{Input, Result};

use self::emit::Emitter;
use self::reading::Reading;
use self::survey::Surveyor;
use crate::values::is_blank;
use crate::{Cell, Format};

/// How to read what a table's own values leave open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// For `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// For `1.234` and `1,234`.
    pub decimal_mark: Option<DecimalMark>,
}

/// What `01/02/03` is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    /// 1 February 2003.
    DayFirst,
    /// 2 January 2003.
    MonthFirst,
    /// 3 February 2001.
    YearFirst,
}

/// What stands before a fraction. The other may stand between thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    /// `1,234.5`.
    Point,
    /// `1.234,5`.
    Comma,
}

/// What the first pass has found.
#[derive(Default)]
pub struct Survey {
    /// Those that have rows.
    pub tables: Vec<Table>,
    /// What is left out, assumed, or not of its column's type.
    pub remarks: Vec<String>,
    plans: Vec<Plan>,
}

/// One of the tables of a sheet, a database or a file of text.
#[derive(Debug)]
pub struct Table {
    /// Empty where the format has no names.
    pub sheet: String,
    /// In the file's order.
    pub columns: Vec<Column>,
    /// Rows of data.
    pub row_count: u64,
}

/// One field of a table's rows.
#[derive(Debug)]
pub struct Column {
    /// In snake case, and unique in its table.
    pub name: String,
    /// As it is written.
    pub header: String,
    /// What at least half of its values are.
    pub kind: ColumnType,
    /// Up to three different short values, each as JSON.
    pub examples: Vec<String>,
    /// What a user should know of how it was read.
    pub remark: String,
}

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnType {
    /// It has no values.
    Empty,
    /// Names, codes and identifiers.
    Keyword,
    /// Sentences.
    Text,
    /// Whole numbers.
    Long,
    /// Numbers, some with a fraction.
    Double,
    /// In ISO 8601.
    Date,
    /// True or false.
    Boolean,
}

/// One row of data.
pub struct Row<'a> {
    /// A position in [`Survey::tables`].
    pub table: usize,
    /// The row in its sheet, or the line on which it starts.
    pub number: u64,
    /// A JSON object without the empty values. One that does not fit its column is a string.
    pub values: &'a str,
}

type Visit<'a> = &'a mut dyn FnMut(Row<'_>) -> Result<()>;

impl Format {
    /// Reads all of an input to find its tables and their columns.
    pub fn survey(&self, input: &Input<'_>, conventions: Conventions) -> Result<Survey> {
        let mut surveyor = Surveyor::new(conventions, self.is_text);
        self.read(input, &mut surveyor)?;
        Ok(surveyor.finish())
    }

    /// Reads a surveyed input again, and visits each row in order.
    pub fn rows(&self, input: &Input<'_>, survey: &Survey, visit: Visit<'_>) -> Result<()> {
        match survey.plans.as_slice() {
            [] => Ok(()),
            plans => self.read(input, &mut Emitter::new(plans, visit)),
        }
    }
}

/// How the second pass reads one table. Positions count the rows that a reader gives, from 0.
struct Plan {
    /// From 1.
    sheet: usize,
    positions: std::ops::Range<u64>,
    /// In order.
    left_out: Vec<u64>,
    fields: Vec<Field>,
}

struct Field {
    /// Of its cell in a row.
    position: usize,
    /// Its name as JSON, and a colon.
    key: Vec<u8>,
    reading: Reading,
}

/// A row that is kept until later ones show what it is.
struct HeldRow {
    position: u64,
    number: u64,
    cells: Vec<Cell<'static>>,
}

impl HeldRow {
    fn new(position: u64, number: u64, cells: &[Cell<'_>]) -> Self {
        Self { position, number, cells: cells.iter().map(owned).collect() }
    }

    fn bytes(&self) -> usize {
        self.cells.iter().map(|cell| if let Cell::Text(text) = cell { text.len() } else { 0 }).sum()
    }

    fn text(&self) -> String {
        let filled = self.cells.iter().filter(|cell| !is_blank(cell));
        filled.map(header::text_of).collect::<Vec<_>>().join(", ")
    }
}

fn owned(cell: &Cell<'_>) -> Cell<'static> {
    match cell {
        Cell::Empty => Cell::Empty,
        Cell::Text(text) => Cell::Text(text.to_string().into()),
        Cell::Integer(number) => Cell::Integer(*number),
        Cell::Float(number) => Cell::Float(*number),
        Cell::Boolean(value) => Cell::Boolean(*value),
        Cell::Date(date) => Cell::Date(*date),
    }
}
