//! Defines the extracted text of a document, and the methods with which formats build it.

use std::collections::BTreeSet;
use std::ops::Range;

use xerj_input::{Result, Unreadable};

/// The maximum size of a document's text, which is held in memory. It fits about 20,000 pages.
const MAX_TEXT_BYTES: usize = 64 << 20;

/// The text and structure of a document. Line numbers start at 1, and every line ends in `\n`.
#[derive(Debug, Default)]
pub struct Document {
    /// The title that the document declares, if any.
    pub title: Option<String>,
    /// The text that is indexed.
    pub text: String,
    /// The places in order, each with the number of its first line. A place lasts until the next.
    pub places: Vec<(u32, Place)>,
    /// The headings in order.
    pub headings: Vec<Heading>,
    /// The blocks of source code in order.
    pub code: Vec<CodeBlock>,
    /// The original markup of a format that is also read as source code, such as HTML. Each line of
    /// `text` then holds the words from the same line of the markup.
    pub markup: Option<String>,
    /// Messages that say what was left out of `text`, and why.
    pub omissions: Vec<String>,
    /// A remark for each encoding that had to be guessed.
    pub encoding_remarks: BTreeSet<String>,
    /// The reason why the document counts as unreadable, although its text is still indexed.
    pub flaw: Option<Flaw>,
    line_count: u32,
    /// The name of the attachment or chapter that is being written.
    part: String,
}

/// A problem that prevents much of a document from being read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// Parts of the document are corrupt or missing.
    Damaged,
    /// All or nearly all of the document consists of images.
    Scanned,
}

/// The location of some lines in the original document. Numbers start at 1, and are 0 where they do
/// not apply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// The name of an attachment, a chapter, or a section such as the footnotes.
    pub part: String,
    /// The page's position in the file, which may differ from the number printed on it.
    pub page: u32,
    /// The slide of a presentation.
    pub slide: u32,
    /// The cell of a notebook.
    pub cell: u32,
    /// The sheet of a workbook, or the table of a database.
    pub sheet: String,
    /// The row number of the first line. Each further line is the next row.
    pub row: u64,
}

/// The title of a section.
#[derive(Debug, PartialEq)]
pub struct Heading {
    /// The number of the line that holds the heading.
    pub line: u32,
    /// The nesting level, where 1 is the outermost.
    pub level: u8,
    /// The heading's text, without line ends.
    pub text: String,
}

/// A block of source code within a document.
#[derive(Debug, PartialEq)]
pub struct CodeBlock {
    /// The line numbers of the block.
    pub lines: Range<u32>,
    /// The file extension of the block's language, such as `py`.
    pub extension: String,
}

impl Document {
    /// Decodes text that belongs to this document, and records a remark if its encoding had to be
    /// guessed. Returns `None` if the bytes are binary.
    pub(crate) fn decode(&mut self, bytes: &[u8]) -> Option<String> {
        let (text, remark) = xerj_input::decode_with_remark(bytes)?;
        self.encoding_remarks.extend(remark);
        Some(text)
    }

    /// Returns the number of the line that will be written next.
    pub(crate) fn next_line(&self) -> u32 {
        self.line_count + 1
    }

    /// Adds one line, or several if `text` has line ends.
    pub(crate) fn push_line(&mut self, text: &str) -> Result<()> {
        if self.text.len() + text.len() > MAX_TEXT_BYTES {
            let max_megabytes = MAX_TEXT_BYTES >> 20;
            return Err(Unreadable::TooLarge(format!("it has over {max_megabytes} MB of text")));
        }
        for line in text.split('\n') {
            self.text.extend([line.trim_end(), "\n"]);
            self.line_count += 1;
        }
        Ok(())
    }

    /// Adds `text` after an empty line, unless `text` is blank.
    pub(crate) fn push_paragraph(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        self.push_blank_line()?;
        self.push_line(text.trim_matches(['\r', '\n']))
    }

    /// Adds a paragraph that starts a section.
    pub(crate) fn push_heading(&mut self, level: u8, text: &str) -> Result<()> {
        let text = single_line(text);
        if !text.is_empty() {
            self.push_paragraph(&text)?;
            self.headings.push(Heading { line: self.line_count, level, text });
        }
        Ok(())
    }

    /// Adds an empty line, unless the last line is empty or a place has just started.
    pub(crate) fn push_blank_line(&mut self) -> Result<()> {
        let is_start = self.places.last().map_or(1, |(line, _)| *line) == self.next_line();
        if is_start || self.text.ends_with("\n\n") { Ok(()) } else { self.push_line("") }
    }

    /// Sets the place of the lines that follow. A place that gets no lines is dropped.
    pub(crate) fn start_place(&mut self, mut place: Place) {
        place.part = join_part_names(&self.part, &place.part);
        let line = self.next_line();
        self.places.pop_if(|(first, _)| *first == line);
        self.places.push((line, place));
    }

    /// Calls `write` to add an attachment or a chapter. The places that it starts are prefixed with
    /// `part`, and its title and flaw do not affect the enclosing document.
    pub(crate) fn write_nested(
        &mut self,
        part: &str,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let inner = join_part_names(&self.part, part);
        let outer = std::mem::replace(&mut self.part, inner);
        let title = self.title.take();
        let flaw = self.flaw;
        self.start_place(Place::default());
        let result = write(self);
        self.flaw = flaw;
        self.part = outer;
        self.title = title;
        self.start_place(Place::default());
        result
    }
}

/// Returns the words of `text`, separated by single spaces.
pub(crate) fn single_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn join_part_names(outer: &str, inner: &str) -> String {
    match (outer, inner) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{outer} > {inner}"),
    }
}
