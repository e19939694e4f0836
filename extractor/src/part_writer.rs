//! Collects the lines that were extracted from a document or a workbook into parts.

use xerj_documents::Heading;
use xerj_input::Result;
use xerj_proto::{Content, Place};

use crate::changes::{ChangeWriter, PART_BYTES};
use crate::passages::TextStructure;

/// Buffers lines with their places and headings, and writes a part whenever the buffer is full.
pub(crate) struct PartWriter<'a, 'b> {
    changes: &'a mut ChangeWriter<'b>,
    /// The part that is being filled.
    part: Content,
    headings: Vec<Heading>,
    next_line: u32,
}

impl<'a, 'b> PartWriter<'a, 'b> {
    /// Creates a writer. `first_part` describes the file, and carries its definitions and markup,
    /// which can only be stored if the file has a single part.
    pub(crate) fn new(first_part: Content, changes: &'a mut ChangeWriter<'b>) -> Self {
        Self { changes, part: first_part, headings: Vec::new(), next_line: 1 }
    }

    /// Sets the place, such as the page or sheet, at which the next line starts.
    pub(crate) fn start_place(&mut self, place: Place) {
        let line = self.next_line;
        self.part.places.pop_if(|last| last.line == line);
        self.part.places.push(Place { line, ..place });
    }

    /// Records a heading on the next line.
    pub(crate) fn add_heading(&mut self, level: u8, text: String) {
        self.headings.push(Heading { line: self.next_line, level, text });
    }

    /// Appends a line. `text` must not contain a line end.
    pub(crate) fn push_line(&mut self, text: &str) -> Result<()> {
        self.part.text.extend([text, "\n"]);
        self.next_line = self.next_line.saturating_add(1);
        let is_full = self.part.text.len() >= PART_BYTES && self.part.markup.is_empty();
        if is_full { self.end_part() } else { Ok(()) }
    }

    /// Writes the last part. An empty part is written only if the file has no other.
    pub(crate) fn finish(mut self) -> Result<()> {
        let is_redundant = self.part.text.is_empty() && self.next_line > 1;
        if is_redundant { Ok(()) } else { self.end_part() }
    }

    fn end_part(&mut self) -> Result<()> {
        let Content { format, title, language, is_prose, places, .. } = &self.part;
        let next = Content {
            format: format.clone(),
            title: title.clone(),
            language: language.clone(),
            is_prose: *is_prose,
            places: places.last().map(|last| last.at(self.next_line)).into_iter().collect(),
            ..Content::default()
        };
        let mut part = std::mem::replace(&mut self.part, next);
        self.changes.blank_keys(&mut part.text, false);
        let runs = part.places.chunk_by(Place::is_on_same_page);
        let breaks: Vec<_> = runs.map(|run| run[0].line).collect();
        let structure =
            TextStructure { symbols: &part.symbols, headings: &self.headings, breaks: &breaks };
        part.passages = structure.passages(&part.text, self.changes.next_line());
        self.headings.clear();
        self.changes.add_content(part)
    }
}
