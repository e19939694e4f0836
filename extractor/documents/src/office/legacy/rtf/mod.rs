//! Extracts the text of Rich Text Format files.
//!
//! `lexer` yields tokens, and `reader` interprets them with the state of the current `group` and
//! the code pages of the `fonts`.

mod fonts;
mod group;
mod lexer;
mod reader;

use lexer::Lexer;
use reader::RtfReader;
use xerj_input::{Input, Result};

use super::MAX_FILE_BYTES;
use crate::{Document, DocumentFormat};

pub(super) const RTF: DocumentFormat = DocumentFormat { name: "rtf", matches, read };

/// A file with another extension, such as a template, is source code.
fn matches(input: &Input<'_>) -> bool {
    trim_preamble(input.head()).starts_with(b"{\\rtf")
        && (input.has_extension(&["rtf"]) || input.has_ambiguous_extension())
}

fn read(input: &Input<'_>, document: &mut Document) -> Result<()> {
    let bytes = input.read_all(MAX_FILE_BYTES)?;
    let mut reader = RtfReader::default();
    for (count, token) in Lexer(trim_preamble(&bytes)).enumerate() {
        if count.is_multiple_of(1 << 20) {
            input.report_progress();
        }
        reader.read(token)?;
    }
    reader.finish(document)
}

fn trim_preamble(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start()
}
