//! A file within a message, which is read as it would be on its own.

use xerj_input::{Input, Result, Unreadable};
use xerj_tables::Line;

use super::{MAILBOX, MAX_MESSAGE_BYTES, MESSAGE, Nesting, mailbox, message};
use crate::{Document, Heading, Place, html};

/// Has `write` add a part. If that is unreadable, the rest of the file still counts.
pub(super) fn write_part(
    name: &str,
    document: &mut Document,
    write: impl FnOnce(&mut Document) -> Result<()>,
) -> Result<()> {
    let earlier = document.omissions.len();
    match document.within(name, write) {
        Ok(()) => {}
        Err(Unreadable::Io(error)) => return Err(Unreadable::Io(error)),
        Err(reason) => document.omissions.push(reason.to_string()),
    }
    for omission in &mut document.omissions[earlier..] {
        *omission = format!("{name}: {omission}");
    }
    Ok(())
}

pub(super) fn read(input: &Input<'_>, nesting: Nesting<'_>, document: &mut Document) -> Result<()> {
    if let Some(format) = crate::detect(input) {
        return match format.name {
            name if name == MESSAGE.name => {
                message::read(&input.whole(MAX_MESSAGE_BYTES)?, input, nesting, document)
            }
            name if name == MAILBOX.name => mailbox::read(input, Some(nesting), document),
            name if name == html::FORMAT.name => html::flow(&html::source(input)?, document),
            _ => (format.read)(input, document),
        };
    }
    if let Some(format) = xerj_tables::detect(input).filter(|format| !format.is_text) {
        let omissions = format.lines(input, &mut |line| write_row(&line, document))?;
        document.omissions.extend(omissions);
        return Ok(());
    }
    let text = match xerj_input::is_text(input.head()) {
        true => xerj_input::decode(&input.whole(MAX_MESSAGE_BYTES)?),
        false => None,
    };
    let Some(text) = text else {
        document.omissions.push("it is a binary file, which is not searched".to_owned());
        return Ok(());
    };
    write_text(&text, document)
}

pub(super) fn write_text(text: &str, document: &mut Document) -> Result<()> {
    if let Some(secret) = xerj_secrets::SecretFile::of(text) {
        document.omissions.push(format!("it is {}, and is left out", secret.description()));
        return Ok(());
    }
    document.paragraph(text)
}

fn write_row(line: &Line<'_>, document: &mut Document) -> Result<()> {
    if !line.is_next_row {
        document.turn_to(Place { sheet: line.sheet.to_owned(), row: line.row, ..Place::default() });
    }
    if line.is_title {
        let (text, line) = (line.text.to_owned(), document.next_line());
        document.headings.push(Heading { line, level: 1, text });
    }
    document.line(line.text)
}
