//! Extracts the text of email messages, mbox mailboxes and Outlook files.
//!
//! `detection` recognises mail. `mailbox` splits an mbox into messages, and `message` writes each
//! one's `headers`, body and `attachment`s, as `outlook` does for an MSG file. These call each
//! other recursively, because an attachment can be a message, a mailbox or an archive, and
//! [`Nesting`] bounds that recursion.

pub(crate) mod attachment;
mod detection;
mod headers;
mod mailbox;
mod message;
mod nesting;
mod outlook;
#[cfg(test)]
mod tests;

use detection::MailKind;
pub(crate) use nesting::{Budget, Nesting};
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

pub(crate) const OUTLOOK: DocumentFormat = DocumentFormat {
    name: "msg",
    matches: outlook::matches,
    read: |input, document| outlook::read(input, Budget::new(input).outermost(), document),
};

/// The maximum size of one message. It is larger than mail servers accept.
const MAX_MESSAGE_BYTES: u64 = 128 << 20;

fn read_message(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let budget = Budget::new(input);
    message::read(&input.read_all(MAX_MESSAGE_BYTES)?, input, budget.outermost(), document)
}
