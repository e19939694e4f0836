//! Reads a book's table of contents from an EPUB 3 navigation page or an EPUB 2 NCX file.

use std::collections::HashMap;

use xerj_input::{Element, Package, Result, Xml};

use super::resolve_link;
use crate::document::single_line;

/// Titles are truncated, because each is repeated in the places of all its sections.
const MAX_TITLE_BYTES: usize = 200;

/// The entries that point into each package part, keyed by the part's name in lower case.
pub(super) type Contents = HashMap<String, Vec<TocEntry>>;

pub(super) struct TocEntry {
    /// The anchor that the entry points to. It is empty for the start of the part.
    pub(super) anchor: String,
    pub(super) title: String,
}

pub(super) fn read(package: &mut Package<'_>, name: &str) -> Result<Contents> {
    let mut xml = package.xml(name)?;
    let root = xml.root()?;
    let mut contents = Contents::new();
    while let Some(element) = xml.descendant(&root)? {
        // Other `nav` elements list page numbers and landmarks.
        let is_toc = || element.attribute("type").is_none_or(|kind| kind.contains("toc"));
        if element.name() == "navMap" || (element.name() == "nav" && is_toc()) {
            add_entries(&mut xml, &element, name, "", &mut contents)?;
            break;
        }
    }
    Ok(contents)
}

/// Adds the entries under `parent`. `base` is the part that links are relative to, and
/// `outer_title` is the title of the enclosing entry.
fn add_entries(
    xml: &mut Xml<'_>,
    parent: &Element,
    base: &str,
    outer_title: &str,
    contents: &mut Contents,
) -> Result<()> {
    let mut entry_title = String::new();
    while let Some(element) = xml.child(parent)? {
        let link = element.attribute("href").or_else(|| element.attribute("src"));
        if matches!(element.name(), "a" | "navLabel") {
            entry_title = single_line(&xml.text(&element)?);
            entry_title.truncate(entry_title.floor_char_boundary(MAX_TITLE_BYTES));
        } else if link.is_none() {
            let enclosing_title = if entry_title.is_empty() { outer_title } else { &entry_title };
            add_entries(xml, &element, base, enclosing_title, contents)?;
        }
        if let Some(link) = link.filter(|_| !entry_title.is_empty()) {
            let (part, anchor) = resolve_link(base, &link);
            // A section's title, such as "Summary", says little without its chapter's.
            let is_section = !anchor.is_empty() && !outer_title.is_empty();
            let title = if is_section {
                format!("{outer_title} > {entry_title}")
            } else {
                entry_title.clone()
            };
            contents.entry(part.to_ascii_lowercase()).or_default().push(TocEntry { anchor, title });
        }
    }
    Ok(())
}
