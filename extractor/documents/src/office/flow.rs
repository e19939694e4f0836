//! Buffers paragraphs, lists and tables before they are written to the document.
//!
//! They are buffered because the form of a paragraph can depend on what follows it: the rest of its
//! table row, the title of its slide, or whether the file records page breaks.

use xerj_input::{Result, Unreadable};

use crate::inline::{InlineText, Style};
use crate::{Document, Place};

/// The maximum memory for the text and for the blocks that hold it.
const MAX_BYTES: usize = 128 << 20;

/// A table row with more text is assumed to be page layout, and its paragraphs are kept separate.
const MAX_ROW_BYTES: usize = 2000;

/// The way in which a block is written to the document.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) enum BlockRole {
    Body,
    Heading(u8),
    /// A list item or a table row. Consecutive ones have no empty line between them.
    Line,
}

/// The blocks of one body of text, such as a slide or the footnotes, in reading order.
#[derive(Default, Hash)]
pub(super) struct Flow {
    blocks: Vec<Block>,
    /// The number of page breaks seen so far.
    pub(super) page_breaks: u32,
    used_bytes: usize,
}

/// A finished paragraph or table row.
#[derive(Hash)]
struct Block {
    role: BlockRole,
    text: String,
    page_breaks: u32,
}

/// A paragraph that is still being read.
pub(super) struct Paragraph {
    pub(super) role: BlockRole,
    /// The bullet or number, which is written only if text follows it.
    pub(super) label: String,
    text: InlineText,
    /// The index at which it is inserted among the blocks, ahead of any text boxes anchored in it.
    position: usize,
}

impl Paragraph {
    /// Adds a space, unless the text is empty or already ends in one.
    pub(super) fn end_word(&mut self) {
        self.text.end_word();
    }
}

impl Flow {
    pub(super) fn begin(&self, role: BlockRole) -> Paragraph {
        Paragraph {
            role,
            label: String::new(),
            text: InlineText::default(),
            position: self.position(),
        }
    }

    pub(super) fn add(
        &mut self,
        paragraph: &mut Paragraph,
        text: &str,
        style: Style,
    ) -> Result<()> {
        self.charge(text.len())?;
        paragraph.text.push(text, style);
        Ok(())
    }

    pub(super) fn add_note_reference(
        &mut self,
        paragraph: &mut Paragraph,
        label: &str,
        style: Style,
    ) -> Result<()> {
        self.charge(label.len())?;
        paragraph.text.push_note_reference(label, style);
        Ok(())
    }

    /// Ends a paragraph, or the piece of it that is on one page.
    pub(super) fn end(&mut self, paragraph: &mut Paragraph) -> Result<()> {
        let text = paragraph.text.take();
        if !text.trim().is_empty() {
            self.charge(size_of::<Block>() + paragraph.label.len())?;
            let text = std::mem::take(&mut paragraph.label) + text.trim();
            let block = Block { role: paragraph.role, text, page_breaks: self.page_breaks };
            self.blocks.insert(paragraph.position.min(self.position()), block);
        }
        paragraph.position = self.position();
        Ok(())
    }

    /// Adds a whole paragraph.
    pub(super) fn push(&mut self, role: BlockRole, text: &str) -> Result<()> {
        let mut paragraph = self.begin(role);
        self.add(&mut paragraph, text, Style::default())?;
        self.end(&mut paragraph)
    }

    /// Adds a row of a table, unless all its cells are empty.
    pub(super) fn push_row<'a>(&mut self, cells: impl Iterator<Item = &'a str>) -> Result<()> {
        let text = cells.collect::<Vec<_>>().join("\t");
        self.charge(size_of::<Block>() + text.len())?;
        if !text.trim().is_empty() {
            self.blocks.push(Block { role: BlockRole::Line, text, page_breaks: self.page_breaks });
        }
        Ok(())
    }

    /// Adds the blocks of `other`.
    pub(super) fn append(&mut self, other: Self) -> Result<()> {
        self.charge(other.used_bytes)?;
        self.blocks.extend(other.blocks);
        Ok(())
    }

    /// Returns the index that the next block will have.
    pub(super) fn position(&self) -> usize {
        self.blocks.len()
    }

    /// Returns the memory used so far. Callers compare it to find out whether any text was added.
    pub(super) fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// Records in `cells` that a table cell starts at the next block.
    pub(super) fn begin_cell(&mut self, cells: &mut Vec<usize>) -> Result<()> {
        cells.push(self.position());
        self.charge(size_of::<usize>())
    }

    /// Joins the blocks of a row's cells into one line, with tabs between the cells.
    pub(super) fn end_row(&mut self, cells: &[usize]) {
        let [start, _, ..] = *cells else { return };
        let blocks = &self.blocks[start..];
        let Some(page_breaks) = blocks.first().map(|block| block.page_breaks) else { return };
        let is_long = blocks.iter().map(|block| block.text.len()).sum::<usize>() > MAX_ROW_BYTES;
        if is_long && blocks.len() > cells.len() {
            return;
        }
        let ends = cells[1..].iter().copied().chain([self.position()]);
        let texts = cells.iter().zip(ends).map(|(start, end)| self.join_blocks(*start, end));
        let text = texts.collect::<Vec<_>>().join("\t");
        self.blocks.truncate(start);
        self.blocks.push(Block { role: BlockRole::Line, text, page_breaks });
    }

    /// Joins the blocks from `start` onwards into one heading.
    pub(super) fn make_title(&mut self, start: usize) {
        let text = self.join_blocks(start, self.position());
        if !text.is_empty() {
            self.blocks.truncate(start);
            self.blocks.push(Block { role: BlockRole::Heading(1), text, page_breaks: 0 });
        }
    }

    /// Writes the blocks as a slide. The title comes first, wherever it is drawn.
    pub(super) fn write_slide(mut self, slide: u32, document: &mut Document) -> Result<()> {
        self.blocks.sort_by_key(|block| block.role != BlockRole::Heading(1));
        self.write(|_| Place { slide, ..Place::default() }, document)
    }

    /// Writes the blocks as a secondary part, such as the footnotes, in which headings become text.
    pub(super) fn write_part(
        mut self,
        part: &str,
        slide: u32,
        document: &mut Document,
    ) -> Result<()> {
        for block in self.blocks.iter_mut().filter(|block| block.role != BlockRole::Line) {
            block.role = BlockRole::Body;
        }
        self.write(|_| Place { part: part.to_owned(), slide, ..Place::default() }, document)
    }

    /// Writes the blocks to the document. `place` returns the place for a page number.
    pub(super) fn write(self, place: impl Fn(u32) -> Place, document: &mut Document) -> Result<()> {
        let mut last_role = BlockRole::Body;
        let mut last_page = None;
        let mut last_place = None;
        for Block { role, text, page_breaks } in self.blocks {
            if last_page.replace(page_breaks) != Some(page_breaks) {
                let place = place(page_breaks.saturating_add(1));
                if last_place.as_ref() != Some(&place) {
                    document.push_blank_line()?;
                    document.start_place(last_place.insert(place).clone());
                }
            }
            match role {
                BlockRole::Heading(level) => document.push_heading(level, &text)?,
                BlockRole::Line if last_role == BlockRole::Line => document.push_line(&text)?,
                BlockRole::Line | BlockRole::Body => document.push_paragraph(&text)?,
            }
            last_role = role;
        }
        Ok(())
    }

    fn join_blocks(&self, start: usize, end: usize) -> String {
        let words = self.blocks[start..end].iter().flat_map(|block| block.text.split_whitespace());
        words.collect::<Vec<_>>().join(" ")
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used_bytes += bytes;
        if self.used_bytes > MAX_BYTES {
            let limit = format!("its text takes over {} MB of memory", MAX_BYTES >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(())
    }
}

/// Returns the indentation and marker of a list item that is nested `depth` levels deep.
pub(super) fn item_label(depth: usize, marker: &str) -> String {
    format!("{}{marker} ", "  ".repeat(depth))
}
