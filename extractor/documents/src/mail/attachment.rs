//! Reads an email attachment or a member of an archive in the same way as a file on disk.

use xerj_input::{Input, Result, Unreadable};
use xerj_tables::SheetLine;

use super::{MAILBOX, MAX_MESSAGE_BYTES, MESSAGE, Nesting, OUTLOOK, mailbox, message, outlook};
use crate::document::single_line;
use crate::{Document, Heading, Place, archive, html};

/// Returns the last 255 bytes of a part's name, or a numbered name if it has none.
pub(crate) fn part_name(name: &str, number: u32) -> String {
    match single_line(name) {
        name if name.is_empty() => format!("attachment {number}"),
        name => name[name.ceil_char_boundary(name.len().saturating_sub(255))..].to_owned(),
    }
}

/// Calls `write` to add a named part. If the part is unreadable, that is recorded as an omission
/// and the rest of the file is still read.
pub(crate) fn write_part(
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

pub(crate) fn read(input: &Input<'_>, nesting: Nesting<'_>, document: &mut Document) -> Result<()> {
    if let Some(format) = crate::detect(input) {
        return match format.name {
            name if name == MESSAGE.name => {
                message::read(&input.read_all(MAX_MESSAGE_BYTES)?, input, nesting, document)
            }
            name if name == MAILBOX.name => mailbox::read(input, Some(nesting), document),
            name if name == OUTLOOK.name => outlook::read(input, nesting, document),
            name if name == archive::ZIP.name => archive::read(input, nesting, document),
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
