//! Writes a Markdown cell as it is, except for the images embedded in it.

use std::borrow::Cow;

use xerj_input::Result;

use crate::{Document, Heading};

pub(super) fn write(source: &str, document: &mut Document) -> Result<()> {
    let source = strip_data_urls(source);
    let mut fence = None;
    let mut lines = source.lines().peekable();
    while let Some(line) = lines.next() {
        let marker =
            ["```", "~~~"].into_iter().find(|marker| line.trim_start().starts_with(marker));
        if fence.is_some() {
            fence.take_if(|fence| Some(*fence) == marker);
        } else if let Some(marker) = marker {
            fence = Some(marker).filter(|marker| line.matches(marker).count() == 1);
        } else if let Some((level, text)) = parse_heading(line, lines.peek().unwrap_or(&"")) {
            let heading = Heading { line: document.next_line(), level, text: text.to_owned() };
            document.headings.push(heading);
        }
        document.push_line(line)?;
    }
    Ok(())
}

/// Returns the level and text of the heading on `line`, which `next` may underline.
fn parse_heading<'a>(line: &'a str, next: &str) -> Option<(u8, &'a str)> {
    if line.starts_with("    ") {
        return None;
    }
    let line = line.trim();
    let next = next.trim();
    let text = line.trim_start_matches('#');
    let is_underlined = |underline| next.len() >= 3 && next.bytes().all(|byte| byte == underline);
    let (level, text) = match line.len() - text.len() {
        level @ 1..=6 if text.starts_with([' ', '\t']) => {
            let unclosed = text.trim_end_matches('#');
            (level as u8, if unclosed.ends_with(' ') { unclosed } else { text }.trim())
        }
        0 if is_underlined(b'=') => (1, line),
        0 if is_underlined(b'-') => (2, line),
        _ => return None,
    };
    (!text.is_empty()).then_some((level, text))
}

/// Removes the base64 content of `data:` URLs.
pub(super) fn strip_data_urls(text: &str) -> Cow<'_, str> {
    let Some((before, after)) = text.split_once(";base64,") else { return text.into() };
    let is_base64 =
        |character: char| character.is_ascii_alphanumeric() || "+/=".contains(character);
    let rest = after.split(";base64,").map(|piece| piece.trim_start_matches(is_base64));
    std::iter::once(before).chain(rest).collect::<String>().into()
}
