//! Converts byte offsets to line numbers, and finds the preamble above a definition.

use std::ops::Range;

/// The line breaks and preambles of one text. Line numbers start at 1.
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    newlines: Vec<usize>,
    preambles: Vec<Preamble>,
}

/// A run of comments and attributes that begins at the start of a line and has no blank line.
struct Preamble {
    bytes: Range<usize>,
    first_line: u32,
    /// The last line on which a definition can start and still own this preamble.
    last_owner_line: u32,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str, mut preamble_ranges: Vec<Range<usize>>) -> Self {
        let text = text.as_bytes();
        let newlines = memchr::memchr_iter(b'\n', text).collect();
        let mut lines = Self { text, newlines, preambles: Vec::new() };
        preamble_ranges.sort_by_key(|bytes| bytes.start);
        for bytes in preamble_ranges {
            lines.add_to_preamble(bytes);
        }
        lines
    }

    pub(crate) fn line_of(&self, byte: usize) -> u32 {
        self.newlines.partition_point(|&newline| newline < byte) as u32 + 1
    }

    /// Returns the line of the last byte that is not whitespace. Some grammars end a node only
    /// after the newline.
    pub(crate) fn last_line_of(&self, bytes: &Range<usize>) -> u32 {
        self.line_of(self.trimmed_end(bytes).saturating_sub(1).max(bytes.start))
    }

    /// Returns the first line of the preamble directly above `line`, or `line` itself if there is
    /// no preamble.
    pub(crate) fn preamble_of(&self, line: u32) -> u32 {
        let above = self.preambles.partition_point(|preamble| preamble.first_line < line);
        let nearest = self.preambles[..above].last();
        nearest
            .filter(|preamble| preamble.last_owner_line >= line)
            .map_or(line, |found| found.first_line)
    }

    fn trimmed_end(&self, bytes: &Range<usize>) -> usize {
        let content = self.text.get(bytes.start..bytes.end.min(self.text.len()));
        bytes.start + content.unwrap_or_default().trim_ascii_end().len()
    }

    /// Extends the last preamble with `bytes`, or starts a new preamble if `bytes` begin a line.
    fn add_to_preamble(&mut self, bytes: Range<usize>) {
        let end = self.trimmed_end(&bytes);
        let Some(before) = self.text.get(..bytes.start) else { return };
        let Some(after) = self.text.get(end..) else { return };
        let is_visible = |byte: &&u8| !matches!(byte, b' ' | b'\t' | b'\r');
        let starts_line = before.iter().rfind(is_visible).is_none_or(|&byte| byte == b'\n');
        let ends_line = after.iter().find(is_visible).is_none_or(|&byte| byte == b'\n');
        let first_line = self.line_of(bytes.start);
        let last_owner_line = self.last_line_of(&bytes) + u32::from(ends_line);
        let previous_text_end = before.trim_ascii_end().len();
        match self.preambles.last_mut() {
            Some(last) if end <= last.bytes.end => {}
            Some(last)
                if previous_text_end <= last.bytes.end && first_line <= last.last_owner_line =>
            {
                last.bytes.end = end;
                last.last_owner_line = last_owner_line;
            }
            _ if starts_line => {
                self.preambles.push(Preamble {
                    bytes: bytes.start..end,
                    first_line,
                    last_owner_line,
                });
            }
            _ => {}
        }
    }
}
