//! Reads the title from a file's document properties.

use xerj_input::{Package, Result};

use crate::document::single_line;

/// The default titles of templates, which no author chose.
const PLACEHOLDERS: &[&str] = &["", "Word Document", "PowerPoint Presentation", "Slide 1"];

/// Returns the title of a DOCX or PPTX file.
pub(super) fn from_core_properties(package: &mut Package<'_>) -> Result<Option<String>> {
    match package.relationships("")?.of_type("core-properties").next() {
        Some(part) => from_part(package, part),
        None => Ok(None),
    }
}

/// Returns the title in the given properties part, unless it is a placeholder.
pub(super) fn from_part(package: &mut Package<'_>, part: &str) -> Result<Option<String>> {
    if !package.has(part) {
        return Ok(None);
    }
    let mut xml = package.xml(part)?;
    let root = xml.root()?;
    let Some(element) = xml.find(&root, "title")? else { return Ok(None) };
    let title = single_line(&xml.text(&element)?);
    Ok(Some(title).filter(|title| !PLACEHOLDERS.contains(&title.as_str())))
}
