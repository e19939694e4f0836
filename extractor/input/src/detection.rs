//! Detects the format of a ZIP or OLE file from its content.

use cfb::CompoundFile;

use crate::{ContainerKind, Input, Package, Result, is_text};

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

/// The start of an OLE compound file, which Office used before 2007 and still uses for encryption.
const OLE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// The top-level streams that identify an OLE file, in order of precedence.
const OLE_STREAMS: [(&str, ContainerKind); 5] = [
    ("EncryptedPackage", ContainerKind::Encrypted),
    ("WordDocument", ContainerKind::Doc),
    ("PowerPoint Document", ContainerKind::Ppt),
    ("Workbook", ContainerKind::Xls),
    ("Book", ContainerKind::Xls),
];

impl Input<'_> {
    /// Returns the format of a ZIP or OLE file, or `None` for any other file. The result is cached.
    pub fn kind(&self) -> Option<ContainerKind> {
        *self.kind.get_or_init(|| {
            if self.head().starts_with(ZIP_SIGNATURE) {
                package_kind(self).ok()?
            } else if self.head().starts_with(OLE_SIGNATURE) {
                ole_kind(self).unwrap_or_else(|_| damaged_ole_kind(self))
            } else {
                None
            }
        })
    }
}

impl ContainerKind {
    /// Returns whether `input` has this format, or is a damaged file with one of these extensions.
    pub fn matches(self, input: &Input<'_>, extensions: &[&str]) -> bool {
        if let Some(kind) = input.kind() {
            return kind == self;
        }
        // Office's lock files and macOS's resource forks are named after the file they belong to.
        input.has_extension(extensions)
            && !["~$", "._"].iter().any(|prefix| input.name().starts_with(prefix))
            && (input.head().starts_with(ZIP_SIGNATURE) || !is_text(input.head()))
    }
}

fn package_kind(input: &Input<'_>) -> Result<Option<ContainerKind>> {
    let mut package = Package::open(input)?;
    if package.has("mimetype") {
        let media_type = package.read_part("mimetype", 1 << 10)?;
        let media_type = String::from_utf8_lossy(media_type.trim_ascii());
        let open_document = media_type.strip_prefix("application/vnd.oasis.opendocument.");
        return Ok(match open_document.and_then(|name| name.split('-').next()) {
            Some("text") => Some(ContainerKind::Odt),
            Some("presentation") => Some(ContainerKind::Odp),
            Some("spreadsheet") => Some(ContainerKind::Ods),
            _ => (media_type == "application/epub+zip").then_some(ContainerKind::Epub),
        });
    }
    let main_part = package.main_part()?;
    if main_part.ends_with(".bin") {
        return Ok(Some(ContainerKind::Xlsb));
    }
    Ok(match package.xml(&main_part)?.root()?.name() {
        "document" => Some(ContainerKind::Docx),
        "presentation" => Some(ContainerKind::Pptx),
        "workbook" => Some(ContainerKind::Xlsx),
        _ => None,
    })
}

/// Only top-level streams count, because deeper ones belong to embedded objects.
fn ole_kind(input: &Input<'_>) -> Result<Option<ContainerKind>> {
    let file = CompoundFile::open(input.seekable()?)?;
    let has_stream =
        |name: &str| file.read_root_storage().any(|entry| entry.name().eq_ignore_ascii_case(name));
    Ok(OLE_STREAMS.into_iter().find(|(name, _)| has_stream(name)).map(|(_, kind)| kind))
}

/// `cfb` rejects a truncated or inconsistent file, so the extension has to identify it. Otherwise a
/// damaged document would be skipped as an ordinary binary file.
fn damaged_ole_kind(input: &Input<'_>) -> Option<ContainerKind> {
    if input.has_extension(&["doc", "dot"]) {
        Some(ContainerKind::Doc)
    } else if input.has_extension(&["ppt", "pps", "pot"]) {
        Some(ContainerKind::Ppt)
    } else {
        input.has_extension(&["xls", "xlt"]).then_some(ContainerKind::Xls)
    }
}
