//! The text of a document, as a format writes it.

use std::ops::Range;

use xerj_input::{Result, Unreadable};

/// A document is held whole. This is some twenty thousand pages.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// Lines count from 1, and each ends in `\n`.
#[derive(Debug, Default)]
pub struct Document {
    /// Its own title, if it has one.
    pub title: Option<String>,
    /// What is searched.
    pub text: String,
    /// Each with its first line, in order. A place lasts until the next.
    pub places: Vec<(u32, Place)>,
    /// In order.
    pub headings: Vec<Heading>,
    /// The stretches that are source code, in order.
    pub code: Vec<Code>,
    /// For markup that is also source code: the file as written. Each line of `text` then holds
    /// what stands on the same line here.
    pub markup: Option<String>,
    /// What of it is not in `text`, and why.
    pub omissions: Vec<String>,
    /// Why it counts as unreadable, although what text it has is kept.
    pub flaw: Option<Flaw>,
    line_count: u32,
    /// The attachment or chapter that is being written.
    part: String,
}

/// What keeps much of a document from being read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// Parts of it are lost.
    Damaged,
    /// All or nearly all of it is pictures.
    Scanned,
}

/// Where a person finds some lines. Numbers count from 1, and are 0 where they do not apply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// An attachment, a chapter, or a section such as the notes.
    pub part: String,
    /// By its position in the file, not by the number printed on it.
    pub page: u32,
    /// Of a presentation.
    pub slide: u32,
    /// Of a notebook.
    pub cell: u32,
    /// Of a workbook; or a database's table.
    pub sheet: String,
    /// The row of the first line. Each further line is the next row.
    pub row: u64,
}

/// The title of a section.
#[derive(Debug, PartialEq)]
pub struct Heading {
    /// The line that it stands on.
    pub line: u32,
    /// 1 is the outermost.
    pub level: u8,
    /// On one line.
    pub text: String,
}

/// Source code within a document.
#[derive(Debug, PartialEq)]
pub struct Code {
    /// The end is excluded.
    pub lines: Range<u32>,
    /// The extension that a file of it would have, such as `py`.
    pub extension: String,
}

impl Document {
    /// The number of the line that is written next.
    pub(crate) fn next_line(&self) -> u32 {
        self.line_count + 1
    }

    /// Adds one line, or several if `text` has line ends.
    pub(crate) fn line(&mut self, text: &str) -> Result<()> {
        if self.text.len() + text.len() > MAX_TEXT_BYTES {
            let most = MAX_TEXT_BYTES >> 20;
            return Err(Unreadable::TooLarge(format!("it has over {most} MB of text")));
        }
        for line in text.split('\n') {
            self.text.extend([line.trim_end(), "\n"]);
            self.line_count += 1;
        }
        Ok(())
    }

    /// Adds lines after an empty one, unless they are blank.
    pub(crate) fn paragraph(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        self.gap()?;
        self.line(text.trim_matches(['\r', '\n']))
    }

    /// Adds a paragraph that starts a section.
    pub(crate) fn heading(&mut self, level: u8, text: &str) -> Result<()> {
        let text = one_line(text);
        if !text.is_empty() {
            self.paragraph(&text)?;
            self.headings.push(Heading { line: self.line_count, level, text });
        }
        Ok(())
    }

    /// Adds an empty line, unless one is there or a place has just begun.
    pub(crate) fn gap(&mut self) -> Result<()> {
        let is_start = self.places.last().map_or(1, |(line, _)| *line) == self.next_line();
        if is_start || self.text.ends_with("\n\n") { Ok(()) } else { self.line("") }
    }

    /// Says where the lines that follow are. A place without lines leaves no trace.
    pub(crate) fn turn_to(&mut self, mut place: Place) {
        place.part = joined(&self.part, &place.part);
        let line = self.next_line();
        self.places.pop_if(|(first, _)| *first == line);
        self.places.push((line, place));
    }

    /// Has `write` add an attachment or a chapter, which the places in it then name.
    pub(crate) fn within(
        &mut self,
        part: &str,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let inner = joined(&self.part, part);
        let (outer, title) = (std::mem::replace(&mut self.part, inner), self.title.take());
        let flaw = self.flaw;
        self.turn_to(Place::default());
        let written = write(self);
        self.flaw = flaw;
        (self.part, self.title) = (outer, title);
        self.turn_to(Place::default());
        written
    }
}

/// The words of `text`, with one space between them.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn joined(outer: &str, inner: &str) -> String {
    match (outer, inner) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{outer} > {inner}"),
    }
}
