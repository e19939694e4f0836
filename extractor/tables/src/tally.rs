//! Counts what a remark is about, and keeps the first as its example.

use std::fmt::Display;

const EXAMPLE_CHARS: usize = 40;

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub(crate) count: u64,
    /// The line or row of the first.
    pub(crate) number: u64,
    example: String,
}

impl Tally {
    pub(crate) fn add(&mut self, number: u64, example: impl Display) {
        if self.count == 0 {
            (self.number, self.example) = (number, shortened(&example.to_string()));
        }
        self.count += 1;
    }

    /// For bytes of which only the first line matters.
    pub(crate) fn add_line(&mut self, number: u64, bytes: &[u8]) {
        let start = &bytes[..bytes.len().min(EXAMPLE_CHARS * 4 + 4)];
        let line = start.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or(start);
        self.add(number, String::from_utf8_lossy(line));
    }

    pub(crate) fn sum<'a>(tallies: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let first = tallies.clone().min_by_key(|tally| tally.number).cloned().unwrap_or_default();
        Self { count: tallies.map(|tally| tally.count).sum(), ..first }
    }

    /// As in "`Total` (line 5) and 2 more", where `place` is `line`. `None` if it is empty.
    pub(crate) fn cite(&self, place: &str) -> Option<String> {
        let Self { count, number, example } = self;
        match count {
            0 => None,
            1 => Some(format!("`{example}` ({place} {number})")),
            _ => Some(format!("`{example}` ({place} {number}) and {} more", count - 1)),
        }
    }
}

fn shortened(text: &str) -> String {
    let mut chars = text.trim().chars().map(|char| if char.is_control() { ' ' } else { char });
    let mut start: String = chars.by_ref().take(EXAMPLE_CHARS).collect();
    start.extend(chars.next().map(|_| '…'));
    start
}
