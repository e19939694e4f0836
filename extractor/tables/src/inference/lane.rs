//! Divides the rows in a range of a sheet's columns into tables that stand one below another.

use std::ops::Range;

use super::buffered_row::BufferedRow;
use super::side_by_side::cells_in;
use super::stacked_tables::{self, RowRole, StackedTableDetector};
use super::table_state::TableState;
use super::titles;
use crate::Cell;
use crate::values::is_blank;

/// The maximum number of rows that are held back because they may be the next table's title.
const MAX_HELD_ROWS: usize = 6;

/// A range of columns, with the table that is being read in it. A sheet has one lane, unless it has
/// tables side by side.
pub(super) struct Lane {
    pub(super) columns: Range<usize>,
    pub(super) table: TableState,
    /// This is `None` if the format declares the columns.
    detector: Option<StackedTableDetector>,
    /// The latest rows, if they have the form of a title.
    held_rows: Vec<BufferedRow>,
    /// A row that becomes the header of a new table if a data row follows it directly.
    next_header: Option<BufferedRow>,
}

impl Lane {
    /// Creates a lane whose headers are found among its rows.
    pub(super) fn new(columns: Range<usize>) -> Self {
        let detector = Some(StackedTableDetector::default());
        Self { detector, ..Self::with_table(columns, TableState::default()) }
    }

    /// Creates a lane that holds only this table.
    pub(super) fn with_table(columns: Range<usize>, table: TableState) -> Self {
        Self { columns, table, detector: None, held_rows: Vec::new(), next_header: None }
    }

    /// Adds a row of the sheet, and returns the table that has ended, if any. A block that repeats
    /// the header starts a table only if `can_split` is set.
    pub(super) fn add(
        &mut self,
        position: u64,
        number: u64,
        cells: &[Cell<'_>],
        can_split: bool,
    ) -> Option<Box<TableState>> {
        let cells = cells_in(cells, &self.columns);
        if cells.iter().all(is_blank) {
            return None;
        }
        let mut ended = None;
        if let Some(header) = self.next_header.take() {
            let is_adjacent = number == header.number.saturating_add(1);
            if is_adjacent && stacked_tables::is_data_below(&header.cells, cells) {
                let title_rows = self.take_title_rows(header.number);
                ended = Some(self.start_table(&title_rows, &header));
            } else {
                self.add_to_table(header.position, header.number, &header.cells);
            }
        }
        let is_below_title = !self.held_rows.is_empty();
        let role =
            |detector: &mut StackedTableDetector| detector.add(number, cells, is_below_title);
        let row = || BufferedRow::new(position, number, cells);
        match self.detector.as_mut().map_or(RowRole::Other, role) {
            RowRole::Other => self.add_to_table(position, number, cells),
            RowRole::Title => {
                self.held_rows.push(row());
                self.release_held_rows(self.held_rows.len().saturating_sub(MAX_HELD_ROWS));
            }
            RowRole::NewHeader => self.next_header = Some(row()),
            RowRole::RepeatedHeader => return self.repeat_header(&row(), can_split).or(ended),
        }
        ended
    }

    /// Returns the last table of the lane.
    pub(super) fn finish(mut self) -> TableState {
        self.release_held_rows(self.held_rows.len());
        if let Some(row) = self.next_header.take() {
            self.table.add(row.position, row.number, &row.cells);
        }
        self.table
    }

    fn add_to_table(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        self.release_held_rows(self.held_rows.len());
        self.table.add(position, number, cells);
    }

    /// Passes the first `count` held rows to the current table.
    fn release_held_rows(&mut self, count: usize) {
        for row in self.held_rows.drain(..count) {
            self.table.add(row.position, row.number, &row.cells);
        }
    }

    /// Handles a repeated header. It starts a table only below a new title, because printed reports
    /// repeat their title and header on every page.
    fn repeat_header(&mut self, header: &BufferedRow, can_split: bool) -> Option<Box<TableState>> {
        let title_rows = self.take_title_rows(header.number);
        let title = titles::lines(&title_rows);
        let is_new = !title.is_empty() && !self.table.title_lines().ends_with(&title);
        if is_new && can_split {
            return Some(self.start_table(&title_rows, header));
        }
        if is_new {
            self.table.joined_blocks.add(header.number, title.join(" "));
        }
        title_rows.iter().for_each(|row| self.table.skip(row));
        self.table.add(header.position, header.number, &header.cells);
        None
    }

    /// Returns the held rows that stand over the header in row `header_number`. The others belong
    /// to the current table, as its last rows or its footnotes.
    fn take_title_rows(&mut self, header_number: u64) -> Vec<BufferedRow> {
        let held = &self.held_rows;
        let is_after_gap = |index: &usize| {
            let above = index.checked_sub(1).map(|above| held[above].number);
            held[*index].number > above.unwrap_or(self.table.last_number).saturating_add(1)
        };
        let start = (0..held.len()).rfind(is_after_gap).unwrap_or_else(|| {
            // Without an empty row, a title looks like a data row with one value. It counts only
            // if the table above has a title too.
            let is_adjacent = held.last().is_some_and(|last| last.number + 1 >= header_number);
            held.len() - usize::from(is_adjacent && !self.table.title_lines().is_empty())
        });
        self.release_held_rows(start);
        std::mem::take(&mut self.held_rows)
    }

    /// Starts a table with these rows, and returns the one above it.
    fn start_table(&mut self, title_rows: &[BufferedRow], header: &BufferedRow) -> Box<TableState> {
        let mut above = Box::new(std::mem::take(&mut self.table));
        let start = title_rows.first().unwrap_or(header).position;
        above.end_before(start, titles::lines(title_rows).len());
        let mut detector = StackedTableDetector::default();
        for row in title_rows.iter().chain([header]) {
            detector.add(row.number, &row.cells, false);
            self.table.add(row.position, row.number, &row.cells);
        }
        self.detector = Some(detector);
        self.table.stacked_header.add(header.number, header.text());
        above
    }
}
