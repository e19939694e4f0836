//! A page as paragraphs, for markup that nobody reads as source: a chapter, or a mail's body.

use std::collections::HashMap;

use xerj_input::Result;

use super::pieces::{
    Break, LINE_END, Piece, is_invisible, {self},
};
use crate::{Document, Place};

/// What is longer is text after a heading that was never closed.
const MAX_HEADING_BYTES: usize = 1000;

/// Adds the text of `source`, without its title.
pub(crate) fn flow(source: &str, document: &mut Document) -> Result<()> {
    flow_in_parts(source, &HashMap::new(), document)
}

/// `parts` names the parts that start at some of the anchors.
pub(crate) fn flow_in_parts(
    source: &str,
    parts: &HashMap<String, String>,
    document: &mut Document,
) -> Result<()> {
    let (line, pending) = (String::new(), Some(Break::Paragraph));
    let mut flow = Flow { document, line, pending, heading: None, is_preformatted: false };
    pieces::visit(source, &mut |piece, _| {
        match piece {
            Piece::Text(text) => return flow.add(text),
            Piece::Title(_) => {}
            Piece::Break(Break::Paragraph) if flow.heading.is_some() && !flow.line.is_empty() => {
                flow.end_block()?;
            }
            Piece::Break(_) if flow.heading.is_some() => flow.separate(Break::Word),
            Piece::Break(kind) => flow.separate(kind),
            Piece::HeadingStart(level) => {
                flow.end_block()?;
                flow.heading = Some(level);
            }
            Piece::HeadingEnd => flow.end_block()?,
            Piece::Preformatted(is_preformatted) => {
                flow.end_block()?;
                flow.is_preformatted = is_preformatted;
            }
            Piece::Anchor(anchor) => {
                if let Some(part) = parts.get(anchor) {
                    // A heading that the anchor stands in belongs to the new part.
                    if flow.heading.is_none() {
                        flow.end_block()?;
                    }
                    flow.document.turn_to(Place { part: part.clone(), ..Place::default() });
                }
            }
        }
        Ok(())
    })?;
    flow.end_block()
}

struct Flow<'a> {
    document: &'a mut Document,
    line: String,
    /// The strongest break since the last character.
    pending: Option<Break>,
    /// The level, if `line` is a heading.
    heading: Option<u8>,
    is_preformatted: bool,
}

impl Flow<'_> {
    fn separate(&mut self, kind: Break) {
        if self.pending < Some(kind) {
            self.pending = Some(kind);
        }
    }

    fn add(&mut self, text: &str) -> Result<()> {
        for character in text.chars().filter(|character| !is_invisible(*character)) {
            match character {
                LINE_END | '\n' if self.is_preformatted => {
                    let is_blank = self.pending >= Some(Break::Line);
                    self.separate(if is_blank { Break::Paragraph } else { Break::Line });
                }
                _ if character.is_whitespace() && !self.is_preformatted => {
                    self.separate(Break::Word);
                }
                _ => self.push(character)?,
            }
        }
        Ok(())
    }

    fn push(&mut self, character: char) -> Result<()> {
        match self.pending.take() {
            Some(Break::Word) if !self.line.is_empty() => self.line.push(' '),
            Some(Break::Cell) if !self.line.is_empty() => self.line.push('\t'),
            Some(Break::Line) => self.end_line()?,
            Some(Break::Paragraph) => {
                self.end_line()?;
                self.document.gap()?;
            }
            _ => {}
        }
        self.line.push(character);
        Ok(())
    }

    fn end_line(&mut self) -> Result<()> {
        let line = std::mem::take(&mut self.line);
        match self.heading {
            _ if line.is_empty() => Ok(()),
            Some(level) if line.len() <= MAX_HEADING_BYTES => self.document.heading(level, &line),
            _ => self.document.line(&line),
        }
    }

    fn end_block(&mut self) -> Result<()> {
        self.end_line()?;
        (self.heading, self.pending) = (None, Some(Break::Paragraph));
        Ok(())
    }
}
