//! A single cell, with the value and the type that its file stores.

use std::borrow::Cow;
use std::fmt;

use jiff::civil::{DateTime, Time};

/// The value of one cell, before type inference.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Empty,
    /// A string, which may still turn out to represent a number or a date.
    Text(Cow<'a, str>),
    /// A value that the file stores as an integer.
    Integer(i64),
    /// A value that the file stores as a floating-point number, even if it has no fraction.
    Float(f64),
    /// A value that the file stores as a boolean.
    Boolean(bool),
    /// A value that the file stores as a date. A date without a time is at midnight.
    Date(DateTime),
}

impl Cell<'_> {
    /// Returns a copy that does not borrow from the reader's buffer.
    pub(crate) fn to_static(&self) -> Cell<'static> {
        match self {
            Self::Empty => Cell::Empty,
            Self::Text(text) => Cell::Text(text.to_string().into()),
            Self::Integer(number) => Cell::Integer(*number),
            Self::Float(number) => Cell::Float(*number),
            Self::Boolean(value) => Cell::Boolean(*value),
            Self::Date(date) => Cell::Date(*date),
        }
    }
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
