//! Implements the second pass, which writes each data row as JSON.

use xerj_input::{Result, Unreadable};

use super::plan::TablePlan;
use super::schema::{Row, RowVisitor};
use super::side_by_side::cells_in;
use crate::values::is_blank;
use crate::{Cell, CellSink, Sheet};

/// The sink that converts rows according to the plans of the first pass.
pub(super) struct Emitter<'a> {
    /// The plans of the tables in one lane that have not ended yet, in the order of their rows.
    plans: &'a [TablePlan],
    visit: RowVisitor<'a>,
    /// The number of sheets that have started so far.
    sheet_count: usize,
    /// The index in the survey of the first table in `plans`.
    table: usize,
    rows_seen: u64,
    json: Vec<u8>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(plans: &'a [TablePlan], table: usize, visit: RowVisitor<'a>) -> Self {
        Self { plans, visit, sheet_count: 0, table, rows_seen: 0, json: Vec::new() }
    }
}

impl CellSink for Emitter<'_> {
    fn start_sheet(&mut self, _: Sheet<'_>) -> Result<()> {
        self.sheet_count += 1;
        self.rows_seen = 0;
        Ok(())
    }

    fn add_row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        let position = self.rows_seen;
        self.rows_seen += 1;
        while let [plan, later @ ..] = self.plans
            && (plan.sheet, plan.positions.end) <= (self.sheet_count, position)
        {
            self.plans = later;
            self.table += 1;
        }
        let Some(plan) = self.plans.first().filter(|plan| plan.sheet == self.sheet_count) else {
            return Ok(());
        };
        let cells = cells_in(cells, &plan.columns);
        if !plan.positions.contains(&position)
            || plan.skipped_rows.binary_search(&position).is_ok()
            || cells.iter().all(is_blank)
        {
            return Ok(());
        }
        let json = &mut self.json;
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
        (self.visit)(Row { table: self.table, number, values })
    }

    fn report_omission(&mut self, _: String) {}
}
