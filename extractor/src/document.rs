//! Indexes a document, such as a PDF, whose text has to be extracted from its format.

use xerj_documents::{Document, DocumentFormat, Flaw};
use xerj_input::{Input, Result, Unreadable};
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
    report_losses(format, &mut document, changes)?;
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

/// Notes what the text lacks. A flawed document without any text fails instead, so that a request
/// to read it is answered with the reason.
fn report_losses(
    format: &DocumentFormat,
    document: &mut Document,
    changes: &mut ChangeWriter<'_>,
) -> Result<()> {
    let is_empty = document.text.trim().is_empty();
    match document.flaw {
        Some(_) if format.is_archive() && is_empty => {
            return Err(Unreadable::Unsupported(document.omissions.join("; ")));
        }
        Some(_) if format.is_archive() => {
            let reason = document.omissions.join("; ") + "; the rest is indexed";
            changes.add_note(FileNoteKind::UnreadArchive, reason);
            return Ok(());
        }
        Some(Flaw::Scanned) if is_empty => return Err(Unreadable::Scanned),
        Some(Flaw::Scanned) => {
            changes
                .add_note(FileNoteKind::Junk, "it is a scan, or little more than pictures".into());
        }
        Some(Flaw::Damaged) => {
            let reason = "it is damaged, and indexed as far as it is whole";
            changes.add_note(FileNoteKind::Junk, reason.into());
        }
        None => {}
    }
    for remark in document.omissions.iter().chain(&document.encoding_remarks) {
        changes.add_note(FileNoteKind::Remark, remark.clone());
    }
    Ok(())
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
