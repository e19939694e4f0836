//! Extracts the text of email messages and mbox mailboxes.
//!
//! `detection` recognises mail. `mailbox` splits an mbox into messages, and `message` writes each
//! one's `headers`, body and `attachment`s. These call each other recursively, because an
//! attachment can be a message or a mailbox, and [`Nesting`] bounds that recursion.

mod attachment;
mod detection;
mod headers;
mod mailbox;
mod message;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use detection::MailKind;
use xerj_input::{Input, Result};

use crate::{Document, DocumentFormat};

pub(crate) const MESSAGE: DocumentFormat = DocumentFormat {
    name: "eml",
    matches: |input| detection::kind(input) == Some(MailKind::Message),
    read: read_message,
};

pub(crate) const MAILBOX: DocumentFormat = DocumentFormat {
    name: "mbox",
    matches: |input| detection::kind(input) == Some(MailKind::Mailbox),
    read: |input, document| mailbox::read(input, None, document),
};

/// The maximum size of one message. It is larger than mail servers accept.
const MAX_MESSAGE_BYTES: u64 = 128 << 20;

/// The maximum number of attachments in a message, including nested ones. Each may decompress to
/// many times its size.
const MAX_ATTACHMENTS: u32 = 500;

/// The limits that a message shares with the messages nested in it.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    /// The number of messages that enclose this one.
    depth: u8,
    attachments_left: &'a Cell<u32>,
}

fn read_message(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let nesting = Nesting { depth: 0, attachments_left: &Cell::new(MAX_ATTACHMENTS) };
    message::read(&input.read_all(MAX_MESSAGE_BYTES)?, input, nesting, document)
}
