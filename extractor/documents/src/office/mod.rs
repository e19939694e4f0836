//! Extracts the text of Word, PowerPoint and OpenDocument files, which are ZIP files of XML parts.
//!
//! `docx`, `pptx` and `open_document` each collect paragraphs into a `Flow`, which then writes them
//! to the document. `drawing` reads the markup that slides, charts and diagrams share, and `legacy`
//! reports the older formats that are not read.

mod chart;
mod docx;
mod drawing;
mod flow;
mod legacy;
mod open_document;
mod pptx;
mod title;

pub(crate) use docx::DOCX;
pub(crate) use legacy::LEGACY;
pub(crate) use open_document::{ODP, ODT};
pub(crate) use pptx::PPTX;
use xerj_input::{Result, Unreadable};

use crate::Document;

/// Recovers from damage to a secondary part, such as the footnotes. The damage is reported, and the
/// part is treated as empty.
fn recover_from_damage<T: Default>(
    result: Result<T>,
    part_description: &str,
    document: &mut Document,
) -> Result<T> {
    match result {
        Err(reason @ Unreadable::Damaged(_)) => {
            document.flaw = Some(crate::Flaw::Damaged);
            omit(format!("{part_description} could not be read, as {reason}"), document);
            Ok(T::default())
        }
        result => result,
    }
}

fn omit_embedded_files(document: &mut Document) {
    omit(
        "the objects embedded in it are not read; save them as files of their own".into(),
        document,
    );
}

fn omit_pictures(document: &mut Document) {
    document.flaw.get_or_insert(crate::Flaw::Scanned);
    omit(Unreadable::Scanned.to_string(), document);
}

/// Records why something is left out, unless the reason is already listed or the list is full.
fn omit(reason: String, document: &mut Document) {
    const MAX_OMISSIONS: usize = 20;
    if document.omissions.len() < MAX_OMISSIONS && !document.omissions.contains(&reason) {
        document.omissions.push(reason);
    }
}
