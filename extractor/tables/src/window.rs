//! A sliding window over a text of any size, which can hold one whole record and tracks line
//! numbers.

use std::io::{self, Read};

use xerj_input::{Input, Result, Unreadable};

use crate::CellSink;
use crate::tally::Tally;

/// The maximum size of one row in a text file.
const MAX_RECORD_BYTES: usize = 4 << 20;

/// The size of the sample from which the line ending and the separator are detected.
const SAMPLE_BYTES: usize = 64 << 10;

/// A buffered reader that lets a parser look up to [`MAX_RECORD_BYTES`] ahead.
pub(crate) struct TextWindow<'a> {
    reader: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    /// The offset of the current position in `bytes`.
    start: usize,
    is_at_eof: bool,
    line: u64,
    /// Whether a carriage return without a line feed ends a line. This is set only if it is the
    /// file's usual line ending, so that line numbers otherwise agree with grep's.
    counts_lone_returns: bool,
    /// The records that were skipped because they exceed [`MAX_RECORD_BYTES`].
    oversized: Tally,
}

impl<'a> TextWindow<'a> {
    pub(crate) fn from_input(input: &'a Input<'_>) -> Result<Self> {
        let text = input.text()?.ok_or_else(|| Unreadable::damaged("it is not text"))?;
        Ok(Self::new(text)?)
    }

    pub(crate) fn new(reader: impl Read + 'a) -> io::Result<Self> {
        let mut window = Self {
            reader: Box::new(reader),
            bytes: Vec::new(),
            start: 0,
            is_at_eof: false,
            line: 1,
            counts_lone_returns: false,
            oversized: Tally::default(),
        };
        window.advance(0)?;
        let sample = window.sample();
        let line_feeds = memchr::memchr_iter(b'\n', sample).count();
        window.counts_lone_returns = memchr::memchr_iter(b'\r', sample).count() > line_feeds * 2;
        Ok(window)
    }

    /// Returns the bytes from the current position on. The result is empty at the end of the text.
    pub(crate) fn ahead(&self) -> &[u8] {
        &self.bytes[self.start..self.bytes.len().min(self.start + MAX_RECORD_BYTES)]
    }

    /// Returns up to [`SAMPLE_BYTES`] from the current position on.
    pub(crate) fn sample(&self) -> &[u8] {
        &self.bytes[self.start..self.bytes.len().min(self.start + SAMPLE_BYTES)]
    }

    /// Returns whether a record of this length fills the window, and so may continue beyond it.
    pub(crate) fn is_cut_at(&self, length: usize) -> bool {
        length >= MAX_RECORD_BYTES
    }

    /// Returns the one-based line number of the current position.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// Returns the number of bytes from the current position to the end of the line.
    pub(crate) fn line_length(&self) -> usize {
        memchr::memchr2(b'\n', b'\r', self.ahead()).unwrap_or(self.ahead().len())
    }

    /// Moves `length` bytes forward, counting lines and refilling the buffer.
    pub(crate) fn advance(&mut self, length: usize) -> io::Result<()> {
        let rest = &self.bytes[self.start..];
        self.line += memchr::memchr_iter(b'\n', &rest[..length]).count() as u64;
        if self.counts_lone_returns {
            let returns = memchr::memchr_iter(b'\r', &rest[..length]);
            self.line += returns.filter(|index| rest.get(index + 1) != Some(&b'\n')).count() as u64;
        }
        self.start += length;
        if !self.is_at_eof && self.bytes.len() - self.start <= MAX_RECORD_BYTES {
            self.bytes.drain(..std::mem::take(&mut self.start));
            let mut next_chunk = self.reader.by_ref().take(2 * MAX_RECORD_BYTES as u64);
            self.is_at_eof = next_chunk.read_to_end(&mut self.bytes)? < 2 * MAX_RECORD_BYTES;
        }
        Ok(())
    }

    pub(crate) fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) -> io::Result<()> {
        while let length @ 1.. = self.ahead().iter().take_while(|byte| is_skipped(**byte)).count() {
            self.advance(length)?;
        }
        Ok(())
    }

    pub(crate) fn skip_line(&mut self) -> io::Result<()> {
        self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'))
    }

    /// Records that the record at the current position is too long. The caller must skip it.
    pub(crate) fn note_oversized(&mut self) {
        self.oversized.add_line(self.line, &self.bytes[self.start..]);
    }

    /// Reports the oversized records to `sink`, if there were any.
    pub(crate) fn report(&self, sink: &mut dyn CellSink) {
        if let Some(rows) = self.oversized.describe("line") {
            let limit_mb = MAX_RECORD_BYTES >> 20;
            sink.report_omission(format!("rows of more than {limit_mb} MB are searchable as text, but are not in the table: {rows}"));
        }
    }
}
