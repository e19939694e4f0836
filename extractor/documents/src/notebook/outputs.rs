//! Writes what a cell printed or returned, as text.

use std::borrow::Cow;

use xerj_input::Result;

use super::markdown::strip_data_urls;
use super::schema::Output;
use crate::{Document, html};

/// The maximum size of one cell's output. Longer output is usually a training log or a data dump.
pub(super) const MAX_BYTES: usize = 32 << 10;

/// Writes a cell's outputs, and returns whether they all fitted within [`MAX_BYTES`].
pub(super) fn write(outputs: &[Output], document: &mut Document) -> Result<bool> {
    let mut remaining_bytes = MAX_BYTES;
    for output in outputs {
        let text = as_displayed(&strip_data_urls(&text(output)?));
        if text.len() > remaining_bytes {
            let fitting = &text[..text.floor_char_boundary(remaining_bytes)];
            document
                .push_paragraph(fitting.rsplit_once('\n').map_or(fitting, |(lines, _)| lines))?;
            return Ok(false);
        }
        remaining_bytes -= text.len();
        document.push_paragraph(&text)?;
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
    // A rich output often has a plain form like `<IPython.core.display.HTML object>`.
    let plain = data.plain.0.trim();
    let is_placeholder = plain.is_empty() || (plain.starts_with('<') && plain.ends_with('>'));
    Ok(if !text.0.is_empty() {
        text.0.as_str().into()
    } else if is_placeholder && !data.markdown.0.is_empty() {
        data.markdown.0.as_str().into()
    } else if is_placeholder && !data.html.0.is_empty() {
        let mut page = Document::default();
        html::write_paragraphs(&data.html.0, &mut page)?;
        page.text.into()
    } else {
        data.plain.0.as_str().into()
    })
}

/// Returns text as a terminal shows it: without escape codes, and with only the final state of each
/// progress bar.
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
