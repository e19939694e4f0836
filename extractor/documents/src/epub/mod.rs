//! EPUB books: the chapters in reading order, named by the table of contents.

mod book;
mod contents;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use book::Book;
use xerj_input::{Input, Kind, Package, Result, Unreadable};

use crate::{Document, Format, Place, html};

pub(crate) const FORMAT: Format =
    Format { name: "epub", claims: |input| Kind::Epub.claims(input, &["epub"]), read };

const MAX_CHAPTER_BYTES: u64 = 64 << 20;

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let mut package = Package::open(input)?;
    let book = Book::open(&mut package)?;
    if book.is_encrypted(&mut package)? {
        return Err(Unreadable::Encrypted);
    }
    // Without a table of contents the text is still whole.
    let mut tables = book.tables_of_contents.iter();
    let contents = tables
        .find_map(|name| contents::read(&mut package, name).ok().filter(|it| !it.is_empty()))
        .unwrap_or_default();
    let (start, mut missing) = (document.text.len(), 0);
    for (number, name) in (1..).zip(&book.spine) {
        input.show_progress();
        let source = match package.has(name) {
            true => html::decode(&package.whole(name, MAX_CHAPTER_BYTES)?),
            false => None,
        };
        let Some(source) = source else {
            missing += 1;
            continue;
        };
        // A file that is not listed goes on with the chapter before it.
        let entries = contents.get(&name.to_ascii_lowercase()).map_or(&[][..], Vec::as_slice);
        // A book's part often points at its first chapter, which is listed after it.
        let for_the_file = entries.iter().rfind(|entry| entry.anchor.is_empty());
        let astray = || entries.first().filter(|entry| !source.contains(&entry.anchor));
        let first_title = match for_the_file.or_else(astray) {
            Some(entry) => Some(entry.title.clone()),
            None => contents.is_empty().then(|| format!("chapter {number}")),
        };
        if let Some(part) = first_title {
            document.turn_to(Place { part, ..Place::default() });
        }
        let titles = entries.iter().rev().map(|entry| (entry.anchor.clone(), entry.title.clone()));
        html::flow_in_parts(&source, &titles.collect::<HashMap<_, _>>(), document)?;
    }
    if missing == book.spine.len() && !book.has_picture_pages {
        return Err(Unreadable::damaged("it has no chapters"));
    }
    if document.text.len() == start {
        return Err(Unreadable::Scanned);
    }
    if missing > 0 {
        document.flaw = Some(crate::Flaw::Damaged);
        document.omissions.push(format!("{missing} of its chapters are missing or damaged"));
    }
    document.title = book.title;
    Ok(())
}

/// The part and the anchor that a link in the part `base` leads to.
fn target(base: &str, link: &str) -> (String, String) {
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let part =
        if path.is_empty() { base.to_owned() } else { Package::resolve(base, &decoded(path)) };
    (part, decoded(anchor).into_owned())
}
