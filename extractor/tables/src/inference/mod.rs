//! Infers the tables and the column types of any format, and converts its cells to typed rows.
//!
//! The input is read twice, so that no table has to fit in memory. In the first pass, the
//! `Surveyor` finds the header of each table (`header`), separates the data from totals and notes
//! (`body`), and keeps a `ColumnProfile` of each column. A `ColumnDecision` then chooses the
//! column's type and its `Conversion`, and the results are stored in a `TablePlan`. In the second
//! pass, the `Emitter` follows the plans and writes each data row as JSON.

mod body;
mod buffered_row;
mod conversion;
mod decision;
mod emitter;
mod evidence;
mod header;
mod names;
mod outline;
mod plan;
mod profile;
mod schema;
mod stacked_tables;
mod survey;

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

    /// Reads the input again, and calls `visit` for each data row in order. `survey` must be the
    /// result of [`Self::survey`] for the same input.
    pub fn rows(&self, input: &Input<'_>, survey: &Survey, visit: RowVisitor<'_>) -> Result<()> {
        match survey.plans.as_slice() {
            [] => Ok(()),
            plans => self.read(input, &mut Emitter::new(plans, visit)),
        }
    }
}
