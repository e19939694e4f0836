//! Reads JSON Lines and JSON arrays of objects, with one row for each object.
//!
//! The `scanner` module finds where each object ends, and the `flatten` module turns it into cells.
//! An invalid object is skipped and reported, and the rest of the file is still read.

mod flatten;
mod scanner;

use std::io;

use serde::de::IgnoredAny;
use xerj_input::{Input, Result};

use self::flatten::Flattener;
use self::scanner::{ElementScanner, repair};
use crate::tally::Tally;
use crate::window::TextWindow;
use crate::{CellSink, Sheet, TableFormat, has_generic_extension};

pub(crate) const ARRAY: TableFormat =
    TableFormat { name: "json", is_text: true, matches: matches_array, read: read_array };

pub(crate) const LINES: TableFormat =
    TableFormat { name: "jsonl", is_text: true, matches: matches_lines, read: read_lines };

const LINES_EXTENSIONS: &[&str] = &["jsonl", "ndjson", "jsonlines", "ldjson"];

fn has_json_extension(input: &Input<'_>) -> bool {
    input.has_extension(&["json"]) || input.has_extension(LINES_EXTENSIONS)
}

/// Returns the decoded start of the file if it may be JSON. That requires a JSON extension, or a
/// generic extension and the `opening` bracket within the first bytes.
fn json_head(input: &Input<'_>, opening: u8) -> Option<String> {
    let mut start = input.head().iter().take(8);
    let may_be_json = has_json_extension(input)
        || (has_generic_extension(input) && start.any(|byte| *byte == opening));
    may_be_json.then(|| xerj_input::decode(input.head()))?
}

fn is_object(json: &[u8]) -> bool {
    json.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(json).is_ok()
}

/// Returns whether the file starts with an array that holds only objects and nulls.
fn matches_array(input: &Input<'_>) -> bool {
    let has_only_objects = |head: &str| -> io::Result<bool> {
        let mut window = TextWindow::new(head.as_bytes())?;
        if !enter_array(&mut window)? || !window.ahead().starts_with(b"{") {
            return Ok(false);
        }
        while let Some(length) =
            ElementScanner::default().length(window.ahead()).filter(|end| *end > 0)
        {
            let element = window.ahead()[..length].trim_ascii();
            let is_row = element.starts_with(b"{") || element == b"null";
            if !is_row || !(has_json_extension(input) || is_object(element)) {
                return Ok(false);
            }
            window.advance(length)?;
            skip_filler(&mut window)?;
        }
        // A second array after the first means that the file is JSON Lines of arrays, not a table.
        let after_array = window.ahead().strip_prefix(b"]");
        Ok(after_array.is_none_or(|rest| !rest.trim_ascii().starts_with(b"[")))
    };
    json_head(input, b'[').is_some_and(|head| has_only_objects(&head).unwrap_or(false))
}

/// Returns whether the file looks like JSON Lines. Without a JSON Lines extension, its first line
/// must be a valid object and its second line must start another.
fn matches_lines(input: &Input<'_>) -> bool {
    let Some(head) = json_head(input, b'{') else { return false };
    let mut lines = head.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
    if input.has_extension(LINES_EXTENSIONS) {
        return lines.any(|line| line.starts_with('{'));
    }
    lines.next().is_some_and(|line| is_object(line.as_bytes()))
        && lines.next().is_some_and(|line| line.starts_with('{'))
}

fn read_lines(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let mut window = TextWindow::from_input(input)?;
    let mut objects = ObjectWriter::start(sink)?;
    skip_filler(&mut window)?;
    while !window.ahead().is_empty() {
        let length = window.line_length();
        if window.is_cut_at(length) {
            window.note_oversized();
            window.skip_line()?;
        } else {
            objects.add(window.line(), &window.ahead()[..length])?;
            window.advance(length)?;
        }
        skip_filler(&mut window)?;
    }
    objects.finish(&window);
    Ok(())
}

fn read_array(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let mut window = TextWindow::from_input(input)?;
    let mut objects = ObjectWriter::start(sink)?;
    enter_array(&mut window)?;
    while !matches!(window.ahead(), [] | [b']', ..]) {
        let mut element = ElementScanner::default();
        let mut length = element.length(window.ahead());
        if length.is_none() && window.is_cut_at(window.ahead().len()) {
            window.note_oversized();
            while length.is_none() && !window.ahead().is_empty() {
                window.advance(window.ahead().len())?;
                length = element.length(window.ahead());
            }
        } else {
            let end = length.unwrap_or(window.ahead().len());
            objects.add(window.line(), &window.ahead()[..end])?;
        }
        window.advance(length.unwrap_or(window.ahead().len()))?;
        skip_filler(&mut window)?;
    }
    let is_closed = !window.ahead().is_empty();
    window.advance(usize::from(is_closed))?;
    skip_filler(&mut window)?;
    let line = window.line();
    if !is_closed {
        objects.sink.report_omission(format!(
            "its array is cut short on line {line}, so rows may be missing"
        ));
    } else if !window.ahead().is_empty() {
        objects
            .sink
            .report_omission(format!("content after its array, from line {line}, is text only"));
    }
    objects.finish(&window);
    Ok(())
}

/// Moves to the first element of an array. Returns `false` if no array starts here.
fn enter_array(window: &mut TextWindow<'_>) -> io::Result<bool> {
    skip_filler(window)?;
    let is_array = window.ahead().starts_with(b"[");
    window.advance(usize::from(is_array))?;
    skip_filler(window)?;
    Ok(is_array)
}

/// Skips whitespace, commas, comments, Markdown code fences, and the byte order marks that
/// concatenated files contain.
fn skip_filler(window: &mut TextWindow<'_>) -> io::Result<()> {
    loop {
        window.skip_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | 0x1A))?;
        match window.ahead() {
            [b'/', b'/', ..] | [b'#' | b'`', ..] => window.skip_line()?,
            [0xEF, 0xBB, 0xBF, ..] => window.advance(3)?,
            _ => return Ok(()),
        }
    }
}

/// Passes each valid object to a sink as a row, and counts the invalid ones.
struct ObjectWriter<'a> {
    sink: &'a mut dyn CellSink,
    columns: Flattener,
    invalid: Tally,
}

impl<'a> ObjectWriter<'a> {
    fn start(sink: &'a mut dyn CellSink) -> Result<Self> {
        sink.start_sheet(Sheet { name: "", columns: Some(&[]) })?;
        Ok(Self { sink, columns: Flattener::default(), invalid: Tally::default() })
    }

    /// Adds one element. If it does not parse, it is repaired and tried once more.
    fn add(&mut self, line: u64, json: &[u8]) -> Result<()> {
        let json = json.trim_ascii_end();
        let json = json.strip_suffix(b",").unwrap_or(json);
        if json != b"null" && !self.try_add(line, json)? && !self.try_add(line, &repair(json))? {
            self.invalid.add_line(line, json);
        }
        Ok(())
    }

    /// Adds `json` as a row, or returns `false` if it is not a valid object.
    fn try_add(&mut self, line: u64, json: &[u8]) -> Result<bool> {
        match str::from_utf8(json).ok().and_then(|json| self.columns.cells(json, self.sink)) {
            Some(cells) => self.sink.add_row(line, &cells).map(|()| true),
            None => Ok(false),
        }
    }

    fn finish(self, window: &TextWindow<'_>) {
        window.report(self.sink);
        if let Some(rows) = self.invalid.describe("line") {
            self.sink.report_omission(format!(
                "entries that are not valid JSON objects are text only: {rows}"
            ));
        }
    }
}
