//! Paragraphs, lists and tables, gathered before they are written.
//!
//! What a paragraph becomes may depend on what follows it: the rest of its table row, the title of
//! its slide, or whether the file records its pages.

use xerj_input::{Result, Unreadable};

use crate::{Document, Place};

/// Of text, and of the blocks that hold it.
const MAX_BYTES: usize = 128 << 20;

/// A row with more text lays out a page, and its paragraphs stay apart.
const MAX_ROW_BYTES: usize = 2000;

#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) enum Role {
    Body,
    Heading(u8),
    /// An item of a list or a row of a table, which needs no empty line after another.
    Line,
}

#[derive(Default, Hash)]
pub(super) struct Flow {
    blocks: Vec<Block>,
    /// How many pages have ended.
    pub(super) page_breaks: u32,
    spent_bytes: usize,
}

#[derive(Hash)]
struct Block {
    role: Role,
    text: String,
    page_breaks: u32,
}

/// One that is being read.
pub(super) struct Paragraph {
    pub(super) role: Role,
    /// Its bullet or number, which is not written if no text follows.
    pub(super) label: String,
    text: String,
    /// Where it goes among the blocks: before the text boxes that are anchored in it.
    position: usize,
}

impl Flow {
    pub(super) fn begin(&self, role: Role) -> Paragraph {
        Paragraph { role, label: String::new(), text: String::new(), position: self.position() }
    }

    pub(super) fn add(&mut self, paragraph: &mut Paragraph, text: &str) -> Result<()> {
        self.spend(text.len())?;
        paragraph.text.push_str(text);
        Ok(())
    }

    /// Ends a paragraph, or the piece of it that is on one page.
    pub(super) fn end(&mut self, paragraph: &mut Paragraph) -> Result<()> {
        let text = std::mem::take(&mut paragraph.text);
        if !text.trim().is_empty() {
            self.spend(size_of::<Block>() + paragraph.label.len())?;
            let text = std::mem::take(&mut paragraph.label) + text.trim();
            let block = Block { role: paragraph.role, text, page_breaks: self.page_breaks };
            self.blocks.insert(paragraph.position.min(self.position()), block);
        }
        paragraph.position = self.position();
        Ok(())
    }

    /// Adds a whole paragraph.
    pub(super) fn push(&mut self, role: Role, text: &str) -> Result<()> {
        let mut paragraph = self.begin(role);
        self.add(&mut paragraph, text)?;
        self.end(&mut paragraph)
    }

    /// Where the next block goes.
    pub(super) fn position(&self) -> usize {
        self.blocks.len()
    }

    /// It grows whenever text is added.
    pub(super) fn spent_bytes(&self) -> usize {
        self.spent_bytes
    }

    /// Notes that a cell starts here.
    pub(super) fn begin_cell(&mut self, cells: &mut Vec<usize>) -> Result<()> {
        cells.push(self.position());
        self.spend(size_of::<usize>())
    }

    /// Makes one line of the cells, with tabs between them.
    pub(super) fn end_row(&mut self, cells: &[usize]) {
        let [start, _, ..] = *cells else { return };
        let blocks = &self.blocks[start..];
        let Some(page_breaks) = blocks.first().map(|block| block.page_breaks) else { return };
        let is_long = blocks.iter().map(|block| block.text.len()).sum::<usize>() > MAX_ROW_BYTES;
        if is_long && blocks.len() > cells.len() {
            return;
        }
        let ends = cells[1..].iter().copied().chain([self.position()]);
        let texts = cells.iter().zip(ends).map(|(start, end)| self.on_one_line(*start, end));
        let text = texts.collect::<Vec<_>>().join("\t");
        self.blocks.truncate(start);
        self.blocks.push(Block { role: Role::Line, text, page_breaks });
    }

    /// Makes one heading of the blocks from `start` on.
    pub(super) fn make_title(&mut self, start: usize) {
        let text = self.on_one_line(start, self.position());
        if !text.is_empty() {
            self.blocks.truncate(start);
            self.blocks.push(Block { role: Role::Heading(1), text, page_breaks: 0 });
        }
    }

    /// Writes it as a slide, whose title comes first wherever it is drawn.
    pub(super) fn write_slide(mut self, slide: u32, document: &mut Document) -> Result<()> {
        self.blocks.sort_by_key(|block| block.role != Role::Heading(1));
        self.write(|_| Place { slide, ..Place::default() }, document)
    }

    /// Writes it as a lesser part, such as the footnotes, whose headings start no section.
    pub(super) fn write_part(mut self, part: &str, slide: u32, to: &mut Document) -> Result<()> {
        for block in self.blocks.iter_mut().filter(|block| block.role != Role::Line) {
            block.role = Role::Body;
        }
        self.write(|_| Place { part: part.to_owned(), slide, ..Place::default() }, to)
    }

    /// `place` is told the number of each page.
    pub(super) fn write(self, place: impl Fn(u32) -> Place, document: &mut Document) -> Result<()> {
        let (mut last_role, mut last_page, mut last_place) = (Role::Body, None, None);
        for Block { role, text, page_breaks } in self.blocks {
            if last_page.replace(page_breaks) != Some(page_breaks) {
                let place = place(page_breaks.saturating_add(1));
                if last_place.as_ref() != Some(&place) {
                    document.gap()?;
                    document.turn_to(last_place.insert(place).clone());
                }
            }
            match role {
                Role::Heading(level) => document.heading(level, &text)?,
                Role::Line if last_role == Role::Line => document.line(&text)?,
                Role::Line | Role::Body => document.paragraph(&text)?,
            }
            last_role = role;
        }
        Ok(())
    }

    fn on_one_line(&self, start: usize, end: usize) -> String {
        let words = self.blocks[start..end].iter().flat_map(|block| block.text.split_whitespace());
        words.collect::<Vec<_>>().join(" ")
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent_bytes += bytes;
        if self.spent_bytes > MAX_BYTES {
            let limit = format!("its text takes over {} MB of memory", MAX_BYTES >> 20);
            return Err(Unreadable::TooLarge(limit));
        }
        Ok(())
    }
}

/// The start of an item of a list, `depth` lists down.
pub(super) fn item_label(depth: usize, mark: &str) -> String {
    format!("{}{mark} ", "  ".repeat(depth))
}
