//! Reads ERB templates. A statement may span several `<% … %>` tags, so the text between the tags
//! is blanked and the whole file is parsed as one Ruby program.

use super::ruby;
use crate::Language;
use crate::template::Template;

pub(super) static LANGUAGE: Language = Language::host("erb", read).extensions(&["erb", "rhtml"]);

fn read(template: &mut Template) {
    let text = template.source();
    template.blank_all();
    let mut at = 0;
    while let Some(length) = text[at..].find("<%") {
        at += length + "<%".len();
        // `<%%` stands for a literal `<%`.
        if text[at..].starts_with('%') {
            continue;
        }
        let end = text[at..].find("%>").map_or(text.len(), |length| at + length);
        let content = &text[at..end];
        if !content.starts_with('#') {
            let code = content.trim_start_matches(['-', '=']);
            let start = end - code.len();
            template.keep(start..start + code.strip_suffix('-').unwrap_or(code).len());
            // Unlike a semicolon, a line break also ends a comment.
            template.overwrite(end, b"\n");
        }
        at = end;
    }
    template.parse_region(&ruby::LANGUAGE, 0..text.len());
}
