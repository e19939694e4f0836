//! The text of a spreadsheet or a database: a line for each row.

use xerj_input::{Input, Result};
use xerj_proto::{Content, NoteKind, Place};
use xerj_tables::{Format, Line};

use crate::changes::Changes;
use crate::describe;
use crate::pages::Pages;

pub(crate) fn read(format: &Format, input: &Input<'_>, changes: &mut Changes<'_>) -> Result<()> {
    let title = describe::shortened(input.name());
    let first = Content { format: format.name.to_owned(), title, ..Content::default() };
    let mut pages = Pages::new(first, changes);
    let omissions =
        format.lines(input, &mut |Line { sheet, row, is_next_row, is_title, text }| {
            if !is_next_row {
                pages.turn_to(Place { sheet: sheet.to_owned(), row, ..Place::default() });
            }
            if is_title {
                pages.heading(1, text.to_owned());
            }
            pages.line(text)
        })?;
    pages.finish()?;
    omissions.into_iter().for_each(|omission| changes.note(NoteKind::Remark, omission));
    Ok(())
}
