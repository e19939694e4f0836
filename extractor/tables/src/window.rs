//! Looks one record ahead in a text of any size, and knows the line that it is on.

use std::io::{
    Read, {self},
};

use xerj_input::{Input, Result, Unreadable};

use crate::Grid;
use crate::tally::Tally;

/// The most that one row of a text may take.
const MAX_RECORD_BYTES: usize = 4 << 20;

/// What tells the kind of line end.
const SAMPLE_BYTES: usize = 64 << 10;

pub(crate) struct Window<'a> {
    reader: Box<dyn Read + 'a>,
    bytes: Vec<u8>,
    start: usize,
    is_read: bool,
    line: u64,
    /// Only where it is the file's usual line end, so that lines are those that grep counts.
    counts_lone_returns: bool,
    oversized: Tally,
}

impl<'a> Window<'a> {
    pub(crate) fn of_input(input: &'a Input<'_>) -> Result<Self> {
        let text = input.text()?.ok_or_else(|| Unreadable::damaged("it is not text"))?;
        Ok(Self::new(text)?)
    }

    pub(crate) fn new(reader: impl Read + 'a) -> io::Result<Self> {
        let mut window = Self {
            reader: Box::new(reader),
            bytes: Vec::new(),
            start: 0,
            is_read: false,
            line: 1,
            counts_lone_returns: false,
            oversized: Tally::default(),
        };
        window.advance(0)?;
        let sample = window.sample();
        let feeds = memchr::memchr_iter(b'\n', sample).count();
        window.counts_lone_returns = memchr::memchr_iter(b'\r', sample).count() > feeds * 2;
        Ok(window)
    }

    /// Empty at the end of the text.
    pub(crate) fn ahead(&self) -> &[u8] {
        &self.bytes[self.start..self.bytes.len().min(self.start + MAX_RECORD_BYTES)]
    }

    pub(crate) fn sample(&self) -> &[u8] {
        &self.bytes[self.start..self.bytes.len().min(self.start + SAMPLE_BYTES)]
    }

    /// Whether a record of this length ends only because the window does.
    pub(crate) fn is_cut_at(&self, length: usize) -> bool {
        length >= MAX_RECORD_BYTES
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The bytes ahead that are on this line.
    pub(crate) fn line_length(&self) -> usize {
        memchr::memchr2(b'\n', b'\r', self.ahead()).unwrap_or(self.ahead().len())
    }

    pub(crate) fn advance(&mut self, length: usize) -> io::Result<()> {
        let rest = &self.bytes[self.start..];
        self.line += memchr::memchr_iter(b'\n', &rest[..length]).count() as u64;
        if self.counts_lone_returns {
            let returns = memchr::memchr_iter(b'\r', &rest[..length]);
            self.line += returns.filter(|at| rest.get(at + 1) != Some(&b'\n')).count() as u64;
        }
        self.start += length;
        if !self.is_read && self.bytes.len() - self.start <= MAX_RECORD_BYTES {
            self.bytes.drain(..std::mem::take(&mut self.start));
            let mut more = self.reader.by_ref().take(2 * MAX_RECORD_BYTES as u64);
            self.is_read = more.read_to_end(&mut self.bytes)? < 2 * MAX_RECORD_BYTES;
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

    /// Notes that the record ahead is too long. The caller skips it.
    pub(crate) fn note_oversized(&mut self) {
        self.oversized.add_line(self.line, &self.bytes[self.start..]);
    }

    pub(crate) fn report(&self, grid: &mut dyn Grid) {
        if let Some(rows) = self.oversized.cite("line") {
            let most = MAX_RECORD_BYTES >> 20;
            grid.omit(format!("rows of more than {most} MB are text only: {rows}"));
        }
    }
}
