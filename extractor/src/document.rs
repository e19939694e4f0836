//! A file whose text is taken out of its format, such as a PDF.

use xerj_documents::{Document, Flaw, Format};
use xerj_input::{Input, Result};
use xerj_proto::{Content, NoteKind, Place};

use crate::changes::{Changes, PART_BYTES};
use crate::definitions::Definitions;
use crate::describe;
use crate::pages::Pages;

pub(crate) fn read(
    format: &Format,
    input: &Input<'_>,
    definitions: &mut Definitions<'_>,
    changes: &mut Changes<'_>,
) -> Result<()> {
    let mut document = format.read(input)?;
    blank_keys(&mut document, changes);
    let own_title = document.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
    let mut first = Content {
        format: format.name.to_owned(),
        title: describe::shortened(own_title.unwrap_or(input.name())),
        markup: document.markup.take().unwrap_or_default(),
        is_prose: true,
        ..Content::default()
    };
    let extension = document.code.first().map(|code| &code.extension);
    if let Some(extension) = extension
        && let Some(language) = xerj_languages::detect(&format!("code.{extension}"), "")
    {
        let code = (document.text.len() < PART_BYTES).then(|| code_alone(&document, extension));
        first.language = language.name().to_owned();
        definitions.read(language, code.as_deref(), &mut first, changes);
    }
    if let Some(flaw) = document.flaw {
        let reason = match flaw {
            Flaw::Damaged => "it is damaged, and indexed as far as it is whole",
            Flaw::Scanned => "it is a scan, or little more than pictures",
        };
        changes.note(NoteKind::Junk, reason.into());
    }
    for omission in document.omissions {
        changes.note(NoteKind::Remark, omission);
    }

    let mut pages = Pages::new(first, changes);
    let mut places = document.places.into_iter().peekable();
    let mut headings = document.headings.into_iter().peekable();
    for (number, line) in (1..).zip(document.text.trim_end().split_terminator('\n')) {
        while let Some((_, place)) = places.next_if(|(first, _)| *first <= number) {
            let xerj_documents::Place { part, page, slide, cell, sheet, row } = place;
            pages.turn_to(Place { line: number, part, page, slide, cell, sheet, row });
        }
        while let Some(heading) = headings.next_if(|heading| heading.line <= number) {
            pages.heading(heading.level, heading.text);
        }
        pages.line(line)?;
    }
    pages.finish()
}

fn blank_keys(document: &mut Document, changes: &mut Changes<'_>) {
    // The text is blanked here already, since definitions are read from it before it has pages.
    let Document { text, markup, title, headings, .. } = document;
    let headings = headings.iter_mut().map(|heading| &mut heading.text);
    for text in [text].into_iter().chain(markup).chain(title).chain(headings) {
        changes.blank_keys(text, true);
    }
}

/// The text with every line emptied that is not code of one language.
fn code_alone(document: &Document, extension: &str) -> String {
    let mut stretches = document.code.iter().filter(|code| code.extension == extension).peekable();
    let mut code = String::new();
    for (number, line) in (1..).zip(document.text.split_terminator('\n')) {
        while stretches.next_if(|stretch| stretch.lines.end <= number).is_some() {}
        let is_code = stretches.peek().is_some_and(|stretch| stretch.lines.contains(&number));
        code.extend([if is_code { line } else { "" }, "\n"]);
    }
    code
}
