//! What a cell printed or returned, as text.

use std::borrow::Cow;

use xerj_input::Result;

use super::markdown::without_pictures;
use super::saved::Output;
use crate::{Document, html};

/// For each cell. Beyond it are logs of training runs and dumps of data.
pub(super) const MAX_BYTES: usize = 32 << 10;

/// Says whether all of it fitted.
pub(super) fn write(outputs: &[Output], document: &mut Document) -> Result<bool> {
    let mut room = MAX_BYTES;
    for output in outputs {
        let text = as_displayed(&without_pictures(&text(output)?));
        if text.len() > room {
            let fitting = &text[..text.floor_char_boundary(room)];
            document.paragraph(fitting.rsplit_once('\n').map_or(fitting, |(lines, _)| lines))?;
            return Ok(false);
        }
        room -= text.len();
        document.paragraph(&text)?;
    }
    Ok(true)
}

fn text(output: &Output) -> Result<Cow<'_, str>> {
    let Output { text, data, ename, evalue, traceback } = output;
    if !ename.0.is_empty() {
        let mut lines: Vec<&str> = traceback.iter().map(|line| line.0.as_str()).collect();
        let summary = format!("{}: {}", ename.0, evalue.0);
        if !lines.iter().any(|line| line.contains(&evalue.0)) {
            lines.push(&summary);
        }
        return Ok(lines.join("\n").into());
    }
    // Such as `<IPython.core.display.HTML object>`.
    let plain = data.plain.0.trim();
    let is_placeholder = plain.is_empty() || (plain.starts_with('<') && plain.ends_with('>'));
    Ok(if !text.0.is_empty() {
        text.0.as_str().into()
    } else if is_placeholder && !data.markdown.0.is_empty() {
        data.markdown.0.as_str().into()
    } else if is_placeholder && !data.html.0.is_empty() {
        let mut page = Document::default();
        html::flow(&data.html.0, &mut page)?;
        page.text.into()
    } else {
        data.plain.0.as_str().into()
    })
}

/// Without colours, and with only the last state of each progress bar.
fn as_displayed(text: &str) -> String {
    let mut displayed = String::new();
    for line in text.lines() {
        let last_state = line.rsplit('\r').find(|state| !state.trim().is_empty());
        let mut characters = last_state.unwrap_or_default().chars();
        while let Some(character) = characters.next() {
            match character {
                '\x1B' => {
                    match characters.next() {
                        Some('[') => characters.find(|end| ('@'..='~').contains(end)),
                        Some(']') => characters.find(|end| matches!(end, '\x07' | '\\')),
                        Some('(') => characters.next(),
                        _ => None,
                    };
                }
                _ if character.is_control() && character != '\t' => {}
                _ => displayed.push(character),
            }
        }
        displayed.push('\n');
    }
    displayed
}
