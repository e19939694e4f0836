//! Tells mail from the many other files that start with `Name: value` lines.

use xerj_input::Input;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Message,
    Mailbox,
}

pub(super) fn kind(input: &Input<'_>) -> Option<Kind> {
    let is_message = input.has_extension(&["eml", "mht", "mhtml"]);
    let is_named = is_message || input.has_extension(&["mbox", "mbx"]);
    // A maildir names its files by the time, the process and the host.
    let is_in_maildir = || input.name().bytes().take_while(u8::is_ascii_digit).count() >= 9;
    if !(is_named
        || input.has_vague_name()
        || input.has_extension(&["mail", "email", "msg"])
        || is_in_maildir())
    {
        return None;
    }
    let head = without_mark(input.head());
    let envelope = head.split_inclusive(|byte| *byte == b'\n').next().filter(|l| is_envelope(l));
    let fields = Fields::of(&head[envelope.map_or(0, <[u8]>::len)..]);
    let is_mail = match is_named {
        true => ["from", "to", "subject", "received", "content-type"].iter().any(|f| fields.has(f)),
        false => fields.are_of_mail(),
    };
    // `git format-patch` always writes this date.
    let is_from_git = envelope.is_some_and(|line| contains(line, b" Mon Sep 17 00:00:00 2001"));
    if !is_mail || is_from_git || (!is_message && is_patch(head, &fields)) {
        return None;
    }
    Some(if envelope.is_some() && !is_message { Kind::Mailbox } else { Kind::Message })
}

/// Editors put a byte order mark before the first header, and scripts an empty line.
pub(super) fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start()
}

/// Whether it is the `From sender date` that starts a message in a mailbox, and no sentence.
pub(super) fn is_envelope(line: &[u8]) -> bool {
    let is_time = |word: &[u8]| matches!(word, [b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'5', ..]);
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    let words = || line.split(u8::is_ascii_whitespace);
    line.starts_with(b"From ") && words().any(is_time) && words().any(is_year)
}

fn is_patch(head: &[u8], fields: &Fields<'_>) -> bool {
    fields.value("subject").is_some_and(|s| s.starts_with(b"[") && contains(s, b"PATCH"))
        || contains(head, b"\ndiff --git ")
        || (contains(head, b"\n+++ ") && contains(head, b"\n@@ -"))
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(bytes, part).is_some()
}

/// The headers at the start of a file, each with the first line of its value.
struct Fields<'a>(Vec<(&'a [u8], &'a [u8])>);

impl<'a> Fields<'a> {
    fn of(head: &'a [u8]) -> Self {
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
        let field = self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name.as_bytes()));
        field.map(|(_, value)| *value)
    }

    fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    fn are_of_mail(&self) -> bool {
        let any = |names: &[&str]| names.iter().any(|name| self.has(name));
        // The signatures that servers add can push `From` out of the head.
        let was_delivered = self.has("received")
            && any(&["from", "return-path", "delivered-to", "authentication-results", "arc-seal"]);
        let was_composed = self.has("from") && any(&["message-id", "mime-version"]);
        let is_addressed = self.value("from").is_some_and(|from| from.contains(&b'@'))
            && ["to", "subject"].iter().all(|name| self.has(name));
        let is_multipart = self.has("mime-version")
            && self.value("content-type").is_some_and(|kind| kind.starts_with(b"multipart/"));
        // A template has a placeholder there, and is source code.
        let has_blanks = ["from", "to", "date", "subject"]
            .iter()
            .filter_map(|name| self.value(name))
            .any(|value| {
                ["{{", "{%", "${", "<%"].iter().any(|mark| contains(value, mark.as_bytes()))
            });
        was_delivered || (!has_blanks && (was_composed || is_addressed || is_multipart))
    }
}
