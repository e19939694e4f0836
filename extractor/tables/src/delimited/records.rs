//! Repairs delimited text before the `csv` crate parses it, and tracks the line of each record.
//!
//! Without the repair, the `csv` crate would read from a stray quote to the next quote or to the
//! end of the file, treat a quote after a space as an ordinary character, and miscount the lines
//! that follow an empty line.

use std::collections::VecDeque;
use std::io::{self, Read};

use csv::StringRecord;
use xerj_input::{Result, Unreadable};

use crate::CellSink;
use crate::tally::Tally;
use crate::window::TextWindow;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Yields the records of a delimited text, with their line numbers.
pub(super) struct RecordReader<'a> {
    reader: csv::Reader<RecordRepairer<'a>>,
    record: StringRecord,
}

impl<'a> RecordReader<'a> {
    pub(super) fn new(window: TextWindow<'a>, separator: u8) -> Self {
        let repairer = RecordRepairer {
            window,
            separator,
            output: Vec::new(),
            bytes_read: 0,
            lines: VecDeque::new(),
            stray_quotes: Tally::default(),
            suspected_rows: Tally::default(),
        };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(repairer), record: StringRecord::new() }
    }

    /// Returns the next record, and the line on which it starts.
    pub(super) fn next(&mut self) -> Result<Option<(u64, &StringRecord)>> {
        match self.reader.read_record(&mut self.record).map_err(csv::Error::into_kind) {
            Ok(true) => Ok(self.reader.get_mut().lines.pop_front().zip(Some(&self.record))),
            Ok(false) => Ok(None),
            Err(csv::ErrorKind::Io(error)) => Err(error.into()),
            Err(_) => Err(Unreadable::damaged("it is not text")),
        }
    }

    /// Reports oversized records and suspicious quotes to `sink`.
    pub(super) fn report(&self, sink: &mut dyn CellSink) {
        let RecordRepairer { window, stray_quotes, suspected_rows, .. } = self.reader.get_ref();
        window.report(sink);
        if let Some(values) = stray_quotes.describe("line") {
            sink.report_omission(format!(
                "a quote that does not close at the end of a value is read as an ordinary \
                 character: {values}; close it, and double the quotes inside a value"
            ));
        }
        if let Some(rows) = suspected_rows.describe("line") {
            sink.report_omission(format!(
                "lines that look like rows are inside quotes, and are read as one value: {rows}; \
                 if they are rows, remove the quotes"
            ));
        }
    }
}

/// A reader that yields the text as well-formed records, each terminated by a line feed.
struct RecordRepairer<'a> {
    window: TextWindow<'a>,
    separator: u8,
    /// The repaired records that are ready to be read.
    output: Vec<u8>,
    /// The number of bytes of `output` that have already been read.
    bytes_read: usize,
    /// The starting line of each record that has been repaired but not yet parsed.
    lines: VecDeque<u64>,
    /// The fields that open a quote and do not close it.
    stray_quotes: Tally,
    /// The well-formed records that may really be several rows between two stray quotes.
    suspected_rows: Tally,
}

impl Read for RecordRepairer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_read == self.output.len() {
            self.output.clear();
            self.bytes_read = 0;
            while self.output.len() < buffer.len() && !self.window.ahead().is_empty() {
                self.repair_next_record()?;
            }
        }
        let length = (&self.output[self.bytes_read..]).read(buffer)?;
        self.bytes_read += length;
        Ok(length)
    }
}

impl RecordRepairer<'_> {
    /// Copies the next record from the window to `output`, repairing its quotes.
    fn repair_next_record(&mut self) -> io::Result<()> {
        let ahead = self.window.ahead();
        let start = self.output.len();
        // In concatenated files, each part may start with its own byte order mark.
        if ahead.starts_with(BYTE_ORDER_MARK) {
            return self.window.advance(BYTE_ORDER_MARK.len());
        }
        let stop = memchr::memchr3(b'\n', b'\r', b'"', ahead).unwrap_or(ahead.len());
        let length = match ahead.get(stop) {
            Some(b'"') => self.copy_quoted(),
            _ => {
                self.output.extend_from_slice(&ahead[..stop]);
                stop
            }
        };
        if self.window.is_cut_at(length) {
            self.output.truncate(start);
            self.window.note_oversized();
            self.window.advance(length)?;
            return self.window.skip_line();
        }
        // Empty lines are dropped, and so is the 0x1A character with which DOS ends a file.
        if matches!(self.output[start..], [] | [0x1A]) {
            self.output.truncate(start);
        } else {
            self.output.push(b'\n');
            self.lines.push_back(self.window.line());
        }
        let line_ends = self.window.ahead()[length..].iter().take_while(|byte| is_line_end(**byte));
        self.window.advance(length + line_ends.count())
    }

    /// Copies a record that contains quotes, and returns its length in the input.
    fn copy_quoted(&mut self) -> usize {
        let ahead = self.window.ahead();
        let separator = self.separator;
        let line = self.window.line();
        let mut offset = 0;
        let mut separator_count = 0;
        loop {
            let rest = &ahead[offset..];
            let padding = leading_spaces(rest);
            let is_quoted = rest.get(padding) == Some(&b'"');
            if is_quoted && let Some(length) = quoted_length(&rest[padding..], separator) {
                self.output.extend_from_slice(&rest[padding..][..length]);
                offset += padding + length + leading_spaces(&rest[padding + length..]);
            } else {
                let length = memchr::memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len());
                let field = &rest[..length];
                if is_quoted && memchr::memchr_iter(b'"', field).count() % 2 == 1 {
                    self.stray_quotes.add_line(line, field);
                }
                // A leading space makes the `csv` crate treat the quote as an ordinary character.
                // The space is trimmed later.
                self.output.extend(is_quoted.then_some(b' '));
                self.output.extend_from_slice(field);
                offset += length;
            }
            if ahead.get(offset) != Some(&separator) {
                break;
            }
            self.output.push(separator);
            offset += 1;
            separator_count += 1;
        }
        if looks_like_rows(&ahead[..offset], separator, separator_count) {
            self.suspected_rows.add_line(line, ahead);
        }
        offset
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn leading_spaces(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| **byte == b' ').count()
}

/// Returns the length of the quoted field at the start of `bytes`, including both quotes. Returns
/// `None` unless the closing quote is followed by a separator or by the end of the line.
fn quoted_length(bytes: &[u8], separator: u8) -> Option<usize> {
    let mut length = 1;
    loop {
        length += memchr::memchr(b'"', &bytes[length..])? + 1;
        if bytes.get(length) != Some(&b'"') {
            let next = bytes.get(length + leading_spaces(&bytes[length..]));
            let is_end = next.is_none_or(|byte| *byte == separator || is_line_end(*byte));
            return is_end.then_some(length);
        }
        length += 1;
    }
}

/// Returns whether a record spans several lines that each have enough separators to be a row.
fn looks_like_rows(record: &[u8], separator: u8, separator_count: usize) -> bool {
    if memchr::memchr2(b'\n', b'\r', record).is_none() {
        return false;
    }
    let lines = record.split(|byte| is_line_end(*byte)).filter(|line| !line.is_empty());
    let mut counts = lines.map(|line| memchr::memchr_iter(separator, line).count());
    let first = counts.next().unwrap_or(0);
    first >= separator_count
        && first * counts.clone().count() >= 2
        && counts.all(|count| count == first)
}
