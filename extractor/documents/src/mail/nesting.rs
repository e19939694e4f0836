//! Bounds the work for messages and archives, which can hold each other to any depth.

use std::cell::Cell;

use xerj_input::{Input, Result, Unreadable, charge, decompression_budget};

use super::MAX_MESSAGE_BYTES;
use crate::Document;

/// The maximum depth of messages and archives within each other.
const MAX_DEPTH: u8 = 8;

/// The maximum number of attachments or archive members, including nested ones. Each may decompress
/// to many times its size.
const MAX_ATTACHMENTS: u32 = 500;

/// What is left of the limits that a message or an archive shares with all that is nested in it.
pub(crate) struct Budget {
    attachments: Cell<u32>,
    bytes: Cell<u64>,
}

/// The position of a message or an archive within a file.
#[derive(Clone, Copy)]
pub(crate) struct Nesting<'a> {
    /// The number of messages and archives that enclose this one.
    depth: u8,
    budget: &'a Budget,
}

impl Budget {
    pub(crate) fn new(file: &Input<'_>) -> Self {
        Self {
            attachments: Cell::new(MAX_ATTACHMENTS),
            bytes: Cell::new(decompression_budget(file.stored_size())),
        }
    }

    pub(crate) fn outermost(&self) -> Nesting<'_> {
        Nesting { depth: 0, budget: self }
    }
}

impl Nesting<'_> {
    /// Returns the position of what this one holds, or fails if this one is nested too deeply.
    pub(crate) fn enter(self) -> Result<Self> {
        if self.depth > MAX_DEPTH {
            let limit = format!("messages and archives are read {MAX_DEPTH} deep");
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Counts an attachment, or records an omission and returns false if no more may be read.
    pub(crate) fn take_attachment(self, document: &mut Document) -> bool {
        let remaining = self.budget.attachments.get().checked_sub(1);
        match remaining {
            Some(remaining) => self.budget.attachments.set(remaining),
            None => document.omissions.push(format!("only {MAX_ATTACHMENTS} files in it are read")),
        }
        remaining.is_some()
    }

    /// Counts the bytes of one part that is about to be unpacked into memory.
    pub(crate) fn charge_bytes(self, bytes: u64) -> Result<()> {
        if bytes > MAX_MESSAGE_BYTES {
            let limit =
                format!("a file within another is read up to {} MB", MAX_MESSAGE_BYTES >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        let mut remaining = self.budget.bytes.get();
        charge(&mut remaining, bytes)?;
        self.budget.bytes.set(remaining);
        Ok(())
    }
}
