//! Recognises documents in formats that are not read, so that they are reported with a remedy
//! instead of being skipped as binary files.

use xerj_input::{Input, OLE_SIGNATURE, Unreadable, ZIP_SIGNATURE};

use crate::DocumentFormat;

pub(crate) const FORMAT: DocumentFormat = DocumentFormat {
    name: "unsupported",
    matches: |input| detect(input).is_some(),
    read: |input, _| {
        let reason = detect(input).map(|format| {
            format!("{} files are not read; export it as {}", format.name, format.alternative)
        });
        Err(Unreadable::Unsupported(reason.unwrap_or_default()))
    },
};

struct UnsupportedFormat {
    name: &'static str,
    extensions: &'static [&'static str],
    /// The first bytes, which tell the format from others that use the same extension.
    signature: &'static [u8],
    alternative: &'static str,
}

const FORMATS: &[UnsupportedFormat] = &[
    unsupported("Pages", &["pages"], ZIP_SIGNATURE, "DOCX"),
    unsupported("Numbers", &["numbers"], ZIP_SIGNATURE, "XLSX"),
    unsupported("Keynote", &["key"], ZIP_SIGNATURE, "PPTX"),
    unsupported("XPS", &["xps", "oxps"], ZIP_SIGNATURE, "PDF"),
    unsupported("Publisher", &["pub"], OLE_SIGNATURE, "PDF"),
    unsupported("Works", &["wps"], OLE_SIGNATURE, "DOCX"),
    unsupported("Hangul", &["hwp"], OLE_SIGNATURE, "DOCX"),
    unsupported("WordPerfect", &["wpd", "wp", "doc"], b"\xFFWPC", "DOCX"),
    unsupported("OneNote", &["one"], b"\xE4\x52\x5C\x7B", "DOCX"),
    unsupported("Outlook data", &["pst", "ost"], b"!BDN", "MSG or mbox"),
    unsupported("DjVu", &["djvu", "djv"], b"AT&TFORM", "PDF"),
];

const fn unsupported(
    name: &'static str,
    extensions: &'static [&'static str],
    signature: &'static [u8],
    alternative: &'static str,
) -> UnsupportedFormat {
    UnsupportedFormat { name, extensions, signature, alternative }
}

fn detect(input: &Input<'_>) -> Option<&'static UnsupportedFormat> {
    FORMATS.iter().find(|format| {
        input.head().starts_with(format.signature)
            && input.has_extension(format.extensions)
            && input.kind().is_none()
    })
}
