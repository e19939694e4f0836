//! Tests the reading of DOC, PPT, RTF and MSG files, and of ZIP archives.

#![allow(clippy::unwrap_used)]

mod archives;
mod binary;
mod rtf;

use xerj_documents::Document;
use xerj_input::{Input, Result};

fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let input = Input::from_bytes(name, bytes)?;
    xerj_documents::detect(&input).unwrap().read(&input)
}

fn is_document(name: &str, bytes: &[u8]) -> bool {
    xerj_documents::detect(&Input::from_bytes(name, bytes).unwrap()).is_some()
}

/// Returns the non-empty lines, each after its part and slide, and with `#` before headings.
fn lines(document: &Document) -> Vec<String> {
    let lines = (1..).zip(document.text.lines()).filter(|(_, line)| !line.is_empty());
    let marked = lines.map(|(number, line)| {
        let place = match document.places.iter().rfind(|(first, _)| *first <= number) {
            Some((_, place)) if place.slide > 0 => format!("{}{}| ", place.part, place.slide),
            Some((_, place)) if !place.part.is_empty() => format!("{}| ", place.part),
            _ => String::new(),
        };
        let heading = document.headings.iter().find(|heading| heading.line == number);
        format!("{place}{}{line}", "#".repeat(heading.map_or(0, |heading| heading.level.into())))
    });
    marked.collect()
}
