//! Selects the entries of an outline or a listing that `offset` and `limit` ask for.

use crate::limits::checked_limit;
use crate::{Result, ToolError};

/// The number of entries to skip, and the number to return.
#[derive(Clone, Copy)]
pub(super) struct EntryPage {
    pub(super) offset: usize,
    pub(super) limit: Option<usize>,
}

impl EntryPage {
    pub(super) fn of<T>(self, entries: Vec<T>, default_limit: usize) -> Result<Vec<T>> {
        let limit = checked_limit(self.limit, default_limit)?;
        let Self { offset, .. } = self;
        if offset > 0 && offset >= entries.len() {
            return Err(ToolError::Invalid(format!(
                "an offset of {offset} skips every entry, as there are {}; give a smaller one",
                entries.len()
            )));
        }
        Ok(entries.into_iter().skip(offset).take(limit).collect())
    }
}
