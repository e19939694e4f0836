//! Lays HTML out as paragraphs, for markup that nobody reads as source, such as a book's chapter or
//! an email's body.

use std::collections::HashMap;

use xerj_input::Result;

use super::events::{self, Break, HtmlEvent, LINE_END, is_invisible};
use crate::{Document, Place};

/// Anything longer is assumed to be body text after a heading that was never closed.
const MAX_HEADING_BYTES: usize = 1000;

/// Adds the text of `source`, without its title, to the document.
pub(crate) fn write_paragraphs(source: &str, document: &mut Document) -> Result<()> {
    write_paragraphs_in_parts(source, "", &HashMap::new(), document)
}

/// Like [`write_paragraphs`], but starts a new place at each anchor that is a key of `parts`. The
/// value is the name of that place. `style_sheets` is the CSS that the page links to.
pub(crate) fn write_paragraphs_in_parts(
    source: &str,
    style_sheets: &str,
    parts: &HashMap<String, String>,
    document: &mut Document,
) -> Result<()> {
    let mut writer = ParagraphWriter {
        document,
        line: String::new(),
        pending_break: Some(Break::Paragraph),
        heading: None,
        is_preformatted: false,
    };
    events::visit(source, style_sheets, &mut |event, _| {
        match event {
            HtmlEvent::Text(text) => return writer.add(text),
            HtmlEvent::Title(_) => {}
            HtmlEvent::Break(Break::Paragraph)
                if writer.heading.is_some() && !writer.line.is_empty() =>
            {
                writer.end_block()?;
            }
            HtmlEvent::Break(_) if writer.heading.is_some() => writer.add_break(Break::Word),
            HtmlEvent::Break(kind) => writer.add_break(kind),
            HtmlEvent::HeadingStart(level) => {
                writer.end_block()?;
                writer.heading = Some(level);
            }
            HtmlEvent::HeadingEnd => writer.end_block()?,
            HtmlEvent::Preformatted(is_preformatted) => {
                writer.end_block()?;
                writer.is_preformatted = is_preformatted;
            }
            HtmlEvent::Anchor(anchor) => {
                if let Some(part) = parts.get(anchor) {
                    // A heading that contains the anchor belongs to the new part.
                    if writer.heading.is_none() {
                        writer.end_block()?;
                    }
                    writer.document.start_place(Place { part: part.clone(), ..Place::default() });
                }
            }
        }
        Ok(())
    })?;
    writer.end_block()
}

struct ParagraphWriter<'a> {
    document: &'a mut Document,
    line: String,
    /// The strongest break since the last character.
    pending_break: Option<Break>,
    /// The heading level, if `line` is a heading.
    heading: Option<u8>,
    is_preformatted: bool,
}

impl ParagraphWriter<'_> {
    fn add_break(&mut self, kind: Break) {
        if self.pending_break < Some(kind) {
            self.pending_break = Some(kind);
        }
    }

    fn add(&mut self, text: &str) -> Result<()> {
        for character in text.chars().filter(|character| !is_invisible(*character)) {
            match character {
                LINE_END | '\n' if self.is_preformatted => {
                    let is_blank = self.pending_break >= Some(Break::Line);
                    self.add_break(if is_blank { Break::Paragraph } else { Break::Line });
                }
                _ if character.is_whitespace() && !self.is_preformatted => {
                    self.add_break(Break::Word);
                }
                _ => self.push(character)?,
            }
        }
        Ok(())
    }

    fn push(&mut self, character: char) -> Result<()> {
        match self.pending_break.take() {
            Some(Break::Word) if !self.line.is_empty() => self.line.push(' '),
            Some(Break::Cell) if !self.line.is_empty() => self.line.push('\t'),
            Some(Break::Line) => self.end_line()?,
            Some(Break::Paragraph) => {
                self.end_line()?;
                self.document.push_blank_line()?;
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
            Some(level) if line.len() <= MAX_HEADING_BYTES => {
                self.document.push_heading(level, &line)
            }
            _ => self.document.push_line(&line),
        }
    }

    fn end_block(&mut self) -> Result<()> {
        self.end_line()?;
        self.heading = None;
        self.pending_break = Some(Break::Paragraph);
        Ok(())
    }
}
