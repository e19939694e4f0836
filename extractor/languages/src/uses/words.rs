//! Finds uses in text that no grammar has parsed, such as the body of a C macro.

use std::ops::Range;

use xerj_proto::uses::UseRole;

use super::raw::NameUse;
use super::{Lookup, RawUses, Span};
use crate::raw_definition::MAX_NAME_BYTES;

/// Returns whether the text of a leaf node could be a name in some language.
pub(super) fn is_name(text: &str) -> bool {
    let name = without_sigil(text).as_bytes();
    name.len() <= MAX_NAME_BYTES
        && name.first().is_some_and(|&first| is_word_byte(first) && !first.is_ascii_digit())
        && name.iter().all(|&byte| is_word_byte(byte) || b"!'-.:?".contains(&byte))
}

/// Strips a leading sigil such as `@`. Definitions are recorded without sigils, so uses must be
/// too.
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

/// Records every word in `bytes` as a use.
pub(crate) fn scan(source: &str, bytes: Range<usize>, raw_uses: &mut RawUses) {
    let text = source.as_bytes().get(..bytes.end).unwrap_or_default();
    let mut at = bytes.start;
    while at < text.len() {
        let end = word_end(text, at);
        if end > at {
            record_word(text, at..end, raw_uses);
        }
        at = end + 1;
    }
}

/// Records the words of `source` that preprocessing removed from `parser_input`. Comments and
/// strings in C syntax are skipped.
pub(crate) fn scan_hidden(source: &str, parser_input: &str, raw_uses: &mut RawUses) {
    let text = source.as_bytes();
    let parser_input = parser_input.as_bytes();
    // If preprocessing hid part of a word, the remainder that the parser saw is not a real name.
    raw_uses.names.retain(|NameUse { span, .. }| {
        let is_hidden_word_byte = |at: usize| {
            text.get(at)
                .is_some_and(|byte| is_word_byte(*byte) && parser_input.get(at) != Some(byte))
        };
        let is_cut_at_start = (span.start as usize).checked_sub(1).is_some_and(is_hidden_word_byte);
        !(is_cut_at_start || is_hidden_word_byte(span.end as usize))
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
                    // The name of a macro is not a use, even if the limit on symbols drops its
                    // definition.
                    b"define" => word_end(text, blanks_end(text, end)),
                    b"elif" | b"endif" | b"ifdef" | b"ifndef" | b"undef" => end,
                    _ => at + 1,
                }
            }
            [first, ..] if is_word_byte(first) => {
                let end = word_end(text, at);
                if parser_input.get(at..end) != text.get(at..end) && !is_keyword(&text[at..end]) {
                    record_word(text, at..end, raw_uses);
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

/// Returns the end of the string that starts at `at`. An unterminated string ends with its line.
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

/// Records a word as a use. The surrounding punctuation decides whether it is a call or a member.
fn record_word(text: &[u8], word: Range<usize>, raw_uses: &mut RawUses) {
    if text[word.start].is_ascii_digit() {
        return;
    }
    let is_call = text[word.end..].iter().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'(');
    let is_member = match text[..word.start] {
        [.., b'.', b'.'] => false,
        [.., b'.'] | [.., b'-', b'>'] | [.., b':', b':'] => true,
        _ => false,
    };
    let role = if is_call { UseRole::Call } else { UseRole::Other };
    let lookup = if is_member { Lookup::MemberOf(Span::UNKNOWN) } else { Lookup::Scopes };
    record(word, role, lookup, raw_uses);
}

/// Records a use of the name at `word`, unless it is too long to be a name.
pub(crate) fn record(word: Range<usize>, role: UseRole, lookup: Lookup, raw_uses: &mut RawUses) {
    if word.len() <= MAX_NAME_BYTES {
        raw_uses.names.push(NameUse { span: word.into(), role, lookup });
    }
}
