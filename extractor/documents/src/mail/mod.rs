//! Email: single messages, and mailboxes of them.

mod attachment;
mod headers;
mod mailbox;
mod message;
mod sniff;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use sniff::Kind;
use xerj_input::{Input, Result};

use crate::{Document, Format};

pub(crate) const MESSAGE: Format = Format {
    name: "eml",
    claims: |input| sniff::kind(input) == Some(Kind::Message),
    read: read_message,
};

pub(crate) const MAILBOX: Format = Format {
    name: "mbox",
    claims: |input| sniff::kind(input) == Some(Kind::Mailbox),
    read: |input, document| mailbox::read(input, None, document),
};

/// Above what mail servers accept.
const MAX_MESSAGE_BYTES: u64 = 128 << 20;

/// For a message with all that is nested in it. Each may unpack to many times its size.
const MAX_ATTACHMENTS: u32 = 500;

/// Where a message stands in its file.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    /// How many messages are around it.
    depth: u8,
    attachments_left: &'a Cell<u32>,
}

fn read_message(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let nesting = Nesting { depth: 0, attachments_left: &Cell::new(MAX_ATTACHMENTS) };
    message::read(&input.whole(MAX_MESSAGE_BYTES)?, input, nesting, document)
}
