//! A book's table of contents, in either of its two forms.

use std::collections::HashMap;

use xerj_input::{Element, Package, Result, Xml};

use super::target;
use crate::document::one_line;

/// Each title is repeated in the places under it.
const MAX_TITLE_BYTES: usize = 200;

/// For each part, by its name in lower case, what starts in it.
pub(super) type Contents = HashMap<String, Vec<Entry>>;

pub(super) struct Entry {
    /// Empty for the start of the part.
    pub(super) anchor: String,
    pub(super) title: String,
}

pub(super) fn read(package: &mut Package<'_>, name: &str) -> Result<Contents> {
    let mut xml = package.xml(name)?;
    let root = xml.root()?;
    let mut contents = Contents::new();
    while let Some(element) = xml.descendant(&root)? {
        // Other lists are of pages and landmarks.
        let is_toc = || element.attribute("type").is_none_or(|kind| kind.contains("toc"));
        if element.name() == "navMap" || (element.name() == "nav" && is_toc()) {
            add_entries(&mut xml, &element, (name, ""), &mut contents)?;
            break;
        }
    }
    Ok(contents)
}

/// `outer` is the title of the entry that `parent` stands in.
fn add_entries(
    xml: &mut Xml<'_>,
    parent: &Element,
    (base, outer): (&str, &str),
    contents: &mut Contents,
) -> Result<()> {
    let mut own = String::new();
    while let Some(element) = xml.child(parent)? {
        let link = element.attribute("href").or_else(|| element.attribute("src"));
        if matches!(element.name(), "a" | "navLabel") {
            own = one_line(&xml.text(&element)?);
            own.truncate(own.floor_char_boundary(MAX_TITLE_BYTES));
        } else if link.is_none() {
            add_entries(
                xml,
                &element,
                (base, if own.is_empty() { outer } else { &own }),
                contents,
            )?;
        }
        if let Some(link) = link.filter(|_| !own.is_empty()) {
            let (part, anchor) = target(base, &link);
            // A section's title, such as "Summary", says little without its chapter's.
            let is_section = !anchor.is_empty() && !outer.is_empty();
            let title = if is_section { format!("{outer} > {own}") } else { own.clone() };
            contents.entry(part.to_ascii_lowercase()).or_default().push(Entry { anchor, title });
        }
    }
    Ok(())
}
