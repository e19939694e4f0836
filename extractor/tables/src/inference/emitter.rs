//! Implements the second pass, which writes each data row as JSON.

use xerj_input::{Result, Unreadable};

use super::plan::TablePlan;
use super::schema::{Row, RowVisitor};
use crate::values::is_blank;
use crate::{Cell, CellSink, MAX_COLUMNS, Sheet};

/// The sink that converts rows according to the plans of the first pass.
pub(super) struct Emitter<'a> {
    plans: &'a [TablePlan],
    visit: RowVisitor<'a>,
    /// The number of sheets that have started so far.
    sheet_count: usize,
    /// The index of the current table's plan, or `None` if the current sheet has no table.
    table: Option<usize>,
    rows_seen: u64,
    json: Vec<u8>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(plans: &'a [TablePlan], visit: RowVisitor<'a>) -> Self {
        Self { plans, visit, sheet_count: 0, table: None, rows_seen: 0, json: Vec::new() }
    }
}

impl CellSink for Emitter<'_> {
    fn start_sheet(&mut self, _: Sheet<'_>) -> Result<()> {
        self.sheet_count += 1;
        self.rows_seen = 0;
        self.table = self.plans.iter().position(|plan| plan.sheet == self.sheet_count);
        Ok(())
    }

    fn add_row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        let starts_here = |next: &TablePlan| {
            next.sheet == self.sheet_count && next.positions.start == self.rows_seen
        };
        let Some(mut table) = self.table else { return Ok(()) };
        if self.plans.get(table + 1).is_some_and(starts_here) {
            table += 1;
            self.table = Some(table);
        }
        let plan = &self.plans[table];
        let position = self.rows_seen;
        let json = &mut self.json;
        self.rows_seen += 1;
        if !plan.positions.contains(&position)
            || plan.skipped_rows.binary_search(&position).is_ok()
            || cells.iter().take(MAX_COLUMNS).all(is_blank)
        {
            return Ok(());
        }
        json.clear();
        json.push(b'{');
        for field in &plan.fields {
            let Some(cell) = cells.get(field.position) else { break };
            let start = json.len();
            json.extend_from_slice(&field.key);
            field.conversion.write(cell, json);
            let has_value = json.len() > start + field.key.len();
            if has_value {
                json.push(b',');
            } else {
                json.truncate(start);
            }
        }
        json.pop_if(|last| *last == b',');
        json.push(b'}');
        let values = str::from_utf8(json).map_err(Unreadable::damaged)?;
        (self.visit)(Row { table, number, values })
    }

    fn report_omission(&mut self, _: String) {}
}
