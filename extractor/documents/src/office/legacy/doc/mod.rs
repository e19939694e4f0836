//! Extracts the text of Word 97-2003 documents, as the specification [MS-DOC] describes them.
//!
//! `file` locates the text, `formatting` and `lists` say how it looks, and `text` walks it. The
//! libraries for this format lose either raised text or note marks, list numbers and the formatting
//! of notes, all of which change what a number means. `office_oxide` therefore reads only the
//! container, and the files of Word 95 and earlier.

mod bytes;
mod file;
mod formatting;
mod lists;
mod text;

use std::io::Cursor;
use std::ops::Range;

use bytes::{ranges, u16_at};
use encoding_rs::WINDOWS_1252;
use file::{Structure, WordFile};
use office_oxide::cfb::{CfbReader, is_cfb_container, read_document_properties};
use office_oxide::doc::{DocDocument, DocError};
use text::TextReader;
use xerj_input::{ContainerKind, Input, Result, Unreadable};

use super::story::{Stories, StoryKind};
use super::{MAX_FILE_BYTES, declared_title};
use crate::office::{omit, omit_embedded_files, omit_pictures};
use crate::{Document, DocumentFormat, Flaw};

pub(super) const DOC: DocumentFormat = DocumentFormat {
    name: "doc",
    matches: |input| ContainerKind::Doc.matches(input, &["doc"]),
    read,
};

/// The highest version number in the header of a file of Word 95.
const WORD_95: u16 = 105;

const FLAGS_OFFSET: usize = 0x0A;
const IS_ENCRYPTED: u16 = 0x0100;
const USES_SECOND_TABLE: u16 = 0x0200;

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let bytes = input.read_all(MAX_FILE_BYTES)?;
    let mut reader = Cursor::new(&bytes);
    if !is_cfb_container(&mut reader)? {
        return read_older_version(&bytes, document);
    }
    let mut container = CfbReader::new(reader).map_err(Unreadable::damaged)?;
    let main = container.open_stream("WordDocument").map_err(Unreadable::damaged)?;
    let flags = u16_at(&main, FLAGS_OFFSET).unwrap_or(0);
    if flags & IS_ENCRYPTED != 0 {
        return Err(Unreadable::Encrypted);
    }
    if u16_at(&main, 2).is_some_and(|version| version <= WORD_95) {
        return read_older_version(&bytes, document);
    }
    let table_name = if flags & USES_SECOND_TABLE == 0 { "0Table" } else { "1Table" };
    let table = container.open_stream(table_name).map_err(Unreadable::damaged)?;
    let data = container.open_stream("Data").unwrap_or_default();
    write(&WordFile { main, table, data }, document)?;
    document.title = declared_title(read_document_properties(&mut container).as_ref());
    Ok(())
}

fn write(file: &WordFile, document: &mut Document) -> Result<()> {
    let piece_table = file.piece_table();
    let piece_table = piece_table.ok_or_else(|| Unreadable::damaged("its text cannot be found"))?;
    let [body, footnotes, headers, _, comments, endnotes, text_boxes, header_boxes] =
        file.story_positions();
    let whole_stories = [
        (body, StoryKind::Body),
        (text_boxes, StoryKind::TextBoxes),
        (footnotes, StoryKind::Footnotes),
        (endnotes, StoryKind::Endnotes),
        (comments, StoryKind::Comments),
        (header_boxes, StoryKind::Header),
    ];
    let mut reader = TextReader::new(file, &piece_table);
    let mut stories = Stories::default();
    for (positions, kind) in whole_stories.into_iter().chain(headers_and_footers(file, headers)) {
        reader.read(positions, kind, &mut stories)?;
    }

    let start = document.next_line();
    stories.write(document)?;
    if reader.findings.lacks_text {
        document.flaw = Some(Flaw::Damaged);
    }
    if reader.findings.has_embedded_objects {
        omit_embedded_files(document);
    } else if reader.findings.has_pictures && document.next_line() == start {
        omit_pictures(document);
    }
    Ok(())
}

/// Splits the story that holds six note separators and then, for each section, the headers and the
/// footers of even and odd pages, and the header and the footer of the first page.
fn headers_and_footers(
    file: &WordFile,
    story: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, StoryKind)> {
    use StoryKind::{Footer, Header};
    let in_story = move |position: usize| (story.start + position).min(story.end);
    let parts = ranges(file.structure(Structure::Headers), 0).skip(6);
    let parts = parts.map(move |(part, _)| in_story(part.start)..in_story(part.end));
    let kinds = [Header, Header, Footer, Footer, Header, Footer].into_iter().cycle();
    parts.zip(kinds).filter(|(part, _)| !part.is_empty())
}

fn read_older_version(bytes: &[u8], document: &mut Document) -> Result<()> {
    let parsed = DocDocument::from_reader(Cursor::new(bytes)).map_err(|error| match error {
        DocError::Encrypted => Unreadable::Encrypted,
        _ => Unreadable::Unsupported(
            "it is damaged, or in a format older than Word 97; save it as DOCX".into(),
        ),
    })?;
    let is_unwanted = |letter: char| letter.is_control() && !matches!(letter, '\t' | '\n');
    let text = parsed.plain_text().replace(is_unwanted, "");
    // These versions do not record their code page, and the library often assumes Windows-1252.
    let (original, _, is_other_code_page) = WINDOWS_1252.encode(&text);
    let decoded = if is_other_code_page { None } else { document.decode(&original) };
    for paragraph in decoded.as_ref().unwrap_or(&text).lines() {
        document.push_paragraph(paragraph)?;
    }
    if !parsed.text_complete() {
        document.flaw = Some(Flaw::Damaged);
    }
    let remark = "it is from Word 95 or earlier, so raised, struck-out and deleted text reads as \
                  ordinary text; save it as DOCX";
    omit(remark.into(), document);
    Ok(())
}
