//! One message: its headers, its body, and then its attachments.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Message, MessageParser, MessagePart, MimeHeaders, PartType};
use xerj_input::{Input, Result, Unreadable};

use super::sniff::{is_envelope, without_mark};
use super::{MAX_ATTACHMENTS, Nesting, attachment, headers};
use crate::document::one_line;
use crate::{Document, html};

/// Of messages within messages.
const MAX_DEPTH: u8 = 8;

/// The parser nests messages as deep as they go, and frees them by recursion.
const MAX_PARTS: usize = 5000;

/// `file` is the input that holds `bytes`.
pub(super) fn read(
    bytes: &[u8],
    file: &Input<'_>,
    nesting: Nesting<'_>,
    document: &mut Document,
) -> Result<()> {
    let bytes = without_mark(bytes);
    let lines = || bytes.split_inclusive(|byte| *byte == b'\n');
    let is_type = |line: &&[u8]| {
        line.get(..12).is_some_and(|start| start.eq_ignore_ascii_case(b"content-type"))
    };
    if lines().filter(is_type).count() > MAX_PARTS {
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
    if nesting.depth > MAX_DEPTH {
        return Err(Unreadable::TooLarge(format!("messages are read {MAX_DEPTH} deep")));
    }
    if message.parts.first().is_some_and(is_encrypted) {
        return Err(Unreadable::Encrypted);
    }
    headers::write(message, document)?;
    let parts = |ids: &[u32]| ids.iter().filter_map(|id| message.part(*id)).collect::<Vec<_>>();
    let attachments = parts(&message.attachments);
    let names: Vec<_> = attachments.iter().filter_map(|part| part.attachment_name()).collect();
    if !names.is_empty() {
        document.line(&format!("Attachments: {}", names.join(", ").replace(['\r', '\n'], " ")))?;
    }

    let has_words =
        |part: &&MessagePart<'_>| part.is_text() && !part.contents().trim_ascii().is_empty();
    let plain = parts(&message.text_body);
    let body = if plain.iter().any(has_words) { plain } else { parts(&message.html_body) };
    for part in body.into_iter().filter(has_words) {
        write_text(&text(part, message), part, document)?;
    }
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        let omission = "a part of it is cut short or badly encoded, so text may be missing";
        document.omissions.push(omission.to_owned());
    }

    let inner = Nesting { depth: nesting.depth + 1, ..nesting };
    for (number, part) in (1..).zip(attachments).filter(|(_, part)| !is_decoration(part)) {
        let Some(left) = nesting.attachments_left.get().checked_sub(1) else {
            document.omissions.push(format!("only {MAX_ATTACHMENTS} attachments are read"));
            break;
        };
        nesting.attachments_left.set(left);
        file.show_progress();
        let name = name(part, number);
        attachment::write_part(&name, document, |document| match &part.body {
            PartType::Message(message) => write(message, file, inner, document),
            PartType::Text(_) | PartType::Html(_) if part.attachment_name().is_none() => {
                write_text(&text(part, message), part, document)
            }
            _ => attachment::read(&file.nested(&name, &content(part, message))?, inner, document),
        })?;
    }
    Ok(())
}

fn write_text(text: &str, part: &MessagePart<'_>, document: &mut Document) -> Result<()> {
    if part.is_content_type("text", "html") {
        html::flow(text, document)
    } else {
        attachment::write_text(text, document)
    }
}

fn name(part: &MessagePart<'_>, number: u32) -> String {
    let subject = || part.message().filter(|message| !message.parts.is_empty())?.subject();
    let name = part.attachment_name().or_else(subject).unwrap_or_default();
    match one_line(name) {
        name if name.is_empty() => format!("attachment {number}"),
        name => name[name.ceil_char_boundary(name.len().saturating_sub(255))..].to_owned(),
    }
}

fn is_encrypted(part: &MessagePart<'_>) -> bool {
    let smime_type = part.content_type().and_then(|kind| kind.attribute("smime-type"));
    part.is_content_type("multipart", "encrypted")
        || smime_type.is_some_and(|kind| kind.to_ascii_lowercase().ends_with("enveloped-data"))
}

/// Whether nobody expects words from it: a logo, a signature, a saved page's styles.
fn is_decoration(part: &MessagePart<'_>) -> bool {
    part.content_type().is_some_and(|kind| {
        let subtype = kind.subtype().unwrap_or_default();
        matches!(kind.ctype(), "image" | "audio" | "video" | "font")
            || subtype.ends_with("-signature")
            || (subtype == "css" && part.attachment_name().is_none())
    })
}

/// The parser trusts the declared charset and takes UTF-8 where there is none. Both are often wrong.
fn text<'a>(part: &'a MessagePart<'_>, message: &'a Message<'_>) -> Cow<'a, str> {
    let parsed = part.text_contents().unwrap_or_default();
    if parsed.is_ascii() && !part.is_encoding_problem {
        return parsed.into();
    }
    let bytes = sent_bytes(part, message);
    let is_utf8 = !bytes.is_ascii() && str::from_utf8(&bytes).is_ok();
    if !is_utf8 && !part.is_encoding_problem && !parsed.contains(char::REPLACEMENT_CHARACTER) {
        return parsed.into();
    }
    let decode = if part.is_text_html() { html::decode } else { xerj_input::decode };
    decode(&bytes).map_or(parsed.into(), Cow::Owned)
}

/// An attachment's bytes, in UTF-8 if the message gives their charset.
fn content<'a>(part: &'a MessagePart<'_>, message: &'a Message<'_>) -> Cow<'a, [u8]> {
    let has_charset = part.content_type().is_some_and(|kind| kind.has_attribute("charset"));
    if !part.is_text() {
        return part.contents().into();
    }
    let bytes = sent_bytes(part, message);
    if has_charset && xerj_input::is_text(&bytes) && !bytes.contains(&0) {
        text(part, message).into_owned().into_bytes().into()
    } else {
        bytes
    }
}

/// A part without its transfer encoding, and in whatever charset it has.
fn sent_bytes<'a>(part: &MessagePart<'_>, message: &'a Message<'_>) -> Cow<'a, [u8]> {
    let span = part.offset_body as usize..part.offset_end as usize;
    let written = message.raw_message.get(span).unwrap_or_default();
    let decoded = match part.content_transfer_encoding().map(str::to_ascii_lowercase).as_deref() {
        Some("base64") => base64_decode(written),
        Some("quoted-printable") => quoted_printable_decode(written),
        _ => None,
    };
    decoded.map_or(written.into(), Cow::Owned)
}
