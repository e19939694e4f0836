//! Cuts a text into passages: along its definitions, its headings and its pages.

use std::ops::Range;

use xerj_documents::Heading;
use xerj_proto::{Passage, Symbol};

/// A passage is small enough to quote, and large enough to stand on its own.
const MAX_LINES: usize = 50;
const MAX_BYTES: usize = 3000;

/// A longer line is generated, and is cut into pieces.
const MAX_LINE_BYTES: usize = 16 << 10;

const MAX_HEADING_BYTES: usize = 200;

/// What is known of a text. Each list is in the order of its lines.
#[derive(Clone, Copy, Default)]
pub(crate) struct Structure<'a> {
    pub(crate) symbols: &'a [Symbol],
    pub(crate) headings: &'a [Heading],
    /// Lines that start a page, a slide or the like.
    pub(crate) breaks: &'a [u32],
}

impl Structure<'_> {
    pub(crate) fn passages(self, text: &str, first_line: u32) -> Vec<Passage> {
        let symbols = self.symbols;
        let mut cutter = Cutter::new(text, first_line);
        let starts = self.headings.iter().map(|heading| &heading.line).chain(self.breaks);
        let mut starts: Vec<_> = starts.map(|line| (line - first_line) as usize).collect();
        starts.sort_unstable();
        // The definitions that enclose the next line, innermost last, with their lines.
        let mut open: Vec<(u32, Range<usize>)> = Vec::new();
        let mut next_line = 0;
        let mut advance = |open: &mut Vec<(u32, Range<usize>)>, to: usize| {
            while next_line < to {
                while open.pop_if(|(_, lines)| lines.end <= next_line).is_some() {}
                let next_start = starts.get(starts.partition_point(|line| *line <= next_line));
                let end = open.last().map_or(to, |(_, lines)| lines.end.min(to));
                let end = next_start.map_or(end, |start| end.min(*start));
                cutter.cut(next_line..end, open.last().map(|(symbol, _)| *symbol));
                next_line = end;
            }
        };
        for (position, symbol) in (0..).zip(symbols).filter(|(_, s)| has_own_passage(s, symbols)) {
            let lines = (symbol.start_line - first_line) as usize
                ..(symbol.end_line + 1 - first_line) as usize;
            advance(&mut open, lines.start);
            open.push((position, lines));
        }
        advance(&mut open, usize::MAX);
        self.add_headings(&mut cutter.passages);
        cutter.passages
    }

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

/// One-liners stay with their neighbours, and what is inside a short function stays with it.
fn has_own_passage(symbol: &Symbol, symbols: &[Symbol]) -> bool {
    let line_count =
        |symbol: &Symbol| (symbol.end_line + 1).saturating_sub(symbol.start_line) as usize;
    let is_function = |symbol: &Symbol| symbol.kind == "function";
    let parent = symbol.parent.and_then(|position| symbols.get(position as usize));
    let is_inner =
        parent.is_some_and(|parent| is_function(parent) && line_count(parent) <= MAX_LINES);
    let is_member = ["variant", "property"].contains(&symbol.kind.as_str());
    let least_lines = if is_function(symbol) {
        2
    } else if is_member {
        10
    } else {
        4
    };
    !is_inner && line_count(symbol) >= least_lines
}

struct Cutter<'a> {
    text: &'a str,
    first_line: u32,
    /// Where each line starts, and then where the text ends.
    offsets: Vec<u32>,
    passages: Vec<Passage>,
}

impl<'a> Cutter<'a> {
    fn new(text: &'a str, first_line: u32) -> Self {
        let line_starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        let mut offsets: Vec<u32> = [0].into_iter().chain(line_starts).collect();
        if !text.ends_with('\n') {
            offsets.push(text.len() as u32);
        }
        Self { text, first_line, offsets, passages: Vec::new() }
    }

    /// Makes passages of `lines`, which are counted from 0 and may run past the text.
    fn cut(&mut self, lines: Range<usize>, symbol: Option<u32>) {
        let (mut start, mut end) = (lines.start, lines.end.min(self.offsets.len() - 1));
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
                // Closing brackets alone have no word by which to find them.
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

    /// The line that starts the second passage of `lines`, or their end if they make only one.
    fn first_break(&self, lines: Range<usize>) -> usize {
        let fits = |end: &usize| self.bytes(lines.start..*end).len() <= MAX_BYTES;
        let longest = lines.end.min(lines.start + MAX_LINES);
        let limit = (lines.start + 1..=longest).rfind(fits).unwrap_or(lines.start + 1);
        if limit == lines.end {
            return limit;
        }
        // In the later half, and leaving more than a few lines: after a gap, and least indented.
        let length = (limit - lines.start).min((lines.len() * 2).div_ceil(3));
        let candidates = lines.start + length.div_ceil(2)..=lines.start + length;
        let awkwardness = |line: &usize| {
            let text = self.line(*line);
            let content = text.trim_ascii_start();
            let continues = content.is_empty() || content.starts_with(['}', ')', ']']);
            (continues, !self.is_blank(line - 1), text.len() - content.len())
        };
        candidates.rev().min_by_key(awkwardness).unwrap_or(limit)
    }

    fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.offsets[lines.start] as usize..self.offsets[lines.end] as usize
    }

    fn line(&self, line: usize) -> &str {
        &self.text[self.bytes(line..line + 1)]
    }

    fn is_blank(&self, line: usize) -> bool {
        self.line(line).trim_ascii_start().is_empty()
    }
}

/// All of `text`, unless it is a very long line: then a piece that ends between words.
fn piece_length(text: &str) -> usize {
    if text.len() <= MAX_LINE_BYTES {
        return text.len();
    }
    let window = &text[..text.floor_char_boundary(MAX_BYTES)];
    let separator = window.rfind(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_');
    separator.map_or(window.len(), |at| at + 1)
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
        let text = "import os\n\nclass A:\n  x = 1\n\n  def f():\n    pass\n\n  def g():\n    pass\n\nrun()";
        let symbols = [
            symbol("class", 3, 10, None),
            symbol("variable", 4, 4, Some(0)),
            symbol("function", 6, 7, Some(0)),
            symbol("function", 9, 10, Some(0)),
        ];
        let cuts: Vec<_> = Structure { symbols: &symbols, ..Structure::default() }
            .passages(text, 1)
            .iter()
            .map(|p| (p.start_line, p.end_line, p.symbol))
            .collect();
        assert_eq!(
            cuts,
            [(1, 1, None), (3, 4, Some(0)), (6, 7, Some(2)), (9, 10, Some(3)), (12, 12, None)]
        );
    }

    #[test]
    fn prose_is_cut_at_its_headings_and_pages() {
        let text = "intro\n\n# One\n\ntext\n\n## Two\nmore\nnext page\n";
        let headings = crate::headings::headings(text, 101);
        let passages =
            Structure { symbols: &[], headings: &headings, breaks: &[109] }.passages(text, 101);
        let cuts: Vec<_> = passages
            .iter()
            .map(|p| (p.start_line, p.end_line, &*p.heading, p.heading_level))
            .collect();
        let expected =
            [(101, 101, "", 0), (103, 105, "One", 1), (107, 108, "Two", 2), (109, 109, "Two", 0)];
        assert_eq!(cuts, expected);
    }

    #[test]
    fn every_word_is_in_exactly_one_passage_at_its_true_lines() {
        let mut dice = fastrand::Rng::with_seed(11);
        for _ in 0..300 {
            let line = |dice: &mut fastrand::Rng| match dice.u8(..40) {
                0..8 => "\n".to_owned(),
                8 => "é ".repeat(dice.usize(..9000)) + "\n",
                _ => " ".repeat(dice.usize(..8)) + "é;\n",
            };
            let text: String = (0..dice.usize(..200)).map(|_| line(&mut dice)).collect();
            let mut starts: Vec<u32> = (0..dice.usize(..8)).map(|_| dice.u32(1..220)).collect();
            starts.sort_unstable();
            let symbols: Vec<_> = starts
                .iter()
                .map(|at| symbol("function", *at, at + dice.u32(..90), None))
                .collect();

            let passages =
                Structure { symbols: &symbols, ..Structure::default() }.passages(&text, 1);
            let quoted = |p: &Passage| &text[p.start_offset as usize..p.end_offset as usize];
            let words: usize = passages.iter().map(|p| quoted(p).matches('é').count()).sum();
            assert_eq!(words, text.matches('é').count());
            assert!(passages.is_sorted_by(|a, b| a.end_offset <= b.start_offset));
            for passage in &passages {
                let before = &text[..passage.start_offset as usize];
                assert_eq!(passage.start_line as usize, before.matches('\n').count() + 1);
                let line_count = (passage.end_line + 1 - passage.start_line) as usize;
                assert!(line_count == quoted(passage).lines().count() && line_count <= MAX_LINES);
            }
        }
    }
}
