//! How the cells of a column become JSON.

use super::profile::Shape;
use crate::values::{Marks, Unit, Value, trimmed};
use crate::{Cell, DateOrder, DecimalMark};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    AsWritten,
    Boolean,
    Number { mark: DecimalMark, unit: Unit, is_whole: bool },
    Date(DateOrder),
}

impl Reading {
    pub(super) fn fits(self, shape: Shape) -> bool {
        match (self, shape) {
            (Self::AsWritten, _) | (Self::Boolean, Shape::Boolean(..)) => true,
            (Self::Number { mark, unit, .. }, Shape::Number { marks, unit: own, .. }) => {
                // People leave out a currency, but 0.05 among percentages may be 5%.
                let is_implied = own == Unit::None && matches!(unit, Unit::Currency(_));
                (own == unit || is_implied) && !matches!(marks, Marks::Decimal(own) if own != mark)
            }
            (Self::Date(order), Shape::Date(spelling)) => spelling.fits[order as usize],
            _ => false,
        }
    }

    /// Writes nothing for a cell that has no value.
    pub(super) fn write(self, cell: &Cell<'_>, out: &mut Vec<u8>) {
        if self == Self::AsWritten {
            return write_text(cell, out);
        }
        let value = Value::of(cell);
        match (self, value) {
            (_, Value::Blank | Value::Missing) => {}
            _ if !Shape::of(value).is_some_and(|shape| self.fits(shape)) => write_text(cell, out),
            (_, Value::Boolean(value, _)) => write_json(&value, out),
            (Self::Number { mark, unit, .. }, Value::Number(number)) if unit.is_percent() => {
                write_json(&hundredth(number.value(mark)), out);
            }
            (Self::Number { mark, is_whole: true, .. }, Value::Number(number)) => {
                write_json(&(number.value(mark) as i64), out);
            }
            (Self::Number { mark, .. }, Value::Number(number)) => {
                write_json(&number.value(mark), out);
            }
            (Self::Date(order), Value::Date(moment)) => {
                out.push(b'"');
                moment.write(order, out);
                out.push(b'"');
            }
            _ => write_text(cell, out),
        }
    }
}

/// Moves the decimal point, since 1.1 / 100 is 0.011000000000000001.
fn hundredth(number: f64) -> f64 {
    format!("{number}e-2").parse().unwrap_or(number / 100.0)
}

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
    // Strings and numbers have no way to fail in memory.
    let _ = serde_json::to_writer(out, value);
}
