//! The second pass: writes each row of data as JSON.

use xerj_input::{Result, Unreadable};

use super::{Plan, Row, Visit};
use crate::values::is_blank;
use crate::{Cell, Grid, MAX_COLUMNS, Sheet};

pub(super) struct Emitter<'a> {
    plans: &'a [Plan],
    visit: Visit<'a>,
    sheets: usize,
    /// `None` on a sheet that has no table.
    table: Option<usize>,
    rows_seen: u64,
    json: Vec<u8>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(plans: &'a [Plan], visit: Visit<'a>) -> Self {
        Self { plans, visit, sheets: 0, table: None, rows_seen: 0, json: Vec::new() }
    }
}

impl Grid for Emitter<'_> {
    fn sheet(&mut self, _: Sheet<'_>) -> Result<()> {
        (self.sheets, self.rows_seen) = (self.sheets + 1, 0);
        self.table = self.plans.iter().position(|plan| plan.sheet == self.sheets);
        Ok(())
    }

    fn row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        let is_next =
            |next: &Plan| next.sheet == self.sheets && next.positions.start == self.rows_seen;
        let Some(mut table) = self.table else { return Ok(()) };
        if self.plans.get(table + 1).is_some_and(is_next) {
            table += 1;
            self.table = Some(table);
        }
        let (plan, position, json) = (&self.plans[table], self.rows_seen, &mut self.json);
        self.rows_seen += 1;
        if !plan.positions.contains(&position)
            || plan.left_out.binary_search(&position).is_ok()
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
            field.reading.write(cell, json);
            match json.len() == start + field.key.len() {
                true => json.truncate(start),
                false => json.push(b','),
            }
        }
        json.pop_if(|last| *last == b',');
        json.push(b'}');
        let values = str::from_utf8(json).map_err(Unreadable::damaged)?;
        (self.visit)(Row { table, number, values })
    }

    fn omit(&mut self, _: String) {}
}
