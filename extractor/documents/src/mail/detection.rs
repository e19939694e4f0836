//! Distinguishes email from the many other files that start with `Name: value` lines.

use xerj_input::Input;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MailKind {
    Message,
    Mailbox,
}

/// Returns whether the input is a message or a mailbox, or `None` if it is neither. Patches are
/// treated as source code rather than mail.
pub(super) fn kind(input: &Input<'_>) -> Option<MailKind> {
    let is_message = input.has_extension(&["eml", "mht", "mhtml"]);
    let is_named = is_message || input.has_extension(&["mbox", "mbx"]);
    // A maildir names its files by the time, the process and the host.
    let is_in_maildir = || input.name().bytes().take_while(u8::is_ascii_digit).count() >= 9;
    let may_be_mail = is_named
        || input.has_ambiguous_extension()
        || input.has_extension(&["mail", "email", "msg"])
        || is_in_maildir();
    if !may_be_mail {
        return None;
    }
    let head = trim_preamble(input.head());
    let envelope =
        head.split_inclusive(|byte| *byte == b'\n').next().filter(|line| is_envelope(line));
    let fields = HeaderFields::parse(&head[envelope.map_or(0, <[u8]>::len)..]);
    let is_mail = if is_named {
        ["from", "to", "subject", "received", "content-type"].iter().any(|name| fields.has(name))
    } else {
        fields.look_like_mail()
    };
    // `git format-patch` always writes this date.
    let is_from_git = envelope.is_some_and(|line| contains(line, b" Mon Sep 17 00:00:00 2001"));
    if !is_mail || is_from_git || (!is_message && is_patch(head, &fields)) {
        return None;
    }
    Some(if envelope.is_some() && !is_message { MailKind::Mailbox } else { MailKind::Message })
}

/// Strips the byte order mark that editors put before the first header, and the empty lines that
/// scripts put there.
pub(super) fn trim_preamble(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start()
}

/// Returns whether a line is the `From sender date` envelope that starts a message in a mailbox,
/// rather than a sentence that starts with "From".
pub(super) fn is_envelope(line: &[u8]) -> bool {
    let is_time = |word: &[u8]| matches!(word, [b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'5', ..]);
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    let words = || line.split(u8::is_ascii_whitespace);
    line.starts_with(b"From ") && words().any(is_time) && words().any(is_year)
}

fn is_patch(head: &[u8], fields: &HeaderFields<'_>) -> bool {
    fields
        .value("subject")
        .is_some_and(|subject| subject.starts_with(b"[") && contains(subject, b"PATCH"))
        || contains(head, b"\ndiff --git ")
        || (contains(head, b"\n+++ ") && contains(head, b"\n@@ -"))
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(bytes, part).is_some()
}

/// The headers at the start of a file, each with the first line of its value.
struct HeaderFields<'a>(Vec<(&'a [u8], &'a [u8])>);

impl<'a> HeaderFields<'a> {
    fn parse(head: &'a [u8]) -> Self {
        let is_name = |name: &[u8]| name.iter().all(u8::is_ascii_graphic);
        let fields = head
            .split(|byte| *byte == b'\n')
            .filter(|line| !matches!(line, [b' ' | b'\t', ..]))
            .map_while(|line| line.split_at_checked(memchr::memchr(b':', line)?))
            .take_while(|(name, _)| is_name(name))
            .map(|(name, value)| (name, value[1..].trim_ascii()));
        Self(fields.collect())
    }

    fn value(&self, name: &str) -> Option<&'a [u8]> {
        let field =
            self.0.iter().find(|(field_name, _)| field_name.eq_ignore_ascii_case(name.as_bytes()));
        field.map(|(_, value)| *value)
    }

    fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    fn look_like_mail(&self) -> bool {
        let has_any = |names: &[&str]| names.iter().any(|name| self.has(name));
        // The signatures that servers add can push `From` beyond the bytes that are examined.
        let was_delivered = self.has("received")
            && has_any(&[
                "from",
                "return-path",
                "delivered-to",
                "authentication-results",
                "arc-seal",
            ]);
        let was_composed = self.has("from") && has_any(&["message-id", "mime-version"]);
        let is_addressed = self.value("from").is_some_and(|from| from.contains(&b'@'))
            && ["to", "subject"].iter().all(|name| self.has(name));
        let is_multipart = self.has("mime-version")
            && self.value("content-type").is_some_and(|kind| kind.starts_with(b"multipart/"));
        // A file with template placeholders in these headers is source code.
        let has_placeholders = ["from", "to", "date", "subject"]
            .iter()
            .filter_map(|name| self.value(name))
            .any(|value| {
                ["{{", "{%", "${", "<%"].iter().any(|mark| contains(value, mark.as_bytes()))
            });
        was_delivered || (!has_placeholders && (was_composed || is_addressed || is_multipart))
    }
}
