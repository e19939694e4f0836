//! Splits an mbox file into messages, and writes each as a part of the document.

use std::io::{BufRead, BufReader, Read};

use xerj_input::{Input, Result, Unreadable};

use super::detection::{is_envelope, trim_preamble};
use super::{Budget, MAX_MESSAGE_BYTES, Nesting, attachment, message};
use crate::Document;

/// Reading stops at this size, below the limit for a document, so that earlier messages are kept.
const MAX_TEXT_BYTES: usize = 60 << 20;

/// The maximum number of omissions that are listed for a mailbox. Any others are only counted.
const MAX_OMISSIONS: usize = 20;

/// Reads every message. `outer` is set if the mailbox is itself attached to a message.
pub(super) fn read(
    input: &Input<'_>,
    outer: Option<Nesting<'_>>,
    document: &mut Document,
) -> Result<()> {
    let mut stream = BufReader::new(input.stream()?);
    let mut bytes = Vec::new();
    let max_omissions = document.omissions.len() + MAX_OMISSIONS;
    let mut unlisted = 0;
    for number in 1_u64.. {
        let is_last = next_message(&mut stream, &mut bytes)?;
        let budget = Budget::new(input);
        let nesting = outer.unwrap_or(budget.outermost());
        attachment::write_part(&format!("message {number}"), document, |document| {
            if bytes.len() as u64 > MAX_MESSAGE_BYTES {
                let max_megabytes = MAX_MESSAGE_BYTES >> 20;
                return Err(Unreadable::TooLarge(format!(
                    "messages are read up to {max_megabytes} MB"
                )));
            }
            message::read(&bytes, input, nesting, document)
        })?;
        unlisted += document.omissions.len().saturating_sub(max_omissions);
        document.omissions.truncate(max_omissions);
        if is_last {
            break;
        }
        if document.text.len() > MAX_TEXT_BYTES {
            document.omissions.push(format!(
                "the messages after number {number} are left out: a mailbox is read up to {} MB \
                 of text; split it",
                MAX_TEXT_BYTES >> 20
            ));
            break;
        }
    }
    if unlisted > 0 {
        document.omissions.push(format!("{unlisted} more parts of its messages are left out"));
    }
    Ok(())
}

/// Reads one message, up to the next envelope line, and returns whether it was the last. A message
/// that is too large is truncated just past the limit.
fn next_message(stream: &mut impl BufRead, message: &mut Vec<u8>) -> Result<bool> {
    message.clear();
    let mut line = Vec::new();
    loop {
        line.clear();
        if stream.take(1 << 20).read_until(b'\n', &mut line)? == 0 {
            return Ok(true);
        }
        if is_envelope(&line) && !trim_preamble(message).is_empty() {
            return Ok(false);
        }
        // The mbox format adds one `>` before each line that could be mistaken for an envelope.
        let quotes = line.iter().take_while(|byte| **byte == b'>').count();
        let is_quoted = quotes > 0 && line[quotes..].starts_with(b"From ");
        if message.len() as u64 <= MAX_MESSAGE_BYTES {
            message.extend(&line[usize::from(is_quoted)..]);
        }
    }
}
