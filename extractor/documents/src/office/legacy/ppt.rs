//! Extracts the text of PowerPoint 97-2003 presentations, slide by slide.

use std::io::Cursor;

use office_oxide::ppt::{PptDocument, PptError, SlideText, TextRun, TextType};
use xerj_input::{ContainerKind, Input, Result, Unreadable};

use super::{MAX_FILE_BYTES, declared_title, symbol_font};
use crate::inline::{InlineText, Position, Style};
use crate::office::flow::{BlockRole, Flow};
use crate::office::{omit_embedded_files, omit_pictures};
use crate::{Document, DocumentFormat, Flaw};

pub(super) const PPT: DocumentFormat = DocumentFormat {
    name: "ppt",
    matches: |input| ContainerKind::Ppt.matches(input, &["ppt"]),
    read,
};

const MAX_SLIDES: usize = 20_000;

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let bytes = input.read_all(MAX_FILE_BYTES)?;
    let deck = PptDocument::from_reader(Cursor::new(bytes)).map_err(|error| match error {
        PptError::Encrypted => Unreadable::Encrypted,
        PptError::MissingStream(_) => Unreadable::Legacy("PPTX"),
        error => Unreadable::damaged(error),
    })?;
    if deck.slides.len() > MAX_SLIDES {
        return Err(Unreadable::TooLarge(format!("it has over {MAX_SLIDES} slides")));
    }
    let start = document.next_line();
    for (number, slide) in (1..).zip(&deck.slides) {
        input.report_progress();
        write_slide(slide, number, document)?;
    }
    if !deck.text_complete() {
        document.flaw = Some(Flaw::Damaged);
    }
    if deck.slides.iter().any(|slide| !slide.ole_object_refs.is_empty()) {
        omit_embedded_files(document);
    } else if document.next_line() == start
        && deck.slides.iter().any(|slide| !slide.image_refs.is_empty())
    {
        omit_pictures(document);
    }
    document.title = declared_title(deck.summary_properties());
    Ok(())
}

fn write_slide(slide: &SlideText, number: u32, document: &mut Document) -> Result<()> {
    let mut flow = Flow::default();
    let mut notes = Flow::default();
    // A lone asterisk is a field, such as the slide number, whose value is not stored.
    for run in slide.text_runs.iter().filter(|run| run.text.trim() != "*") {
        let text = styled_text(run);
        match run.text_type {
            TextType::Title | TextType::CenterTitle => flow.push(BlockRole::Heading(1), &text)?,
            TextType::Notes => notes.push(BlockRole::Body, &text)?,
            _ => flow.push(BlockRole::Body, &text)?,
        }
    }
    for row in slide.tables.iter().flat_map(|table| &table.rows) {
        let mut cells = Vec::new();
        for cell in row {
            flow.begin_cell(&mut cells)?;
            for run in cell {
                flow.push(BlockRole::Body, &styled_text(run))?;
            }
        }
        flow.end_row(&cells);
    }
    flow.write_slide(number, document)?;
    notes.write_part("notes", number, document)
}

/// Returns the text of one shape, with a line for each paragraph.
fn styled_text(run: &TextRun) -> String {
    let mut text = InlineText::default();
    let mut spans = run.char_formats.iter().peekable();
    for (offset, letter) in run.text.chars().enumerate() {
        while spans.next_if(|span| span.end <= offset).is_some() {}
        let format = spans.peek().filter(|span| span.start <= offset).map(|span| &span.format);
        let position = match format.and_then(|format| format.position) {
            Some(1..) => Position::Raised,
            Some(..=-1) => Position::Lowered,
            _ => Position::Baseline,
        };
        if matches!(letter, '\r' | '\n' | '\u{B}') {
            text.push("\n", Style::default());
        } else if let Some(letter) = symbol_font::resolve(letter, true)
            && (letter == '\t' || !letter.is_control())
        {
            text.push(letter.encode_utf8(&mut [0; 4]), Style { position, ..Style::default() });
        }
    }
    text.take()
}
