//! Reads the paragraphs and tables of a Word document, or of its notes, comments or headers.

use xerj_input::{Element, Result, Xml};

use super::numbering::Numbering;
use super::styles::{Properties, Styles};
use crate::office::flow::{BlockRole, Flow, Paragraph, item_label};

pub(super) struct BodyReader<'a> {
    xml: Xml<'a>,
    styles: &'a Styles,
    numbering: &'a mut Numbering,
    flow: Flow,
    /// Whether Word recorded where pages began when it last laid the document out.
    has_pages: bool,
    /// Whether no text has followed a manual page break. Word may also have recorded that break,
    /// and it must not be counted twice.
    is_after_manual_break: bool,
}

/// A paragraph that is being read, with the state of the fields (such as page references) in it.
struct ParagraphState {
    paragraph: Paragraph,
    /// The number of fields that have begun and not yet ended.
    open_fields: usize,
    /// The depth of the outermost field whose instruction is being read. Text there is not
    /// displayed, and neither are the results of fields nested in it.
    instruction_depth: Option<usize>,
}

impl<'a> BodyReader<'a> {
    /// Returns the text of a part, and whether its page numbers are known.
    pub(super) fn read(
        mut xml: Xml<'a>,
        styles: &'a Styles,
        numbering: &'a mut Numbering,
    ) -> Result<(Flow, bool)> {
        let root = xml.root()?;
        let flow = Flow::default();
        let mut body =
            Self { xml, styles, numbering, flow, has_pages: false, is_after_manual_break: false };
        body.read_blocks(&root)?;
        Ok((body.flow, body.has_pages))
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
            open_fields: 0,
            instruction_depth: None,
        };
        self.read_runs(element, &mut state)?;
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
                "pPr" => self.read_style(&element, &mut state.paragraph)?,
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
                "del" | "moveFrom" | "rPr" | "sdtPr" | "rt" => {}
                // A space separates the parts of a fraction or a power, and the paragraphs of a
                // shape.
                "den" | "sup" | "sub" | "p" => {
                    self.add(state, " ")?;
                    self.read_runs(&element, state)?;
                }
                _ => self.read_runs(&element, state)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, state: &mut ParagraphState, text: &str) -> Result<()> {
        if state.instruction_depth.is_some() {
            Ok(())
        } else {
            self.flow.add(&mut state.paragraph, text)
        }
    }

    fn break_page(&mut self, state: &mut ParagraphState) -> Result<()> {
        self.flow.end(&mut state.paragraph)?;
        self.flow.page_breaks = self.flow.page_breaks.saturating_add(1);
        Ok(())
    }

    fn read_style(&mut self, element: &Element, paragraph: &mut Paragraph) -> Result<()> {
        let mut properties = Properties::default();
        properties.read(&mut self.xml, element)?;
        self.styles.inherit(&mut properties);
        let list = properties.list.filter(|list| *list != 0 && !properties.is_deleted);
        let depth = usize::from(properties.depth.unwrap_or(0));
        let number = list.and_then(|list| self.numbering.next_label(list, depth));
        if let Some(level) = properties.heading_level() {
            paragraph.role = BlockRole::Heading(level);
            paragraph.label = number.map(|number| number + " ").unwrap_or_default();
        } else if list.is_some() {
            paragraph.role = BlockRole::Line;
            paragraph.label = item_label(depth, number.as_deref().unwrap_or("-"));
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
