//! Splits JavaScript into tokens and pairs its brackets, without parsing it.

use std::ops::Range;

use crate::uses::words::is_word_byte;

/// A word, a string or a piece of punctuation.
pub(super) struct Token<'a> {
    pub(super) text: &'a [u8],
    pub(super) bytes: Range<usize>,
    /// The index of the last token of the group that this token opens, or else its own index.
    pub(super) last: usize,
    /// The index of the bracket that opens the innermost group around this token.
    pub(super) group: Option<usize>,
}

/// Returns the tokens of `text`, without its comments.
pub(super) fn tokenize(text: &[u8]) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let bytes = at..at + token_length(rest);
        at = bytes.end;
        if rest[0].is_ascii_whitespace() || matches!(rest, [b'/', b'/' | b'*', ..]) {
            continue;
        }
        let index = tokens.len();
        let text = &text[bytes.clone()];
        let closes = |opener: &mut usize| {
            matches!((tokens[*opener].text, text), (b"(", b")") | (b"[", b"]") | (b"{", b"}"))
        };
        if let Some(opener) = open.pop_if(closes) {
            tokens[opener].last = index;
        }
        tokens.push(Token { text, bytes, last: index, group: open.last().copied() });
        if matches!(text, b"(" | b"[" | b"{") {
            open.push(index);
        }
    }
    tokens
}

fn token_length(text: &[u8]) -> usize {
    let end_of = |needle: &[u8]| {
        let found = memchr::memmem::find(&text[2..], needle);
        found.map_or(text.len(), |length| 2 + length + needle.len())
    };
    match *text {
        [b'/', b'/', ..] => end_of(b"\n"),
        [b'/', b'*', ..] => end_of(b"*/"),
        [b'.', b'.', b'.', ..] => 3,
        // A backslash outside a string is in a regex.
        [b'\\', b'!'..=b'~', ..] | [b'=', b'>', ..] => 2,
        [quote @ (b'"' | b'\'' | b'`'), ..] => string_length(text, quote),
        _ => text.iter().take_while(|&&byte| is_word_byte(byte)).count().max(1),
    }
}

/// Returns the length of a string. A quote that is not closed on its line is probably in a regex or
/// in JSX text, and is a token by itself.
fn string_length(text: &[u8], quote: u8) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'\n' || quote == b'`') {
        if byte == quote {
            return at + 1;
        }
        at += 1 + usize::from(byte == b'\\');
    }
    1
}
