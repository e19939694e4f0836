//! Defines the interface that each document format implements.

use xerj_input::{Input, Result};

use crate::document::Document;

/// A document format, with the functions that detect and read it.
pub struct DocumentFormat {
    /// The value of the `ax_format` field for files in this format.
    pub name: &'static str,
    /// Returns whether an input has this format. It is called for every file, so it checks the name
    /// and the first bytes before anything costly. It also accepts a damaged or encrypted file with
    /// the format's extension, so that `read` can report the reason.
    pub(crate) matches: fn(&Input<'_>) -> bool,
    /// Appends the input's text to a document.
    pub(crate) read: fn(&Input<'_>, &mut Document) -> Result<()>,
}

impl DocumentFormat {
    /// Returns whether files in this format only hold other files. The flaw of such a document
    /// means that some of them were not read, and its omissions say why.
    pub fn is_archive(&self) -> bool {
        self.name == crate::archive::ZIP.name
    }

    /// Extracts the text of an input that was detected as having this format.
    pub fn read(&self, input: &Input<'_>) -> Result<Document> {
        let mut document = Document::default();
        (self.read)(input, &mut document)?;
        Ok(document)
    }
}
