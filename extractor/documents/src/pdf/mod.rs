//! Extracts the text of PDF files.
//!
//! A PDF records where each glyph is drawn and little else, so words, lines and reading order have
//! to be inferred. Each page passes through these steps:
//!
//! [`page`] draws it on a [`canvas`], which collects glyphs. [`characters`] removes duplicates and
//! attaches accents. [`words`] groups glyphs into words and rows, [`columns`] puts the rows in
//! reading order, and [`lines`] turns them into text.
//!
//! Once all pages are read, [`hyphenation`] rejoins the words that were split across lines, and
//! [`bookmarks`] marks the headings. [`losses`] reports what could not be read, and [`streams`]
//! guards against decompression bombs. [`strikes`] finds struck-out glyphs, and [`doubts`] finds
//! pages whose text may be wrong.

mod annotations;
mod bookmarks;
mod canvas;
mod characters;
mod columns;
mod doubts;
mod drawing;
mod hyphenation;
mod lines;
mod losses;
mod page;
mod scripts;
mod streams;
mod strikes;
mod strings;
#[cfg(test)]
mod tests;
mod words;

use std::panic::{self, AssertUnwindSafe};

use bookmarks::Bookmark;
use hayro_interpret::InterpreterCache;
use hayro_syntax::{LoadPdfError, Pdf};
use lines::Line;
use losses::Losses;
use memchr::memmem;
use xerj_input::{Input, Result, Unreadable};

use crate::{Document, DocumentFormat, Heading, Place};

pub(crate) const FORMAT: DocumentFormat = DocumentFormat { name: "pdf", matches, read };

/// The maximum file size. The whole file is held in memory, and must fit a worker's limit.
const MAX_FILE_BYTES: u64 = 512 << 20;

const MAX_PAGES: usize = 50_000;

/// Pages can share their content, so even a small file can have any number of glyphs and lines.
const MAX_GLYPHS: usize = 64_000_000;
const MAX_LINES: usize = 4_000_000;

const SIGNATURE: &[u8] = b"%PDF-";

fn matches(input: &Input<'_>) -> bool {
    let head = input.head();
    if head.starts_with(SIGNATURE) {
        // A text file about the PDF format may also start with the signature.
        return input.has_extension(&["pdf"])
            || !xerj_input::is_text(head)
            || matches!(head.get(b"%PDF-1.4".len()), Some(b'\r' | b'\n'))
            || memmem::find(head, b" obj").is_some();
    }
    if head.is_empty() || !input.has_extension(&["pdf"]) {
        return false;
    }
    // Viewers allow a kilobyte of anything before the signature.
    let has_signature = memmem::find(&head[..head.len().min(1024)], SIGNATURE).is_some();
    let is_office_file = head.starts_with(b"PK\x03\x04") || head.starts_with(b"\xD0\xCF\x11\xE0");
    !is_office_file && (has_signature || !xerj_input::is_text(head))
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let bytes = input.read_all(MAX_FILE_BYTES)?;
    panic::catch_unwind(AssertUnwindSafe(|| read_bytes(bytes, input, document)))
        .unwrap_or_else(|_| Err(Unreadable::damaged("the PDF parser failed on its structure")))
}

fn read_bytes(bytes: Vec<u8>, input: &Input<'_>, document: &mut Document) -> Result<()> {
    streams::reject_object_stream_bombs(&bytes)?;
    let mut losses = Losses::for_file(&bytes);
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Unreadable::Encrypted,
        LoadPdfError::Invalid => losses.no_pages_error(),
    })?;
    if pdf.pages().len() > MAX_PAGES {
        return Err(Unreadable::TooLarge(format!("it has over {MAX_PAGES} pages")));
    }
    streams::reject_bombs(&pdf, input)?;

    let mut pages = read_pages(&pdf, input, &mut losses)?;
    losses.report(&pdf, document)?;
    hyphenation::join_split_words(&mut pages);
    input.report_progress();

    document.title = pdf.metadata().title.as_deref().and_then(strings::title);
    let bookmarks = bookmarks::by_page(&pdf);
    for ((page, lines), bookmarks) in (1..).zip(&pages).zip(bookmarks) {
        document.start_place(Place { page, ..Place::default() });
        write_page(lines, bookmarks, document)?;
        input.report_progress();
    }
    Ok(())
}

fn read_pages(pdf: &Pdf, input: &Input<'_>, losses: &mut Losses) -> Result<Vec<Vec<Line>>> {
    let cache = InterpreterCache::new();
    let mut pages = Vec::new();
    let mut glyph_count = 0;
    let mut line_count = 0;
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        input.report_progress();
        let drawing = page::draw(page, &cache)?;
        glyph_count += drawing.glyphs.len();
        losses.record_page(number, &drawing)?;
        let mut lines = lines::from_glyphs(characters::clean_up(drawing.glyphs));
        for comment in drawing.comments {
            glyph_count += comment.len();
            lines.push(Line::paragraph(comment));
        }
        line_count += lines.len();
        if glyph_count > MAX_GLYPHS || line_count > MAX_LINES {
            let limit = format!("it has over {MAX_GLYPHS} characters or {MAX_LINES} lines");
            return Err(Unreadable::TooLarge(limit));
        }
        pages.push(lines);
    }
    Ok(pages)
}

fn write_page(lines: &[Line], bookmarks: Vec<Bookmark>, document: &mut Document) -> Result<()> {
    let mut headings = bookmarks::locate(bookmarks, lines);
    for (index, line) in lines.iter().enumerate() {
        if line.starts_paragraph {
            document.push_blank_line()?;
        }
        if let Some(Bookmark { level, title }) = headings.remove(&index) {
            document.headings.push(Heading { line: document.next_line(), level, text: title });
        }
        document.push_line(&line.text)?;
    }
    document.push_blank_line()
}
