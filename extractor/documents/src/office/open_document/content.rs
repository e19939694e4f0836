//! Reads the paragraphs, lists and tables of an OpenDocument text, presentation or chart.

use xerj_input::open_document::{collapse_whitespace, white_space};
use xerj_input::{Element, Node, Result, Xml};

use super::objects::{Object, Objects, folder_name};
use super::styles::{Styles, TextProperties};
use crate::Document;
use crate::inline::note_reference;
use crate::math::mathml;
use crate::office::flow::{BlockRole, Flow, Paragraph, item_label};

/// A kind of text that is stored inside the main text, but written after it.
#[derive(Clone, Copy)]
pub(super) enum Aside {
    Notes,
    Footnotes,
    Endnotes,
    Comments,
    Header,
    Footer,
    Hidden,
}

/// The name of each [`Aside`], in the order of its variants.
const ASIDE_NAMES: [&str; 7] =
    ["notes", "footnotes", "endnotes", "comments", "header", "footer", "hidden"];

pub(super) struct ContentReader<'a> {
    pub(super) xml: Xml<'a>,
    pub(super) flow: Flow,
    styles: Styles,
    /// The formulas and charts that the text has not yet referred to.
    objects: Objects,
    /// The formula in the frame that is being read.
    formula: String,
    /// The formatting that the enclosing frame gives to its text.
    frame_properties: TextProperties,
    /// The mark of the note whose first paragraph comes next.
    note_mark: String,
    asides: [Flow; ASIDE_NAMES.len()],
    /// The number of lists that enclose the current element.
    list_depth: usize,
    /// Whether the next paragraph is the first of a list item.
    is_item_start: bool,
    /// Whether there are embedded objects that were not read.
    pub(super) has_objects: bool,
    pub(super) has_pictures: bool,
}

impl<'a> ContentReader<'a> {
    pub(super) fn new(xml: Xml<'a>, styles: Styles, objects: Objects) -> Self {
        Self {
            xml,
            styles,
            objects,
            formula: String::new(),
            frame_properties: TextProperties::default(),
            note_mark: String::new(),
            flow: Flow::default(),
            asides: Default::default(),
            list_depth: 0,
            is_item_start: false,
            has_objects: false,
            has_pictures: false,
        }
    }

    /// Returns the child of `root` with this name, and reads the styles that come before it.
    pub(super) fn find_after_styles(
        &mut self,
        root: &Element,
        name: &str,
    ) -> Result<Option<Element>> {
        while let Some(element) = self.xml.child(root)? {
            if element.name() == name {
                return Ok(Some(element));
            }
            if matches!(element.name(), "styles" | "automatic-styles") {
                self.styles.read(&mut self.xml, &element)?;
            }
        }
        Ok(None)
    }

    pub(super) fn read_slides(
        &mut self,
        presentation: &Element,
        document: &mut Document,
    ) -> Result<()> {
        let mut number = 0_u32;
        while let Some(element) = self.xml.child(presentation)? {
            if element.name() == "page" {
                number = number.saturating_add(1);
                self.read_blocks(&element)?;
                std::mem::take(&mut self.flow).write_slide(number, document)?;
                self.write_asides(number, document)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_asides(&mut self, slide: u32, document: &mut Document) -> Result<()> {
        let mut asides = std::mem::take(&mut self.asides).into_iter().zip(ASIDE_NAMES);
        asides.try_for_each(|(flow, name)| flow.write_part(name, slide, document))
    }

    pub(super) fn read_blocks(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            self.read_block(&element)?;
        }
        Ok(())
    }

    fn read_block(&mut self, element: &Element) -> Result<()> {
        match element.name() {
            "p" | "h" => self.read_paragraph(element)?,
            "list" => {
                self.list_depth += 1;
                self.read_blocks(element)?;
                self.list_depth -= 1;
            }
            "list-item" => {
                self.is_item_start = true;
                self.read_blocks(element)?;
                self.is_item_start = false;
            }
            "table-row" => {
                let mut cells = Vec::new();
                while let Some(cell) = self.xml.child(element)? {
                    self.flow.begin_cell(&mut cells)?;
                    self.read_blocks(&cell)?;
                }
                self.flow.end_row(&cells);
            }
            "frame" => {
                let formula = self.read_frame(element)?;
                self.flow.push(BlockRole::Body, &formula)?;
            }
            "note" => drop(self.read_note(element)?),
            "section" if element.attribute("display").as_deref() == Some("none") => {
                self.read_aside(Aside::Hidden, element)?;
            }
            "notes" => self.read_aside(Aside::Notes, element)?,
            "annotation" => self.read_aside(Aside::Comments, element)?,
            "object" | "object-ole" => self.read_object(element)?,
            "image" => {
                self.has_pictures = true;
                self.read_blocks(element)?;
            }
            // This element holds text that was deleted.
            "tracked-changes" => {}
            _ => self.read_blocks(element)?,
        }
        Ok(())
    }

    /// Reads a frame. If it holds a formula, that is returned, since it is part of a sentence.
    fn read_frame(&mut self, frame: &Element) -> Result<String> {
        let start = self.flow.position();
        let class = frame.attribute("class");
        let properties = self.styles.apply(frame, TextProperties::default());
        let outer = std::mem::replace(&mut self.frame_properties, properties);
        if class.as_deref() != Some("page-number") {
            self.read_blocks(frame)?;
        }
        self.frame_properties = outer;
        if class.as_deref() == Some("title") {
            self.flow.make_title(start);
        }
        Ok(std::mem::take(&mut self.formula))
    }

    fn read_object(&mut self, element: &Element) -> Result<()> {
        let link = element.attribute("href").unwrap_or_default();
        match self.objects.remove(folder_name(&link)) {
            Some(Object::Formula(formula)) => self.formula = formula,
            Some(Object::Chart(chart)) => self.flow.append(chart)?,
            None => match self.xml.find(element, "math")? {
                Some(math) => self.formula = mathml::read(&mut self.xml, &math)?,
                None => self.has_objects = true,
            },
        }
        Ok(())
    }

    /// Reads a footnote or an endnote, and returns its number or sign.
    fn read_note(&mut self, note: &Element) -> Result<Option<String>> {
        let is_endnote = note.attribute("note-class").as_deref() == Some("endnote");
        let mut label = None;
        while let Some(element) = self.xml.child(note)? {
            if element.name() == "note-citation" {
                label = Some(self.xml.text(&element)?);
            } else {
                self.note_mark =
                    label.as_ref().map_or(String::new(), |label| note_reference(label) + " ");
                self.read_aside(
                    if is_endnote { Aside::Endnotes } else { Aside::Footnotes },
                    &element,
                )?;
                self.note_mark.clear();
            }
        }
        Ok(label)
    }

    pub(super) fn read_aside(&mut self, aside: Aside, element: &Element) -> Result<()> {
        let list_depth = std::mem::take(&mut self.list_depth);
        std::mem::swap(&mut self.flow, &mut self.asides[aside as usize]);
        let result = self.read_blocks(element);
        std::mem::swap(&mut self.flow, &mut self.asides[aside as usize]);
        self.list_depth = list_depth;
        result
    }

    fn read_paragraph(&mut self, element: &Element) -> Result<()> {
        let mut paragraph = self.flow.begin(BlockRole::Body);
        let is_item_start = std::mem::take(&mut self.is_item_start);
        if element.name() == "h" {
            paragraph.role =
                BlockRole::Heading(element.number("outline-level").unwrap_or(1).max(1));
        } else if element.attribute("style-name").as_deref() == Some("Title") {
            paragraph.role = BlockRole::Heading(1);
        } else if let Some(depth) = self.list_depth.checked_sub(1) {
            paragraph.role = BlockRole::Line;
            paragraph.label = item_label(depth, if is_item_start { "-" } else { " " });
        }
        paragraph.label.insert_str(0, &std::mem::take(&mut self.note_mark));
        let hidden = self.asides[Aside::Hidden as usize].begin(BlockRole::Body);
        let mut texts = ParagraphTexts { shown: paragraph, hidden };
        self.read_spans(element, &mut texts, self.frame_properties)?;
        self.asides[Aside::Hidden as usize].end(&mut texts.hidden)?;
        self.flow.end(&mut texts.shown)
    }

    fn read_spans(
        &mut self,
        parent: &Element,
        texts: &mut ParagraphTexts,
        outer: TextProperties,
    ) -> Result<()> {
        let properties = self.styles.apply(parent, outer);
        while let Some(node) = self.xml.node(parent)? {
            match node {
                Node::Text(text) => self.add(texts, &collapse_whitespace(&text), properties)?,
                Node::Element(element) => match element.name() {
                    _ if let Some(space) = white_space(&element) => {
                        self.add(texts, space, properties)?
                    }
                    "number" => texts.shown.label = self.xml.text(&element)? + " ",
                    "ruby-text" | "script" | "page-number" | "page-count" => {}
                    "note" => {
                        if let Some(label) = self.read_note(&element)? {
                            let style = properties.style();
                            self.flow.add_note_reference(&mut texts.shown, &label, style)?;
                        }
                    }
                    "frame" => {
                        let formula = self.read_frame(&element)?;
                        self.add(texts, &formula, properties)?;
                    }
                    "annotation" | "p" | "h" | "list" => self.read_block(&element)?,
                    // This is a shape, whose paragraphs are separate from the current one.
                    _ if element.attribute("anchor-type").is_some() => self.read_block(&element)?,
                    _ => self.read_spans(&element, texts, properties)?,
                },
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        texts: &mut ParagraphTexts,
        text: &str,
        properties: TextProperties,
    ) -> Result<()> {
        if properties.is_hidden() {
            return self.asides[Aside::Hidden as usize].add(
                &mut texts.hidden,
                text,
                properties.style(),
            );
        }
        // A space keeps apart the hidden pieces of a paragraph.
        texts.hidden.end_word();
        self.flow.add(&mut texts.shown, text, properties.style())
    }
}

/// The two texts that one paragraph is divided into.
struct ParagraphTexts {
    shown: Paragraph,
    hidden: Paragraph,
}
