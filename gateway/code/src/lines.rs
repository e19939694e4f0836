//! Gives access to a stored file's text by line number, and shortens long text.

use std::ops::{Range, RangeInclusive};

use xerj_format::FileRecord;

use crate::Result;

/// The original text of a file, or of one part of a very large file, indexed by line number.
pub(crate) struct FileLines {
    text: String,
    first_line: u32,
    /// The byte offset at which each line starts, followed by the length of the text.
    offsets: Vec<usize>,
}

impl FileLines {
    pub(crate) fn of(file: &FileRecord) -> Result<Self> {
        Ok(Self::new(file.original_text()?, file.first_line))
    }

    pub(crate) fn new(text: String, first_line: u32) -> Self {
        let line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1);
        let mut offsets: Vec<_> = [0].into_iter().chain(line_starts).collect();
        if offsets.last() != Some(&text.len()) {
            offsets.push(text.len());
        }
        Self { text, first_line, offsets }
    }

    /// Returns the range of line numbers that the text covers.
    pub(crate) fn numbers(&self) -> Range<u32> {
        self.first_line..self.first_line + self.offsets.len() as u32 - 1
    }

    /// Returns the text of the given lines, without the final line ending. Lines that do not exist
    /// are ignored.
    pub(crate) fn get(&self, lines: RangeInclusive<u32>) -> &str {
        without_line_end(self.with_ends(lines))
    }

    /// Returns the text of the given lines, including the final line ending.
    pub(crate) fn with_ends(&self, lines: RangeInclusive<u32>) -> &str {
        let start_of_line = |line: u32| {
            let position = line.saturating_sub(self.first_line) as usize;
            self.offsets.get(position).copied().unwrap_or(self.text.len())
        };
        let start = start_of_line(*lines.start());
        let end = start_of_line(lines.end().saturating_add(1));
        self.text.get(start..end).unwrap_or_default()
    }

    pub(crate) fn line(&self, line: u32) -> &str {
        self.get(line..=line)
    }
}

/// Removes a trailing LF or CRLF.
pub(crate) fn without_line_end(text: &str) -> &str {
    text.strip_suffix('\n').map_or(text, |text| text.strip_suffix('\r').unwrap_or(text))
}

/// Returns at most the first `max_bytes` of `text`. The cut is made at the end of a line if
/// possible.
pub(crate) fn truncate_at_line(text: &str, max_bytes: usize) -> &str {
    if text.len() <= max_bytes {
        return text;
    }
    let window = &text[..text.floor_char_boundary(max_bytes)];
    window.rfind('\n').map_or(window, |offset| without_line_end(&window[..=offset]))
}

/// Returns the range of at most `max_bytes` of `line` that is centred on the byte `offset`.
pub(crate) fn byte_window(line: &str, offset: usize, max_bytes: usize) -> Range<usize> {
    let centred_start = offset.saturating_sub(max_bytes / 2);
    let latest_start = line.len().saturating_sub(max_bytes);
    let start = line.ceil_char_boundary(centred_start.min(latest_start));
    start..line.floor_char_boundary(start + max_bytes)
}
