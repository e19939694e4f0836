//! Infers the tables and the column types of any format, and converts its cells to typed rows.
//!
//! The input is read twice, so that no table has to fit in memory. In the first pass, the
//! `Surveyor` divides a sheet into tables that stand side by side (`side_by_side`) and one below
//! another (`lane`). It finds the header of each table (`header`), separates the data from totals
//! and notes (`body`, `totals`), and keeps a `ColumnProfile` of each column. A `ColumnDecision`
//! then chooses the column's type and its `Conversion`, and the results are stored in a
//! `TablePlan`. In the second pass, the `Emitter` follows the plans and writes each data row as
//! JSON.

mod body;
mod buffered_row;
mod conversion;
mod decision;
mod emitter;
mod evidence;
mod first_row;
mod group_heads;
mod header;
mod lane;
mod late_totals;
mod names;
mod outline;
mod plan;
mod profile;
mod running_sum;
mod schema;
mod side_by_side;
mod stacked_tables;
mod survey;
mod table_state;
mod titles;
mod total_labels;
mod totals;

use xerj_input::{Input, Result};

use self::emitter::Emitter;
use self::schema::RowVisitor;
pub use self::schema::{Column, ColumnType, Row, Survey, Table};
use self::survey::Surveyor;
use crate::{Conventions, TableFormat};

impl TableFormat {
    /// Reads the whole input to find its tables and to infer the types of their columns.
    pub fn survey(&self, input: &Input<'_>, conventions: Conventions) -> Result<Survey> {
        let mut surveyor = Surveyor::new(conventions, self.is_text);
        self.read(input, &mut surveyor)?;
        Ok(surveyor.finish())
    }

    /// Reads the input again, and calls `visit` for each data row, table by table. `survey` must be
    /// the result of [`Self::survey`] for the same input.
    pub fn rows(&self, input: &Input<'_>, survey: &Survey, visit: RowVisitor<'_>) -> Result<()> {
        // Tables side by side take one read each, so that no rows have to wait in memory.
        let mut first_table = 0;
        for plans in survey.plans.chunk_by(|left, right| left.lane == right.lane) {
            self.read(input, &mut Emitter::new(plans, first_table, &mut *visit))?;
            first_table += plans.len();
        }
        Ok(())
    }
}
