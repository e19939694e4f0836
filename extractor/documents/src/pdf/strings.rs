//! Decodes the strings that are not drawn: titles, bookmarks, comments and the values of fields.

use encoding_rs::Encoding;

use crate::document;

/// The characters of PDFDocEncoding from 0x80 to 0xA0. All other bytes are read as Latin-1.
const HIGH_LETTERS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";

/// The titles that programs write when the author gave none.
const PLACEHOLDERS: &[&str] = &[
    "untitled",
    "untitled document",
    "untitled presentation",
    "untitled spreadsheet",
    "unknown",
    "unspecified",
    "anonymous",
    "none",
    "null",
    "no title",
    "title",
    "document",
    "presentation",
    "powerpoint presentation",
    "slide",
    "book",
    "sheet",
    "layout",
    "print",
    "about:blank",
    "unbenannt",
    "sans titre",
    "sin título",
];

/// A title with one of these extensions is the name of the file that the PDF was made from.
const SOURCE_EXTENSIONS: &[&str] = &[
    "ai", "cdr", "doc", "docx", "dvi", "dwg", "eps", "fm", "htm", "html", "indd", "jpg", "odt",
    "pdf", "png", "ppt", "pptx", "ps", "qxd", "qxp", "rtf", "tex", "tif", "tmp", "txt", "xls",
    "xlsx",
];

/// Decodes a text string, which the PDF standard defines as Unicode with a byte order mark or else
/// PDFDocEncoding.
pub(super) fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, mark_length)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark_length..]).0.into_owned();
    }
    // UTF-8 without a byte order mark violates the standard, but is common.
    str::from_utf8(bytes).map(str::to_owned).unwrap_or_else(|_| {
        let high = |byte: u8| HIGH_LETTERS.chars().nth(byte.checked_sub(0x80)?.into());
        bytes.iter().map(|byte| high(*byte).unwrap_or((*byte).into())).collect()
    })
}

pub(super) fn single_line(bytes: &[u8]) -> String {
    let text: String = super::characters::normalize(&decode(bytes)).into_iter().collect();
    document::single_line(&text)
}

/// Returns a document's title, or `None` if a program generated it.
pub(super) fn title(bytes: &[u8]) -> Option<String> {
    let title = single_line(bytes);
    let lowercase = title.to_lowercase();
    let stem = lowercase.trim_matches(|letter: char| !letter.is_alphabetic());
    let extension = lowercase.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_generated = stem.is_empty()
        || PLACEHOLDERS.contains(&stem)
        || SOURCE_EXTENSIONS.contains(&extension)
        || (lowercase.starts_with("microsoft ")
            && ["word - ", "powerpoint - ", "excel - "]
                .iter()
                .any(|program| lowercase.contains(program)));
    (!is_generated).then_some(title)
}
