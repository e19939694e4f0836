//! Extracts the text of PDFs, office files, web pages, books, email, notebooks and archives.
//!
//! [`detect`] finds the [`DocumentFormat`] of an input from its content, and
//! [`DocumentFormat::read`] returns a [`Document`]. A document is plain text, with the [`Heading`]s
//! in it and the [`Place`] of each line, such as its page or slide, so that a search result can
//! cite where to look. Each format is one module.

mod archive;
mod document;
mod epub;
#[doc(hidden)]
pub mod fixtures;
mod format;
mod html;
mod inline;
mod mail;
mod math;
mod notebook;
mod office;
mod pdf;
mod tree;
mod unsupported;

pub use archive::{has_archive_name, is_zip};
pub use document::{CodeBlock, Document, Flaw, Heading, Place};
pub use format::DocumentFormat;
use xerj_input::Input;

/// The formats in the order in which they are tried, followed by the older formats of Office. The
/// first that matches an input reads it.
const FORMATS: &[DocumentFormat] = &[
    pdf::FORMAT,
    epub::FORMAT,
    html::FORMAT,
    mail::MESSAGE,
    mail::MAILBOX,
    mail::OUTLOOK,
    notebook::FORMAT,
    office::DOCX,
    office::PPTX,
    office::ODT,
    office::ODP,
    archive::ZIP,
    unsupported::FORMAT,
];

/// Returns the format of `input`, or `None` if it is not a document.
pub fn detect(input: &Input<'_>) -> Option<&'static DocumentFormat> {
    FORMATS.iter().chain(&office::LEGACY).find(|format| (format.matches)(input))
}
