//! Gathers lines that are not a file's own, with their places and headings, into parts.

use xerj_documents::Heading;
use xerj_input::Result;
use xerj_proto::{Content, Place};

use crate::changes::{Changes, PART_BYTES};
use crate::passages::Structure;

pub(crate) struct Pages<'a, 'b> {
    changes: &'a mut Changes<'b>,
    part: Content,
    headings: Vec<Heading>,
    next_line: u32,
}

impl<'a, 'b> Pages<'a, 'b> {
    /// `first` describes the file, and has its definitions and its markup, which need one part.
    pub(crate) fn new(first: Content, changes: &'a mut Changes<'b>) -> Self {
        Self { changes, part: first, headings: Vec::new(), next_line: 1 }
    }

    /// Says where the next line is.
    pub(crate) fn turn_to(&mut self, place: Place) {
        let line = self.next_line;
        self.part.places.pop_if(|last| last.line == line);
        self.part.places.push(Place { line, ..place });
    }

    /// Says that the next line is, or has, a heading.
    pub(crate) fn heading(&mut self, level: u8, text: String) {
        self.headings.push(Heading { line: self.next_line, level, text });
    }

    /// `text` has no line end.
    pub(crate) fn line(&mut self, text: &str) -> Result<()> {
        self.part.text.extend([text, "\n"]);
        self.next_line = self.next_line.saturating_add(1);
        let is_full = self.part.text.len() >= PART_BYTES && self.part.markup.is_empty();
        if is_full { self.end_part() } else { Ok(()) }
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        let is_spare = self.part.text.is_empty() && self.next_line > 1;
        if is_spare { Ok(()) } else { self.end_part() }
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
        let runs = part.places.chunk_by(Place::is_on_leaf_of);
        let breaks: Vec<_> = runs.map(|run| run[0].line).collect();
        let structure =
            Structure { symbols: &part.symbols, headings: &self.headings, breaks: &breaks };
        part.passages = structure.passages(&part.text, self.changes.next_line());
        self.headings.clear();
        self.changes.content(part)
    }
}
