//! Decodes the bytes of RTF text, whose code page depends on the font.

use std::collections::HashMap;

use encoding_rs::WINDOWS_1252;

use crate::office::legacy::symbol_font;

/// The code page of each character set that a font can declare.
const CODE_PAGES: &[(i32, i32)] = &[
    (0, 1252),
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (163, 1258),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
];

const SYMBOL_CHARACTER_SET: i32 = 2;

#[derive(Default)]
struct Font {
    name: String,
    code_page: Option<i32>,
    has_symbols: bool,
}

#[derive(Default)]
pub(super) struct Fonts {
    fonts: HashMap<i32, Font>,
    default_font: i32,
    default_code_page: Option<i32>,
    /// A code page that some text is in, and for which there is no decoder.
    pub(super) unknown_code_page: Option<i32>,
}

impl Fonts {
    /// Applies a word if it sets the default font or code page of the document.
    pub(super) fn set_default(&mut self, word: &str, parameter: Option<i32>) {
        match word {
            "deff" => self.default_font = parameter.unwrap_or(0),
            "ansicpg" => self.default_code_page = parameter.filter(|page| *page > 0),
            "mac" => self.default_code_page = Some(10000),
            "pc" => self.default_code_page = Some(437),
            "pca" => self.default_code_page = Some(850),
            _ => {}
        }
    }

    /// Applies a word from the entry of a font in the font table.
    pub(super) fn define(&mut self, font: Option<i32>, word: &str, parameter: Option<i32>) {
        match word {
            "cpg" => self.entry(font).code_page = parameter,
            "fcharset" => {
                let known = CODE_PAGES.iter().find(|(set, _)| Some(*set) == parameter);
                let font = self.entry(font);
                font.code_page = known.map(|(_, page)| *page);
                font.has_symbols = parameter == Some(SYMBOL_CHARACTER_SET);
            }
            _ => {}
        }
    }

    pub(super) fn extend_name(&mut self, font: Option<i32>, text: &str) {
        self.entry(font).name.push_str(text);
    }

    pub(super) fn is_symbol(&self, font: Option<i32>) -> bool {
        self.get(font).is_some_and(|font| font.name.trim_start().starts_with("Symbol;"))
    }

    pub(super) fn decode(&mut self, font: Option<i32>, bytes: &[u8]) -> String {
        if self.is_symbol(font) {
            return bytes.iter().copied().filter_map(symbol_font::character).collect();
        }
        let font = self.get(font);
        if font.is_some_and(|font| font.has_symbols) {
            return " ".to_owned();
        }
        let page = font.and_then(|font| font.code_page).or(self.default_code_page).unwrap_or(1252);
        let encoding = u16::try_from(page).ok().and_then(codepage::to_encoding_no_replacement);
        if encoding.is_none() && !bytes.is_ascii() {
            self.unknown_code_page = Some(page);
        }
        // Some writers declare UTF-16, in which no RTF can be written.
        let encoding = encoding.filter(|encoding| encoding.is_ascii_compatible());
        encoding.unwrap_or(WINDOWS_1252).decode_without_bom_handling(bytes).0.into_owned()
    }

    fn get(&self, font: Option<i32>) -> Option<&Font> {
        self.fonts.get(&font.unwrap_or(self.default_font))
    }

    fn entry(&mut self, font: Option<i32>) -> &mut Font {
        self.fonts.entry(font.unwrap_or(self.default_font)).or_default()
    }
}
