//! The paragraphs and tables of a Word document, or of its notes, comments or headers.

use xerj_input::{Element, Result, Xml};

use super::numbering::Numbering;
use super::styles::{Properties, Styles};
use crate::office::flow::{Flow, Paragraph, Role, item_label};

pub(super) struct Body<'a> {
    xml: Xml<'a>,
    styles: &'a Styles,
    numbering: &'a mut Numbering,
    flow: Flow,
    /// Word has marked where pages began when it last laid them out.
    has_pages: bool,
    /// No text has come since a typed page break. Word may or may not mark that page too.
    is_after_typed_break: bool,
}

/// A paragraph that is being read.
struct Runs {
    paragraph: Paragraph,
    /// How many fields are open.
    fields: usize,
    /// The outermost field whose code is being read, in which other fields' results are code too.
    code_of: Option<usize>,
}

impl<'a> Body<'a> {
    /// Gives the text of a part, and whether its page numbers are known.
    pub(super) fn read(
        mut xml: Xml<'a>,
        styles: &'a Styles,
        numbering: &'a mut Numbering,
    ) -> Result<(Flow, bool)> {
        let (root, flow) = (xml.root()?, Flow::default());
        let mut body =
            Self { xml, styles, numbering, flow, has_pages: false, is_after_typed_break: false };
        body.blocks(&root)?;
        Ok((body.flow, body.has_pages))
    }

    fn blocks(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "p" => self.paragraph(&element)?,
                "tr" => {
                    let (mut cells, first_page) = (Vec::new(), self.flow.page_breaks);
                    self.cells(&element, first_page, &mut cells)?;
                    self.flow.end_row(&cells);
                }
                "AlternateContent" => self.first_with_text(&element, Self::blocks)?,
                "del" | "moveFrom" | "sdtPr" => {}
                _ => self.blocks(&element)?,
            }
        }
        Ok(())
    }

    fn cells(&mut self, parent: &Element, first_page: u32, cells: &mut Vec<usize>) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            if element.name() == "tc" {
                // A page that ends within a row is marked in each cell that goes on.
                let last_page = std::mem::replace(&mut self.flow.page_breaks, first_page);
                self.flow.begin_cell(cells)?;
                self.blocks(&element)?;
                self.flow.page_breaks = self.flow.page_breaks.max(last_page);
            } else {
                self.cells(&element, first_page, cells)?;
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, element: &Element) -> Result<()> {
        let mut runs = Runs { paragraph: self.flow.begin(Role::Body), fields: 0, code_of: None };
        self.runs(element, &mut runs)?;
        self.flow.end(&mut runs.paragraph)
    }

    fn runs(&mut self, parent: &Element, runs: &mut Runs) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            match element.name() {
                "t" => {
                    let text = self.xml.text(&element)?;
                    self.is_after_typed_break &= text.is_empty();
                    // Word shows a line end within a run as a space.
                    let has_line_end = text.contains('\n');
                    self.add(runs, &if has_line_end { text.replace('\n', " ") } else { text })?;
                }
                "pPr" => self.style(&element, &mut runs.paragraph)?,
                "tab" | "ptab" => self.add(runs, "\t")?,
                "noBreakHyphen" => self.add(runs, "-")?,
                "br" if element.attribute("type").as_deref() == Some("page") => {
                    self.turn_page(runs)?;
                    self.is_after_typed_break = true;
                }
                "br" | "cr" => self.add(runs, "\n")?,
                "lastRenderedPageBreak" => {
                    self.has_pages = true;
                    if !std::mem::take(&mut self.is_after_typed_break) {
                        self.turn_page(runs)?;
                    }
                }
                "fldChar" => runs.field(&element.attribute("fldCharType").unwrap_or_default()),
                "txbxContent" => {
                    let before = (self.flow.page_breaks, self.is_after_typed_break);
                    self.blocks(&element)?;
                    (self.flow.page_breaks, self.is_after_typed_break) = before;
                }
                // WordArt and watermarks.
                "textpath" => {
                    self.flow.push(Role::Body, &element.attribute("string").unwrap_or_default())?;
                }
                "AlternateContent" => {
                    self.first_with_text(&element, |body, choice| body.runs(choice, runs))?;
                }
                // `rt` is the reading that is printed above a word, and would split it.
                "del" | "moveFrom" | "rPr" | "sdtPr" | "rt" => {}
                // The parts of a fraction or a power, and the paragraphs of a shape.
                "den" | "sup" | "sub" | "p" => {
                    self.add(runs, " ")?;
                    self.runs(&element, runs)?;
                }
                _ => self.runs(&element, runs)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, runs: &mut Runs, text: &str) -> Result<()> {
        if runs.code_of.is_some() { Ok(()) } else { self.flow.add(&mut runs.paragraph, text) }
    }

    fn turn_page(&mut self, runs: &mut Runs) -> Result<()> {
        self.flow.end(&mut runs.paragraph)?;
        self.flow.page_breaks = self.flow.page_breaks.saturating_add(1);
        Ok(())
    }

    fn style(&mut self, element: &Element, paragraph: &mut Paragraph) -> Result<()> {
        let mut properties = Properties::default();
        properties.read(&mut self.xml, element)?;
        self.styles.complete(&mut properties);
        let list = properties.list.filter(|list| *list != 0 && !properties.is_deleted);
        let depth = usize::from(properties.depth.unwrap_or(0));
        let number = list.and_then(|list| self.numbering.count(list, depth));
        if let Some(level) = properties.heading_level() {
            paragraph.role = Role::Heading(level);
            paragraph.label = number.map(|number| number + " ").unwrap_or_default();
        } else if list.is_some() {
            paragraph.role = Role::Line;
            paragraph.label = item_label(depth, number.as_deref().unwrap_or("-"));
        }
        Ok(())
    }

    /// A text box is saved twice, for new programs and for old ones.
    fn first_with_text(
        &mut self,
        alternatives: &Element,
        mut read: impl FnMut(&mut Self, &Element) -> Result<()>,
    ) -> Result<()> {
        let before = self.flow.spent_bytes();
        while self.flow.spent_bytes() == before
            && let Some(alternative) = self.xml.child(alternatives)?
        {
            read(self, &alternative)?;
        }
        Ok(())
    }
}

impl Runs {
    fn field(&mut self, mark: &str) {
        if mark == "begin" {
            self.fields += 1;
            self.code_of.get_or_insert(self.fields);
        } else {
            self.code_of.take_if(|field| *field == self.fields);
            self.fields = self.fields.saturating_sub(usize::from(mark == "end"));
        }
    }
}
