//! PDF, which says where each glyph is drawn and little else.
//!
//! A page passes through [`canvas`] (glyphs), [`letters`] (accents and doubles), [`words`],
//! [`columns`] (reading order) and [`lines`]. [`line_ends`] then mends the words that lines part.

mod annotations;
mod bookmarks;
mod canvas;
mod columns;
mod letters;
mod line_ends;
mod lines;
mod losses;
mod page;
mod scripts;
mod streams;
mod strings;
#[cfg(test)]
mod tests;
mod words;

use std::panic::{
    AssertUnwindSafe, {self},
};

use bookmarks::Bookmark;
use hayro_interpret::InterpreterCache;
use hayro_syntax::{LoadPdfError, Pdf};
use lines::Line;
use losses::Losses;
use memchr::memmem;
use xerj_input::{Input, Result, Unreadable};

use crate::{Document, Format, Heading, Place};

pub(crate) const FORMAT: Format = Format { name: "pdf", claims, read };

/// The file is held whole, within a worker's memory.
const MAX_FILE_BYTES: u64 = 512 << 20;

const MAX_PAGES: usize = 50_000;

/// Pages can share their content, so a small file can have any number of these.
const MAX_GLYPHS: usize = 64_000_000;
const MAX_LINES: usize = 4_000_000;

const SIGNATURE: &[u8] = b"%PDF-";

fn claims(input: &Input<'_>) -> bool {
    let head = input.head();
    if head.starts_with(SIGNATURE) {
        // A note about the format may start so too.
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
    let bytes = input.whole(MAX_FILE_BYTES)?;
    panic::catch_unwind(AssertUnwindSafe(|| read_bytes(bytes, input, document)))
        .unwrap_or_else(|_| Err(Unreadable::damaged("its structure makes no sense")))
}

fn read_bytes(bytes: Vec<u8>, input: &Input<'_>, document: &mut Document) -> Result<()> {
    streams::refuse_bombs_of_objects(&bytes)?;
    let mut losses = Losses::of_file(&bytes);
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Unreadable::Encrypted,
        LoadPdfError::Invalid => losses.without_pages(),
    })?;
    if pdf.pages().len() > MAX_PAGES {
        return Err(Unreadable::TooLarge(format!("it has over {MAX_PAGES} pages")));
    }
    streams::refuse_bombs(&pdf, input)?;

    let mut pages = read_pages(&pdf, input, &mut losses)?;
    losses.report(&pdf, document)?;
    line_ends::mend(&mut pages);
    input.show_progress();

    document.title = pdf.metadata().title.as_deref().and_then(strings::title);
    let bookmarks = bookmarks::by_page(&pdf);
    for ((page, lines), bookmarks) in (1..).zip(&pages).zip(bookmarks) {
        document.turn_to(Place { page, ..Place::default() });
        write_page(lines, bookmarks, document)?;
        input.show_progress();
    }
    Ok(())
}

fn read_pages(pdf: &Pdf, input: &Input<'_>, losses: &mut Losses) -> Result<Vec<Vec<Line>>> {
    let cache = InterpreterCache::new();
    let mut pages = Vec::new();
    let (mut glyph_count, mut line_count) = (0, 0);
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        input.show_progress();
        let drawing = page::draw(page, &cache)?;
        glyph_count += drawing.glyphs.len();
        losses.note(number, &drawing)?;
        let mut lines = lines::of_glyphs(letters::mend(drawing.glyphs));
        for comment in drawing.comments {
            glyph_count += comment.len();
            lines.push(Line::alone(comment));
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
            document.gap()?;
        }
        if let Some(Bookmark { level, title }) = headings.remove(&index) {
            document.headings.push(Heading { line: document.next_line(), level, text: title });
        }
        document.line(&line.text)?;
    }
    document.gap()
}
