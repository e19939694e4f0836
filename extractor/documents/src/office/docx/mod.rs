//! Extracts the text of Word documents.
//!
//! [`BodyReader`] reads the paragraphs and tables. It uses [`Styles`] to recognise headings and
//! list items, and [`Numbering`] to compute their numbers.

mod body;
mod notes;
mod numbering;
mod runs;
mod styles;

use std::collections::HashSet;
use std::hash::BuildHasher;

use xerj_input::{ContainerKind, Input, Package, Relationships, Result};

use self::body::{Body, BodyReader};
use self::notes::NoteNumbers;
use self::numbering::Numbering;
use self::styles::Styles;
use super::flow::Flow;
use super::{drawing, omit, omit_embedded_files, omit_pictures, recover_from_damage, title};
use crate::{Document, DocumentFormat, Place, html};

pub(crate) const DOCX: DocumentFormat = DocumentFormat { name: "docx", matches, read };

/// The relationship types of the parts that follow the body. They are also the names of the places.
const SECONDARY_PARTS: &[&str] = &["footnotes", "endnotes", "comments", "header", "footer"];

const MAX_IMPORT_BYTES: u64 = 32 << 20;

fn matches(input: &Input<'_>) -> bool {
    ContainerKind::Docx.matches(input, &["docx", "docm", "dotx", "dotm"])
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let main = package.main_part()?;
    let relationships = package.relationships(&main)?;
    let styles =
        relationships.of_type("styles").next().map(|part| Styles::read(&mut package, part));
    let styles =
        recover_from_damage(styles.transpose(), "its styles", document)?.unwrap_or_default();
    let numbering =
        relationships.of_type("numbering").next().map(|part| Numbering::read(&mut package, part));
    let mut numbering = recover_from_damage(numbering.transpose(), "its list numbers", document)?
        .unwrap_or_default();

    let start = document.next_line();
    let mut notes = NoteNumbers::default();
    let Body { flow, mut hidden, has_pages } =
        BodyReader::read(package.xml(&main)?, &styles, &mut numbering, &mut notes)?;
    flow.write(
        |page| Place { page: if has_pages { page } else { 0 }, ..Place::default() },
        document,
    )?;
    write_imports(input, &mut package, &relationships, document)?;

    let mut figures = Flow::default();
    let result = drawing::read_figures(&mut package, &relationships, &mut figures);
    recover_from_damage(result, "a chart or diagram", document)?;
    figures.write_part("figures", 0, document)?;

    for name in SECONDARY_PARTS {
        // Sections often repeat the same header, so each distinct text is written once.
        let mut written = HashSet::new();
        for part in relationships.of_type(name) {
            let result = package
                .xml(part)
                .and_then(|xml| BodyReader::read(xml, &styles, &mut numbering, &mut notes));
            let body = recover_from_damage(result, &format!("its {name}"), document)?;
            if written.insert(written.hasher().hash_one((&body.flow, &body.hidden))) {
                body.flow.write_part(name, 0, document)?;
                hidden.append(body.hidden)?;
            }
        }
    }
    hidden.write_part("hidden", 0, document)?;
    if drawing::has_embedded_files(&relationships) {
        omit_embedded_files(document);
    } else if document.next_line() == start && relationships.of_type("image").next().is_some() {
        omit_pictures(document);
    }
    document.title =
        recover_from_damage(title::from_core_properties(&mut package), "its title", document)?;
    Ok(())
}

/// Writes imported content (`altChunk`), which report generators leave in another format for Word
/// to convert when it opens the file.
fn write_imports(
    input: &Input<'_>,
    package: &mut Package<'_>,
    relationships: &Relationships,
    document: &mut Document,
) -> Result<()> {
    for part in relationships.of_type("aFChunk") {
        let bytes = package.read_part(part, MAX_IMPORT_BYTES);
        let bytes = recover_from_damage(bytes, "some imported content", document)?;
        let import = input.nested(part, &bytes)?;
        // Only HTML is read, because other formats could embed Word files without end.
        match crate::detect(&import).filter(|format| format.name == html::FORMAT.name) {
            Some(format) => {
                let page = format.read(&import)?;
                document.encoding_remarks.extend(page.encoding_remarks);
                document
                    .write_nested("imported", |document| document.push_paragraph(&page.text))?;
            }
            None => {
                let reason = "content imported into it is not read; open it in Word and save it";
                omit(reason.into(), document);
            }
        }
    }
    Ok(())
}
