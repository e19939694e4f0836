//! Writes one message: its headers, its body, and then its attachments.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};
use xerj_input::{Input, Result, Unreadable};

use super::detection::{is_envelope, trim_preamble};
use super::{Nesting, attachment, headers};
use crate::{Document, html};

/// The maximum number of MIME parts. The parser has no depth limit and frees nested messages
/// recursively, so this bounds its stack.
const MAX_PARTS: usize = 5000;

/// Parses and writes the message in `bytes`, which were read from `file`.
pub(super) fn read(
    bytes: &[u8],
    file: &Input<'_>,
    nesting: Nesting<'_>,
    document: &mut Document,
) -> Result<()> {
    let bytes = trim_preamble(bytes);
    let lines = || bytes.split_inclusive(|byte| *byte == b'\n');
    let is_content_type_header = |line: &&[u8]| {
        line.get(..12).is_some_and(|start| start.eq_ignore_ascii_case(b"content-type"))
    };
    if lines().filter(is_content_type_header).count() > MAX_PARTS {
        return Err(Unreadable::TooLarge(format!("it has over {MAX_PARTS} parts")));
    }
    let start = lines().next().filter(|line| is_envelope(line)).map_or(0, <[u8]>::len);
    let message = MessageParser::default().parse(&bytes[start..]);
    let message = message.ok_or_else(|| Unreadable::damaged("it has no headers"))?;
    write(&message, file, nesting, document)
}

fn write(
    message: &Message<'_>,
    file: &Input<'_>,
    nesting: Nesting<'_>,
    document: &mut Document,
) -> Result<()> {
    let inner = nesting.enter()?;
    if message.parts.first().is_some_and(is_encrypted) {
        return Err(Unreadable::Encrypted);
    }
    headers::write(message, document)?;
    let parts = |ids: &[u32]| ids.iter().filter_map(|id| message.part(*id)).collect::<Vec<_>>();
    let attachments = parts(&message.attachments);
    let names: Vec<_> = attachments.iter().filter_map(|part| part.attachment_name()).collect();
    if !names.is_empty() {
        document
            .push_line(&format!("Attachments: {}", names.join(", ").replace(['\r', '\n'], " ")))?;
    }

    let has_words =
        |part: &&MessagePart<'_>| part.is_text() && !part.contents().trim_ascii().is_empty();
    let plain = parts(&message.text_body);
    let body = if plain.iter().any(has_words) { plain } else { parts(&message.html_body) };
    for part in body.into_iter().filter(has_words) {
        write_text(part, message, document)?;
    }
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        let omission = "a part of it is cut short or badly encoded, so text may be missing";
        document.omissions.push(omission.to_owned());
    }

    for (number, part) in (1..).zip(attachments).filter(|(_, part)| !is_decoration(part)) {
        if !nesting.take_attachment(document) {
            break;
        }
        file.report_progress();
        let name = attachment_name(part, number);
        attachment::write_part(&name, document, |document| match &part.body {
            PartType::Message(message) => write(message, file, inner, document),
            PartType::Text(_) | PartType::Html(_) if part.attachment_name().is_none() => {
                write_text(part, message, document)
            }
            _ => {
                let bytes = attachment_bytes(part, message, document);
                attachment::read(&file.nested(&name, &bytes)?, inner, document)
            }
        })?;
    }
    Ok(())
}

fn write_text(
    part: &MessagePart<'_>,
    message: &Message<'_>,
    document: &mut Document,
) -> Result<()> {
    let text = part_text(part, message, document);
    if part.is_content_type("text", "html") {
        html::write_paragraphs(&text, document)
    } else {
        attachment::write_text(&text, document)
    }
}

/// Names an attachment after its file or its subject.
fn attachment_name(part: &MessagePart<'_>, number: u32) -> String {
    let subject = || part.message().filter(|message| !message.parts.is_empty())?.subject();
    let name = part.attachment_name().or_else(subject).unwrap_or_default();
    attachment::part_name(name, number)
}

fn is_encrypted(part: &MessagePart<'_>) -> bool {
    let smime_type = part.content_type().and_then(|kind| kind.attribute("smime-type"));
    part.is_content_type("multipart", "encrypted")
        || smime_type.is_some_and(|kind| kind.to_ascii_lowercase().ends_with("enveloped-data"))
}

/// Returns whether a part has no text worth reporting, such as a logo, a signature or a stylesheet.
fn is_decoration(part: &MessagePart<'_>) -> bool {
    part.content_type().is_some_and(|kind| {
        let subtype = kind.subtype().unwrap_or_default();
        matches!(kind.ctype(), "image" | "audio" | "video" | "font")
            || subtype.ends_with("-signature")
            || (subtype == "css" && part.attachment_name().is_none())
    })
}

/// Returns the text of a part. The parser trusts the declared charset and assumes UTF-8 if there is
/// none. Both are often wrong, and the part is then decoded like a file.
fn part_text<'a>(
    part: &'a MessagePart<'_>,
    message: &'a Message<'_>,
    document: &mut Document,
) -> Cow<'a, str> {
    let parsed = part.text_contents().unwrap_or_default();
    if parsed.is_ascii() && !part.is_encoding_problem {
        return parsed.into();
    }
    let bytes = transfer_decoded(part, message);
    let is_utf8 = !bytes.is_ascii() && str::from_utf8(&bytes).is_ok();
    if !is_utf8 && !part.is_encoding_problem && !parsed.contains(char::REPLACEMENT_CHARACTER) {
        return parsed.into();
    }
    document.decode(&bytes).map_or(parsed.into(), Cow::Owned)
}

/// Returns an attachment's bytes, converted to UTF-8 if the message declares their charset.
fn attachment_bytes<'a>(
    part: &'a MessagePart<'_>,
    message: &'a Message<'_>,
    document: &mut Document,
) -> Cow<'a, [u8]> {
    let has_charset = part.content_type().is_some_and(|kind| kind.has_attribute("charset"));
    if !part.is_text() {
        return part.contents().into();
    }
    let bytes = transfer_decoded(part, message);
    if has_charset && xerj_input::is_text(&bytes) && !bytes.contains(&0) {
        part_text(part, message, document).into_owned().into_bytes().into()
    } else {
        bytes
    }
}

/// Returns a part's bytes with the transfer encoding removed, but still in their original charset.
fn transfer_decoded<'a>(part: &MessagePart<'_>, message: &'a Message<'_>) -> Cow<'a, [u8]> {
    let span = part.offset_body as usize..part.offset_end as usize;
    let raw = message.raw_message.get(span).unwrap_or_default();
    let decoded = match part.content_transfer_encoding().map(str::to_ascii_lowercase).as_deref() {
        Some("base64") => base64_decode(raw),
        Some("quoted-printable") => quoted_printable_decode(raw),
        _ => None,
    };
    decoded.map_or(raw.into(), Cow::Owned)
}
