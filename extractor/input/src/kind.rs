//! Tells what a ZIP or OLE file holds, by its content.

use crate::{Input, Package, Result, is_text, ole};

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

/// A format that is a ZIP or OLE file. Each includes its templates and its variants with macros.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Word.
    Docx,
    /// PowerPoint.
    Pptx,
    /// Excel.
    Xlsx,
    /// Excel, with binary parts.
    Xlsb,
    /// OpenDocument text.
    Odt,
    /// OpenDocument presentation.
    Odp,
    /// OpenDocument spreadsheet.
    Ods,
    /// A book.
    Epub,
    /// Word before 2007.
    Doc,
    /// PowerPoint before 2007.
    Ppt,
    /// Excel before 2007.
    Xls,
    /// DOCX, PPTX or XLSX under a password, which hides which it is.
    Encrypted,
}

impl Kind {
    /// Whether an input is of this kind, or has one of these extensions and is damaged.
    pub fn claims(self, input: &Input<'_>, extensions: &[&str]) -> bool {
        if let Some(kind) = input.kind() {
            return kind == self;
        }
        // Office's lock files and macOS's resource forks are named after the file they belong to.
        input.has_extension(extensions)
            && !["~$", "._"].iter().any(|prefix| input.name().starts_with(prefix))
            && (input.head().starts_with(ZIP_SIGNATURE) || !is_text(input.head()))
    }

    pub(crate) fn of(input: &Input<'_>) -> Option<Self> {
        if input.head().starts_with(ZIP_SIGNATURE) {
            Self::of_package(input).ok()?
        } else if input.head().starts_with(ole::SIGNATURE) {
            Self::of_streams(&ole::top_names(input).ok()?)
        } else {
            None
        }
    }

    fn of_package(input: &Input<'_>) -> Result<Option<Self>> {
        let mut package = Package::open(input)?;
        if package.has("mimetype") {
            let media_type = package.whole("mimetype", 1 << 10)?;
            let media_type = String::from_utf8_lossy(media_type.trim_ascii());
            let open_document = media_type.strip_prefix("application/vnd.oasis.opendocument.");
            return Ok(match open_document.and_then(|name| name.split('-').next()) {
                Some("text") => Some(Self::Odt),
                Some("presentation") => Some(Self::Odp),
                Some("spreadsheet") => Some(Self::Ods),
                _ => (media_type == "application/epub+zip").then_some(Self::Epub),
            });
        }
        let main = package.main_part()?;
        if main.ends_with(".bin") {
            return Ok(Some(Self::Xlsb));
        }
        Ok(match package.xml(&main)?.root()?.name() {
            "document" => Some(Self::Docx),
            "presentation" => Some(Self::Pptx),
            "workbook" => Some(Self::Xlsx),
            _ => None,
        })
    }

    fn of_streams(names: &[String]) -> Option<Self> {
        let signs = [
            ("EncryptedPackage", Self::Encrypted),
            ("WordDocument", Self::Doc),
            ("PowerPoint Document", Self::Ppt),
            ("Workbook", Self::Xls),
            ("Book", Self::Xls),
        ];
        let has = |sign: &str| names.iter().any(|name| name.eq_ignore_ascii_case(sign));
        signs.into_iter().find(|(sign, _)| has(sign)).map(|(_, kind)| kind)
    }
}
