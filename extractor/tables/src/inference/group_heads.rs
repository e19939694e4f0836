//! Finds subtotals that have no label of their own, because each heads its group under the group's
//! name, as in a pivot table.

use super::buffered_row::BufferedRow;
use super::profile::ColumnProfile;
use super::running_sum::RunningSum;
use super::totals::numbers;
use crate::Cell;
use crate::values::Number;

/// The maximum total size of the heads that are held in memory.
const MAX_HEAD_BYTES: usize = 8 << 20;

/// Follows the data rows for as long as they divide into groups that each add up to the row above
/// them. One such group can be chance, but a whole table of them is not.
#[derive(Default)]
pub(super) struct GroupHeads {
    heads: Vec<BufferedRow>,
    head_bytes: usize,
    /// The numbers of the last head, until the rows below it add up to them.
    open_terms: Vec<Term>,
    rows_in_group: u64,
    /// The number of complete groups that have several rows.
    large_group_count: u64,
}

/// One number of a head, with the sum of its column just after it.
struct Term {
    column: usize,
    number: Number,
    sum: RunningSum,
}

impl GroupHeads {
    /// Examines a data row that has just been added to `profiles`.
    pub(super) fn add(
        &mut self,
        position: u64,
        number: u64,
        cells: &[Cell<'_>],
        profiles: &[ColumnProfile],
    ) {
        if self.head_bytes > MAX_HEAD_BYTES {
            return;
        }
        if self.open_terms.is_empty() {
            let term = |(column, number): (usize, Number)| Term {
                column,
                number,
                sum: profiles[column].sum,
            };
            self.open_terms = numbers(cells).map(term).collect();
            self.rows_in_group = 0;
            if !self.open_terms.is_empty() {
                let head = BufferedRow::new(position, number, cells);
                self.head_bytes += head.bytes() + size_of_val(cells);
                self.heads.push(head);
            }
            return;
        }
        self.rows_in_group += 1;
        let is_sum = |term: &&Term| profiles[term.column].sum.since(term.sum).equals(term.number);
        let sum_count = self.open_terms.iter().filter(is_sum).count();
        // A single row that shares only some numbers with its head is just a similar row.
        let is_complete = match self.rows_in_group {
            1 => sum_count == self.open_terms.len(),
            _ => sum_count * 2 >= self.open_terms.len(),
        };
        if is_complete {
            self.open_terms.clear();
            self.large_group_count += u64::from(self.rows_in_group > 1);
        }
    }

    /// Returns the heads if the whole table consists of such groups, and otherwise nothing.
    pub(super) fn finish(self) -> Vec<BufferedRow> {
        let is_whole_table = self.open_terms.is_empty() && self.head_bytes <= MAX_HEAD_BYTES;
        if is_whole_table && self.large_group_count > 1 { self.heads } else { Vec::new() }
    }
}
