//! Detects the old and the encrypted Office files that cannot be read, to tell the user what to do.

use xerj_input::{ContainerKind, Input, Result, Unreadable};

use crate::{Document, DocumentFormat};

pub(crate) const LEGACY: DocumentFormat = DocumentFormat { name: "ole", matches, read };

fn matches(input: &Input<'_>) -> bool {
    matches!(input.kind(), Some(ContainerKind::Doc | ContainerKind::Ppt | ContainerKind::Encrypted))
}

fn read(input: &Input<'_>, _: &mut Document) -> Result<()> {
    Err(match input.kind() {
        Some(ContainerKind::Doc) => Unreadable::Legacy("DOCX"),
        Some(ContainerKind::Ppt) => Unreadable::Legacy("PPTX"),
        _ => Unreadable::Encrypted,
    })
}
