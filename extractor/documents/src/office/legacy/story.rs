//! Collects text that arrives as a stream of characters and of paragraph, cell and row marks.

use std::collections::{BTreeMap, HashSet};

use xerj_input::Result;

use crate::inline::{InlineText, Style};
use crate::office::flow::{BlockRole, Flow};
use crate::{Document, Place};

/// Tables that are nested more deeply are treated as being at this depth.
const MAX_TABLE_DEPTH: usize = 16;

/// The kinds of story, in the order in which they are written.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum StoryKind {
    #[default]
    Body,
    TextBoxes,
    Footnotes,
    Endnotes,
    Comments,
    Header,
    Footer,
}

/// All stories of a document.
#[derive(Default)]
pub(super) struct Stories(BTreeMap<StoryKind, Story>);

/// One continuous text of a document, such as its body or its footnotes.
#[derive(Default)]
pub(super) struct Story {
    flow: Flow,
    paragraph: InlineText,
    /// The start of each cell of the unfinished table rows, with the outermost row first.
    rows: Vec<Vec<usize>>,
    /// The paragraphs so far, in a story that each section repeats.
    seen: Option<HashSet<String>>,
}

/// The properties of a paragraph that affect its text.
#[derive(Default)]
pub(super) struct ParagraphLayout {
    pub(super) heading_level: Option<u8>,
    /// The bullet or number with its indentation, or empty outside a list.
    pub(super) label: String,
    /// The number of tables that enclose the paragraph.
    pub(super) table_depth: usize,
}

impl Stories {
    pub(super) fn get(&mut self, kind: StoryKind) -> &mut Story {
        let is_repeated = matches!(kind, StoryKind::Header | StoryKind::Footer);
        let create = || Story { seen: is_repeated.then(HashSet::new), ..Story::default() };
        self.0.entry(kind).or_insert_with(create)
    }

    /// Writes the body, and then each other story as a part.
    pub(super) fn write(self, document: &mut Document) -> Result<()> {
        for (kind, mut story) in self.0 {
            story.end_paragraph(ParagraphLayout::default())?;
            let part = match kind {
                StoryKind::Body => {
                    story.flow.write(|_| Place::default(), document)?;
                    continue;
                }
                StoryKind::TextBoxes => "text boxes",
                StoryKind::Footnotes => "footnotes",
                StoryKind::Endnotes => "endnotes",
                StoryKind::Comments => "comments",
                StoryKind::Header => "header",
                StoryKind::Footer => "footer",
            };
            story.flow.write_part(part, 0, document)?;
        }
        Ok(())
    }
}

impl Story {
    /// Appends a character, unless it is a control code or a soft hyphen.
    pub(super) fn push(&mut self, letter: char, style: Style) {
        if matches!(letter, '\t' | '\n') || !(letter.is_control() || letter == '\u{AD}') {
            self.paragraph.push(letter.encode_utf8(&mut [0; 4]), style);
        }
    }

    pub(super) fn push_note_reference(&mut self, label: &str, style: Style) {
        self.paragraph.push_note_reference(label, style);
    }

    pub(super) fn end_paragraph(&mut self, layout: ParagraphLayout) -> Result<()> {
        self.enter_table(layout.table_depth)?;
        let text = self.paragraph.take();
        let may_repeat = self.seen.as_mut().filter(|_| layout.table_depth == 0);
        if may_repeat.is_some_and(|seen| !seen.insert(text.clone())) {
            return Ok(());
        }
        let role = match layout.heading_level {
            Some(level) => BlockRole::Heading(level),
            None if layout.label.is_empty() => BlockRole::Body,
            None => BlockRole::Line,
        };
        let mut paragraph = self.flow.begin(role);
        paragraph.label = layout.label;
        self.flow.add(&mut paragraph, &text, Style::default())?;
        self.flow.end(&mut paragraph)
    }

    /// Ends a paragraph that is the last of its table cell.
    pub(super) fn end_cell(&mut self, layout: ParagraphLayout) -> Result<()> {
        self.end_paragraph(ParagraphLayout { table_depth: layout.table_depth.max(1), ..layout })?;
        self.rows.last_mut().map_or(Ok(()), |cells| self.flow.begin_cell(cells))
    }

    pub(super) fn end_row(&mut self, table_depth: usize) -> Result<()> {
        self.enter_table(table_depth.max(1))?;
        let mut cells = self.rows.pop().unwrap_or_default();
        // The mark of the last cell has begun one more.
        cells.pop();
        self.flow.end_row(&cells);
        Ok(())
    }

    /// Begins or abandons rows until one is unfinished for each enclosing table.
    fn enter_table(&mut self, depth: usize) -> Result<()> {
        self.rows.truncate(depth);
        while self.rows.len() < depth.min(MAX_TABLE_DEPTH) {
            let mut cells = Vec::new();
            self.flow.begin_cell(&mut cells)?;
            self.rows.push(cells);
        }
        Ok(())
    }
}
