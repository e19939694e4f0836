//! Extracts the text of Outlook's MSG files: the `headers`, the body and then the attachments.

mod headers;
mod properties;

use std::cell::RefCell;

use cfb::CompoundFile;
use properties::{FIXED_PROPERTIES, Properties};
use xerj_input::{Input, OLE_SIGNATURE, Result, Unreadable};

use super::{Nesting, attachment};
use crate::{Document, html};

const MESSAGE_CLASS: u16 = 0x001A;
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const ATTACHMENT_DATA: u16 = 0x3701;
const ATTACHMENT_MEDIA_TYPE: u16 = 0x370E;

/// The long file name, the short file name and the displayed name.
const ATTACHMENT_NAME: &[u16] = &[0x3707, 0x3704, 0x3001];

/// The extensions of attachments that have no text worth reporting.
const MEDIA_EXTENSIONS: &[&str] = &["png", "jpg", "jpeg", "gif", "bmp", "emz", "wmz", "wav", "mp3"];

pub(super) fn matches(input: &Input<'_>) -> bool {
    let has_properties = || {
        let container = input.seekable().ok().and_then(|bytes| CompoundFile::open(bytes).ok());
        container.is_some_and(|container| container.is_stream(FIXED_PROPERTIES))
    };
    input.head().starts_with(OLE_SIGNATURE)
        && input.kind().is_none()
        && (input.has_extension(&["msg", "oft"]) || has_properties())
}

pub(super) fn read(input: &Input<'_>, nesting: Nesting<'_>, document: &mut Document) -> Result<()> {
    let container = CompoundFile::open(input.seekable()?)?;
    if !container.is_stream(FIXED_PROPERTIES) {
        return Err(Unreadable::damaged("it holds no message"));
    }
    write(&Properties::root(&RefCell::new(container), nesting)?, input, nesting, document)
}

fn write(
    message: &Properties<'_, '_>,
    file: &Input<'_>,
    nesting: Nesting<'_>,
    document: &mut Document,
) -> Result<()> {
    let inner = nesting.enter()?;
    let class = message.text(&[MESSAGE_CLASS], document)?.to_ascii_lowercase();
    if class == "ipm.note.smime" {
        return Err(Unreadable::Encrypted);
    }
    headers::write(message, document)?;
    let attachments = message.children("__attach_version1.0_")?;
    let names = attachments.iter().map(|attached| attachment_name(attached, document));
    let names = names.collect::<Result<Vec<_>>>()?;
    let listed: Vec<_> = names.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    headers::write_header("Attachments", &listed.join(", "), document)?;
    write_body(message, file, document)?;
    let other_items = ["ipm.appointment", "ipm.schedule", "ipm.contact", "ipm.task"];
    if other_items.iter().any(|item| class.starts_with(item)) {
        let omission = "the fields of an appointment, a contact or a task are not read";
        document.omissions.push(omission.to_owned());
    }

    for (number, (attached, name)) in (1..).zip(attachments.iter().zip(&names)) {
        let media_type = attached.text(&[ATTACHMENT_MEDIA_TYPE], document)?;
        if is_media(name, &media_type) {
            continue;
        }
        if !nesting.take_attachment(document) {
            break;
        }
        let name = attachment::part_name(name, number);
        attachment::write_part(&name, document, |document| {
            if let Some(embedded) = attached.message(ATTACHMENT_DATA)? {
                return write(&embedded, file, inner, document);
            }
            let bytes = attached.binary(ATTACHMENT_DATA)?.ok_or_else(|| {
                Unreadable::Unsupported("it is a link or an object, which is not read".into())
            })?;
            // A signed message is stored whole as one attachment, in MIME.
            let is_mime = matches!(media_type.as_str(), "multipart/signed" | "message/rfc822");
            let file_name = if is_mime { "message.eml" } else { &name };
            attachment::read(&file.nested(file_name, &bytes)?, inner, document)
        })?;
    }
    Ok(())
}

/// Writes the plain body, or else the HTML body, or else the RTF body.
fn write_body(
    message: &Properties<'_, '_>,
    file: &Input<'_>,
    document: &mut Document,
) -> Result<()> {
    let plain = message.text(&[PLAIN_BODY], document)?;
    if !plain.is_empty() {
        return attachment::write_text(&plain, document);
    }
    let markup = message.text(&[HTML_BODY], document)?;
    if !markup.is_empty() {
        return html::write_paragraphs(&markup, document);
    }
    let Some(compressed) = message.binary(RTF_BODY)? else { return Ok(()) };
    let rtf = decompress_rtf(&compressed).unwrap_or_default();
    let body = file.nested("body.rtf", &rtf)?;
    match crate::detect(&body) {
        Some(format) => attachment::write_text(&format.read(&body)?.text, document),
        None => {
            document.omissions.push("its body is damaged, and is left out".to_owned());
            Ok(())
        }
    }
}

fn decompress_rtf(compressed: &[u8]) -> Option<Vec<u8>> {
    // The library trusts the size in the header, both to allocate and to slice.
    let (header, data) = compressed.split_first_chunk::<16>()?;
    let declared_size = u32::from_le_bytes(*header[4..].first_chunk()?) as usize;
    let max_ratio = if header[8..].starts_with(b"LZFu") { 9 } else { 1 };
    if declared_size > data.len() * max_ratio {
        return None;
    }
    // It returns a character for each byte.
    let text = compressed_rtf::decompress_rtf(compressed).ok()?;
    Some(text.chars().map(|letter| letter as u8).collect::<Vec<_>>())
        .filter(|rtf| rtf.starts_with(b"{\\rtf"))
}

fn attachment_name(attached: &Properties<'_, '_>, document: &mut Document) -> Result<String> {
    match attached.message(ATTACHMENT_DATA)? {
        Some(embedded) => embedded.text(headers::SUBJECT, document),
        None => attached.text(ATTACHMENT_NAME, document),
    }
}

fn is_media(name: &str, media_type: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["image/", "audio/", "video/"].iter().any(|kind| media_type.starts_with(kind))
        || MEDIA_EXTENSIONS.contains(&extension.to_ascii_lowercase().as_str())
}
