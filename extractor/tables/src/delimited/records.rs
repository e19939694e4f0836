//! Hands the csv crate well-formed records, and keeps the line on which each starts.
//!
//! Left to itself, that crate reads from a stray quote to the next one or to the end of the file,
//! takes a quote after a space as a letter, and miscounts lines after empty ones.

use std::collections::VecDeque;
use std::io::{
    Read, {self},
};

use csv::StringRecord;
use xerj_input::{Result, Unreadable};

use crate::Grid;
use crate::tally::Tally;
use crate::window::Window;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Records<'a> {
    reader: csv::Reader<Mender<'a>>,
    record: StringRecord,
}

impl<'a> Records<'a> {
    pub(super) fn new(window: Window<'a>, separator: u8) -> Self {
        let (mended, lines, strays, suspects) = Default::default();
        let mender = Mender { window, separator, mended, given: 0, lines, strays, suspects };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(mender), record: StringRecord::new() }
    }

    /// The next record and its line.
    pub(super) fn next(&mut self) -> Result<Option<(u64, &StringRecord)>> {
        match self.reader.read_record(&mut self.record).map_err(csv::Error::into_kind) {
            Ok(true) => Ok(self.reader.get_mut().lines.pop_front().zip(Some(&self.record))),
            Ok(false) => Ok(None),
            Err(csv::ErrorKind::Io(error)) => Err(error.into()),
            Err(_) => Err(Unreadable::damaged("it is not text")),
        }
    }

    pub(super) fn report(&self, grid: &mut dyn Grid) {
        let Mender { window, strays, suspects, .. } = self.reader.get_ref();
        window.report(grid);
        if let Some(values) = strays.cite("line") {
            grid.omit(format!(
                "a quote that does not close at the end of a value is read as a letter: {values}; \
                 close it, and double the quotes inside a value"
            ));
        }
        if let Some(rows) = suspects.cite("line") {
            grid.omit(format!(
                "lines that look like rows are inside quotes, and are read as one value: {rows}; \
                 if they are rows, remove the quotes"
            ));
        }
    }
}

struct Mender<'a> {
    window: Window<'a>,
    separator: u8,
    mended: Vec<u8>,
    given: usize,
    lines: VecDeque<u64>,
    strays: Tally,
    /// Well-formed records that two stray quotes could have made of several.
    suspects: Tally,
}

impl Read for Mender<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.given == self.mended.len() {
            self.mended.clear();
            self.given = 0;
            while self.mended.len() < buffer.len() && !self.window.ahead().is_empty() {
                self.step()?;
            }
        }
        let length = (&self.mended[self.given..]).read(buffer)?;
        self.given += length;
        Ok(length)
    }
}

impl Mender<'_> {
    fn step(&mut self) -> io::Result<()> {
        let (ahead, start) = (self.window.ahead(), self.mended.len());
        // Files that were joined have a mark each.
        if ahead.starts_with(BYTE_ORDER_MARK) {
            return self.window.advance(BYTE_ORDER_MARK.len());
        }
        let stop = memchr::memchr3(b'\n', b'\r', b'"', ahead).unwrap_or(ahead.len());
        let length = match ahead.get(stop) {
            Some(b'"') => self.copy_quoted(),
            _ => {
                self.mended.extend_from_slice(&ahead[..stop]);
                stop
            }
        };
        if self.window.is_cut_at(length) {
            self.mended.truncate(start);
            self.window.note_oversized();
            self.window.advance(length)?;
            return self.window.skip_line();
        }
        // DOS ends a file with this control character.
        if matches!(self.mended[start..], [] | [0x1A]) {
            self.mended.truncate(start);
        } else {
            self.mended.push(b'\n');
            self.lines.push_back(self.window.line());
        }
        let line_ends = self.window.ahead()[length..].iter().take_while(|byte| is_line_end(**byte));
        self.window.advance(length + line_ends.count())
    }

    /// Copies a record that has quotes, and gives its length.
    fn copy_quoted(&mut self) -> usize {
        let (ahead, separator, line) = (self.window.ahead(), self.separator, self.window.line());
        let (mut at, mut separators) = (0, 0);
        loop {
            let rest = &ahead[at..];
            let padding = spaces(rest);
            let is_quoted = rest.get(padding) == Some(&b'"');
            if is_quoted && let Some(length) = quoted_length(&rest[padding..], separator) {
                self.mended.extend_from_slice(&rest[padding..][..length]);
                at += padding + length + spaces(&rest[padding + length..]);
            } else {
                let length = memchr::memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len());
                let field = &rest[..length];
                if is_quoted && memchr::memchr_iter(b'"', field).count() % 2 == 1 {
                    self.strays.add_line(line, field);
                }
                // After a space, the csv crate takes quotes as letters. Values are trimmed later.
                self.mended.extend(is_quoted.then_some(b' '));
                self.mended.extend_from_slice(field);
                at += length;
            }
            if ahead.get(at) != Some(&separator) {
                break;
            }
            self.mended.push(separator);
            (at, separators) = (at + 1, separators + 1);
        }
        if looks_like_rows(&ahead[..at], separator, separators) {
            self.suspects.add_line(line, ahead);
        }
        at
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn spaces(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| **byte == b' ').count()
}

/// With both quotes. `None` unless the field ends where its quotes close.
fn quoted_length(bytes: &[u8], separator: u8) -> Option<usize> {
    let mut length = 1;
    loop {
        length += memchr::memchr(b'"', &bytes[length..])? + 1;
        if bytes.get(length) != Some(&b'"') {
            let next = bytes.get(length + spaces(&bytes[length..]));
            let is_end = next.is_none_or(|byte| *byte == separator || is_line_end(*byte));
            return is_end.then_some(length);
        }
        length += 1;
    }
}

/// Whether each of a record's several lines has as many separators as a whole row.
fn looks_like_rows(record: &[u8], separator: u8, separators: usize) -> bool {
    if memchr::memchr2(b'\n', b'\r', record).is_none() {
        return false;
    }
    let lines = record.split(|byte| is_line_end(*byte)).filter(|line| !line.is_empty());
    let mut counts = lines.map(|line| memchr::memchr_iter(separator, line).count());
    let first = counts.next().unwrap_or(0);
    first >= separators && first * counts.clone().count() >= 2 && counts.all(|count| count == first)
}
