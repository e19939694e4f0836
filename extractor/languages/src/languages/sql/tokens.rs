//! Splits an SQL script into tokens, using the syntax that the dialects have in common.

use std::ops::Range;

/// The maximum length of a quoted name or a dollar-quote tag. No dialect allows more, and the limit
/// keeps an unmatched opening quote from causing a long search.
const MAX_NAME_BYTES: usize = 130;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Word,
    QuotedName,
    String,
    Punctuation,
    /// A client's marker for the end of a batch: `GO`, `/`, or the text that `DELIMITER` has set.
    BatchEnd,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind,
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) starts_line: bool,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub(super) fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub(super) fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::QuotedName)
    }
}

pub(super) fn unquoted(name: &str) -> &str {
    name.trim_matches(['"', '`', '[', ']', '\''])
}

/// The tokens and comments of an SQL script.
#[derive(Default)]
pub(super) struct Script<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) comments: Vec<Range<usize>>,
}

impl<'a> Script<'a> {
    pub(super) fn tokenize(text: &'a str) -> Self {
        let mut script = Self::default();
        // Only MySQL has backslash escapes in strings, and these markers identify its dumps.
        let is_mysql = text.contains("/*!") || text.contains("TABLE `") || text.contains("INTO `");
        let mut delimiter = None;
        let mut start = 0;
        let mut starts_line = true;
        while let Some(first) = text[start..].chars().next() {
            let rest = &text[start..];
            if first.is_whitespace() || first == '\u{feff}' {
                starts_line |= first == '\n';
                start += first.len_utf8();
                continue;
            }
            let line = if starts_line { first_line(rest).trim_end() } else { "" };
            let length = if let Some(length) = comment_length(rest, starts_line) {
                script.comments.push(start..start + length);
                length
            } else if let Some(chosen) = chosen_delimiter(line) {
                delimiter = Some(chosen).filter(|&chosen| chosen != ";");
                line.len()
            } else {
                let (kind, length) = match delimiter {
                    Some(end) if rest.starts_with(end) => (TokenKind::BatchEnd, end.len()),
                    _ if line == "/" || line.eq_ignore_ascii_case("go") => {
                        (TokenKind::BatchEnd, line.len())
                    }
                    _ => next_token(rest, first, is_mysql, delimiter),
                };
                script.tokens.push(Token { kind, text: &rest[..length], start, starts_line });
                length
            };
            start += length;
            starts_line = false;
        }
        script
    }
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or(text)
}

/// Returns the new delimiter if `line` is a MySQL `DELIMITER` command.
fn chosen_delimiter(line: &str) -> Option<&str> {
    let (command, delimiter) = line.split_once(' ')?;
    let delimiter = delimiter.trim();
    let is_delimiter =
        delimiter.len() <= 4 && delimiter.bytes().all(|byte| byte.is_ascii_punctuation());
    (command.eq_ignore_ascii_case("delimiter") && is_delimiter && !delimiter.contains('\''))
        .then_some(delimiter)
}

/// Returns the length of the comment that starts `text`, if there is one. A psql meta-command
/// counts as a comment.
fn comment_length(text: &str, starts_line: bool) -> Option<usize> {
    match text.as_bytes() {
        [b'/', b'*', ..] => Some(length_through(text, 2, "*/")),
        [b'-', b'-', ..] => Some(first_line(text).len()),
        [b'\\', ..] | [b'#', b' ' | b'#', ..] if starts_line => Some(first_line(text).len()),
        _ => None,
    }
}

fn length_through(text: &str, opening: usize, closing: &str) -> usize {
    text[opening..].find(closing).map_or(text.len(), |at| opening + at + closing.len())
}

/// Returns the kind and the length of the token that starts `text`, whose first character is
/// `first`.
fn next_token(
    text: &str,
    first: char,
    is_mysql: bool,
    delimiter: Option<&str>,
) -> (TokenKind, usize) {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '#' | '@');
    let prefix = &text[..text.floor_char_boundary(MAX_NAME_BYTES)];
    match first {
        '\'' => return (TokenKind::String, string_length(text, is_mysql)),
        'E' | 'e' if text[1..].starts_with('\'') => {
            return (TokenKind::String, 1 + string_length(&text[1..], true));
        }
        '"' | '`' | '[' => {
            let closing = if first == '[' { ']' } else { first };
            if let Some(at) = first_line(prefix)[1..].find(closing).filter(|&at| at > 0) {
                return (TokenKind::QuotedName, at + 2);
            }
        }
        '$' => {
            let after_tag = prefix[1..].trim_start_matches(is_word);
            if after_tag.starts_with('$') {
                let tag = &text[..=prefix.len() - after_tag.len()];
                return (TokenKind::String, length_through(text, tag.len(), tag));
            }
        }
        _ if is_word(first) => {
            let takes_dollars = !delimiter.is_some_and(|delimiter| delimiter.starts_with('$'));
            let continues = |c| is_word(c) || (c == '$' && takes_dollars);
            let word = &text[..text.find(|c| !continues(c)).unwrap_or(text.len())];
            // In `AS$$`, the dollar signs open a function body and are not part of the word.
            let is_as = word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("as$"));
            return (TokenKind::Word, if is_as { 2 } else { word.len() });
        }
        _ => {}
    }
    (TokenKind::Punctuation, first.len_utf8())
}

/// Returns the length of the string that starts `text`. A doubled quote is read as two adjacent
/// strings, which makes no difference here.
fn string_length(text: &str, has_escapes: bool) -> usize {
    let mut is_escaped = false;
    let closing = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'\'' && !is_escaped;
        is_escaped = has_escapes && !is_escaped && byte == b'\\';
        closes
    });
    closing.map_or(text.len(), |at| at + 2)
}
