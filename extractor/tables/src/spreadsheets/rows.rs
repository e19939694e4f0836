//! Makes rows of cells that come with their positions.

use std::collections::BTreeMap;

use xerj_input::{Input, Result, Unreadable};

use crate::{Cell, Grid, Sheet};

/// As many as any spreadsheet program has.
const MAX_COLUMNS: usize = 16_384;

const MAX_CELL_BYTES: usize = 16 << 20;
const MAX_ROW_BYTES: u64 = 64 << 20;

/// Shared strings, repeated rows and far columns let a few bytes stand for any amount of cells.
const MAX_RATIO: u64 = 1000;
const FREE_BYTES: u64 = 32 << 20;

/// Of one sheet, that are known and not yet reached.
const MAX_MERGES: usize = 500_000;

/// What a value counts as, besides its text. An empty cell before one counts as a byte.
const VALUE_BYTES: u64 = 8;

pub(super) struct Rows<'a> {
    grid: &'a mut dyn Grid,
    input: &'a Input<'a>,
    cells: Vec<Cell<'a>>,
    /// The last row of each merge that is still to come, by its first row and its column.
    merges: BTreeMap<(u64, usize), u64>,
    /// The last row and the text of each merge that has begun, by its column.
    merged: BTreeMap<usize, (u64, Cell<'a>)>,
    row_bytes: u64,
    room: u64,
    /// Of the sheet's formulas.
    missing_results: u64,
    sheet: String,
    omissions: u32,
}

impl<'a> Rows<'a> {
    pub(super) fn new(input: &'a Input<'_>, grid: &'a mut dyn Grid) -> Self {
        let room = input.stored_bytes().saturating_mul(MAX_RATIO).max(FREE_BYTES);
        let (cells, sheet, merges, merged) = Default::default();
        Self {
            grid,
            input,
            cells,
            merges,
            merged,
            row_bytes: 0,
            room,
            missing_results: 0,
            sheet,
            omissions: 0,
        }
    }

    /// Has `read` give the rows of a sheet.
    pub(super) fn sheet(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.sheet = format!("{name:.100}");
        self.grid.sheet(Sheet { name: &self.sheet, columns: None })?;
        self.merges.clear();
        self.merged.clear();
        read(self)?;
        match std::mem::take(&mut self.missing_results) {
            0 => {}
            count => self.omit(&format!(
                "formulas without a saved result ({count}) are taken as empty; \
                 open it in a spreadsheet program and save it"
            )),
        }
        Ok(())
    }

    /// Says what of the sheet is not given.
    pub(super) fn omit(&mut self, reason: &str) {
        const MAX_OMISSIONS: u32 = 20;
        if self.omissions < MAX_OMISSIONS {
            self.omissions += 1;
            self.grid.omit(format!("in sheet {}, {reason}", self.sheet));
        }
    }

    pub(super) fn omit_comments(&mut self) {
        self.omit("the comments on cells are not read; put them in a column");
    }

    pub(super) fn count_missing_result(&mut self) {
        self.missing_results += 1;
    }

    /// Has the text of a cell repeated in the rows down to `last`. Comes before its row ends.
    pub(super) fn merge_down(&mut self, column: usize, first: u64, last: u64) {
        if last > first && self.merges.len() < MAX_MERGES {
            self.merges.insert((first, column), last);
        }
    }

    /// Numbers are not repeated, since sums would count them again.
    fn fill_merged(&mut self, number: u64) -> Result<()> {
        let mut merged = std::mem::take(&mut self.merged);
        merged.retain(|_, (last, _)| *last >= number);
        for (column, (_, text)) in &merged {
            if self.cells.get(*column).is_none_or(|cell| *cell == Cell::Empty) {
                self.put(*column, text.clone())?;
            }
        }
        while let Some(merge) = self.merges.first_entry().filter(|next| next.key().0 <= number) {
            let ((first, column), last) = merge.remove_entry();
            if let Some(text @ Cell::Text(_)) = self.cells.get(column).filter(|_| first == number) {
                merged.insert(column, (last, text.clone()));
            }
        }
        self.merged = merged;
        Ok(())
    }

    /// Columns count from 0.
    pub(super) fn put(&mut self, column: usize, cell: Cell<'a>) -> Result<()> {
        let text_bytes = match &cell {
            Cell::Empty => return Ok(()),
            Cell::Text(text) if text.is_empty() => return Ok(()),
            Cell::Text(text) => text.len() as u64,
            _ => 0,
        };
        if column >= MAX_COLUMNS {
            return Err(Unreadable::TooLarge(format!("it has over {MAX_COLUMNS} columns")));
        }
        self.row_bytes += VALUE_BYTES + text_bytes;
        if self.row_bytes > MAX_ROW_BYTES {
            return Err(Unreadable::TooLarge(format!("a row has over {} MB", MAX_ROW_BYTES >> 20)));
        }
        if column >= self.cells.len() {
            self.cells.resize(column + 1, Cell::Empty);
        }
        self.cells[column] = cell;
        Ok(())
    }

    /// Gives what was put as `times` rows, the first of which has this number.
    pub(super) fn end_row(&mut self, number: u64, times: u64) -> Result<()> {
        if self.cells.is_empty() {
            return Ok(());
        }
        self.fill_merged(number)?;
        let bytes = std::mem::take(&mut self.row_bytes) + self.cells.len() as u64;
        self.room = self.room.checked_sub(bytes.saturating_mul(times)).ok_or_else(|| {
            Unreadable::TooLarge(format!(
                "its cells come to over {} MB and over {MAX_RATIO} times its size",
                FREE_BYTES >> 20
            ))
        })?;
        for number in number..number.saturating_add(times) {
            self.input.show_progress();
            self.grid.row(number, &self.cells)?;
        }
        self.cells.clear();
        Ok(())
    }
}

/// For the text of a cell while it is gathered from its pieces.
pub(super) fn check_cell_size(text: &str) -> Result<()> {
    if text.len() > MAX_CELL_BYTES {
        return Err(Unreadable::TooLarge(format!("a cell has over {} MB", MAX_CELL_BYTES >> 20)));
    }
    Ok(())
}
