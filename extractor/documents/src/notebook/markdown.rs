//! A Markdown cell, as it is written but for the pictures pasted into it.

use std::borrow::Cow;

use xerj_input::Result;

use crate::{Document, Heading};

pub(super) fn write(source: &str, document: &mut Document) -> Result<()> {
    let source = without_pictures(source);
    let mut fence = None;
    let mut lines = source.lines().peekable();
    while let Some(line) = lines.next() {
        let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
        if fence.is_some() {
            fence.take_if(|fence| Some(*fence) == mark);
        } else if let Some(mark) = mark {
            fence = Some(mark).filter(|mark| line.matches(mark).count() == 1);
        } else if let Some((level, text)) = heading(line, lines.peek().unwrap_or(&"")) {
            let (line, text) = (document.next_line(), text.to_owned());
            document.headings.push(Heading { line, level, text });
        }
        document.line(line)?;
    }
    Ok(())
}

fn heading<'a>(line: &'a str, next: &str) -> Option<(u8, &'a str)> {
    if line.starts_with("    ") {
        return None;
    }
    let (line, next) = (line.trim(), next.trim());
    let text = line.trim_start_matches('#');
    let is_underlined = |with| next.len() >= 3 && next.bytes().all(|byte| byte == with);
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

/// Takes the content out of `data:` addresses.
pub(super) fn without_pictures(text: &str) -> Cow<'_, str> {
    let Some((before, after)) = text.split_once(";base64,") else { return text.into() };
    let is_base64 =
        |character: char| character.is_ascii_alphanumeric() || "+/=".contains(character);
    let rest = after.split(";base64,").map(|piece| piece.trim_start_matches(is_base64));
    std::iter::once(before).chain(rest).collect::<String>().into()
}
