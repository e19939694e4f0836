//! OpenDocument texts and presentations, as LibreOffice saves them.

use xerj_input::open_document::{
    collapsed, white_space, {self},
};
use xerj_input::{Element, Input, Kind, Node, Package, Result, Xml};

use super::flow::{Flow, Paragraph, Role, item_label};
use super::{omit_embedded_files, omit_pictures, title, unless_damaged};
use crate::{Document, Format, Place};

pub(crate) const ODT: Format =
    Format { name: "odt", claims: |input| Kind::Odt.claims(input, &["odt"]), read };

pub(crate) const ODP: Format =
    Format { name: "odp", claims: |input| Kind::Odp.claims(input, &["odp"]), read };

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let start = document.next_line();
    let mut content = Content::new(open_document::content(&mut package)?);
    let root = content.xml.root()?;
    if let Some(body) = content.xml.find(&root, "body")?
        && let Some(main) = content.xml.child(&body)?
    {
        if main.name() == "presentation" {
            content.slides(&main, document)?;
        } else {
            content.blocks(&main)?;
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

    if input.kind() != Some(Kind::Odp) && package.has("styles.xml") {
        let read = margins(&mut package, document);
        unless_damaged(read, "its headers and footers", document)?;
    }
    let title = title::in_part(&mut package, "meta.xml");
    document.title = unless_damaged(title, "its title", document)?;
    Ok(())
}

/// Headers and footers belong to the styles of pages.
fn margins(package: &mut Package<'_>, document: &mut Document) -> Result<()> {
    let mut content = Content::new(package.xml("styles.xml")?);
    let root = content.xml.root()?;
    let Some(pages) = content.xml.find(&root, "master-styles")? else { return Ok(()) };
    while let Some(element) = content.xml.descendant(&pages)? {
        let is_shown = element.attribute("display").as_deref() != Some("false");
        match element.name().split('-').next() {
            Some("header") if is_shown => content.aside(Aside::Header, &element)?,
            Some("footer") if is_shown => content.aside(Aside::Footer, &element)?,
            _ => {}
        }
    }
    content.write_asides(0, document)
}

/// Text that is saved within the main text, and written after it.
#[derive(Clone, Copy)]
enum Aside {
    Notes,
    Footnotes,
    Endnotes,
    Comments,
    Header,
    Footer,
}

/// In the order of [`Aside`].
const ASIDE_NAMES: [&str; 6] = ["notes", "footnotes", "endnotes", "comments", "header", "footer"];

struct Content<'a> {
    xml: Xml<'a>,
    flow: Flow,
    asides: [Flow; ASIDE_NAMES.len()],
    /// How many lists are open.
    lists: usize,
    /// The next paragraph is the first of an item.
    is_item_start: bool,
    has_objects: bool,
    has_pictures: bool,
}

impl<'a> Content<'a> {
    fn new(xml: Xml<'a>) -> Self {
        let (flow, asides, lists, is_item_start, has_objects, has_pictures) = Default::default();
        Self { xml, flow, asides, lists, is_item_start, has_objects, has_pictures }
    }

    fn slides(&mut self, presentation: &Element, document: &mut Document) -> Result<()> {
        let mut number = 0_u32;
        while let Some(element) = self.xml.child(presentation)? {
            if element.name() == "page" {
                number = number.saturating_add(1);
                self.blocks(&element)?;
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

    fn blocks(&mut self, parent: &Element) -> Result<()> {
        while let Some(element) = self.xml.child(parent)? {
            self.block(&element)?;
        }
        Ok(())
    }

    fn block(&mut self, element: &Element) -> Result<()> {
        match element.name() {
            "p" | "h" => self.paragraph(element)?,
            "list" => {
                self.lists += 1;
                self.blocks(element)?;
                self.lists -= 1;
            }
            "list-item" => {
                self.is_item_start = true;
                self.blocks(element)?;
                self.is_item_start = false;
            }
            "table-row" => {
                let mut cells = Vec::new();
                while let Some(cell) = self.xml.child(element)? {
                    self.flow.begin_cell(&mut cells)?;
                    self.blocks(&cell)?;
                }
                self.flow.end_row(&cells);
            }
            "frame" => {
                let (start, class) = (self.flow.position(), element.attribute("class"));
                if class.as_deref() != Some("page-number") {
                    self.blocks(element)?;
                }
                if class.as_deref() == Some("title") {
                    self.flow.make_title(start);
                }
            }
            "note" if element.attribute("note-class").as_deref() == Some("endnote") => {
                self.aside(Aside::Endnotes, element)?;
            }
            "note" => self.aside(Aside::Footnotes, element)?,
            "notes" => self.aside(Aside::Notes, element)?,
            "annotation" => self.aside(Aside::Comments, element)?,
            "object" | "object-ole" => self.has_objects = true,
            "image" => {
                self.has_pictures = true;
                self.blocks(element)?;
            }
            // It holds the text that was deleted.
            "tracked-changes" => {}
            _ => self.blocks(element)?,
        }
        Ok(())
    }

    fn aside(&mut self, aside: Aside, element: &Element) -> Result<()> {
        let lists = std::mem::take(&mut self.lists);
        std::mem::swap(&mut self.flow, &mut self.asides[aside as usize]);
        let read = self.blocks(element);
        std::mem::swap(&mut self.flow, &mut self.asides[aside as usize]);
        self.lists = lists;
        read
    }

    fn paragraph(&mut self, element: &Element) -> Result<()> {
        let mut paragraph = self.flow.begin(Role::Body);
        let is_item_start = std::mem::take(&mut self.is_item_start);
        if element.name() == "h" {
            paragraph.role = Role::Heading(element.number("outline-level").unwrap_or(1).max(1));
        } else if element.attribute("style-name").as_deref() == Some("Title") {
            paragraph.role = Role::Heading(1);
        } else if let Some(depth) = self.lists.checked_sub(1) {
            paragraph.role = Role::Line;
            paragraph.label = item_label(depth, if is_item_start { "-" } else { " " });
        }
        self.spans(element, &mut paragraph)?;
        self.flow.end(&mut paragraph)
    }

    fn spans(&mut self, parent: &Element, paragraph: &mut Paragraph) -> Result<()> {
        while let Some(node) = self.xml.node(parent)? {
            match node {
                Node::Text(text) => self.flow.add(paragraph, &collapsed(&text))?,
                Node::Element(element) => match element.name() {
                    _ if let Some(space) = white_space(&element) => {
                        self.flow.add(paragraph, space)?
                    }
                    "number" => paragraph.label = self.xml.text(&element)? + " ",
                    "ruby-text" | "script" | "page-number" | "page-count" => {}
                    "note" | "annotation" | "frame" | "p" | "h" | "list" => self.block(&element)?,
                    // A shape, whose own paragraphs are not part of this one.
                    _ if element.attribute("anchor-type").is_some() => self.block(&element)?,
                    _ => self.spans(&element, paragraph)?,
                },
            }
        }
        Ok(())
    }
}
