//! Walks the characters of a DOC file, and interprets the control codes among them.

use std::collections::HashSet;
use std::ops::Range;

use xerj_input::Result;

use super::bytes::ranges;
use super::file::{Piece, PieceTable, Structure, WordFile};
use super::formatting::{Formatting, Properties};
use super::lists::{Lists, lower_roman};
use crate::office::legacy::story::{ParagraphLayout, Stories, Story, StoryKind};
use crate::office::legacy::symbol_font;

const PICTURE: char = '\u{1}';
const NOTE_NUMBER: char = '\u{2}';
const CELL_END: char = '\u{7}';
const DRAWING: char = '\u{8}';
const LINE_BREAK: char = '\u{B}';
const SECTION_END: char = '\u{C}';
const PARAGRAPH_END: char = '\r';
const COLUMN_BREAK: char = '\u{E}';
const FIELD_START: char = '\u{13}';
const FIELD_RESULT: char = '\u{14}';
const FIELD_END: char = '\u{15}';
const NON_BREAKING_HYPHEN: char = '\u{1E}';

/// What a walk has met that is not in the text.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) has_pictures: bool,
    pub(super) has_embedded_objects: bool,
    pub(super) lacks_text: bool,
}

pub(super) struct TextReader<'a> {
    main: &'a [u8],
    pieces: &'a [Piece],
    formatting: Formatting<'a>,
    lists: Lists<'a>,
    symbol_fonts: Vec<bool>,
    endnote_positions: HashSet<usize>,
    /// The characters that may still be read. Crafted pieces can repeat the file without end.
    characters_left: usize,
    pub(super) findings: Findings,
}

/// The state of the walk through one story.
#[derive(Default)]
struct Walk {
    kind: StoryKind,
    /// For each enclosing field, whether its code or that of a field around it is being read.
    fields: Vec<bool>,
    footnotes: usize,
    endnotes: usize,
}

impl<'a> TextReader<'a> {
    pub(super) fn new(file: &'a WordFile, piece_table: &'a PieceTable<'a>) -> Self {
        let endnotes = ranges(file.structure(Structure::EndnoteReferences), 2);
        Self {
            main: &file.main,
            pieces: &piece_table.pieces,
            formatting: Formatting::new(file, piece_table),
            lists: Lists::parse(file).unwrap_or_default(),
            symbol_fonts: file.symbol_fonts(),
            endnote_positions: endnotes.map(|(positions, _)| positions.start).collect(),
            characters_left: 2 * file.main.len(),
            findings: Findings::default(),
        }
    }

    /// Appends the text at `positions` to the story of the given kind.
    pub(super) fn read(
        &mut self,
        positions: Range<usize>,
        kind: StoryKind,
        stories: &mut Stories,
    ) -> Result<()> {
        let mut walk = Walk { kind, ..Walk::default() };
        let mut unread = positions.len();
        let first = self.pieces.partition_point(|piece| piece.positions.end <= positions.start);
        let pieces = &self.pieces[first..];
        for piece in pieces.iter().take_while(|piece| piece.positions.start < positions.end) {
            let start = positions.start.max(piece.positions.start);
            let overlap = start..positions.end.min(piece.positions.end);
            let is_allowed = overlap.len() <= self.characters_left;
            if let Some(text) = is_allowed.then(|| piece.text(&overlap, self.main)).flatten() {
                self.characters_left -= overlap.len();
                unread -= overlap.len();
                self.read_piece(piece, start, &text, &mut walk, stories.get(kind))?;
            }
        }
        self.findings.lacks_text |= unread > 0;
        Ok(())
    }

    fn read_piece(
        &mut self,
        piece: &Piece,
        mut position: usize,
        text: &str,
        walk: &mut Walk,
        story: &mut Story,
    ) -> Result<()> {
        let mut properties = Properties::default();
        let mut properties_end = 0;
        for letter in text.chars() {
            let offset = piece.offset_of(position);
            if offset >= properties_end {
                (properties, properties_end) = self.formatting.character(piece, offset);
                self.findings.has_embedded_objects |= properties.is_embedded_object;
            }
            let is_shown = properties.is_visible() && walk.fields.last() != Some(&true);
            let style = properties.style();
            match letter {
                FIELD_START => walk.fields.push(true),
                FIELD_RESULT if walk.fields.pop().is_some() => {
                    walk.fields.push(walk.fields.last() == Some(&true));
                }
                FIELD_END => drop(walk.fields.pop()),
                NOTE_NUMBER => {
                    // A deleted note is counted too, so that marks and notes stay paired.
                    let label = walk.next_note_label(self.endnote_positions.contains(&position));
                    if is_shown {
                        story.push_note_reference(&label, style);
                    }
                }
                CELL_END | PARAGRAPH_END | SECTION_END => {
                    let paragraph = self.formatting.paragraph(piece, offset);
                    self.end_paragraph(letter, &paragraph, is_shown, story)?;
                }
                _ if !is_shown => {}
                PICTURE | DRAWING => self.findings.has_pictures = true,
                LINE_BREAK | COLUMN_BREAK => story.push('\n', style),
                NON_BREAKING_HYPHEN => story.push('-', style),
                _ => {
                    let is_symbol = self.symbol_fonts.get(usize::from(properties.font));
                    let letter = properties.symbol.unwrap_or(letter);
                    if let Some(letter) = symbol_font::resolve(letter, is_symbol == Some(&true)) {
                        story.push(letter, style);
                    }
                }
            }
            position += letter.len_utf16();
        }
        Ok(())
    }

    fn end_paragraph(
        &mut self,
        mark: char,
        paragraph: &Properties,
        is_shown: bool,
        story: &mut Story,
    ) -> Result<()> {
        let Properties { heading_level, table_depth, list, list_level, .. } = *paragraph;
        let ends_cell = mark == CELL_END || paragraph.ends_inner_cell;
        if paragraph.ends_row {
            return story.end_row(table_depth);
        }
        // Deleting the mark of a paragraph joins it to the next.
        if !is_shown && !ends_cell {
            return Ok(());
        }
        // A page break has the same code as the end of a section, but starts no new list item.
        let is_item = mark != SECTION_END;
        let label = is_item.then(|| self.lists.next_label(list, list_level.into())).flatten();
        let label = label.unwrap_or_default();
        let layout = ParagraphLayout { heading_level, label, table_depth };
        if ends_cell { story.end_cell(layout) } else { story.end_paragraph(layout) }
    }
}

impl Walk {
    /// Counts a note. Endnotes get Roman numerals, as in Word, to tell them from footnotes.
    fn next_note_label(&mut self, refers_to_endnote: bool) -> String {
        if refers_to_endnote || self.kind == StoryKind::Endnotes {
            self.endnotes += 1;
            lower_roman(self.endnotes)
        } else {
            self.footnotes += 1;
            self.footnotes.to_string()
        }
    }
}
