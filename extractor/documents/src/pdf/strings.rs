//! The strings that are not drawn: titles, bookmarks, comments and the values of fields.

use encoding_rs::Encoding;

use crate::document;

/// PDFDocEncoding from 0x80 to 0xA0. The rest is Latin-1.
const HIGH_LETTERS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";

/// What programs write when the author gave no title.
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

const SOURCE_EXTENSIONS: &[&str] = &[
    "ai", "cdr", "doc", "docx", "dvi", "dwg", "eps", "fm", "htm", "html", "indd", "jpg", "odt",
    "pdf", "png", "ppt", "pptx", "ps", "qxd", "qxp", "rtf", "tex", "tif", "tmp", "txt", "xls",
    "xlsx",
];

pub(super) fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, mark_length)) = Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark_length..]).0.into_owned();
    }
    // UTF-8 without a mark is against the standard, and common.
    str::from_utf8(bytes).map(str::to_owned).unwrap_or_else(|_| {
        let high = |byte: u8| HIGH_LETTERS.chars().nth(byte.checked_sub(0x80)?.into());
        bytes.iter().map(|byte| high(*byte).unwrap_or((*byte).into())).collect()
    })
}

pub(super) fn one_line(bytes: &[u8]) -> String {
    let text: String = super::letters::plain(&decode(bytes)).into_iter().collect();
    document::one_line(&text)
}

/// `None` for what a program has made up.
pub(super) fn title(bytes: &[u8]) -> Option<String> {
    let title = one_line(bytes);
    let small = title.to_lowercase();
    let stem = small.trim_matches(|letter: char| !letter.is_alphabetic());
    let extension = small.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_junk = stem.is_empty()
        || PLACEHOLDERS.contains(&stem)
        || SOURCE_EXTENSIONS.contains(&extension)
        || (small.starts_with("microsoft ")
            && ["word - ", "powerpoint - ", "excel - "].iter().any(|it| small.contains(it)));
    (!is_junk).then_some(title)
}
