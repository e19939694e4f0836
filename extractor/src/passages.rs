//! Splits a text into passages along its definitions, headings and page breaks.
//!
//! A passage is the unit that searches rank and quote. [`TextStructure`] decides where a passage
//! must start, and [`PassageSplitter`] splits whatever is still too long.

use std::ops::Range;

use xerj_documents::Heading;
use xerj_proto::{Passage, Symbol};

/// These limits keep a passage small enough to quote, yet large enough to make sense on its own.
const MAX_LINES: usize = 50;
const MAX_BYTES: usize = 3000;

/// A longer line is assumed to be generated, and is split into several passages.
const MAX_LINE_BYTES: usize = 16 << 10;

const MAX_HEADING_BYTES: usize = 200;

/// The number of lines that a function needs in order to get a passage of its own.
const MIN_FUNCTION_LINES: usize = 2;

/// The number of lines that an enum variant or a property needs.
const MIN_MEMBER_LINES: usize = 10;

/// The number of lines that any other definition needs.
const MIN_DEFINITION_LINES: usize = 4;

/// The boundaries in a text that passages follow. Each list is sorted by line number.
#[derive(Clone, Copy, Default)]
pub(crate) struct TextStructure<'a> {
    pub(crate) symbols: &'a [Symbol],
    pub(crate) headings: &'a [Heading],
    /// The lines that start a page, a slide or a similar unit.
    pub(crate) breaks: &'a [u32],
}

impl TextStructure<'_> {
    /// Splits `text`, which starts at line `first_line` of its file, into passages.
    pub(crate) fn passages(self, text: &str, first_line: u32) -> Vec<Passage> {
        let symbols = self.symbols;
        let mut splitter = PassageSplitter::new(text, first_line);
        let starts = self.headings.iter().map(|heading| &heading.line).chain(self.breaks);
        let mut starts: Vec<_> = starts.map(|line| (line - first_line) as usize).collect();
        starts.sort_unstable();
        // This stack holds the index and line range of each definition that encloses the next line,
        // with the innermost last.
        let mut enclosing: Vec<(u32, Range<usize>)> = Vec::new();
        let mut next_line = 0;
        let mut split_up_to = |enclosing: &mut Vec<(u32, Range<usize>)>, end_line: usize| {
            while next_line < end_line {
                while enclosing.pop_if(|(_, lines)| lines.end <= next_line).is_some() {}
                let next_start = starts.get(starts.partition_point(|line| *line <= next_line));
                let end = enclosing.last().map_or(end_line, |(_, lines)| lines.end.min(end_line));
                let end = next_start.map_or(end, |start| end.min(*start));
                splitter.split(next_line..end, enclosing.last().map(|(symbol, _)| *symbol));
                next_line = end;
            }
        };
        let with_own_passage =
            (0..).zip(symbols).filter(|(_, symbol)| has_own_passage(symbol, symbols));
        for (position, symbol) in with_own_passage {
            let lines = (symbol.start_line - first_line) as usize
                ..(symbol.end_line + 1 - first_line) as usize;
            split_up_to(&mut enclosing, lines.start);
            enclosing.push((position, lines));
        }
        split_up_to(&mut enclosing, usize::MAX);
        self.add_headings(&mut splitter.passages);
        splitter.passages
    }

    /// Labels each passage with the heading above it. Only a section's first passage gets a level.
    fn add_headings(self, passages: &mut [Passage]) {
        let mut headings = self.headings.iter().peekable();
        let mut title = "";
        for passage in passages {
            while let Some(heading) = headings.next_if(|next| next.line <= passage.start_line) {
                title = &heading.text[..heading.text.floor_char_boundary(MAX_HEADING_BYTES)];
                passage.heading_level = heading.level.max(1).into();
            }
            title.clone_into(&mut passage.heading);
        }
    }
}

/// Returns whether a definition gets its own passage. Short definitions stay with their neighbours,
/// and definitions inside a short function stay with that function.
fn has_own_passage(symbol: &Symbol, symbols: &[Symbol]) -> bool {
    let line_count =
        |symbol: &Symbol| (symbol.end_line + 1).saturating_sub(symbol.start_line) as usize;
    let is_function = |symbol: &Symbol| symbol.kind == "function";
    let parent = symbol.parent.and_then(|position| symbols.get(position as usize));
    let is_inner =
        parent.is_some_and(|parent| is_function(parent) && line_count(parent) <= MAX_LINES);
    let is_member = ["variant", "property"].contains(&symbol.kind.as_str());
    let min_lines = if is_function(symbol) {
        MIN_FUNCTION_LINES
    } else if is_member {
        MIN_MEMBER_LINES
    } else {
        MIN_DEFINITION_LINES
    };
    !is_inner && line_count(symbol) >= min_lines
}

/// Turns ranges of lines into passages that fit the size limits.
struct PassageSplitter<'a> {
    text: &'a str,
    first_line: u32,
    /// The byte offset of each line's start, followed by the offset of the end of the text.
    line_offsets: Vec<u32>,
    passages: Vec<Passage>,
}

impl<'a> PassageSplitter<'a> {
    fn new(text: &'a str, first_line: u32) -> Self {
        let line_starts =
            memchr::memchr_iter(b'\n', text.as_bytes()).map(|position| position as u32 + 1);
        let mut line_offsets: Vec<u32> = [0].into_iter().chain(line_starts).collect();
        if !text.ends_with('\n') {
            line_offsets.push(text.len() as u32);
        }
        Self { text, first_line, line_offsets, passages: Vec::new() }
    }

    /// Adds passages for `lines`, which count from 0 and may extend past the end of the text.
    fn split(&mut self, lines: Range<usize>, symbol: Option<u32>) {
        let mut start = lines.start;
        let mut end = lines.end.min(self.line_offsets.len() - 1);
        while start < end && self.is_blank(end - 1) {
            end -= 1;
        }
        while start < end {
            if self.is_blank(start) {
                start += 1;
                continue;
            }
            let next = self.first_break(start..end);
            let last = (start..next).rfind(|line| !self.is_blank(*line)).unwrap_or(start);
            let mut bytes = self.bytes(start..last + 1);
            while !bytes.is_empty() {
                let length = piece_length(&self.text[bytes.clone()]);
                let piece = bytes.start..bytes.start + length;
                bytes.start = piece.end;
                // A piece without words, such as closing brackets alone, could never match a
                // search.
                if self.text[piece.clone()].contains(char::is_alphanumeric) {
                    self.passages.push(Passage {
                        start_line: self.first_line + start as u32,
                        end_line: self.first_line + last as u32,
                        start_offset: piece.start as u32,
                        end_offset: piece.end as u32,
                        symbol,
                        ..Passage::default()
                    });
                }
            }
            start = next;
        }
    }

    /// Returns the line at which the second passage of `lines` starts, or the end of `lines` if
    /// they fit in one passage.
    fn first_break(&self, lines: Range<usize>) -> usize {
        let fits = |end: &usize| self.bytes(lines.start..*end).len() <= MAX_BYTES;
        let longest = lines.end.min(lines.start + MAX_LINES);
        let limit = (lines.start + 1..=longest).rfind(fits).unwrap_or(lines.start + 1);
        if limit == lines.end {
            return limit;
        }
        // The break falls in the second half of the passage, and leaves more than a few lines for
        // the next. The best line follows a blank line and has the least indentation.
        let length = (limit - lines.start).min((lines.len() * 2).div_ceil(3));
        let candidates = lines.start + length.div_ceil(2)..=lines.start + length;
        let break_penalty = |line: &usize| {
            let text = self.line(*line);
            let content = text.trim_ascii_start();
            let continues = content.is_empty() || content.starts_with(['}', ')', ']']);
            (continues, !self.is_blank(line - 1), text.len() - content.len())
        };
        candidates.rev().min_by_key(break_penalty).unwrap_or(limit)
    }

    fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.line_offsets[lines.start] as usize..self.line_offsets[lines.end] as usize
    }

    fn line(&self, line: usize) -> &str {
        &self.text[self.bytes(line..line + 1)]
    }

    fn is_blank(&self, line: usize) -> bool {
        self.line(line).trim_ascii_start().is_empty()
    }
}

/// Returns the length of `text`, or for a very long line, of a first piece that ends between words.
fn piece_length(text: &str) -> usize {
    if text.len() <= MAX_LINE_BYTES {
        return text.len();
    }
    let window = &text[..text.floor_char_boundary(MAX_BYTES)];
    let separator = window.rfind(|character: char| {
        character.is_ascii() && !character.is_ascii_alphanumeric() && character != '_'
    });
    separator.map_or(window.len(), |position| position + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbol(kind: &str, start_line: u32, end_line: u32, parent: Option<u32>) -> Symbol {
        Symbol {
            kind: kind.into(),
            start_line,
            line: start_line,
            end_line,
            parent,
            ..Symbol::default()
        }
    }

    #[test]
    fn code_is_cut_at_its_definitions() {
        let text = "import os\n\nclass A:\n  x = 1\n\n  def f():\n    pass\n\n  def g():\n    \
            pass\n\nrun()";
        let symbols = [
            symbol("class", 3, 10, None),
            symbol("variable", 4, 4, Some(0)),
            symbol("function", 6, 7, Some(0)),
            symbol("function", 9, 10, Some(0)),
        ];
        let boundaries: Vec<_> = TextStructure { symbols: &symbols, ..TextStructure::default() }
            .passages(text, 1)
            .iter()
            .map(|passage| (passage.start_line, passage.end_line, passage.symbol))
            .collect();
        assert_eq!(
            boundaries,
            [(1, 1, None), (3, 4, Some(0)), (6, 7, Some(2)), (9, 10, Some(3)), (12, 12, None)]
        );
    }

    #[test]
    fn prose_is_cut_at_its_headings_and_pages() {
        let text = "intro\n\n# One\n\ntext\n\n## Two\nmore\nnext page\n";
        let headings = crate::headings::headings("a.md", text, 101);
        let passages =
            TextStructure { symbols: &[], headings: &headings, breaks: &[109] }.passages(text, 101);
        let boundaries: Vec<_> = passages
            .iter()
            .map(|passage| {
                (passage.start_line, passage.end_line, &*passage.heading, passage.heading_level)
            })
            .collect();
        let expected =
            [(101, 101, "", 0), (103, 105, "One", 1), (107, 108, "Two", 2), (109, 109, "Two", 0)];
        assert_eq!(boundaries, expected);
    }

    #[test]
    fn every_word_is_in_exactly_one_passage_at_its_true_lines() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..300 {
            let line = |random: &mut fastrand::Rng| match random.u8(..40) {
                0..8 => "\n".to_owned(),
                8 => "é ".repeat(random.usize(..9000)) + "\n",
                _ => " ".repeat(random.usize(..8)) + "é;\n",
            };
            let text: String = (0..random.usize(..200)).map(|_| line(&mut random)).collect();
            let mut starts: Vec<u32> = (0..random.usize(..8)).map(|_| random.u32(1..220)).collect();
            starts.sort_unstable();
            let symbols: Vec<_> = starts
                .iter()
                .map(|position| symbol("function", *position, position + random.u32(..90), None))
                .collect();

            let passages =
                TextStructure { symbols: &symbols, ..TextStructure::default() }.passages(&text, 1);
            let quoted = |passage: &Passage| {
                &text[passage.start_offset as usize..passage.end_offset as usize]
            };
            let words: usize =
                passages.iter().map(|passage| quoted(passage).matches('é').count()).sum();
            assert_eq!(words, text.matches('é').count());
            assert!(passages.is_sorted_by(|passage, next| passage.end_offset <= next.start_offset));
            for passage in &passages {
                let before = &text[..passage.start_offset as usize];
                assert_eq!(passage.start_line as usize, before.matches('\n').count() + 1);
                let line_count = (passage.end_line + 1 - passage.start_line) as usize;
                assert!(line_count == quoted(passage).lines().count() && line_count <= MAX_LINES);
            }
        }
    }
}
