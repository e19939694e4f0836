//! Office files that are not read, and are listed with what to do about it.

use xerj_input::{Input, Kind, Result, Unreadable};

use crate::{Document, Format};

pub(crate) const LEGACY: Format = Format { name: "ole", claims, read };

fn claims(input: &Input<'_>) -> bool {
    matches!(input.kind(), Some(Kind::Doc | Kind::Ppt | Kind::Encrypted))
}

fn read(input: &Input<'_>, _: &mut Document) -> Result<()> {
    Err(match input.kind() {
        Some(Kind::Doc) => Unreadable::Legacy("DOCX"),
        Some(Kind::Ppt) => Unreadable::Legacy("PPTX"),
        _ => Unreadable::Encrypted,
    })
}
