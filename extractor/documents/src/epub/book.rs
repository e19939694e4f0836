//! What a book says of itself in its package document.

use std::collections::{HashMap, HashSet};

use xerj_input::{Package, Result, Unreadable};

use super::target;
use crate::document::one_line;

const ENCRYPTION: &str = "META-INF/encryption.xml";

#[derive(Default)]
pub(super) struct Book {
    pub(super) title: Option<String>,
    /// The parts that hold its text, in reading order.
    pub(super) spine: Vec<String>,
    /// Whether pictures stand in the reading order as pages of their own.
    pub(super) has_picture_pages: bool,
    /// EPUB 3 has a page for it, and EPUB 2 an NCX file. Many books have both.
    pub(super) tables_of_contents: Vec<String>,
}

impl Book {
    pub(super) fn open(package: &mut Package<'_>) -> Result<Self> {
        let name = package_document(package)?;
        let mut xml = package.xml(&name)?;
        let root = xml.root()?;
        let mut book = Self::default();
        // A picture has no part here.
        let mut parts: HashMap<String, Option<String>> = HashMap::new();
        let mut order = Vec::new();
        while let Some(element) = xml.descendant(&root)? {
            let attribute = |name| element.attribute(name).unwrap_or_default();
            match element.name() {
                "title" if book.title.is_none() => {
                    book.title = Some(one_line(&xml.text(&element)?))
                }
                "item" => {
                    let (part, kind) =
                        (target(&name, &attribute("href")).0, attribute("media-type"));
                    if kind == "application/x-dtbncx+xml"
                        || attribute("properties").split_whitespace().any(|word| word == "nav")
                    {
                        book.tables_of_contents.push(part.clone());
                    }
                    let is_picture = kind.starts_with("image/") && !kind.ends_with("xml");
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

    /// Only the text counts: books that anyone can read still scramble their fonts.
    pub(super) fn is_encrypted(&self, package: &mut Package<'_>) -> Result<bool> {
        if !package.has(ENCRYPTION) {
            return Ok(false);
        }
        let spine: HashSet<_> = self.spine.iter().map(|name| name.to_ascii_lowercase()).collect();
        let mut xml = package.xml(ENCRYPTION)?;
        let root = xml.root()?;
        while let Some(reference) = xml.find(&root, "CipherReference")? {
            let (part, _) = target("", &reference.attribute("URI").unwrap_or_default());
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
    Ok(target("", &path.ok_or_else(|| Unreadable::damaged("it names no book"))?).0)
}
