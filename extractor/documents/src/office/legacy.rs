//! Detects the old and the encrypted Office files that cannot be read, to tell the user what to do.

use xerj_input::{Input, Kind, Result, Unreadable};

use crate::{Document, DocumentFormat};

pub(crate) const LEGACY: DocumentFormat = DocumentFormat { name: "ole", matches, read };

fn matches(input: &Input<'_>) -> bool {
    matches!(input.kind(), Some(Kind::Doc | Kind::Ppt | Kind::Encrypted))
}

fn read(input: &Input<'_>, _: &mut Document) -> Result<()> {
    Err(match input.kind() {
        Some(Kind::Doc) => Unreadable::Legacy("DOCX"),
        Some(Kind::Ppt) => Unreadable::Legacy("PPTX"),
        _ => Unreadable::Encrypted,
    })
}
