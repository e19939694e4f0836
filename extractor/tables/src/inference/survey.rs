//! Implements the first pass, which divides each sheet into tables and collects their descriptions.

use std::ops::Range;

use xerj_input::Result;

use super::buffered_row::BufferedRow;
use super::lane::Lane;
use super::schema::Survey;
use super::side_by_side;
use super::table_state::{FinishedTable, SheetContext, TableState};
use crate::sink::CellDoubt;
use crate::tally::Tally;
use crate::values::is_blank;
use crate::{Cell, CellSink, Conventions, MAX_COLUMNS, Sheet};

/// The maximum number of tables in one file.
const MAX_TABLES: usize = 256;

/// The number of tables from which blocks with the same header stay in one table. Their rows are
/// then kept, and later sheets still have room.
const MAX_SPLIT_TABLES: usize = 200;

/// The maximum number of non-blank rows that are buffered in order to find tables side by side.
const MAX_SAMPLED_ROWS: usize = 1000;
const MAX_SAMPLED_BYTES: usize = 8 << 20;

/// The maximum number of doubts about cells that are remembered for one sheet.
const MAX_CELL_DOUBTS: usize = 10_000;

/// The maximum number of remarks about one file. The note that is stored for a file has no space
/// for more.
const MAX_REMARKS: usize = 100;

/// The maximum number of a reader's doubts that are repeated for each table of a sheet.
const MAX_SHEET_DOUBTS: usize = 5;

/// The sink that builds a [`Survey`] from the rows of a file.
#[derive(Default)]
pub(super) struct Surveyor {
    tables: Vec<FinishedTable>,
    remarks: Vec<String>,
    conventions: Conventions,
    is_text: bool,
    /// The number of sheets that have started so far.
    sheet_count: usize,
    /// The sheet that is being read.
    sheet: Option<SheetState>,
    /// The doubts that were reported before the first sheet, and so concern every table.
    file_doubts: Vec<String>,
    /// Whether the remark about exceeding [`MAX_TABLES`] has been added.
    has_reported_limit: bool,
}

/// The state of the first pass for one sheet.
#[derive(Default)]
struct SheetState {
    name: String,
    /// The first rows, which are buffered until the lanes have been found among them.
    sampled_rows: Vec<BufferedRow>,
    sampled_bytes: usize,
    lanes: Vec<Lane>,
    rows_seen: u64,
    expects_decimal_commas: bool,
    /// The rows that have a value past the column limit.
    too_wide: Tally,
    doubts: Vec<String>,
    cell_doubts: Vec<CellDoubt>,
}

impl Surveyor {
    pub(super) fn new(conventions: Conventions, is_text: bool) -> Self {
        Self { conventions, is_text, ..Self::default() }
    }

    pub(super) fn finish(mut self) -> Survey {
        self.end_sheet();
        // The second pass reads one lane at a time, and must produce the tables in their order.
        self.tables.sort_by_key(|finished| finished.plan.lane);
        let parts = self.tables.into_iter().map(|finished| (finished.table, finished.plan));
        let (tables, plans) = parts.unzip();
        Survey { tables, remarks: self.remarks, plans }
    }

    fn row_noun(&self) -> &'static str {
        if self.is_text { "line" } else { "row" }
    }

    /// Returns whether the file may have another table. The first table past the limit is named in
    /// a remark.
    fn can_add_table(&mut self, name: &str) -> bool {
        let can_add_table = self.tables.len() < MAX_TABLES;
        if !can_add_table && !std::mem::replace(&mut self.has_reported_limit, true) {
            let remark =
                format!("tables past the first {MAX_TABLES} are text only, from `{name:.100}` on");
            self.remarks.insert(0, remark);
        }
        can_add_table
    }

    /// Finds the lanes of the current sheet, and passes them the sampled rows.
    fn start_lanes(&mut self) {
        let Some(sheet) = self.sheet.as_mut().filter(|sheet| sheet.lanes.is_empty()) else {
            return;
        };
        let rows = std::mem::take(&mut sheet.sampled_rows);
        sheet.lanes = side_by_side::lanes(&rows).into_iter().map(Lane::new).collect();
        rows.iter().for_each(|row| self.add_to_lanes(row.position, row.number, &row.cells));
    }

    fn add_to_lanes(&mut self, position: u64, number: u64, cells: &[Cell<'_>]) {
        let can_split = self.tables.len() < MAX_SPLIT_TABLES;
        let mut index = 0;
        while let Some(lane) = self.sheet.as_mut().and_then(|sheet| sheet.lanes.get_mut(index)) {
            if let Some(ended) = lane.add(position, number, cells, can_split) {
                let columns = lane.columns.clone();
                self.end_table(*ended, index, columns);
            }
            index += 1;
        }
    }

    /// Adds a table of the current sheet to the survey, with its remarks.
    fn end_table(&mut self, table: TableState, lane: usize, columns: Range<usize>) {
        let Some(sheet) = &self.sheet else { return };
        let name = sheet.name.clone();
        let context = SheetContext {
            name: &name,
            index: self.sheet_count,
            conventions: self.conventions,
            expects_decimal_commas: sheet.expects_decimal_commas,
            row_noun: self.row_noun(),
        };
        let mut remarks = Vec::new();
        if let Some(mut finished) = table.finish(columns, context, &mut remarks) {
            add_cell_doubts(&mut finished, &sheet.cell_doubts, &mut remarks);
            let first_column = finished.table.columns.first().map_or("", |first| &first.header);
            if !self.can_add_table(first_column) {
                return;
            }
            if lane > 0 {
                remarks
                    .insert(0, format!("a new table starts beside another, at `{first_column}`"));
            }
            finished.plan.lane = lane;
            self.tables.push(finished);
        }
        self.add_remarks(&name, remarks);
    }

    fn end_sheet(&mut self) {
        self.start_lanes();
        let Some(sheet) = &mut self.sheet else { return };
        for (index, lane) in std::mem::take(&mut sheet.lanes).into_iter().enumerate() {
            let columns = lane.columns.clone();
            self.end_table(lane.finish(), index, columns);
        }
        let Some(sheet) = self.sheet.take() else { return };
        let too_wide = sheet.too_wide.describe(self.row_noun());
        let describe =
            |cells| format!("columns past the first {MAX_COLUMNS} are text only: {cells}");
        self.add_remarks(&sheet.name, too_wide.map(describe));
        for finished in &mut self.tables {
            if finished.plan.sheet == self.sheet_count {
                finished
                    .table
                    .remarks
                    .extend(self.file_doubts.iter().chain(&sheet.doubts).cloned());
            }
        }
    }

    fn add_remarks(&mut self, sheet: &str, remarks: impl IntoIterator<Item = String>) {
        let remaining = MAX_REMARKS.saturating_sub(self.remarks.len());
        let with_sheet_name = |remark| match sheet {
            "" => remark,
            name => format!("in `{name}`, {remark}"),
        };
        self.remarks.extend(remarks.into_iter().take(remaining).map(with_sheet_name));
    }
}

/// Adds to each column's remark the first doubt about one of its cells.
fn add_cell_doubts(finished: &mut FinishedTable, doubts: &[CellDoubt], remarks: &mut Vec<String>) {
    let FinishedTable { table, plan, numbers } = finished;
    for (column, field) in table.columns.iter_mut().zip(&plan.fields) {
        let is_in_column = |doubt: &&CellDoubt| {
            doubt.column == plan.columns.start + field.position && numbers.contains(&doubt.row)
        };
        if let Some(CellDoubt { message, .. }) = doubts.iter().find(is_in_column) {
            remarks.push(format!("column `{}`: {message}", column.name));
            let separator = if column.remark.is_empty() { "" } else { "; " };
            column.remark = format!("{message}{separator}{}", column.remark);
        }
    }
}

impl CellSink for Surveyor {
    fn start_sheet(&mut self, Sheet { name, columns }: Sheet<'_>) -> Result<()> {
        self.end_sheet();
        self.sheet_count += 1;
        if self.can_add_table(name) {
            let declared_lane = columns.map(|names| {
                let headers = names.iter().take(MAX_COLUMNS).cloned().collect();
                Lane::with_table(0..MAX_COLUMNS, TableState::with_columns(headers))
            });
            let lanes = declared_lane.into_iter().collect();
            self.sheet = Some(SheetState { name: name.to_owned(), lanes, ..SheetState::default() });
        }
        Ok(())
    }

    fn add_column(&mut self, name: &str) {
        if let Some(lane) = self.sheet.as_mut().and_then(|sheet| sheet.lanes.first_mut()) {
            lane.table.headers.push(name.to_owned());
        }
    }

    fn expect_decimal_commas(&mut self) {
        if let Some(sheet) = &mut self.sheet {
            sheet.expects_decimal_commas = true;
        }
    }

    fn add_row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        let Some(sheet) = &mut self.sheet else { return Ok(()) };
        let position = sheet.rows_seen;
        sheet.rows_seen += 1;
        let (cells, beyond) = cells.split_at(cells.len().min(MAX_COLUMNS));
        if let Some(cell) = beyond.iter().find(|cell| !is_blank(cell)) {
            sheet.too_wide.add(number, cell);
        }
        if !sheet.lanes.is_empty() {
            self.add_to_lanes(position, number, cells);
        } else if !cells.iter().all(is_blank) {
            let row = BufferedRow::new(position, number, cells);
            sheet.sampled_bytes += row.bytes() + size_of_val(cells);
            sheet.sampled_rows.push(row);
            if sheet.sampled_rows.len() == MAX_SAMPLED_ROWS
                || sheet.sampled_bytes > MAX_SAMPLED_BYTES
            {
                self.start_lanes();
            }
        }
        Ok(())
    }

    fn report_omission(&mut self, reason: String) {
        // For a binary format, `TableFormat::lines` already reports the omissions. What a text
        // format omits is always rows or values.
        if self.is_text {
            self.report_doubt(&reason);
            self.remarks.push(reason);
        }
    }

    fn report_doubt(&mut self, reason: &str) {
        let doubts = match &mut self.sheet {
            Some(sheet) => &mut sheet.doubts,
            None => &mut self.file_doubts,
        };
        if doubts.len() < MAX_SHEET_DOUBTS {
            doubts.push(reason.to_owned());
        }
    }

    fn report_cell_doubt(&mut self, doubt: CellDoubt) {
        if let Some(sheet) = &mut self.sheet
            && sheet.cell_doubts.len() < MAX_CELL_DOUBTS
        {
            sheet.cell_doubts.push(doubt);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColumnType;

    fn survey(sheets: &[&[Cell<'_>]]) -> Survey {
        let mut surveyor = Surveyor::new(Conventions::default(), false);
        for cells in sheets {
            surveyor.start_sheet(Sheet { name: "Sheet", columns: None }).unwrap();
            (1..)
                .zip(cells.chunks(1))
                .for_each(|(number, row)| surveyor.add_row(number, row).unwrap());
        }
        surveyor.finish()
    }

    #[test]
    fn whole_floats_are_long_and_a_sheet_of_notes_is_no_table() {
        let notes =
            ["Exported from the ledger", "Ask Ada first"].map(|text| Cell::Text(text.into()));
        let tables = survey(&[&notes, &[Cell::Text("n".into()), Cell::Float(3.0)]]).tables;
        assert_eq!((tables.len(), tables[0].columns[0].kind), (1, ColumnType::Long));
    }

    #[test]
    fn tables_past_the_limit_are_reported() {
        let sheet: &[_] = &[Cell::Text("n".into()), Cell::Integer(1)];
        let survey = survey(&[sheet; MAX_TABLES + 2]);
        assert_eq!((survey.tables.len(), survey.remarks.len()), (MAX_TABLES, 1));
    }
}
