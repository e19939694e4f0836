//! The tokens of a script, as far as its dialects agree on them.

use std::ops::Range;

/// No dialect allows a longer name, and the bound keeps a stray opening from costing a long search.
const MAX_NAME_BYTES: usize = 130;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    QuotedName,
    String,
    Punctuation,
    /// What a client takes as the end of a batch: `GO`, `/`, or the text set by `DELIMITER`.
    BatchEnd,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) class: Class,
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
        matches!(self.class, Class::Word | Class::QuotedName)
    }
}

pub(super) fn unquoted(name: &str) -> &str {
    name.trim_matches(['"', '`', '[', ']', '\''])
}

#[derive(Default)]
pub(super) struct Script<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) comments: Vec<Range<usize>>,
}

impl<'a> Script<'a> {
    pub(super) fn read(text: &'a str) -> Self {
        let mut script = Self::default();
        // Only MySQL escapes with backslashes, and its dumps are known by these.
        let is_mysql = text.contains("/*!") || text.contains("TABLE `") || text.contains("INTO `");
        let mut delimiter = None;
        let (mut start, mut starts_line) = (0, true);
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
                let (class, length) = match delimiter {
                    Some(end) if rest.starts_with(end) => (Class::BatchEnd, end.len()),
                    _ if line == "/" || line.eq_ignore_ascii_case("go") => {
                        (Class::BatchEnd, line.len())
                    }
                    _ => token(rest, first, is_mysql, delimiter),
                };
                script.tokens.push(Token { class, text: &rest[..length], start, starts_line });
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

fn chosen_delimiter(line: &str) -> Option<&str> {
    let (command, delimiter) = line.split_once(' ')?;
    let delimiter = delimiter.trim();
    let is_delimiter = delimiter.len() <= 4 && delimiter.bytes().all(|b| b.is_ascii_punctuation());
    (command.eq_ignore_ascii_case("delimiter") && is_delimiter && !delimiter.contains('\''))
        .then_some(delimiter)
}

/// A line of psql's own commands counts as a comment.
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

fn token(text: &str, first: char, is_mysql: bool, delimiter: Option<&str>) -> (Class, usize) {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '#' | '@');
    let near = &text[..text.floor_char_boundary(MAX_NAME_BYTES)];
    match first {
        '\'' => return (Class::String, string_length(text, is_mysql)),
        'E' | 'e' if text[1..].starts_with('\'') => {
            return (Class::String, 1 + string_length(&text[1..], true));
        }
        '"' | '`' | '[' => {
            let closing = if first == '[' { ']' } else { first };
            if let Some(at) = first_line(near)[1..].find(closing).filter(|&at| at > 0) {
                return (Class::QuotedName, at + 2);
            }
        }
        '$' => {
            let after_tag = near[1..].trim_start_matches(is_word);
            if after_tag.starts_with('$') {
                let tag = &text[..=near.len() - after_tag.len()];
                return (Class::String, length_through(text, tag.len(), tag));
            }
        }
        _ if is_word(first) => {
            let takes_dollars = !delimiter.is_some_and(|delimiter| delimiter.starts_with('$'));
            let continues = |c| is_word(c) || (c == '$' && takes_dollars);
            let word = &text[..text.find(|c| !continues(c)).unwrap_or(text.len())];
            // `AS$$` opens a body.
            let is_as = word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("as$"));
            return (Class::Word, if is_as { 2 } else { word.len() });
        }
        _ => {}
    }
    (Class::Punctuation, first.len_utf8())
}

/// A doubled quote reads as two strings, which is as good.
fn string_length(text: &str, has_escapes: bool) -> usize {
    let mut is_escaped = false;
    let closing = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'\'' && !is_escaped;
        is_escaped = has_escapes && !is_escaped && byte == b'\\';
        closes
    });
    closing.map_or(text.len(), |at| at + 2)
}
