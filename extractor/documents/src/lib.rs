//! Reads the text of documents, with the places that a person can turn to.
//!
//! [`detect`] tells the [`Format`] of an input by its content. Each format is one module, which
//! writes lines, headings and places into a [`Document`].

mod document;
mod epub;
mod html;
mod mail;
mod notebook;
mod office;
mod pdf;

pub use document::{Code, Document, Flaw, Heading, Place};
use xerj_input::{Input, Result};

/// The first that claims an input reads it.
const FORMATS: &[Format] = &[
    pdf::FORMAT,
    epub::FORMAT,
    html::FORMAT,
    mail::MESSAGE,
    mail::MAILBOX,
    notebook::FORMAT,
    office::DOCX,
    office::PPTX,
    office::ODT,
    office::ODP,
    office::LEGACY,
];

/// One kind of document.
pub struct Format {
    /// `ax_format`.
    pub name: &'static str,
    /// Asked of every file, so it looks at the head and the name before anything else. It also
    /// claims a damaged or encrypted file that is named as its own, to give the reason.
    claims: fn(&Input<'_>) -> bool,
    read: fn(&Input<'_>, &mut Document) -> Result<()>,
}

/// `None` for what is no document.
pub fn detect(input: &Input<'_>) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.claims)(input))
}

impl Format {
    /// Reads an input that this format claims.
    pub fn read(&self, input: &Input<'_>) -> Result<Document> {
        let mut document = Document::default();
        (self.read)(input, &mut document)?;
        Ok(document)
    }
}
