//! What OpenDocument texts, presentations and spreadsheets have in common.

use crate::{Element, Package, Result, Unreadable, Xml};

const MANIFEST: &str = "META-INF/manifest.xml";

/// As long a run of spaces as is kept. A few bytes could ask for any number.
const SPACES: &str = "                                ";

/// The part that has the text, unless the manifest says that it is encrypted.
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

/// Text as it is shown, with each run of white space as one space.
pub fn collapsed(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if !character.is_ascii_whitespace() {
            shown.push(character);
        } else if !shown.ends_with(' ') {
            shown.push(' ');
        }
    }
    shown
}

/// The white space that an element within a paragraph stands for, if it does.
pub fn white_space(element: &Element) -> Option<&'static str> {
    match element.name() {
        "s" => Some(SPACES.get(..element.number("c").unwrap_or(1)).unwrap_or(SPACES)),
        "tab" => Some("\t"),
        "line-break" => Some("\n"),
        _ => None,
    }
}
