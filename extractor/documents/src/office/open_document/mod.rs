//! Extracts the text of OpenDocument text files and presentations, as LibreOffice saves them.
//!
//! [`ContentReader`] reads the paragraphs and tables. It uses [`Styles`] for their formatting, and
//! the formulas and charts that [`objects`] has read beforehand.

mod content;
mod objects;
mod styles;

use xerj_input::{ContainerKind, Input, Package, Result, open_document};

use self::content::{Aside, ContentReader};
use self::objects::Objects;
use self::styles::Styles;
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
    // This reports encryption, which would otherwise look like damage to the styles.
    drop(open_document::content(&mut package)?);
    let styles = recover_from_damage(read_named_styles(&mut package), "its styles", document)?;
    let objects = objects::read(&mut package)?;
    let mut content = ContentReader::new(package.xml("content.xml")?, styles, objects);
    let root = content.xml.root()?;
    if let Some(body) = content.find_after_styles(&root, "body")?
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

/// Reads the styles that have names in the user interface. The others are stored with their text.
fn read_named_styles(package: &mut Package<'_>) -> Result<Styles> {
    let mut styles = Styles::default();
    if package.has("styles.xml") {
        let mut xml = package.xml("styles.xml")?;
        let root = xml.root()?;
        if let Some(list) = xml.find(&root, "styles")? {
            styles.read(&mut xml, &list)?;
        }
    }
    Ok(styles)
}

/// Writes the headers and footers, which are stored in the page styles.
fn read_headers_and_footers(package: &mut Package<'_>, document: &mut Document) -> Result<()> {
    let mut content =
        ContentReader::new(package.xml("styles.xml")?, Styles::default(), Objects::new());
    let root = content.xml.root()?;
    let Some(pages) = content.find_after_styles(&root, "master-styles")? else { return Ok(()) };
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
