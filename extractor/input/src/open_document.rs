//! Provides the helpers that OpenDocument text, presentation and spreadsheet readers share.

use crate::{Element, Package, Result, Unreadable, Xml};

const MANIFEST: &str = "META-INF/manifest.xml";

/// The longest run of spaces that is kept. A few bytes of XML could ask for any number.
const SPACES: &str = "                                ";

/// Opens the part that holds the text, or fails if the manifest says that it is encrypted.
pub fn content<'a>(package: &'a mut Package<'_>) -> Result<Xml<'a>> {
    if package.has(MANIFEST) {
        let mut xml = package.xml(MANIFEST)?;
        let root = xml.root()?;
        if xml.find(&root, "encryption-data")?.is_some() {
            return Err(Unreadable::Encrypted);
        }
    }
    package.xml("content.xml")
}

/// Replaces each run of whitespace with one space, as OpenDocument does when it displays text.
pub fn collapse_whitespace(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    for character in text.chars() {
        if !character.is_ascii_whitespace() {
            output.push(character);
        } else if !output.ends_with(' ') {
            output.push(' ');
        }
    }
    output
}

/// Returns the whitespace that an element in a paragraph represents, or `None` for other elements.
pub fn white_space(element: &Element) -> Option<&'static str> {
    match element.name() {
        "s" => Some(SPACES.get(..element.number("c").unwrap_or(1)).unwrap_or(SPACES)),
        "tab" => Some("\t"),
        "line-break" => Some("\n"),
        _ => None,
    }
}
