//! Extracts the chapters of an EPUB book in reading order.
//!
//! [`Book`] lists the files that hold the text, and the table of `contents` names the chapters.

mod book;
mod contents;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use book::Book;
use xerj_input::{ContainerKind, Input, Package, Result, Unreadable};

use crate::{Document, DocumentFormat, Place, html};

pub(crate) const FORMAT: DocumentFormat = DocumentFormat {
    name: "epub",
    matches: |input| ContainerKind::Epub.matches(input, &["epub"]),
    read,
};

const MAX_CHAPTER_BYTES: u64 = 64 << 20;

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let book = Book::open(&mut package)?;
    if book.is_encrypted(&mut package)? {
        return Err(Unreadable::Encrypted);
    }
    // A damaged table of contents is ignored, because the text is complete without it.
    let mut tables = book.tables_of_contents.iter();
    let contents = tables
        .find_map(|name| contents::read(&mut package, name).ok().filter(|table| !table.is_empty()))
        .unwrap_or_default();
    let style_sheets = book.read_style_sheets(&mut package);
    let initial_length = document.text.len();
    let mut missing_chapters = 0;
    for (number, name) in (1..).zip(&book.spine) {
        input.report_progress();
        let source = if package.has(name) {
            document.decode(&package.read_part(name, MAX_CHAPTER_BYTES)?)
        } else {
            None
        };
        let Some(source) = source else {
            missing_chapters += 1;
            continue;
        };
        // A file that the table of contents does not list continues the previous chapter.
        let entries = contents.get(&name.to_ascii_lowercase()).map_or(&[][..], Vec::as_slice);
        // The entry for a division of a book often points to its first chapter. The chapter is
        // listed later and is more specific, so the last entry wins.
        let file_entry = entries.iter().rfind(|entry| entry.anchor.is_empty());
        let broken_anchor_entry =
            || entries.first().filter(|entry| !source.contains(&entry.anchor));
        let first_title = match file_entry.or_else(broken_anchor_entry) {
            Some(entry) => Some(entry.title.clone()),
            None => contents.is_empty().then(|| format!("chapter {number}")),
        };
        if let Some(part) = first_title {
            document.start_place(Place { part, ..Place::default() });
        }
        let titles = entries.iter().rev().map(|entry| (entry.anchor.clone(), entry.title.clone()));
        let titles: HashMap<_, _> = titles.collect();
        let linked = style_sheets.iter().filter(|(file_name, _)| source.contains(file_name));
        let css: String = linked.map(|(_, text)| text.as_str()).collect();
        html::write_paragraphs_in_parts(&source, &css, &titles, document)?;
    }
    if missing_chapters == book.spine.len() && !book.has_picture_pages {
        return Err(Unreadable::damaged("it has no chapters"));
    }
    if document.text.len() == initial_length {
        return Err(Unreadable::Scanned);
    }
    if missing_chapters > 0 {
        document.flaw = Some(crate::Flaw::Damaged);
        document
            .omissions
            .push(format!("{missing_chapters} of its chapters are missing or damaged"));
    }
    document.title = book.title;
    Ok(())
}

/// Returns the package part and the anchor that a link in the part `base` points to.
fn resolve_link(base: &str, link: &str) -> (String, String) {
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let part =
        if path.is_empty() { base.to_owned() } else { Package::resolve(base, &decoded(path)) };
    (part, decoded(anchor).into_owned())
}
