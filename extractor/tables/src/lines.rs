//! Renders sheets as text for full-text search: a title line for each sheet, and a tab-separated
//! line for each row.

use std::fmt::Write;

use xerj_input::{Input, Result};

use crate::{Cell, CellSink, Sheet, TableFormat};

/// One line of a sheet's text.
pub struct SheetLine<'a> {
    /// The name of the sheet that contains the line.
    pub sheet: &'a str,
    /// The row number. It is 0 for the title line, and for column names that are not stored in a
    /// row.
    pub row: u64,
    /// Whether the previous line holds the row directly above this one.
    pub is_next_row: bool,
    /// Whether this line is the name of the sheet.
    pub is_title: bool,
    /// The text of the line, which contains no line breaks.
    pub text: &'a str,
}

type LineVisitor<'a> = &'a mut dyn FnMut(SheetLine<'_>) -> Result<()>;

impl TableFormat {
    /// Calls `visit` for each line, and returns a description of everything that was skipped.
    pub fn lines(&self, input: &Input<'_>, visit: LineVisitor<'_>) -> Result<Vec<String>> {
        let mut lines = LineRenderer {
            visit,
            sheet: String::new(),
            last_row: 0,
            text: String::new(),
            omissions: Vec::new(),
        };
        self.read(input, &mut lines)?;
        Ok(lines.omissions)
    }
}

/// The sink that renders each row and passes the line to the visitor.
struct LineRenderer<'a> {
    visit: LineVisitor<'a>,
    sheet: String,
    last_row: u64,
    text: String,
    omissions: Vec<String>,
}

impl LineRenderer<'_> {
    fn emit_line(&mut self, row: u64, is_title: bool, cells: &[Cell<'_>]) -> Result<()> {
        self.text.clear();
        for cell in cells {
            let _ = match cell {
                Cell::Text(text) if text.contains(['\t', '\r', '\n']) => {
                    write!(self.text, "{}\t", text.replace(['\t', '\r', '\n'], " "))
                }
                _ => write!(self.text, "{cell}\t"),
            };
        }
        let text = self.text.trim_end();
        if text.is_empty() {
            return Ok(());
        }
        let is_next_row = self.last_row > 0 && row.checked_sub(1) == Some(self.last_row);
        self.last_row = row;
        (self.visit)(SheetLine { sheet: &self.sheet, row, is_next_row, is_title, text })
    }
}

impl CellSink for LineRenderer<'_> {
    fn start_sheet(&mut self, Sheet { name, columns }: Sheet<'_>) -> Result<()> {
        self.sheet = name.to_owned();
        self.last_row = 0;
        self.emit_line(0, true, &[Cell::Text(name.into())])?;
        let names = columns.into_iter().flatten().map(|name| Cell::Text(name.into()));
        self.emit_line(0, false, &names.collect::<Vec<_>>())
    }

    fn add_row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        self.emit_line(number, false, cells)
    }

    fn report_omission(&mut self, reason: String) {
        self.omissions.push(reason);
    }
}
