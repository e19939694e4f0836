//! The title among a file's properties.

use xerj_input::{Package, Result};

use crate::document::one_line;

/// What templates carry, and nobody chose.
const PLACEHOLDERS: &[&str] = &["", "Word Document", "PowerPoint Presentation", "Slide 1"];

pub(super) fn of_office(package: &mut Package<'_>) -> Result<Option<String>> {
    match package.relationships("")?.of_type("core-properties").next() {
        Some(part) => in_part(package, part),
        None => Ok(None),
    }
}

pub(super) fn in_part(package: &mut Package<'_>, part: &str) -> Result<Option<String>> {
    if !package.has(part) {
        return Ok(None);
    }
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    let Some(element) = xml.find(&root, "title")? else { return Ok(None) };
    let title = one_line(&xml.text(&element)?);
    Ok(Some(title).filter(|title| !PLACEHOLDERS.contains(&title.as_str())))
}
