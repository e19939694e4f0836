//! Word documents.

mod body;
mod numbering;
mod styles;

use std::collections::HashSet;
use std::hash::BuildHasher;

use xerj_input::{Input, Kind, Package, Relationships, Result};

use self::body::Body;
use self::numbering::Numbering;
use self::styles::Styles;
use super::flow::Flow;
use super::{drawing, omit, omit_embedded_files, omit_pictures, title, unless_damaged};
use crate::{Document, Format, Place, html};

pub(crate) const DOCX: Format = Format { name: "docx", claims, read };

/// Types of relationship, and also what places call them.
const LESSER_PARTS: &[&str] = &["footnotes", "endnotes", "comments", "header", "footer"];

const MAX_IMPORT_BYTES: u64 = 32 << 20;

fn claims(input: &Input<'_>) -> bool {
    Kind::Docx.claims(input, &["docx", "docm", "dotx", "dotm"])
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let main = package.main_part()?;
    let links = package.relationships(&main)?;
    let styles = links.of_type("styles").next().map(|part| Styles::read(&mut package, part));
    let styles = unless_damaged(styles.transpose(), "its styles", document)?.unwrap_or_default();
    let lists = links.of_type("numbering").next().map(|part| Numbering::read(&mut package, part));
    let mut lists =
        unless_damaged(lists.transpose(), "its list numbers", document)?.unwrap_or_default();

    let start = document.next_line();
    let (flow, has_pages) = Body::read(package.xml(&main)?, &styles, &mut lists)?;
    flow.write(
        |page| Place { page: if has_pages { page } else { 0 }, ..Place::default() },
        document,
    )?;
    imports(input, &mut package, &links, document)?;

    let mut figures = Flow::default();
    let read = drawing::read_figures(&mut package, &links, &mut figures);
    unless_damaged(read, "a chart or diagram", document)?;
    figures.write_part("figures", 0, document)?;

    for name in LESSER_PARTS {
        // Sections repeat their headers.
        let mut written = HashSet::new();
        for part in links.of_type(name) {
            let read = package.xml(part).and_then(|xml| Body::read(xml, &styles, &mut lists));
            let (flow, _) = unless_damaged(read, &format!("its {name}"), document)?;
            if written.insert(written.hasher().hash_one(&flow)) {
                flow.write_part(name, 0, document)?;
            }
        }
    }
    if drawing::has_embedded_files(&links) {
        omit_embedded_files(document);
    } else if document.next_line() == start && links.of_type("image").next().is_some() {
        omit_pictures(document);
    }
    document.title = unless_damaged(title::of_office(&mut package), "its title", document)?;
    Ok(())
}

/// Report generators leave content in other formats for Word to convert when it opens the file.
fn imports(
    input: &Input<'_>,
    package: &mut Package<'_>,
    links: &Relationships,
    document: &mut Document,
) -> Result<()> {
    for part in links.of_type("aFChunk") {
        let bytes = package.whole(part, MAX_IMPORT_BYTES);
        let bytes = unless_damaged(bytes, "some imported content", document)?;
        let import = input.nested(part, &bytes)?;
        // Any other format could hold this one again, without end.
        match crate::detect(&import).filter(|format| format.name == html::FORMAT.name) {
            Some(format) => {
                let page = format.read(&import)?;
                document.within("imported", |document| document.paragraph(&page.text))?;
            }
            None => {
                let reason = "content imported into it is not read; open it in Word and save it";
                omit(reason.into(), document);
            }
        }
    }
    Ok(())
}
