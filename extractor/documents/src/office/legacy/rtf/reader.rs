//! Interprets the tokens of an RTF file.

use std::collections::HashMap;

use xerj_input::{Result, Unreadable};

use super::fonts::Fonts;
use super::group::{Destination, Group};
use super::lexer::Token;
use crate::document::single_line;
use crate::office::flow::item_label;
use crate::office::legacy::story::{ParagraphLayout, Stories, Story, StoryKind};
use crate::office::legacy::symbol_font;
use crate::office::{omit, omit_embedded_files, omit_pictures};
use crate::{Document, Flaw};

const MAX_DEPTH: usize = 10_000;

#[derive(Default)]
pub(super) struct RtfReader {
    group: Group,
    outer_groups: Vec<Group>,
    stories: Stories,
    fonts: Fonts,
    /// The heading level of each paragraph style that has one.
    heading_styles: HashMap<i32, u8>,
    /// The text that is not decoded yet, because a character can take several bytes.
    bytes: Vec<u8>,
    high_surrogate: Option<u16>,
    /// The number of tokens that remain of the substitute for a Unicode character.
    substitutes_left: i32,
    /// Whether the last token was `\*`, which marks a group that may be skipped if it is unknown.
    is_optional: bool,
    list_label: Option<String>,
    title: String,
    note_count: u32,
    has_pictures: bool,
    has_embedded_objects: bool,
    has_equations: bool,
}

impl RtfReader {
    pub(super) fn read(&mut self, token: Token<'_>) -> Result<()> {
        match token {
            Token::Open => return self.open_group(),
            Token::Close => return self.close_group(),
            _ if self.group.destination == Destination::Skipped => {}
            _ if self.substitutes_left > 0 => self.substitutes_left -= 1,
            Token::Byte(byte) => self.bytes.push(byte),
            Token::Control(word, parameter) => {
                self.flush_bytes();
                return self.control(word, parameter);
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, document: &mut Document) -> Result<()> {
        self.flush_bytes();
        let start = document.next_line();
        self.stories.write(document)?;
        if !self.outer_groups.is_empty() {
            document.flaw = Some(Flaw::Damaged);
        }
        if self.has_equations {
            omit("its equations are not read; save it as DOCX".into(), document);
        } else if self.has_embedded_objects {
            omit_embedded_files(document);
        } else if self.has_pictures && document.next_line() == start {
            omit_pictures(document);
        }
        if let Some(page) = self.fonts.unknown_code_page {
            omit(format!("its code page {page} is read as Windows-1252"), document);
        }
        document.title = Some(single_line(&self.title)).filter(|title| !title.is_empty());
        Ok(())
    }

    fn open_group(&mut self) -> Result<()> {
        if self.outer_groups.len() == MAX_DEPTH {
            return Err(Unreadable::TooLarge(format!("its groups nest over {MAX_DEPTH} deep")));
        }
        self.flush_bytes();
        self.substitutes_left = 0;
        self.outer_groups.push(self.group);
        Ok(())
    }

    fn close_group(&mut self) -> Result<()> {
        self.flush_bytes();
        self.substitutes_left = 0;
        self.is_optional = false;
        let Some(outer) = self.outer_groups.pop() else { return Ok(()) };
        if outer.story != self.group.story || self.outer_groups.is_empty() {
            let layout = self.take_layout();
            self.story().end_paragraph(layout)?;
        }
        self.group = outer;
        Ok(())
    }

    fn control(&mut self, word: &str, parameter: Option<i32>) -> Result<()> {
        let is_optional = std::mem::replace(&mut self.is_optional, word == "*");
        self.has_pictures |= word == "pict";
        self.has_embedded_objects |= word == "objemb";
        self.has_equations |= word == "mmath";
        if self.group.start_destination(word) {
            match self.group.destination {
                Destination::ListLabel => self.list_label = Some(String::new()),
                Destination::Title => self.title.clear(),
                _ => {}
            }
            return Ok(());
        }
        // Within text, Word also marks the number of a character style as optional.
        if is_optional && (word != "cs" || self.group.destination != Destination::Text) {
            self.group.destination = Destination::Skipped;
            return Ok(());
        }
        let is_text = self.group.destination == Destination::Text;
        let is_shown = is_text && self.group.is_visible();
        let table_depth = self.group.paragraph.table_depth;
        match word {
            "u" => self.push_code_unit(parameter.unwrap_or(0) as u16),
            "par" | "sect" | "page" if is_shown => {
                let layout = self.take_layout();
                self.story().end_paragraph(layout)?;
            }
            "cell" | "nestcell" if is_text => {
                let table_depth = if word == "cell" { 1 } else { table_depth.max(2) };
                let layout = ParagraphLayout { table_depth, ..self.take_layout() };
                self.story().end_cell(layout)?;
            }
            "row" if is_text => self.story().end_row(1)?,
            "nestrow" => self.story().end_row(table_depth.max(2))?,
            "chftn" if is_shown => {
                self.note_count += u32::from(self.group.story != StoryKind::Footnotes);
                let label = self.note_count.to_string();
                let style = self.group.character.style;
                self.story().push_note_reference(&label, style);
            }
            _ if self.group.destination == Destination::Fonts => {
                self.group.format(word, parameter);
                self.fonts.define(self.group.character.font, word, parameter);
            }
            _ => {
                self.push_text(special_character(word));
                self.group.format(word, parameter);
                self.fonts.set_default(word, parameter);
            }
        }
        Ok(())
    }

    fn push_code_unit(&mut self, unit: u16) {
        self.substitutes_left = self.group.substitute_length.unwrap_or(1);
        let units = self.high_surrogate.take().into_iter().chain([unit]);
        let text: String = char::decode_utf16(units).flatten().collect();
        self.high_surrogate = (0xD800..0xDC00).contains(&unit).then_some(unit);
        self.push_text(&text);
    }

    fn flush_bytes(&mut self) {
        if self.bytes.is_empty() {
            return;
        }
        let bytes = std::mem::take(&mut self.bytes);
        let font = self.group.character.font;
        match self.group.destination {
            Destination::Fonts => self.fonts.extend_name(font, &String::from_utf8_lossy(&bytes)),
            Destination::Styles => self.define_style(&String::from_utf8_lossy(&bytes)),
            Destination::Container | Destination::Skipped => {}
            Destination::Text | Destination::ListLabel | Destination::Title => {
                let text = self.fonts.decode(font, &bytes);
                self.push_text(&text);
            }
        }
    }

    fn define_style(&mut self, name: &str) {
        let name = name.trim().trim_end_matches(';').to_ascii_lowercase();
        let named_level = name.strip_prefix("heading ").and_then(|level| level.parse().ok());
        let level = heading_level(self.group.paragraph.outline_level).or(named_level);
        if let Some(level @ 1..=9) = level {
            self.heading_styles.insert(self.group.paragraph.style, level);
        }
    }

    fn push_text(&mut self, text: &str) {
        if text.is_empty() || !self.group.is_visible() {
            return;
        }
        let is_symbol_font = self.fonts.is_symbol(self.group.character.font);
        let letters =
            text.chars().filter_map(|letter| symbol_font::resolve(letter, is_symbol_font));
        let style = self.group.character.style;
        match self.group.destination {
            Destination::Text => {
                let story = self.story();
                letters.for_each(|letter| story.push(letter, style));
            }
            Destination::ListLabel => self.list_label.get_or_insert_default().extend(letters),
            Destination::Title => self.title.extend(letters),
            _ => {}
        }
    }

    /// Returns the layout of the paragraph that ends here.
    fn take_layout(&mut self) -> ParagraphLayout {
        let paragraph = self.group.paragraph;
        let by_style = self.heading_styles.get(&paragraph.style).copied();
        let heading_level = heading_level(paragraph.outline_level).or(by_style);
        let label = match self.list_label.take().as_deref().map(single_line) {
            // Word draws the bullets of the second level as a letter.
            Some(marker) if marker.contains(char::is_alphanumeric) && marker != "o" => {
                item_label(paragraph.list_level, &marker)
            }
            Some(_) if heading_level.is_none() => item_label(paragraph.list_level, "-"),
            _ => String::new(),
        };
        ParagraphLayout { heading_level, label, table_depth: paragraph.table_depth }
    }

    fn story(&mut self) -> &mut Story {
        self.stories.get(self.group.story)
    }
}

/// Converts an outline level, which starts at 0 and is 9 for body text.
fn heading_level(outline_level: Option<i32>) -> Option<u8> {
    outline_level.filter(|level| (0..9).contains(level)).map(|level| level as u8 + 1)
}

/// Returns the text that a control word stands for, which for most words is empty.
fn special_character(word: &str) -> &'static str {
    match word {
        "tab" => "\t",
        "line" | "column" => "\n",
        "~" | "emspace" | "enspace" | "qmspace" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => "",
    }
}
