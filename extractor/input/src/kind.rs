//! Lists the formats that are stored in a ZIP or OLE container.

/// The start of a ZIP file.
pub const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

/// The start of an OLE compound file, which Office used before 2007 and still uses for encryption.
pub const OLE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// The format of a ZIP or OLE file. Each variant also covers the format's templates and its
/// macro-enabled version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContainerKind {
    /// A Word document.
    Docx,
    /// A PowerPoint presentation.
    Pptx,
    /// An Excel workbook.
    Xlsx,
    /// An Excel workbook with binary parts.
    Xlsb,
    /// An OpenDocument text document.
    Odt,
    /// An OpenDocument presentation.
    Odp,
    /// An OpenDocument spreadsheet.
    Ods,
    /// An EPUB book.
    Epub,
    /// A Word document in the format used before 2007.
    Doc,
    /// A PowerPoint presentation in the format used before 2007.
    Ppt,
    /// An Excel workbook in the format used before 2007.
    Xls,
    /// A password-protected DOCX, PPTX or XLSX file. The encryption hides which of them it is.
    Encrypted,
}
