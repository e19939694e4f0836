//! Converts the cells of a column to JSON values.

use super::profile::ValueShape;
use crate::values::{CellValue, Separators, Unit, trimmed};
use crate::{Cell, DateOrder, DecimalMark};

/// The way in which every cell of a column is converted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Conversion {
    /// The cell is written as a string, without being parsed.
    AsWritten,
    Boolean,
    Number {
        mark: DecimalMark,
        unit: Unit,
        is_whole: bool,
    },
    Date {
        order: DateOrder,
        /// The earliest year that a two-digit year can mean.
        first_year: i16,
    },
}

impl Conversion {
    /// Returns whether a value of this shape can be converted. Other values are written as strings.
    pub(super) fn fits(self, shape: ValueShape) -> bool {
        match (self, shape) {
            (Self::AsWritten, _) | (Self::Boolean, ValueShape::Boolean(..)) => true,
            (
                Self::Number { mark, unit, .. },
                ValueShape::Number { marks, unit: value_unit, .. },
            ) => {
                // A number without a unit fits a currency column, because people often omit the
                // symbol. It does not fit a percentage column, where 0.05 may or may not mean 5%.
                let is_implied = value_unit == Unit::None && matches!(unit, Unit::Currency(_));
                let has_other_mark =
                    matches!(marks, Separators::Decimal(written) if written != mark);
                (value_unit == unit || is_implied) && !has_other_mark
            }
            (Self::Date { order, .. }, ValueShape::Date(spelling)) => spelling.fits[order as usize],
            _ => false,
        }
    }

    /// Appends the cell to `out` as a JSON value. Nothing is appended for a cell without a value.
    pub(super) fn write(self, cell: &Cell<'_>, out: &mut Vec<u8>) {
        if self == Self::AsWritten {
            return write_text(cell, out);
        }
        let value = CellValue::from_cell(cell);
        match (self, value) {
            (_, CellValue::Blank | CellValue::Missing) => {}
            _ if !ValueShape::from_value(value).is_some_and(|shape| self.fits(shape)) => {
                write_text(cell, out)
            }
            (_, CellValue::Boolean(value, _)) => write_json(&value, out),
            (Self::Number { mark, unit, .. }, CellValue::Number(number)) if unit.is_percent() => {
                write_json(&hundredth(number.value(mark)), out);
            }
            (Self::Number { mark, is_whole: true, .. }, CellValue::Number(number)) => {
                write_json(&(number.value(mark) as i64), out);
            }
            (Self::Number { mark, .. }, CellValue::Number(number)) => {
                write_json(&number.value(mark), out);
            }
            (Self::Date { order, first_year }, CellValue::Date(date)) => {
                out.push(b'"');
                date.write(order, first_year, out);
                out.push(b'"');
            }
            _ => write_text(cell, out),
        }
    }
}

/// Divides by 100 by moving the decimal point, because `1.1 / 100.0` is 0.011000000000000001.
fn hundredth(number: f64) -> f64 {
    format!("{number}e-2").parse().unwrap_or(number / 100.0)
}

/// Appends the cell as a JSON string, trimmed and with its line endings normalized.
fn write_text(cell: &Cell<'_>, out: &mut Vec<u8>) {
    match cell {
        Cell::Empty => {}
        Cell::Text(text) => match trimmed(text) {
            "" => {}
            text if memchr::memchr(b'\r', text.as_bytes()).is_some() => {
                write_json(&text.replace("\r\n", "\n").replace('\r', "\n"), out);
            }
            text => write_json(text, out),
        },
        _ => write_json(&cell.to_string(), out),
    }
}

pub(super) fn write_json(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    // Serializing a string or a number into memory cannot fail.
    let _ = serde_json::to_writer(out, value);
}
