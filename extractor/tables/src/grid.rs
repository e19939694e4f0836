//! Cells as they were saved, before any is given a type or a name.

use std::borrow::Cow;
use std::fmt;

use jiff::civil::{DateTime, Time};
use xerj_input::Result;

/// Takes the rows of each sheet in order.
pub(crate) trait Grid {
    /// Comes before a sheet's rows.
    fn sheet(&mut self, sheet: Sheet<'_>) -> Result<()>;

    /// Adds to [`Sheet::columns`], in a format whose rows bring their own names.
    fn column(&mut self, _name: &str) {}

    /// The sheet was saved as it is where the comma is the decimal mark.
    fn expect_decimal_commas(&mut self) {}

    /// `number` is what a person would look for: the row, or the line on which it starts. Empty
    /// rows may be left out, and empty cells at a row's end.
    fn row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()>;

    /// Something in the file is not given, for this reason.
    fn omit(&mut self, reason: String);
}

/// A sheet, a database's table, or all of a file that has one table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sheet<'a> {
    /// Empty where the format has no names.
    pub(crate) name: &'a str,
    /// Where the format names the columns. Otherwise a header is looked for among the rows.
    pub(crate) columns: Option<&'a [String]>,
}

/// One value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    /// No value.
    Empty,
    /// It may spell a number or a date.
    Text(Cow<'a, str>),
    /// Saved as a whole number.
    Integer(i64),
    /// Saved as a number, which may be whole.
    Float(f64),
    /// Saved as true or false.
    Boolean(bool),
    /// Saved as a date; at midnight if it has no time.
    Date(DateTime),
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => text.fmt(formatter),
            Self::Integer(number) => number.fmt(formatter),
            Self::Float(number) => number.fmt(formatter),
            Self::Boolean(value) => value.fmt(formatter),
            Self::Date(date) if date.time() == Time::midnight() => date.date().fmt(formatter),
            Self::Date(date) => date.fmt(formatter),
        }
    }
}
