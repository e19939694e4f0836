//! Tests the reading of Word, PowerPoint and OpenDocument files.

#![allow(clippy::unwrap_used)]

mod docx;
mod docx_formatting;
mod open_document;
mod pptx;

use xerj_documents::{Document, Place};
use xerj_input::fixtures::zip;
use xerj_input::{Input, Result};

/// Builds a relationships part from types and targets. Each target is also used as the ID.
fn links(links: &[(&str, &str)]) -> String {
    let link = |(type_name, target): &(&str, &str)| {
        format!(
            "<Relationship Id=\"{target}\" Type=\"http://purl.oclc.org/ooxml/{type_name}\" \
             Target=\"{target}\"/>"
        )
    };
    format!("<Relationships>{}</Relationships>", links.iter().map(link).collect::<String>())
}

fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let input = Input::from_bytes(name, bytes)?;
    xerj_documents::detect(&input).unwrap().read(&input)
}

/// Returns the non-empty lines, with `#` before headings and `[…]` where a place begins.
fn outline(document: &Document) -> Vec<String> {
    let lines = (1..).zip(document.text.lines()).filter(|(_, line)| !line.is_empty());
    let marked = lines.map(|(number, line)| {
        let place = match document.places.iter().find(|(first, _)| *first == number) {
            Some((_, place)) if *place != Place::default() => {
                let position = Some(place.page + place.slide).filter(|position| *position > 0);
                format!(
                    "[{}{}] ",
                    place.part,
                    position.map_or(String::new(), |number| number.to_string())
                )
            }
            _ => String::new(),
        };
        let heading = document.headings.iter().find(|heading| heading.line == number);
        format!("{place}{}{line}", "#".repeat(heading.map_or(0, |heading| heading.level.into())))
    });
    marked.collect()
}
