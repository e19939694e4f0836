//! Web pages: their words line for line with the source, or as paragraphs inside another document.

mod charset;
mod flow;
mod lines;
mod pieces;
#[cfg(test)]
mod tests;

use std::io::{
    Read, {self},
};

pub(crate) use charset::decode;
pub(crate) use flow::{flow, flow_in_parts};
use xerj_input::{Input, Result, Unreadable};

use crate::{Document, Format};

pub(crate) const FORMAT: Format = Format { name: "html", claims, read };

/// The markup is kept in one piece beside the text. A larger page is plain text.
const MAX_BYTES: u64 = 8 << 20;

fn claims(input: &Input<'_>) -> bool {
    let is_page = if input.has_extension(&["html", "htm", "xhtml"]) {
        input.head().contains(&b'<') || input.head().trim_ascii().is_empty()
    } else {
        input.has_vague_name() && starts_as_a_page(input)
    };
    is_page && xerj_input::is_text(input.head()) && (1..=MAX_BYTES).contains(&size(input))
}

fn size(input: &Input<'_>) -> u64 {
    if !input.is_packed() {
        return input.stored_bytes();
    }
    let count = |stream: Box<dyn Read + '_>| {
        io::copy(&mut stream.take(MAX_BYTES + 1), &mut io::sink()).ok()
    };
    input.stream().ok().and_then(count).unwrap_or(u64::MAX)
}

fn starts_as_a_page(input: &Input<'_>) -> bool {
    // The others start byte order marks.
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
    let mut words = rest.split(|c: char| c.is_whitespace() || c == '>').filter(|w| !w.is_empty());
    match words.next() {
        Some("<!doctype") => words.next() == Some("html"),
        Some("<html" | "<head" | "<body") => true,
        // Exports for Word and Excel are often fragments.
        Some("<table" | "<meta" | "<style" | "<div") => input.has_extension(&["doc", "xls"]),
        _ => false,
    }
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let source = source(input)?;
    lines::write(&source, document)?;
    document.markup = Some(source);
    Ok(())
}

/// The markup of an input that this format claims.
pub(crate) fn source(input: &Input<'_>) -> Result<String> {
    decode(&input.whole(MAX_BYTES)?).ok_or_else(|| Unreadable::damaged("it is not text"))
}
