//! Extracts a page's words so that each stays on the same line as in the HTML source.

use xerj_input::Result;

use super::events::{self, Break, HtmlEvent, LINE_END, is_invisible};
use crate::document::single_line;
use crate::{Document, Heading};

/// This limit stops a heading that is never closed from taking in the whole page.
const MAX_HEADING_BYTES: usize = 300;

pub(super) fn write(source: &str, document: &mut Document) -> Result<()> {
    let mut writer = LineWriter::default();
    let mut previous_offset = 0;
    let mut line = 0;
    events::visit(source, "", &mut |event, offset| {
        if let Some(between) = source.as_bytes().get(previous_offset..offset) {
            line += memchr::memchr_iter(b'\n', between).count();
            previous_offset = offset;
        }
        match event {
            HtmlEvent::Text(text) => writer.add(text, line),
            HtmlEvent::Title(text) => {
                document.title = Some(single_line(text)).filter(|title| !title.is_empty());
                writer.add(text, line);
            }
            HtmlEvent::HeadingStart(level) => {
                writer.end_heading();
                writer.heading = Some(Heading { line: 0, level, text: String::new() });
            }
            HtmlEvent::HeadingEnd => writer.end_heading(),
            HtmlEvent::Break(Break::Paragraph)
                if writer.heading.as_ref().is_some_and(has_words) =>
            {
                writer.end_heading();
            }
            HtmlEvent::Break(_) | HtmlEvent::Preformatted(_) => writer.starts_word = true,
            HtmlEvent::Anchor(_) => {}
        }
        Ok(())
    })?;
    writer.end_heading();
    document.headings = writer.headings;
    let mut texts = writer.text.split('\n');
    source.split_terminator('\n').try_for_each(|_| document.push_line(texts.next().unwrap_or("")))
}

fn has_words(heading: &Heading) -> bool {
    !heading.text.is_empty()
}

#[derive(Default)]
struct LineWriter {
    text: String,
    /// The index of the last line of `text`, counting from 0.
    line: usize,
    /// Whether the next character starts a word.
    starts_word: bool,
    heading: Option<Heading>,
    headings: Vec<Heading>,
}

impl LineWriter {
    fn add(&mut self, text: &str, mut line: usize) {
        for character in text.chars().filter(|character| !is_invisible(*character)) {
            if character.is_whitespace() {
                line += usize::from(character == LINE_END);
                self.starts_word = true;
            } else {
                self.push(character, line);
            }
        }
    }

    fn push(&mut self, character: char, line: usize) {
        let starts_word = std::mem::take(&mut self.starts_word);
        // Formatters break lines inside tags, even in the middle of a word. Such a word is kept
        // whole.
        let is_in_word = || {
            !starts_word
                && character.is_alphanumeric()
                && self.text.ends_with(char::is_alphanumeric)
        };
        if line > self.line && !is_in_word() {
            self.text.extend(std::iter::repeat_n('\n', line - self.line));
            self.line = line;
        } else if starts_word && !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.push(character);
        if let Some(heading) =
            self.heading.as_mut().filter(|heading| heading.text.len() < MAX_HEADING_BYTES)
        {
            if !has_words(heading) {
                heading.line = self.line as u32 + 1;
            } else if starts_word {
                heading.text.push(' ');
            }
            heading.text.push(character);
        }
    }

    fn end_heading(&mut self) {
        self.starts_word = true;
        if let Some(mut heading) = self.heading.take() {
            // Documentation generators put a permalink sign after each heading.
            heading.text.truncate(heading.text.trim_end_matches(['¶', '§', ' ']).len());
            self.headings.extend(Some(heading).filter(has_words));
        }
    }
}
