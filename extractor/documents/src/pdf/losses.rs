//! Tracks which pages could not be read, and decides whether enough text is left to index.

use hayro_syntax::Pdf;
use hayro_syntax::object::Dict;
use memchr::memmem;
use xerj_input::{Result, Unreadable};

use super::doubts;
use super::drawing::Drawing;
use crate::{Document, Flaw};

/// The maximum number of pages that may hit the limit on shapes, since each takes seconds to draw.
const MAX_COMPLEX_PAGES: usize = 5;

/// A page that is covered by an image and has fewer glyphs counts as a scan. A scanner's stamp or a
/// page number is shorter than this.
const MIN_GLYPHS_OVER_PICTURE: usize = 40;

const TRUNCATED: &str = "its end is missing";

/// The problems found in one file. Each list holds page numbers in order.
#[derive(Default)]
pub(super) struct Losses {
    is_truncated: bool,
    has_text: bool,
    /// Whether any undamaged page has text.
    has_intact_text: bool,
    damaged: Vec<u32>,
    pictures: Vec<u32>,
    unmapped: Vec<u32>,
    unmapped_glyphs: usize,
    too_complex: Vec<u32>,
    garbled: Vec<u32>,
    with_formulas: Vec<u32>,
}

impl Losses {
    pub(super) fn for_file(bytes: &[u8]) -> Self {
        // An earlier revision or the first page of a linearized file also ends in `%%EOF`, so the
        // file is complete only if no object follows the last one.
        let rest = memmem::rfind(bytes, b"%%EOF").map(|end| &bytes[end..]);
        let is_truncated = rest.is_none_or(|rest| memmem::find(rest, b" obj").is_some());
        Self { is_truncated, ..Self::default() }
    }

    /// Returns the error for a file in which no page was found.
    pub(super) fn no_pages_error(&self) -> Unreadable {
        Unreadable::damaged(if self.is_truncated { TRUNCATED } else { "no page is found in it" })
    }

    pub(super) fn record_page(&mut self, page: u32, drawing: &Drawing) -> Result<()> {
        let glyphs = drawing.glyphs.iter().filter(|glyph| glyph.letter != ' ').count();
        let has_text = glyphs > 0 || !drawing.comments.is_empty();
        self.has_text |= has_text;
        self.has_intact_text |= has_text && !drawing.is_damaged;
        let is_picture = (glyphs == 0 && drawing.has_pictures)
            || (glyphs < MIN_GLYPHS_OVER_PICTURE && drawing.is_covered_by_picture);
        if drawing.is_damaged {
            self.damaged.push(page);
        } else if drawing.is_too_complex {
            self.too_complex.push(page);
        } else if drawing.unmapped_glyphs > 0 {
            self.unmapped.push(page);
            self.unmapped_glyphs += drawing.unmapped_glyphs;
        } else if is_picture {
            self.pictures.push(page);
        }
        if doubts::has_formulas(&drawing.glyphs) {
            self.with_formulas.push(page);
        } else if doubts::is_garbled(&drawing.glyphs) {
            self.garbled.push(page);
        }
        if self.too_complex.len() > MAX_COMPLEX_PAGES { Err(too_complex_error()) } else { Ok(()) }
    }

    /// Adds the problems to the document as omissions, or fails if no reliable text was read.
    pub(super) fn report(self, pdf: &Pdf, document: &mut Document) -> Result<()> {
        let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id()).unwrap_or_default();
        let found = pdf.pages().len();
        let declared = catalog.get::<Dict<'_>>("Pages").and_then(|tree| tree.get::<u32>("Count"));
        let missing = (declared.unwrap_or(0) as usize).saturating_sub(found);
        let is_damaged = self.is_truncated || missing > 0 || !self.damaged.is_empty();
        if found == 0 {
            return Err(self.no_pages_error());
        }
        if !self.has_text || (self.is_truncated && !self.has_intact_text) {
            return Err(if self.is_truncated {
                Unreadable::damaged(TRUNCATED)
            } else if is_damaged {
                Unreadable::damaged("the content of its pages is lost")
            } else if !self.too_complex.is_empty() {
                too_complex_error()
            } else {
                Unreadable::Scanned
            });
        }

        if self.is_truncated || missing > 0 {
            document.flaw = Some(Flaw::Damaged);
        } else if self.pictures.len() * 5 >= found * 4 {
            document.flaw = Some(Flaw::Scanned);
        }
        let omissions = &mut document.omissions;
        if self.is_truncated {
            omissions
                .push(format!("{TRUNCATED}, so some text may be missing too; restore the file"));
        }
        if missing > 0 {
            omissions.push(format!(
                "only {found} of its {} pages are found, so page numbers may be too low; \
                 restore the file",
                found + missing
            ));
        }
        let unmapped = format!(
            "{} of the characters are left out, since their fonts have no Unicode mapping; \
             run OCR if they matter",
            self.unmapped_glyphs
        );
        for (pages, problem) in [
            (&self.damaged, "damaged, so text is missing or wrong; restore the file"),
            (&self.pictures, "pictures with little or no text; run OCR to search them"),
            (&self.unmapped, &unmapped),
            (&self.too_complex, "too many shapes, so only the text drawn first is read"),
            (
                &self.garbled,
                "the text does not read as words, so a font may have a wrong Unicode \
                 mapping; compare it with the page, and run OCR if it differs",
            ),
            (
                &self.with_formulas,
                "formulas are read in fragments, without their fraction bars; check them on the page",
            ),
        ] {
            if !pages.is_empty() {
                omissions.push(format!("{}: {problem}", format_pages(pages)));
            }
        }
        let names = catalog.get::<Dict<'_>>("Names").unwrap_or_default();
        let attached = names.get::<Dict<'_>>("EmbeddedFiles").unwrap_or_default();
        let first_name = attached.get::<hayro_syntax::object::Array<'_>>("Names");
        if attached.contains_key("Kids")
            || first_name.is_some_and(|entries| entries.raw_iter().count() > 0)
        {
            omissions.push("the files attached to it are not read; save them beside it".into());
        }
        if catalog.get::<bool>("NeedsRendering") == Some(true) {
            omissions.push("its XFA form is not read; print it to a PDF".into());
        }
        Ok(())
    }
}

fn too_complex_error() -> Unreadable {
    Unreadable::TooLarge("its pages draw too many shapes".into())
}

/// Formats a list of pages, as in `pages 2, 5-7`.
fn format_pages(pages: &[u32]) -> String {
    const MAX_RANGES: usize = 12;
    let mut ranges = pages.chunk_by(|page, next| page + 1 == *next);
    let shown = ranges.by_ref().take(MAX_RANGES).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    let shown = shown.collect::<Vec<_>>().join(", ");
    match ranges.map(<[u32]>::len).sum() {
        0 if pages.len() == 1 => format!("page {shown}"),
        0 => format!("pages {shown}"),
        more => format!("pages {shown} and {more} more"),
    }
}
