//! Sheets as text: the name of each, and a line for each row, with tabs between its cells.

use std::fmt::Write;

use xerj_input::{Input, Result};

use crate::{Cell, Format, Grid, Sheet};

/// One line of the text.
pub struct Line<'a> {
    /// The sheet that it is on.
    pub sheet: &'a str,
    /// 0 for the name of the sheet, and for those of columns that are in no row.
    pub row: u64,
    /// The line before it is the row before it.
    pub is_next_row: bool,
    /// It is the name of the sheet.
    pub is_title: bool,
    /// Without line ends.
    pub text: &'a str,
}

type Visit<'a> = &'a mut dyn FnMut(Line<'_>) -> Result<()>;

impl Format {
    /// Visits each line, and says what was left out.
    pub fn lines(&self, input: &Input<'_>, visit: Visit<'_>) -> Result<Vec<String>> {
        let (sheet, text) = Default::default();
        let mut lines = Lines { visit, sheet, last_row: 0, text, omissions: Vec::new() };
        self.read(input, &mut lines)?;
        Ok(lines.omissions)
    }
}

struct Lines<'a> {
    visit: Visit<'a>,
    sheet: String,
    last_row: u64,
    text: String,
    omissions: Vec<String>,
}

impl Lines<'_> {
    fn line(&mut self, row: u64, is_title: bool, cells: &[Cell<'_>]) -> Result<()> {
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
        (self.visit)(Line { sheet: &self.sheet, row, is_next_row, is_title, text })
    }
}

impl Grid for Lines<'_> {
    fn sheet(&mut self, Sheet { name, columns }: Sheet<'_>) -> Result<()> {
        (self.sheet, self.last_row) = (name.to_owned(), 0);
        self.line(0, true, &[Cell::Text(name.into())])?;
        let names = columns.into_iter().flatten().map(|name| Cell::Text(name.into()));
        self.line(0, false, &names.collect::<Vec<_>>())
    }

    fn row(&mut self, number: u64, cells: &[Cell<'_>]) -> Result<()> {
        self.line(number, false, cells)
    }

    fn omit(&mut self, reason: String) {
        self.omissions.push(reason);
    }
}
