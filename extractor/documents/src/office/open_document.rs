//! Extracts the text of OpenDocument text files and presentations, as LibreOffice saves them.

use xerj_input::open_document::{self, collapse_whitespace, white_space};
use xerj_input::{ContainerKind, Element, Input, Node, Package, Result, Xml};

use super::flow::{BlockRole, Flow, Paragraph, item_label};
use super::{omit_embedded_files, omit_pictures, recover_from_damage, title};
use crate::{Document, DocumentFormat, Place};

pub(crate) const ODT: DocumentFormat = DocumentFormat {
    name: "odt",
    matches: |input| ContainerKind::Odt.matches(input, &["odt"]),
    read,
};

pub(crate) const ODP: DocumentFormat = DocumentFormat {
    name: "odp",
    matches: |input| ContainerKind::Odp.matches(input, &["odp"]),
    read,
};

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let start = document.next_line();
    let mut content = ContentReader::new(open_document::content(&mut package)?);
    let root = content.xml.root()?;
    if let Some(body) = content.xml.find(&root, "body")?
        && let Some(main) = content.xml.child(&body)?
    {
        if main.name() == "presentation" {
            content.read_slides(&main, document)?;
        } else {
            content.read_blocks(&main)?;
            std::mem::take(&mut content.flow).write(|_| Place::default(), document)?;
            content.write_asides(0, document)?;
        }
    }
    if content.has_objects {
        omit_embedded_files(document);
    } else if content.has_pictures && document.next_line() == start {
        omit_pictures(document);
    }
    drop(content);

    if input.kind() != Some(ContainerKind::Odp) && package.has("styles.xml") {
        let result = read_headers_and_footers(&mut package, document);
        recover_from_damage(result, "its headers and footers", document)?;
    }
    let title = title::from_part(&mut package, "meta.xml");
    document.title = recover_from_damage(title, "its title", document)?;
    Ok(())
}

/// Writes the headers and footers, which are stored in the page styles.
fn read_headers_and_footers(package: &mut Package<'_>, document: &mut Document) -> Result<()> {
    let mut content = ContentReader::new(package.xml("styles.xml")?);
    let root = content.xml.root()?;
    let Some(pages) = content.xml.find(&root, "master-styles")? else { return Ok(()) };
    while let Some(element) = content.xml.descendant(&pages)? {
        let is_shown = element.attribute("display").as_deref() != Some("false");
        match element.name().split('-').next() {
            Some("header") if is_shown => content.read_aside(Aside::Header, &element)?,
            Some("footer") if is_shown => content.read_aside(Aside::Footer, &element)?,
            _ => {}
        }
    }
    content.write_asides(0, document)
}

/// A kind of text that is stored inside the main text, but written after it.
#[derive(Clone, Copy)]
enum Aside {
    Notes,
    Footnotes,
    Endnotes,
    Comments,
    Header,
    Footer,
}

/// The name of each [`Aside`], in the order of its variants.
const ASIDE_NAMES: [&str; 6] = ["notes", "footnotes", "endnotes", "comments", "header", "footer"];

struct ContentReader<'a> {
    xml: Xml<'a>,
    flow: Flow,
    asides: [Flow; ASIDE_NAMES.len()],
    /// The number of lists that enclose the current element.
    list_depth: usize,
    /// Whether the next paragraph is the first of a list item.
    is_item_start: bool,
    has_objects: bool,
    has_pictures: bool,
}

impl<'a> ContentReader<'a> {
    fn new(xml: Xml<'a>) -> Self {
        Self {
            xml,
            flow: Flow::default(),
            asides: Default::default(),
            list_depth: 0,
            is_item_start: false,
            has_objects: false,
            has_pictures: false,
        }
    }

    fn read_slides(&mut self, presentation: &Element, document: &mut Document) -> Result<()> {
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

    fn write_asides(&mut self, slide: u32, document: &mut Document) -> Result<()> {
        let mut asides = std::mem::take(&mut self.asides).into_iter().zip(ASIDE_NAMES);
        asides.try_for_each(|(flow, name)| flow.write_part(name, slide, document))
    }

    fn read_blocks(&mut self, parent: &Element) -> Result<()> {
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
                let start = self.flow.position();
                let class = element.attribute("class");
                if class.as_deref() != Some("page-number") {
                    self.read_blocks(element)?;
                }
                if class.as_deref() == Some("title") {
                    self.flow.make_title(start);
                }
            }
            "note" if element.attribute("note-class").as_deref() == Some("endnote") => {
                self.read_aside(Aside::Endnotes, element)?;
            }
            "note" => self.read_aside(Aside::Footnotes, element)?,
            "notes" => self.read_aside(Aside::Notes, element)?,
            "annotation" => self.read_aside(Aside::Comments, element)?,
            "object" | "object-ole" => self.has_objects = true,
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

    fn read_aside(&mut self, aside: Aside, element: &Element) -> Result<()> {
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
        self.read_spans(element, &mut paragraph)?;
        self.flow.end(&mut paragraph)
    }

    fn read_spans(&mut self, parent: &Element, paragraph: &mut Paragraph) -> Result<()> {
        while let Some(node) = self.xml.node(parent)? {
            match node {
                Node::Text(text) => self.flow.add(paragraph, &collapse_whitespace(&text))?,
                Node::Element(element) => match element.name() {
                    _ if let Some(space) = white_space(&element) => {
                        self.flow.add(paragraph, space)?
                    }
                    "number" => paragraph.label = self.xml.text(&element)? + " ",
                    "ruby-text" | "script" | "page-number" | "page-count" => {}
                    "note" | "annotation" | "frame" | "p" | "h" | "list" => {
                        self.read_block(&element)?
                    }
                    // This is a shape, whose paragraphs are separate from the current one.
                    _ if element.attribute("anchor-type").is_some() => self.read_block(&element)?,
                    _ => self.read_spans(&element, paragraph)?,
                },
            }
        }
        Ok(())
    }
}
