//! Reads the text of cells, most of which is stored once in the workbook's shared strings table.

use xerj_input::{Element, Result, Unreadable, Xml};

use crate::spreadsheets::rich_text::{Position, RichText};
use crate::spreadsheets::row_builder::check_cell_size;

/// The maximum memory that the shared strings may take.
const MAX_BYTES: usize = 256 << 20;

/// The shared strings of a workbook, concatenated into one buffer.
#[derive(Default)]
pub(super) struct SharedStrings {
    text: String,
    /// The offset in `text` at which each string ends.
    ends: Vec<u32>,
}

impl SharedStrings {
    pub(super) fn read(mut xml: Xml<'_>) -> Result<Self> {
        let root = xml.root()?;
        let mut strings = Self::default();
        while let Some(string) = xml.find(&root, "si")? {
            let text = rich_text(&mut xml, &string)?;
            if strings.text.len() + text.len() + size_of_val(&*strings.ends) > MAX_BYTES {
                let limit = format!("it has over {} MB of distinct text", MAX_BYTES >> 20);
                return Err(Unreadable::TooLarge(limit));
            }
            strings.text.push_str(&text);
            strings.ends.push(strings.text.len() as u32);
        }
        Ok(strings)
    }

    pub(super) fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text.get(start as usize..end as usize)
    }
}

/// Concatenates the text runs of a string, skipping the phonetic guides of Japanese text.
pub(super) fn rich_text(xml: &mut Xml<'_>, string: &Element) -> Result<String> {
    let mut runs = RichText::default();
    let mut position = Position::Baseline;
    while let Some(element) = xml.descendant(string)? {
        match element.name() {
            "t" => runs.push(&xml.text(&element)?, std::mem::take(&mut position)),
            "vertAlign" => {
                position = match element.attribute("val").as_deref() {
                    Some("superscript") => Position::Raised,
                    Some("subscript") => Position::Lowered,
                    _ => Position::Baseline,
                }
            }
            "rPh" => drop(xml.text(&element)?),
            _ => {}
        }
        check_cell_size(&runs.text)?;
    }
    Ok(unescaped(runs.text))
}

/// Decodes escapes such as `_x000D_`, which stand for characters that XML cannot contain.
pub(super) fn unescaped(text: String) -> String {
    if !text.contains("_x") {
        return text;
    }
    let mut plain = String::new();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once("_x") {
        plain.push_str(before);
        let digits = after.get(..5).and_then(|code| code.strip_suffix('_'));
        match digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)) {
            Some(character) => {
                plain.push(character);
                rest = &after[5..];
            }
            None => {
                plain.push_str("_x");
                rest = after;
            }
        }
    }
    plain + rest
}
