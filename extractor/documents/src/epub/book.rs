//! Reads a book's package document, which lists its title, its files and their reading order.

use std::collections::{HashMap, HashSet};

use xerj_input::{Package, Result, Unreadable};

use super::resolve_link;
use crate::document::single_line;

const ENCRYPTION: &str = "META-INF/encryption.xml";

#[derive(Default)]
pub(super) struct Book {
    pub(super) title: Option<String>,
    /// The parts that hold the text, in reading order.
    pub(super) spine: Vec<String>,
    /// Whether the reading order includes images as pages of their own.
    pub(super) has_picture_pages: bool,
    /// The parts that hold a table of contents. EPUB 3 uses a page and EPUB 2 an NCX file, and many
    /// books have both.
    pub(super) tables_of_contents: Vec<String>,
    style_sheets: Vec<String>,
}

impl Book {
    pub(super) fn open(package: &mut Package<'_>) -> Result<Self> {
        let name = package_document(package)?;
        let mut xml = package.xml(&name)?;
        let root = xml.root()?;
        let mut book = Self::default();
        // This maps each item's ID to its part, or to `None` if the item is an image.
        let mut parts: HashMap<String, Option<String>> = HashMap::new();
        let mut order = Vec::new();
        while let Some(element) = xml.descendant(&root)? {
            let attribute = |name| element.attribute(name).unwrap_or_default();
            match element.name() {
                "title" if book.title.is_none() => {
                    book.title = Some(single_line(&xml.text(&element)?))
                }
                "item" => {
                    let (part, _) = resolve_link(&name, &attribute("href"));
                    let media_type = attribute("media-type");
                    if media_type == "application/x-dtbncx+xml"
                        || attribute("properties").split_whitespace().any(|word| word == "nav")
                    {
                        book.tables_of_contents.push(part.clone());
                    }
                    if media_type == "text/css" {
                        book.style_sheets.push(part.clone());
                    }
                    let is_picture =
                        media_type.starts_with("image/") && !media_type.ends_with("xml");
                    parts.insert(attribute("id").into_owned(), (!is_picture).then_some(part));
                }
                "itemref" => order.push(attribute("idref").into_owned()),
                _ => {}
            }
        }
        for part in order.iter().filter_map(|id| parts.remove(id)) {
            book.has_picture_pages |= part.is_none();
            book.spine.extend(part);
        }
        Ok(book)
    }

    /// Returns the file name and the text of each style sheet. The text of the book is complete
    /// without them, so those that cannot be read are skipped.
    pub(super) fn read_style_sheets(&self, package: &mut Package<'_>) -> Vec<(&str, String)> {
        const MAX_SHEETS: usize = 64;
        const MAX_SHEET_BYTES: u64 = 256 << 10;
        let sheets = self.style_sheets.iter().take(MAX_SHEETS).filter_map(|part| {
            let text = xerj_input::decode(&package.read_part(part, MAX_SHEET_BYTES).ok()?)?;
            Some((part.rsplit('/').next()?, text))
        });
        sheets.collect()
    }

    /// Returns whether the book's text is encrypted. Other encrypted parts do not count, because
    /// even books without DRM obfuscate their fonts.
    pub(super) fn is_encrypted(&self, package: &mut Package<'_>) -> Result<bool> {
        if !package.has(ENCRYPTION) {
            return Ok(false);
        }
        let spine: HashSet<_> = self.spine.iter().map(|name| name.to_ascii_lowercase()).collect();
        let mut xml = package.xml(ENCRYPTION)?;
        let root = xml.root()?;
        while let Some(reference) = xml.find(&root, "CipherReference")? {
            let (part, _) = resolve_link("", &reference.attribute("URI").unwrap_or_default());
            if spine.contains(&part.to_ascii_lowercase()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn package_document(package: &mut Package<'_>) -> Result<String> {
    let mut xml = package.xml("META-INF/container.xml")?;
    let root = xml.root()?;
    let file = xml.find(&root, "rootfile")?;
    let path = file.as_ref().and_then(|file| file.attribute("full-path"));
    let path = path.ok_or_else(|| Unreadable::damaged("it has no package document"))?;
    let (part, _) = resolve_link("", &path);
    Ok(part)
}
