//! Word, PowerPoint and OpenDocument files, which are ZIP files of XML parts.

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

/// Damage to a lesser part does not cost the rest. It is reported, and the part taken as empty.
fn unless_damaged<T: Default>(read: Result<T>, what: &str, document: &mut Document) -> Result<T> {
    match read {
        Err(reason @ Unreadable::Damaged(_)) => {
            document.flaw = Some(crate::Flaw::Damaged);
            omit(format!("{what} could not be read, as {reason}"), document);
            Ok(T::default())
        }
        read => read,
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

fn omit(reason: String, document: &mut Document) {
    const MAX_OMISSIONS: usize = 20;
    if document.omissions.len() < MAX_OMISSIONS && !document.omissions.contains(&reason) {
        document.omissions.push(reason);
    }
}
