//! Reads the web pages that many sites export under the extension `.xls`.
//!
//! The page is laid out as one sheet, as Excel does it. Each row of a table is a row, and so is
//! each paragraph outside the tables, which keeps titles over their tables.

use std::io::Read;

use html5gum::{DefaultEmitter, IoReader, StartTag, Token, Tokenizer};
use xerj_input::open_document::collapse_whitespace;
use xerj_input::{Input, Result, Unreadable};

use super::rich_text::{Position, RichText};
use super::row_builder::{RowBuilder, check_cell_size};
use crate::{Cell, CellSink, MAX_COLUMNS, TableFormat};

pub(crate) const HTML: TableFormat = TableFormat { name: "html", is_text: false, matches, read };

/// The number of bytes that are searched for a table. Style sheets can precede it.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

fn matches(input: &Input<'_>) -> bool {
    let is_markup = |head: String| head.trim_start().starts_with('<');
    if !input.has_extension(&["xls"]) || !xerj_input::decode(input.head()).is_some_and(is_markup) {
        return false;
    }
    let Ok(Some(text)) = input.text() else { return false };
    let mut start = Vec::new();
    let is_read = text.take(MAX_SEARCHED_BYTES).read_to_end(&mut start).is_ok();
    is_read && start.windows(6).any(|bytes| bytes.eq_ignore_ascii_case(b"<table"))
}

fn read(input: &Input<'_>, sink: &mut dyn CellSink) -> Result<()> {
    let text = input.text()?.ok_or_else(|| Unreadable::damaged("it is not text"))?;
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    RowBuilder::new(input, sink).with_sheet("Sheet1", |rows| {
        let mut page = Page { number: 1, ..Page::default() };
        for token in Tokenizer::new_with_emitter(IoReader::new(text), emitter) {
            match token? {
                Token::StartTag(tag) => page.start_element(&tag, rows)?,
                Token::EndTag(tag) => page.end_element(&tag.name, rows)?,
                Token::String(text) => page.add_text(&String::from_utf8_lossy(&text))?,
                _ => {}
            }
        }
        page.end_row(rows)
    })
}

/// The position in the sheet that the page is laid out on. End tags of cells and rows are optional
/// in HTML, so each start tag also ends what came before it.
#[derive(Default)]
struct Page {
    number: u64,
    column: usize,
    /// The number of columns that the open cell spans, or `None` outside a cell.
    cell_width: Option<usize>,
    text: RichText,
    position: Position,
    /// The last row that a cell from above covers, for each column.
    covered_until: Vec<u64>,
    /// Whether the text is code or metadata, which a reader does not see.
    is_hidden: bool,
}

impl Page {
    fn start_element(&mut self, tag: &StartTag<()>, rows: &mut RowBuilder<'_>) -> Result<()> {
        match tag.name.as_slice() {
            b"td" | b"th" => self.start_cell(tag, rows)?,
            b"script" | b"style" | b"title" | b"xml" => self.is_hidden = !tag.self_closing,
            b"sup" => self.position = Position::Raised,
            b"sub" => self.position = Position::Lowered,
            b"table" => {
                self.end_row(rows)?;
                self.covered_until.clear();
            }
            name => self.add_break(name, rows)?,
        }
        Ok(())
    }

    fn end_element(&mut self, name: &[u8], rows: &mut RowBuilder<'_>) -> Result<()> {
        match name {
            b"td" | b"th" => self.end_cell(rows)?,
            b"script" | b"style" | b"title" | b"xml" => self.is_hidden = false,
            b"sup" | b"sub" => self.position = Position::Baseline,
            b"table" => {
                self.end_row(rows)?;
                // An empty row separates the table from what follows.
                self.number += 1;
            }
            name => self.add_break(name, rows)?,
        }
        Ok(())
    }

    /// Handles the start or the end of an element that may separate lines or rows.
    fn add_break(&mut self, name: &[u8], rows: &mut RowBuilder<'_>) -> Result<()> {
        let is_line_break =
            matches!(name, b"br" | b"p" | b"div" | b"li" | b"caption" | [b'h', b'1'..=b'6']);
        if name == b"tr" || (is_line_break && self.cell_width.is_none()) {
            self.end_row(rows)
        } else if is_line_break {
            self.add_text(" ")
        } else {
            Ok(())
        }
    }

    fn add_text(&mut self, text: &str) -> Result<()> {
        if !self.is_hidden {
            self.text.push(text, self.position);
        }
        check_cell_size(&self.text.text)
    }

    fn start_cell(&mut self, tag: &StartTag<()>, rows: &mut RowBuilder<'_>) -> Result<()> {
        self.end_cell(rows)?;
        while self.covered_until.get(self.column).is_some_and(|last| *last >= self.number) {
            self.column += 1;
        }
        let span = |name: &[u8]| {
            let value = tag.attributes.get(name)?;
            str::from_utf8(value).ok()?.trim().parse::<u16>().ok().filter(|span| *span > 1)
        };
        let width = span(b"colspan").map_or(1, usize::from).min(MAX_COLUMNS);
        if let Some(height) = span(b"rowspan").filter(|_| self.column < MAX_COLUMNS) {
            let last = self.number + u64::from(height) - 1;
            let end = self.column + width;
            self.covered_until.resize(self.covered_until.len().max(end), 0);
            self.covered_until[self.column..end].fill(last);
            rows.merge_down(self.column, self.number, last);
        }
        self.cell_width = Some(width);
        Ok(())
    }

    /// Ends the open cell. Text outside a cell becomes a cell of its own.
    fn end_cell(&mut self, rows: &mut RowBuilder<'_>) -> Result<()> {
        let text = collapse_whitespace(&std::mem::take(&mut self.text).text).trim().to_owned();
        let width = self.cell_width.take().unwrap_or(usize::from(!text.is_empty()));
        rows.put(self.column, Cell::Text(text.into()))?;
        self.column += width;
        self.position = Position::Baseline;
        Ok(())
    }

    fn end_row(&mut self, rows: &mut RowBuilder<'_>) -> Result<()> {
        self.end_cell(rows)?;
        if std::mem::take(&mut self.column) > 0 {
            rows.end_row(self.number, 1)?;
            self.number += 1;
        }
        Ok(())
    }
}
