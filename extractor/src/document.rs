//! Indexes a document, such as a PDF, whose text has to be extracted from its format.

use xerj_documents::{Document, DocumentFormat, Flaw};
use xerj_input::{Input, Result};
use xerj_proto::{Content, FileNoteKind, Place};

use crate::changes::{ChangeWriter, PART_BYTES};
use crate::definitions::DefinitionReader;
use crate::metadata;
use crate::part_writer::PartWriter;

/// Extracts the document's text, and writes it to `changes` with its places and headings.
pub(crate) fn read(
    format: &DocumentFormat,
    input: &Input<'_>,
    definitions: &mut DefinitionReader<'_>,
    changes: &mut ChangeWriter<'_>,
) -> Result<()> {
    let mut document = format.read(input)?;
    blank_keys(&mut document, changes);
    let declared_title = document.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
    let mut first_part = Content {
        format: format.name.to_owned(),
        title: metadata::truncate_title(declared_title.unwrap_or(input.name())),
        markup: document.markup.take().unwrap_or_default(),
        is_prose: true,
        ..Content::default()
    };
    let extension = document.code.first().map(|code| &code.extension);
    if let Some(extension) = extension
        && let Some(language) = xerj_languages::detect(&format!("code.{extension}"), "")
    {
        let code = (document.text.len() < PART_BYTES).then(|| code_only(&document, extension));
        first_part.language = language.name().to_owned();
        definitions.read(language, "", code.as_deref(), &mut first_part, changes);
    } else if let Some(language) =
        xerj_languages::detect_in_document(input.name(), &first_part.markup)
    {
        let markup = first_part.markup.clone();
        first_part.language = language.name().to_owned();
        definitions.read(language, input.name(), Some(&markup), &mut first_part, changes);
    }
    if let Some(flaw) = document.flaw {
        let reason = match flaw {
            Flaw::Damaged => "it is damaged, and indexed as far as it is whole",
            Flaw::Scanned => "it is a scan, or little more than pictures",
        };
        changes.add_note(FileNoteKind::Junk, reason.into());
    }
    for remark in document.omissions.into_iter().chain(document.encoding_remarks) {
        changes.add_note(FileNoteKind::Remark, remark);
    }

    let mut writer = PartWriter::new(first_part, changes);
    let mut places = document.places.into_iter().peekable();
    let mut headings = document.headings.into_iter().peekable();
    for (number, line) in (1..).zip(document.text.trim_end().split_terminator('\n')) {
        while let Some((_, place)) = places.next_if(|(first_line, _)| *first_line <= number) {
            let xerj_documents::Place { part, page, slide, cell, sheet, row } = place;
            writer.start_place(Place { line: number, part, page, slide, cell, sheet, row });
        }
        while let Some(heading) = headings.next_if(|heading| heading.line <= number) {
            writer.add_heading(heading.level, heading.text);
        }
        writer.push_line(line)?;
    }
    writer.finish()
}

fn blank_keys(document: &mut Document, changes: &mut ChangeWriter<'_>) {
    // `PartWriter` also blanks the text, but definitions are read before the text reaches it.
    let Document { text, markup, title, headings, .. } = document;
    let headings = headings.iter_mut().map(|heading| &mut heading.text);
    for text in [text].into_iter().chain(markup).chain(title).chain(headings) {
        changes.blank_keys(text, true);
    }
}

/// Returns the document's text with every line emptied that is not code in the given language.
fn code_only(document: &Document, extension: &str) -> String {
    let mut blocks = document.code.iter().filter(|code| code.extension == extension).peekable();
    let mut code = String::new();
    for (number, line) in (1..).zip(document.text.split_terminator('\n')) {
        while blocks.next_if(|block| block.lines.end <= number).is_some() {}
        let is_code = blocks.peek().is_some_and(|block| block.lines.contains(&number));
        code.extend([if is_code { line } else { "" }, "\n"]);
    }
    code
}
