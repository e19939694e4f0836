//! Selects the syntax errors that are worth telling a user about, and converts them to lines.
//!
//! Most errors are a token or two inside a statement, and lose nothing. An error is reported only
//! if it covers a whole line of code, or if it may have hidden a definition.

use std::ops::{Range, RangeInclusive};

use crate::SymbolKind;
use crate::raw_definition::RawDefinition;
use crate::uses::words::is_word_byte;

/// The maximum number of line ranges for one file. The last range is extended to cover any others.
const MAX_RANGES: usize = 16;

/// Returns the lines that `errors` hide, as sorted ranges that do not touch.
pub(crate) fn find(
    text: &str,
    mut errors: Vec<Range<usize>>,
    entries: &[RawDefinition],
    comments: &[Range<usize>],
) -> Vec<RangeInclusive<u32>> {
    if errors.is_empty() {
        return Vec::new();
    }
    errors.sort_by_key(|bytes| bytes.start);
    let code = Code::new(text, entries, comments);
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    for line in errors.iter().flat_map(|error| code.hidden_lines(error)) {
        let is_full = ranges.len() == MAX_RANGES;
        match ranges.last_mut() {
            Some(last) if is_full || code.has_no_word_between(*last.end(), line) => {
                *last = *last.start()..=line.max(*last.end());
            }
            _ => ranges.push(line..=line),
        }
    }
    ranges
}

/// The lines of a text, and the places of the definitions in it.
struct Code {
    /// The offset at which each line starts.
    line_starts: Vec<usize>,
    /// The text, with its comments blanked.
    text: Vec<u8>,
    /// The spans of all definitions, sorted by their start.
    definitions: Vec<Range<usize>>,
    /// The sorted offsets of the names of all definitions.
    names: Vec<usize>,
    /// The spans of the outermost definitions that have no members to lose, such as functions.
    bodies: Vec<Range<usize>>,
}

impl Code {
    fn new(text: &str, entries: &[RawDefinition], comments: &[Range<usize>]) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
        let line_starts = [0].into_iter().chain(breaks.map(|at| at + 1)).collect();
        let mut text = text.as_bytes().to_vec();
        for comment in comments {
            text.get_mut(comment.clone()).unwrap_or_default().fill(b' ');
        }
        let mut entries: Vec<_> = entries.iter().collect();
        entries.sort_by_key(|entry| entry.bytes.start);
        let mut names: Vec<_> = entries.iter().map(|entry| entry.name_at).collect();
        names.sort_unstable();
        let with_body = entries.iter().filter(|entry| entry.kind().is_some_and(has_no_members));
        let mut bodies: Vec<_> = with_body.map(|entry| entry.bytes.clone()).collect();
        bodies.dedup_by(|next, outer| next.end <= outer.end);
        let definitions = entries.iter().map(|entry| entry.bytes.clone()).collect();
        Self { line_starts, text, definitions, names, bodies }
    }

    /// Returns the numbers of the lines that one error hides.
    fn hidden_lines(&self, error: &Range<usize>) -> Vec<u32> {
        let first = self.definitions.partition_point(|bytes| bytes.start < error.start);
        let mut recovered = self.definitions[first..].iter().peekable();
        let mut read_until = 0;
        let mut lines = Vec::new();
        for number in self.line_of(error.start)..=self.line_of(error.end) {
            let line = self.line(number);
            // The parser can still find whole definitions inside an error.
            while let Some(bytes) = recovered.next_if(|bytes| bytes.start < line.end.min(error.end))
            {
                read_until = read_until.max(bytes.end);
            }
            let covered = line.start.max(error.start)..line.end.min(error.end);
            if read_until > line.start || !self.has_word(covered.clone()) || self.has_name(&line) {
                continue;
            }
            let is_whole_line =
                !self.has_word(line.start..covered.start) && !self.has_word(covered.end..line.end);
            if is_whole_line || !self.is_in_body(covered.start) {
                lines.push(number);
            }
        }
        lines
    }

    fn line_of(&self, byte: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= byte) as u32
    }

    fn line(&self, number: u32) -> Range<usize> {
        let start_of = |index: u32| self.line_starts.get(index as usize).copied();
        let end = start_of(number).unwrap_or(self.text.len());
        start_of(number - 1).unwrap_or(end)..end
    }

    fn has_word(&self, bytes: Range<usize>) -> bool {
        self.text.get(bytes).unwrap_or_default().iter().copied().any(is_word_byte)
    }

    fn has_no_word_between(&self, first_line: u32, second_line: u32) -> bool {
        !self.has_word(self.line(first_line).end..self.line(second_line).start)
    }

    fn has_name(&self, line: &Range<usize>) -> bool {
        let next = self.names.partition_point(|&name| name < line.start);
        self.names.get(next).is_some_and(|name| line.contains(name))
    }

    fn is_in_body(&self, byte: usize) -> bool {
        let after = self.bodies.partition_point(|body| body.start <= byte);
        self.bodies[..after].last().is_some_and(|body| body.contains(&byte))
    }
}

fn has_no_members(kind: SymbolKind) -> bool {
    use SymbolKind::{Constant, Field, Function, Macro, Property, Prototype, Test, Variable};
    matches!(kind, Constant | Field | Function | Macro | Property | Prototype | Test | Variable)
}
