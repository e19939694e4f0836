//! A stored file's lines and definitions.

use std::ops::{Range, RangeInclusive};

use xerj_format::FileRecord;
use xerj_proto::Symbol;

use crate::Result;

/// The text of a file as it is written, or of one part of a very large one, by line.
pub(crate) struct Lines {
    text: String,
    first_line: u32,
    /// Where each line starts, and then where the text ends.
    offsets: Vec<usize>,
}

impl Lines {
    pub(crate) fn of(file: &FileRecord) -> Result<Self> {
        Ok(Self::new(file.written()?, file.first_line))
    }

    pub(crate) fn new(text: String, first_line: u32) -> Self {
        let starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let mut offsets: Vec<_> = [0].into_iter().chain(starts).collect();
        if offsets.last() != Some(&text.len()) {
            offsets.push(text.len());
        }
        Self { text, first_line, offsets }
    }

    /// The numbers of its lines.
    pub(crate) fn numbers(&self) -> Range<u32> {
        self.first_line..self.first_line + self.offsets.len() as u32 - 1
    }

    /// Those of `lines` that there are, without the last one's end.
    pub(crate) fn get(&self, lines: RangeInclusive<u32>) -> &str {
        without_line_end(self.with_ends(lines))
    }

    pub(crate) fn with_ends(&self, lines: RangeInclusive<u32>) -> &str {
        let offset = |line: u32| {
            let position = line.saturating_sub(self.first_line) as usize;
            self.offsets.get(position).copied().unwrap_or(self.text.len())
        };
        self.text
            .get(offset(*lines.start())..offset(lines.end().saturating_add(1)))
            .unwrap_or_default()
    }

    pub(crate) fn line(&self, line: u32) -> &str {
        self.get(line..=line)
    }
}

pub(crate) fn without_line_end(text: &str) -> &str {
    text.strip_suffix('\n').map_or(text, |text| text.strip_suffix('\r').unwrap_or(text))
}

/// The start of `text`, up to `most` bytes and to the end of a line if there is one.
pub(crate) fn head(text: &str, most: usize) -> &str {
    if text.len() <= most {
        return text;
    }
    let window = &text[..text.floor_char_boundary(most)];
    window.rfind('\n').map_or(window, |at| without_line_end(&window[..=at]))
}

/// At most `most` bytes of a line, around the byte `at`.
pub(crate) fn window(line: &str, at: usize, most: usize) -> Range<usize> {
    let start =
        line.ceil_char_boundary(at.saturating_sub(most / 2).min(line.len().saturating_sub(most)));
    start..line.floor_char_boundary(start + most)
}

/// The innermost definition around a line. One that is only that line says nothing new, so the
/// one around it is taken.
pub(crate) fn enclosing(symbols: &[Symbol], line: u32) -> Option<&Symbol> {
    let is_around = |symbol: &&Symbol| {
        (symbol.start_line..=symbol.end_line).contains(&line) && can_enclose(symbol)
    };
    innermost(symbols, symbols.iter().rev().filter(is_around), line)
}

/// Answers [`enclosing`] for many lines of one file, each in constant time.
pub(crate) struct EnclosingSymbols {
    /// For each line, the positions of the last two symbols around it, the last first.
    by_line: Vec<[Option<u32>; 2]>,
}

impl EnclosingSymbols {
    pub(crate) fn new(symbols: &[Symbol]) -> Self {
        let last_line = symbols.iter().map(|symbol| symbol.end_line).max().unwrap_or(0);
        let mut by_line = vec![[None; 2]; last_line as usize + 1];
        for (position, symbol) in (0..).zip(symbols).filter(|(_, symbol)| can_enclose(symbol)) {
            let lines = symbol.start_line as usize..=symbol.end_line as usize;
            for around in by_line.get_mut(lines).unwrap_or_default() {
                *around = [Some(position), around[0]];
            }
        }
        Self { by_line }
    }

    /// `symbols` are those that it was made of.
    pub(crate) fn at<'a>(&self, symbols: &'a [Symbol], line: u32) -> Option<&'a Symbol> {
        let positions = self.by_line.get(line as usize)?.iter().flatten();
        innermost(symbols, positions.map(|&position| &symbols[position as usize]), line)
    }
}

fn can_enclose(symbol: &Symbol) -> bool {
    symbol.line < symbol.end_line || symbol.kind == "function"
}

/// `around` gives the symbols around the line, the last in the file first.
fn innermost<'a>(
    symbols: &'a [Symbol],
    mut around: impl Iterator<Item = &'a Symbol>,
    line: u32,
) -> Option<&'a Symbol> {
    let innermost = around.next()?;
    // Where definitions stand side by side on one line, the line does not tell which it is.
    let is_beside = |other: &&Symbol| {
        other.parent == innermost.parent && other.end_line == line && innermost.line == line
    };
    match around.next().filter(is_beside) {
        Some(_) => innermost.parent.and_then(|position| symbols.get(position as usize)),
        None => Some(innermost),
    }
}
