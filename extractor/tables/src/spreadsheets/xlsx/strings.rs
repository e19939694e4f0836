//! The text of cells, most of which is saved once for the whole workbook.

use xerj_input::{Element, Result, Unreadable, Xml};

use crate::spreadsheets::rows::check_cell_size;

const MAX_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    pub(super) fn read(mut xml: Xml<'_>) -> Result<Self> {
        let (root, mut strings) = (xml.root()?, Self::default());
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

/// The runs of a string, without the readings that Japanese text carries.
pub(super) fn rich_text(xml: &mut Xml<'_>, string: &Element) -> Result<String> {
    let mut text = String::new();
    while let Some(element) = xml.descendant(string)? {
        match element.name() {
            "t" => text.push_str(&xml.text(&element)?),
            "rPh" => drop(xml.text(&element)?),
            _ => {}
        }
        check_cell_size(&text)?;
    }
    Ok(unescaped(text))
}

/// Characters that XML cannot hold are saved as `_x000D_`.
pub(super) fn unescaped(text: String) -> String {
    if !text.contains("_x") {
        return text;
    }
    let (mut plain, mut rest) = (String::new(), text.as_str());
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
