//! Indexes a spreadsheet or a database as text, with one line for each row.

use xerj_input::{Input, Result};
use xerj_proto::{Content, FileNoteKind, Place};
use xerj_tables::{SheetLine, TableFormat};

use crate::changes::ChangeWriter;
use crate::metadata;
use crate::part_writer::PartWriter;

pub(crate) fn read(
    format: &TableFormat,
    input: &Input<'_>,
    changes: &mut ChangeWriter<'_>,
) -> Result<()> {
    let title = metadata::truncate_title(input.name());
    let first_part = Content { format: format.name.to_owned(), title, ..Content::default() };
    let mut writer = PartWriter::new(first_part, changes);
    let omissions =
        format.lines(input, &mut |SheetLine { sheet, row, is_next_row, is_title, text }| {
            if !is_next_row {
                writer.start_place(Place { sheet: sheet.to_owned(), row, ..Place::default() });
            }
            if is_title {
                writer.add_heading(1, text.to_owned());
            }
            writer.push_line(text)
        })?;
    writer.finish()?;
    for omission in omissions {
        changes.add_note(FileNoteKind::Remark, omission);
    }
    Ok(())
}
