//! Reads the paragraphs and tables of a Word document, or of its notes, comments or headers.

use xerj_input::{Element, Result, Xml};

use super::notes::NoteNumbers;
use super::numbering::Numbering;
use super::runs::{self, RunProperties};
use super::styles::{Properties, Styles};
use crate::inline::note_reference;
use crate::math::omml;
use crate::office::flow::{BlockRole, Flow, Paragraph, item_label};

/// The text of one part.
#[derive(Default)]
pub(super) struct Body {
    pub(super) flow: Flow,
    /// The text that Word neither shows nor prints.
    pub(super) hidden: Flow,
    /// Whether Word recorded where pages began when it last laid the document out.
    pub(super) has_pages: bool,
}

pub(super) struct BodyReader<'a> {
    xml: Xml<'a>,
    styles: &'a Styles,
    numbering: &'a mut Numbering,
    notes: &'a mut NoteNumbers,
    /// The mark of the note whose first paragraph comes next.
    note_mark: String,
    flow: Flow,
    hidden: Flow,
    has_pages: bool,
    /// Whether no text has followed a manual page break. Word may also have recorded that break,
    /// and it must not be counted twice.
    is_after_manual_break: bool,
}

/// A paragraph that is being read, with the state of the fields (such as page references) in it.
struct ParagraphState {
    paragraph: Paragraph,
    hidden: Paragraph,
    /// The formatting that the paragraph's style gives to its runs.
    inherited: RunProperties,
    /// The formatting of the current run.
    run: RunProperties,
    /// The number of fields that have begun and not yet ended.
    open_fields: usize,
    /// The depth of the outermost field whose instruction is being read. Text there is not
    /// displayed, and neither are the results of fields nested in it.
    instruction_depth: Option<usize>,
}

impl<'a> BodyReader<'a> {
    pub(super) fn read(
        mut xml: Xml<'a>,
        styles: &'a Styles,
        numbering: &'a mut Numbering,
        notes: &'a mut NoteNumbers,
    ) -> Result<Body> {
        let root = xml.root()?;
        let mut reader = Self {
            xml,
            styles,
            numbering,
            notes,
            note_mark: String::new(),
            flow: Flow::default(),
            hidden: Flow::default(),
            has_pages: false,
            is_after_manual_break: false,
        };
        reader.read_blocks(&root)?;
        Ok(Body { flow: reader.flow, hidden: reader.hidden, has_pages: reader.has_pages })
    }

    fn read_blocks(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "p" => self.read_paragraph(&element)?,
                "tr" => {
                    let mut cells = Vec::new();
                    let first_page = self.flow.page_breaks;
                    self.read_cells(&element, first_page, &mut cells)?;
                    self.flow.end_row(&cells);
                }
                "AlternateContent" => self.read_first_alternative(&element, Self::read_blocks)?,
                "footnote" | "endnote" => {
                    let label = self.notes.label(&element);
                    self.note_mark =
                        label.map_or(String::new(), |label| note_reference(&label) + " ");
                    self.read_blocks(&element)?;
                }
                "oMath" | "oMathPara" => {
                    self.flow.push(BlockRole::Body, &omml::read(&mut self.xml, &element)?)?;
                }
                "del" | "moveFrom" | "sdtPr" => {}
                _ => self.read_blocks(&element)?,
            }
        }
        Ok(())
    }

    fn read_cells(
        &mut self,
        parent: &Element,
        first_page: u32,
        cells: &mut Vec<usize>,
    ) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            if element.name() == "tc" {
                // A page break inside a row is recorded in every cell that continues past it.
                let last_page = std::mem::replace(&mut self.flow.page_breaks, first_page);
                self.flow.begin_cell(cells)?;
                self.read_blocks(&element)?;
                self.flow.page_breaks = self.flow.page_breaks.max(last_page);
            } else {
                self.read_cells(&element, first_page, cells)?;
            }
        }
        Ok(())
    }

    fn read_paragraph(&mut self, element: &Element) -> Result<()> {
        let mut state = ParagraphState {
            paragraph: self.flow.begin(BlockRole::Body),
            hidden: self.hidden.begin(BlockRole::Body),
            inherited: RunProperties::default(),
            run: RunProperties::default(),
            open_fields: 0,
            instruction_depth: None,
        };
        state.paragraph.label = std::mem::take(&mut self.note_mark);
        self.read_runs(element, &mut state)?;
        self.hidden.end(&mut state.hidden)?;
        self.flow.end(&mut state.paragraph)
    }

    fn read_runs(&mut self, parent: &Element, state: &mut ParagraphState) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "t" => {
                    let text = self.xml.text(&element)?;
                    self.is_after_manual_break &= text.is_empty();
                    // Word shows a line end within a run as a space.
                    let has_line_end = text.contains('\n');
                    self.add(state, &if has_line_end { text.replace('\n', " ") } else { text })?;
                }
                "pPr" => self.read_style(&element, state)?,
                "r" => {
                    self.read_runs(&element, state)?;
                    state.run = state.inherited;
                }
                "rPr" => {
                    let (own, style) = RunProperties::read(&mut self.xml, &element)?;
                    state.run =
                        own.or(self.styles.run_properties(style.as_deref())).or(state.inherited);
                }
                "footnoteReference" | "endnoteReference" => {
                    self.add_note_reference(&element, state)?
                }
                "oMath" | "oMathPara" => {
                    let equation = omml::read(&mut self.xml, &element)?;
                    self.add(state, &equation)?;
                }
                "sym" => self.add(state, &String::from_iter(runs::symbol(&element)))?,
                "tab" | "ptab" => self.add(state, "\t")?,
                "noBreakHyphen" => self.add(state, "-")?,
                "br" if element.attribute("type").as_deref() == Some("page") => {
                    self.break_page(state)?;
                    self.is_after_manual_break = true;
                }
                "br" | "cr" => self.add(state, "\n")?,
                "lastRenderedPageBreak" => {
                    self.has_pages = true;
                    if !std::mem::take(&mut self.is_after_manual_break) {
                        self.break_page(state)?;
                    }
                }
                "fldChar" => {
                    state.handle_field_marker(&element.attribute("fldCharType").unwrap_or_default())
                }
                "txbxContent" => {
                    // Page breaks inside a text box do not affect the surrounding text.
                    let page_breaks = self.flow.page_breaks;
                    let is_after_manual_break = self.is_after_manual_break;
                    self.read_blocks(&element)?;
                    self.flow.page_breaks = page_breaks;
                    self.is_after_manual_break = is_after_manual_break;
                }
                // This element holds the text of WordArt and watermarks.
                "textpath" => {
                    self.flow
                        .push(BlockRole::Body, &element.attribute("string").unwrap_or_default())?;
                }
                "AlternateContent" => {
                    self.read_first_alternative(&element, |body, choice| {
                        body.read_runs(choice, state)
                    })?;
                }
                // `rt` is the pronunciation that is printed above a word, and would split the word.
                "del" | "moveFrom" | "sdtPr" | "sdtEndPr" | "rt" => {}
                // A space separates the paragraphs of a shape.
                "p" => {
                    self.add(state, " ")?;
                    self.read_runs(&element, state)?;
                }
                _ => self.read_runs(&element, state)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, state: &mut ParagraphState, text: &str) -> Result<()> {
        let style = state.run.style(text);
        if state.instruction_depth.is_some() {
            Ok(())
        } else if state.run.is_hidden() {
            self.hidden.add(&mut state.hidden, text, style)
        } else {
            // A space keeps apart the hidden pieces of a paragraph.
            state.hidden.end_word();
            self.flow.add(&mut state.paragraph, text, style)
        }
    }

    fn add_note_reference(
        &mut self,
        reference: &Element,
        state: &mut ParagraphState,
    ) -> Result<()> {
        let style = state.run.style("");
        match self.notes.refer(reference).filter(|_| !state.run.is_hidden()) {
            Some(label) => self.flow.add_note_reference(&mut state.paragraph, &label, style),
            None => Ok(()),
        }
    }

    fn break_page(&mut self, state: &mut ParagraphState) -> Result<()> {
        self.flow.end(&mut state.paragraph)?;
        self.flow.page_breaks = self.flow.page_breaks.saturating_add(1);
        Ok(())
    }

    fn read_style(&mut self, element: &Element, state: &mut ParagraphState) -> Result<()> {
        let mut properties = Properties::default();
        properties.read(&mut self.xml, element)?;
        self.styles.inherit(&mut properties);
        state.inherited = self.styles.run_properties(properties.base.as_deref());
        state.run = state.inherited;
        let paragraph = &mut state.paragraph;
        let list = properties.list.filter(|list| *list != 0 && !properties.is_deleted);
        let depth = usize::from(properties.depth.unwrap_or(0));
        let number = list.and_then(|list| self.numbering.next_label(list, depth));
        if let Some(level) = properties.heading_level() {
            paragraph.role = BlockRole::Heading(level);
            paragraph.label += &number.map(|number| number + " ").unwrap_or_default();
        } else if list.is_some() {
            paragraph.role = BlockRole::Line;
            paragraph.label += &item_label(depth, number.as_deref().unwrap_or("-"));
        }
        Ok(())
    }

    /// Reads the first alternative that has any text. Word saves a text box twice, once for new
    /// programs and once for old ones.
    fn read_first_alternative(
        &mut self,
        alternatives: &Element,
        mut read: impl FnMut(&mut Self, &Element) -> Result<()>,
    ) -> Result<()> {
        let before = self.flow.used_bytes();
        while self.flow.used_bytes() == before
            && let Some(alternative) = self.xml.child(alternatives)?
        {
            read(self, &alternative)?;
        }
        Ok(())
    }
}

impl ParagraphState {
    /// Handles a field's `begin`, `separate` or `end` marker.
    fn handle_field_marker(&mut self, marker: &str) {
        if marker == "begin" {
            self.open_fields += 1;
            self.instruction_depth.get_or_insert(self.open_fields);
        } else {
            self.instruction_depth.take_if(|field| *field == self.open_fields);
            self.open_fields = self.open_fields.saturating_sub(usize::from(marker == "end"));
        }
    }
}
