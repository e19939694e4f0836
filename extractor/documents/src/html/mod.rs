//! Extracts the text of web pages.
//!
//! `events` turns markup into a stream of text and breaks. For an HTML file, `source_lines` keeps
//! each word on its line of the source, so that citations match the file. For HTML inside another
//! document, such as a book or an email, `paragraphs` lays the text out as a browser would.
//! Before either, `formatting` marks raised and struck-out text, which `css` helps it to find.

mod css;
mod equation;
mod events;
mod formatting;
mod paragraphs;
mod source_lines;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

pub(crate) use paragraphs::{write_paragraphs, write_paragraphs_in_parts};
use xerj_input::{Input, Result, Unreadable};

use crate::{Document, DocumentFormat};

pub(crate) const FORMAT: DocumentFormat = DocumentFormat { name: "html", matches, read };

/// The markup is stored in one piece beside the text, so a larger page is indexed as plain text.
const MAX_BYTES: u64 = 8 << 20;

fn matches(input: &Input<'_>) -> bool {
    let is_page = if input.has_extension(&["html", "htm", "xhtml"]) {
        input.head().contains(&b'<') || input.head().trim_ascii().is_empty()
    } else {
        input.has_ambiguous_extension()
            && starts_like_html(input)
            && xerj_tables::detect(input).is_none()
    };
    is_page && xerj_input::is_text(input.head()) && (1..=MAX_BYTES).contains(&size(input))
}

/// Returns the decompressed size of the input, counting only until it passes [`MAX_BYTES`].
fn size(input: &Input<'_>) -> u64 {
    if !input.is_compressed() {
        return input.stored_size();
    }
    let count = |stream: Box<dyn Read + '_>| {
        io::copy(&mut stream.take(MAX_BYTES + 1), &mut io::sink()).ok()
    };
    input.stream().ok().and_then(count).unwrap_or(u64::MAX)
}

fn starts_like_html(input: &Input<'_>) -> bool {
    // Apart from `<`, these are the first bytes of byte order marks.
    if !matches!(input.head().trim_ascii_start().first(), Some(b'<' | 0xEF | 0xFE | 0xFF)) {
        return false;
    }
    let head = xerj_input::decode(input.head()).unwrap_or_default().to_ascii_lowercase();
    let mut rest = head.trim_start();
    while let Some((_, after)) = [("<?xml", "?>"), ("<!--", "-->")]
        .iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))
    {
        rest = after.trim_start();
    }
    let is_separator = |character: char| character.is_whitespace() || character == '>';
    let mut words = rest.split(is_separator).filter(|word| !word.is_empty());
    match words.next() {
        Some("<!doctype") => words.next() == Some("html"),
        Some("<html" | "<head" | "<body") => true,
        // HTML that is exported for Word or Excel is often only a fragment.
        Some("<table" | "<meta" | "<style" | "<div") => input.has_extension(&["doc", "xls"]),
        _ => false,
    }
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let source = source(input, document)?;
    source_lines::write(&source, document)?;
    document.markup = Some(source);
    Ok(())
}

/// Returns the decoded markup of an HTML input.
pub(crate) fn source(input: &Input<'_>, document: &mut Document) -> Result<String> {
    document
        .decode(&input.read_all(MAX_BYTES)?)
        .ok_or_else(|| Unreadable::damaged("it is not text"))
}
