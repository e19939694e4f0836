//! A page's words, each on the line that it has in the source.

use xerj_input::Result;

use super::pieces::{
    Break, LINE_END, Piece, is_invisible, {self},
};
use crate::document::one_line;
use crate::{Document, Heading};

/// A heading that is never closed must not take in the page.
const MAX_HEADING_BYTES: usize = 300;

pub(super) fn write(source: &str, document: &mut Document) -> Result<()> {
    let mut lines = Lines::default();
    let (mut counted, mut line) = (0, 0);
    pieces::visit(source, &mut |piece, offset| {
        if let Some(passed) = source.as_bytes().get(counted..offset) {
            line += memchr::memchr_iter(b'\n', passed).count();
            counted = offset;
        }
        match piece {
            Piece::Text(text) => lines.add(text, line),
            Piece::Title(text) => {
                document.title = Some(one_line(text)).filter(|title| !title.is_empty());
                lines.add(text, line);
            }
            Piece::HeadingStart(level) => {
                lines.end_heading();
                lines.heading = Some(Heading { line: 0, level, text: String::new() });
            }
            Piece::HeadingEnd => lines.end_heading(),
            Piece::Break(Break::Paragraph) if lines.heading.as_ref().is_some_and(has_words) => {
                lines.end_heading();
            }
            Piece::Break(_) | Piece::Preformatted(_) => lines.is_apart = true,
            Piece::Anchor(_) => {}
        }
        Ok(())
    })?;
    lines.end_heading();
    document.headings = lines.headings;
    let mut texts = lines.text.split('\n');
    source.split_terminator('\n').try_for_each(|_| document.line(texts.next().unwrap_or("")))
}

fn has_words(heading: &Heading) -> bool {
    !heading.text.is_empty()
}

#[derive(Default)]
struct Lines {
    text: String,
    /// The line that `text` ends on, from 0.
    line: usize,
    /// Whether the next character starts a word.
    is_apart: bool,
    heading: Option<Heading>,
    headings: Vec<Heading>,
}

impl Lines {
    fn add(&mut self, text: &str, mut line: usize) {
        for character in text.chars().filter(|character| !is_invisible(*character)) {
            if character.is_whitespace() {
                line += usize::from(character == LINE_END);
                self.is_apart = true;
            } else {
                self.push(character, line);
            }
        }
    }

    fn push(&mut self, character: char, line: usize) {
        let is_apart = std::mem::take(&mut self.is_apart);
        // Formatters break lines inside tags, also in the middle of a word, which stays whole.
        let is_in_word = || {
            !is_apart && character.is_alphanumeric() && self.text.ends_with(char::is_alphanumeric)
        };
        if line > self.line && !is_in_word() {
            self.text.extend(std::iter::repeat_n('\n', line - self.line));
            self.line = line;
        } else if is_apart && !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.push(character);
        if let Some(heading) = self.heading.as_mut().filter(|h| h.text.len() < MAX_HEADING_BYTES) {
            if !has_words(heading) {
                heading.line = self.line as u32 + 1;
            } else if is_apart {
                heading.text.push(' ');
            }
            heading.text.push(character);
        }
    }

    fn end_heading(&mut self) {
        self.is_apart = true;
        if let Some(mut heading) = self.heading.take() {
            // The sign of the link that generators put after each heading.
            heading.text.truncate(heading.text.trim_end_matches(['¶', '§', ' ']).len());
            self.headings.extend(Some(heading).filter(has_words));
        }
    }
}
