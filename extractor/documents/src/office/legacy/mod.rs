//! Extracts the text of the formats that Office used before 2007: DOC, PPT and RTF.
//!
//! `doc` and `rtf` collect their text in a `Story` for the body and one for each other part, such
//! as the footnotes. `ppt` arranges what the `office_oxide` crate has parsed.

mod doc;
mod ppt;
mod rtf;
mod story;
mod symbol_font;

use office_oxide::cfb::SummaryProperties;
use xerj_input::{ContainerKind, Unreadable};

use crate::DocumentFormat;
use crate::document::single_line;

/// The formats of this module. RTF is first, because many programs save it as `.doc`.
pub(crate) const LEGACY: [DocumentFormat; 4] = [rtf::RTF, doc::DOC, ppt::PPT, ENCRYPTED];

/// A DOCX, PPTX or XLSX file with a password, which is stored in the container of the old formats.
const ENCRYPTED: DocumentFormat = DocumentFormat {
    name: "ole",
    matches: |input| input.kind() == Some(ContainerKind::Encrypted),
    read: |_, _| Err(Unreadable::Encrypted),
};

/// The maximum size of a file, which is loaded into memory with its pictures.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Returns the title in a file's properties, unless it is the default of a template.
fn declared_title(properties: Option<&SummaryProperties>) -> Option<String> {
    let title = single_line(properties?.title.as_deref()?);
    let is_default =
        ["", "PowerPoint Presentation", "Slide 1", "No Slide Title"].contains(&&*title);
    (!is_default).then_some(title)
}
