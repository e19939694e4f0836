//! Finds definitions in Vue's single-file components, which keep their code in `<script>` elements.

use super::{javascript, tsx, typescript};
use crate::Language;
use crate::language::Region;

pub(super) static LANGUAGE: Language = Language::host("vue", scripts).extensions(&["vue"]);

/// Returns the content of each `<script>` element as a region.
pub(super) fn scripts(text: &str) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut at = 0;
    while let Some(offset) = text[at..].find('<') {
        at += offset + 1;
        let rest = &text[at..];
        if rest.starts_with("!--") {
            at += rest.find("-->").unwrap_or(rest.len());
        } else if let Some(after_name) = rest.strip_prefix("script")
            && after_name.starts_with(|c: char| c == '>' || c.is_whitespace())
        {
            let Some(tag_length) = tag_length(rest) else { break };
            let (tag, content) = rest.split_at(tag_length);
            at += tag_length;
            if !tag.ends_with("/>") {
                let end = at + content.find("</script").unwrap_or(content.len());
                regions.push(Region { language: language_of(tag), bytes: at..end });
                at = end;
            }
        }
    }
    regions
}

/// Returns the length of an opening tag. A quoted `>`, as in `generic="T extends Array<U>"`, does
/// not end the tag.
fn tag_length(tag: &str) -> Option<usize> {
    let mut quote = None;
    let end = tag.bytes().position(|byte| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    });
    Some(end? + 1)
}

fn language_of(tag: &str) -> &'static Language {
    let value =
        tag.split_once("lang=").map_or("", |(_, rest)| rest.trim_start_matches(['"', '\'']));
    match value.split(|c: char| !c.is_alphabetic()).next() {
        Some("ts" | "typescript") => &typescript::LANGUAGE,
        Some("tsx") => &tsx::LANGUAGE,
        _ => &javascript::LANGUAGE,
    }
}
