//! Uses in text that no grammar has read, such as the body of a C macro.

use std::ops::Range;

use xerj_proto::uses::Role;

use super::notes::Name;
use super::{Lookup, Notes, Span};
use crate::visit::MAX_NAME_BYTES;

/// Whether a leaf's text may be a name, in any language.
pub(super) fn is_name(text: &str) -> bool {
    let name = without_sigil(text).as_bytes();
    name.len() <= MAX_NAME_BYTES
        && name.first().is_some_and(|&first| is_word_byte(first) && !first.is_ascii_digit())
        && name.iter().all(|&byte| is_word_byte(byte) || b"!'-.:?".contains(&byte))
}

/// Definitions go without their sigil, so uses must too.
pub(super) fn without_sigil(name: &str) -> &str {
    match name.as_bytes() {
        [b'r', b'#', ..] => &name[2..],
        [b'%' | b'&' | b':' | b'@', _, ..] => name.trim_start_matches(['%', '&', ':', '@']),
        _ => name,
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// Notes every word in `bytes`.
pub(crate) fn scan(source: &str, bytes: Range<usize>, notes: &mut Notes) {
    let text = source.as_bytes().get(..bytes.end).unwrap_or_default();
    let mut at = bytes.start;
    while at < text.len() {
        let end = word_end(text, at);
        if end > at {
            note(text, at..end, notes);
        }
        at = end + 1;
    }
}

/// Notes the words of `source` that the parser was not `shown`, outside comments and strings as C
/// writes them.
pub(crate) fn scan_hidden(source: &str, shown: &str, notes: &mut Notes) {
    let (text, shown) = (source.as_bytes(), shown.as_bytes());
    // What is left of a word that was hidden in part is no name.
    notes.names.retain(|Name { span, .. }| {
        let start = span.start as usize;
        let before = start.checked_sub(1).and_then(|at| text.get(at).zip(shown.get(at)));
        let is_cut = |byte: Option<&u8>| byte.is_some_and(|&byte| is_word_byte(byte));
        let end = span.end as usize;
        !(before.is_some_and(|(was, is)| was != is && is_word_byte(*was))
            || (is_cut(text.get(end)) && text.get(end) != shown.get(end)))
    });
    let line_end = |at| memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |end| at + end);
    let mut at = 0;
    while at < text.len() {
        at = match text[at..] {
            [b'/', b'/', ..] => line_end(at),
            [b'/', b'*', ..] => memchr::memmem::find(&text[at + 2..], b"*/")
                .map_or(text.len(), |length| at + length + 4),
            [quote @ (b'"' | b'\''), ..] => quoted_end(text, at, quote),
            [b'#', ..] => {
                let start = blanks_end(text, at + 1);
                let end = word_end(text, start);
                match &text[start..end] {
                    b"error" | b"import" | b"include" | b"pragma" | b"warning" => line_end(at),
                    // A macro's own name is no use, also past the cap on definitions.
                    b"define" => word_end(text, blanks_end(text, end)),
                    b"elif" | b"endif" | b"ifdef" | b"ifndef" | b"undef" => end,
                    _ => at + 1,
                }
            }
            [first, ..] if is_word_byte(first) => {
                let end = word_end(text, at);
                if shown.get(at..end) != text.get(at..end) && !is_keyword(&text[at..end]) {
                    note(text, at..end, notes);
                }
                end
            }
            _ => at + 1,
        };
    }
}

fn blanks_end(text: &[u8], start: usize) -> usize {
    start + text[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn word_end(text: &[u8], start: usize) -> usize {
    start + text[start..].iter().take_while(|&&byte| is_word_byte(byte)).count()
}

/// A quote that its line does not close ends with the line.
fn quoted_end(text: &[u8], mut at: usize, quote: u8) -> usize {
    at += 1;
    while at < text.len() && text[at] != quote && text[at] != b'\n' {
        at += 1 + usize::from(text[at] == b'\\');
    }
    at + 1
}

#[rustfmt::skip]
fn is_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"break" | b"case" | b"char" | b"const" | b"defined" | b"do" | b"else" | b"enum"
            | b"extern" | b"for" | b"goto" | b"if" | b"inline" | b"int" | b"long" | b"return"
            | b"short" | b"sizeof" | b"static" | b"struct" | b"switch" | b"typeof" | b"union"
            | b"unsigned" | b"void" | b"volatile" | b"while"
    )
}

fn note(text: &[u8], word: Range<usize>, notes: &mut Notes) {
    if text[word.start].is_ascii_digit() || word.len() > MAX_NAME_BYTES {
        return;
    }
    let is_call = text[word.end..].iter().find(|it| !matches!(it, b' ' | b'\t')) == Some(&b'(');
    let is_member = match text[..word.start] {
        [.., b'.', b'.'] => false,
        [.., b'.'] | [.., b'-', b'>'] | [.., b':', b':'] => true,
        _ => false,
    };
    notes.names.push(Name {
        span: word.into(),
        role: if is_call { Role::Call } else { Role::Other },
        lookup: if is_member { Lookup::In(Span::UNKNOWN) } else { Lookup::Scopes },
    });
}
