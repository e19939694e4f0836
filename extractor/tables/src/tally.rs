//! Counts the occurrences of a problem, and keeps the first one as an example for a remark.

use std::fmt::Display;

const MAX_EXAMPLE_CHARS: usize = 40;

/// A count of rows or values, with the text and the location of the first one.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub(crate) count: u64,
    /// The line number or row number of the first occurrence.
    pub(crate) number: u64,
    example: String,
}

impl Tally {
    /// Counts an occurrence in the given line or row.
    pub(crate) fn add(&mut self, number: u64, example: impl Display) {
        if self.count == 0 {
            self.number = number;
            self.example = shortened(&example.to_string());
        }
        self.count += 1;
    }

    /// Counts an occurrence, using the first line of `bytes` as its example.
    pub(crate) fn add_line(&mut self, number: u64, bytes: &[u8]) {
        let start = &bytes[..bytes.len().min(MAX_EXAMPLE_CHARS * 4 + 4)];
        let line = start.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or(start);
        self.add(number, String::from_utf8_lossy(line));
    }

    /// Adds up several tallies, and keeps the earliest example.
    pub(crate) fn sum<'a>(tallies: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let first = tallies.clone().min_by_key(|tally| tally.number).cloned().unwrap_or_default();
        Self { count: tallies.map(|tally| tally.count).sum(), ..first }
    }

    /// Formats the tally as in "`Total` (line 5) and 2 more", or returns `None` if the count is
    /// zero. `row_noun` is either `line` or `row`.
    pub(crate) fn describe(&self, row_noun: &str) -> Option<String> {
        let Self { count, number, example } = self;
        match count {
            0 => None,
            1 => Some(format!("`{example}` ({row_noun} {number})")),
            _ => Some(format!("`{example}` ({row_noun} {number}) and {} more", count - 1)),
        }
    }
}

/// Truncates an example for display, and replaces its control characters with spaces.
fn shortened(text: &str) -> String {
    let mut chars =
        text.trim().chars().map(|character| if character.is_control() { ' ' } else { character });
    let mut start: String = chars.by_ref().take(MAX_EXAMPLE_CHARS).collect();
    start.extend(chars.next().map(|_| '…'));
    start
}
