//! Reads an email attachment in the same way as a file on disk.

use xerj_input::{Input, Result, Unreadable};
use xerj_tables::SheetLine;

use super::{MAILBOX, MAX_MESSAGE_BYTES, MESSAGE, Nesting, mailbox, message};
use crate::{Document, Heading, Place, html};

/// Calls `write` to add a named part. If the part is unreadable, that is recorded as an omission
/// and the rest of the file is still read.
pub(super) fn write_part(
    name: &str,
    document: &mut Document,
    write: impl FnOnce(&mut Document) -> Result<()>,
) -> Result<()> {
    let earlier_omissions = document.omissions.len();
    match document.write_nested(name, write) {
        Ok(()) => {}
        Err(Unreadable::Io(error)) => return Err(Unreadable::Io(error)),
        Err(reason) => document.omissions.push(reason.to_string()),
    }
    for omission in &mut document.omissions[earlier_omissions..] {
        *omission = format!("{name}: {omission}");
    }
    Ok(())
}

pub(super) fn read(input: &Input<'_>, nesting: Nesting<'_>, document: &mut Document) -> Result<()> {
    if let Some(format) = crate::detect(input) {
        return match format.name {
            name if name == MESSAGE.name => {
                message::read(&input.read_all(MAX_MESSAGE_BYTES)?, input, nesting, document)
            }
            name if name == MAILBOX.name => mailbox::read(input, Some(nesting), document),
            name if name == html::FORMAT.name => {
                let source = html::source(input, document)?;
                html::write_paragraphs(&source, document)
            }
            _ => (format.read)(input, document),
        };
    }
    if let Some(format) = xerj_tables::detect(input).filter(|format| !format.is_text) {
        let omissions = format.lines(input, &mut |line| write_row(&line, document))?;
        document.omissions.extend(omissions);
        return Ok(());
    }
    let text = if xerj_input::is_text(input.head()) {
        document.decode(&input.read_all(MAX_MESSAGE_BYTES)?)
    } else {
        None
    };
    let Some(text) = text else {
        document.omissions.push("it is a binary file, which is not searched".to_owned());
        return Ok(());
    };
    write_text(&text, document)
}

/// Adds plain text, unless it consists of secrets.
pub(super) fn write_text(text: &str, document: &mut Document) -> Result<()> {
    if let Some(secret) = xerj_secrets::SecretFile::detect(text) {
        document.omissions.push(format!("it is {}, and is left out", secret.description()));
        return Ok(());
    }
    document.push_paragraph(text)
}

fn write_row(line: &SheetLine<'_>, document: &mut Document) -> Result<()> {
    if !line.is_next_row {
        document.start_place(Place {
            sheet: line.sheet.to_owned(),
            row: line.row,
            ..Place::default()
        });
    }
    if line.is_title {
        let heading = Heading { line: document.next_line(), level: 1, text: line.text.to_owned() };
        document.headings.push(heading);
    }
    document.push_line(line.text)
}
