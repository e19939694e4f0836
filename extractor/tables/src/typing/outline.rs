//! Tells numberings, in which `1.10` follows `1.9`, from decimals.

use crate::Cell;
use crate::values::trimmed;

/// Of one column.
const MAX_REMEMBERED: usize = 512;

#[derive(Default)]
pub(super) struct Outline {
    /// What stands before and after the point, in order.
    seen: Vec<(u16, u16)>,
    has_twins: bool,
    has_quantities: bool,
}

impl Outline {
    /// The cell is a number.
    pub(super) fn add(&mut self, cell: &Cell<'_>) {
        let (Cell::Text(text), false) = (cell, self.has_quantities) else { return };
        let text = trimmed(text);
        let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
        let is_padded = minor.len() > 1 && minor.starts_with('0');
        let (Ok(major), Ok(minor @ ..100), false) =
            (major.parse::<u16>(), minor.parse::<u16>(), is_padded)
        else {
            self.has_quantities = true;
            return;
        };
        let twin = match minor {
            // Halves are written both ways in any list of prices.
            0 | 5 | 50 => return,
            1..10 => minor * 10,
            _ if minor.is_multiple_of(10) => minor / 10,
            _ => return,
        };
        self.has_twins |= self.seen.binary_search(&(major, twin)).is_ok();
        if let Err(at) = self.seen.binary_search(&(major, minor))
            && self.seen.len() < MAX_REMEMBERED
        {
            self.seen.insert(at, (major, minor));
        }
    }

    /// Whether it has values such as `1.1` and `1.10`, and none such as `1.05`, `-1` or `$1`.
    pub(super) fn is_numbering(&self) -> bool {
        self.has_twins && !self.has_quantities
    }
}
