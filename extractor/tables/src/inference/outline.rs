//! Distinguishes outline numbers, in which `1.10` follows `1.9`, from decimal numbers.

use crate::Cell;
use crate::values::trimmed;

/// The maximum number of distinct values that are remembered for one column.
const MAX_REMEMBERED: usize = 512;

/// Looks for values in a column that are equal as numbers but distinct as outline numbers.
#[derive(Default)]
pub(super) struct OutlineDetector {
    /// The sorted pairs of the numbers before and after the period.
    seen: Vec<(u16, u16)>,
    /// Whether the column has a pair such as `1.1` and `1.10`.
    has_colliding_values: bool,
    /// Whether the column has a value that cannot be an outline number, such as `1.05`, `-1` or
    /// `$1`.
    has_quantities: bool,
}

impl OutlineDetector {
    /// Adds a cell that has been parsed as a number.
    pub(super) fn add(&mut self, cell: &Cell<'_>) {
        let Cell::Text(text) = cell else { return };
        if self.has_quantities {
            return;
        }
        let text = trimmed(text);
        let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
        let is_padded = minor.len() > 1 && minor.starts_with('0');
        let (major, minor) = match (major.parse::<u16>(), minor.parse::<u16>()) {
            (Ok(major), Ok(minor @ ..100)) if !is_padded => (major, minor),
            _ => {
                self.has_quantities = true;
                return;
            }
        };
        let equal_minor = match minor {
            // Lists of prices often contain both `2.5` and `2.50`, so halves prove nothing.
            0 | 5 | 50 => return,
            1..10 => minor * 10,
            _ if minor.is_multiple_of(10) => minor / 10,
            _ => return,
        };
        self.has_colliding_values |= self.seen.binary_search(&(major, equal_minor)).is_ok();
        if let Err(index) = self.seen.binary_search(&(major, minor))
            && self.seen.len() < MAX_REMEMBERED
        {
            self.seen.insert(index, (major, minor));
        }
    }

    /// Returns whether the column holds outline numbers, which must be kept as text.
    pub(super) fn is_numbering(&self) -> bool {
        self.has_colliding_values && !self.has_quantities
    }
}
