//! Splits C, C++ or Objective-C into tokens and hides the preprocessor directives.
//!
//! The grammars only allow directives between statements, and fail on the bodies of macros. Each
//! directive is therefore turned into a comment, which is valid anywhere. The rule for comments
//! then reads the directive from the original text.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::uses::words::is_word_byte;

// These are the values of `Token::kind` for tokens that are not a single punctuation character.
pub(super) const WORD: u8 = b'w';
pub(super) const LITERAL: u8 = b'0';
/// The `::` operator.
pub(super) const SCOPE: u8 = b's';
/// The `->` operator.
pub(super) const ARROW: u8 = b'a';
/// An operator such as `<=` or `<<`, which must not be mistaken for a template bracket.
pub(super) const COMPARISON: u8 = b'c';

pub(super) struct Token {
    /// The punctuation character itself, or a constant such as [`WORD`].
    pub(super) kind: u8,
    pub(super) bytes: Range<usize>,
    /// The index of the matching closing bracket. Any other token holds its own index.
    pub(super) closing_index: usize,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    /// The bracket depth at the `#if`.
    depth_at_start: isize,
    /// Whether a branch has changed the bracket depth. Later branches are then dropped, because
    /// they would open or close the same bracket again.
    drops_later_branches: bool,
    /// Whether the whole conditional lies inside a dropped branch.
    is_inside_dropped: bool,
}

struct Lexer<'a> {
    text: &'a [u8],
    parser_input: &'a mut [u8],
    conditionals: Vec<Conditional>,
    depth: isize,
    /// Whether the current branch of a conditional is being blanked.
    is_dropping: bool,
}

/// Returns the tokens of `text`. Directives and dropped branches are hidden in `parser_input`,
/// which must start as a copy of `text`.
pub(super) fn tokenize(text: &str, parser_input: &mut [u8]) -> Vec<Token> {
    let text = text.as_bytes();
    let mut lexer =
        Lexer { text, parser_input, conditionals: Vec::new(), depth: 0, is_dropping: false };
    let mut tokens = lexer.run();
    match_brackets(&mut tokens);
    tokens
}

/// Returns `text` with its comments blanked, so that language detection does not mistake prose for
/// code.
pub(in crate::languages) fn without_comments(text: &str) -> String {
    let text = text.as_bytes();
    let mut parser_input = text.to_vec();
    let lexer = Lexer {
        text,
        parser_input: &mut parser_input,
        conditionals: Vec::new(),
        depth: 0,
        is_dropping: false,
    };
    let mut at = 0;
    while let Some(offset) =
        text.get(at..).and_then(|rest| memchr::memchr3(b'/', b'"', b'\'', rest))
    {
        let start = at + offset;
        at = match (text[start], lexer.byte(start + 1)) {
            (b'/', b'*' | b'/') => {
                let end = lexer.comment_end(start);
                blank(lexer.parser_input, start..end);
                end
            }
            (b'/', _) => start + 1,
            _ => lexer.quote_end(start),
        };
    }
    String::from_utf8(parser_input).unwrap_or_default()
}

/// Overwrites `bytes` with a comment, or with spaces if the range is too short for one.
pub(super) fn hide(parser_input: &mut [u8], bytes: Range<usize>) {
    blank(parser_input, bytes.clone());
    if let [first, second, .., next_to_last, last] = &mut parser_input[bytes] {
        [*first, *second, *next_to_last, *last] = *b"/**/";
    }
}

/// Overwrites `bytes` with spaces, but keeps the line breaks.
pub(super) fn blank(parser_input: &mut [u8], bytes: Range<usize>) {
    for byte in parser_input[bytes].iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
}

impl Lexer<'_> {
    fn run(&mut self) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.text.len() / 8);
        let mut at = if self.text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        while let Some(&byte) = self.text.get(at) {
            let start = at;
            let (kind, end) = match (byte, self.byte(at + 1)) {
                (b' ' | b'\t'..=b'\r' | b'\\', _) => {
                    at += 1;
                    continue;
                }
                (b'/', b'*' | b'/') => {
                    at = self.comment_end(at);
                    continue;
                }
                (b'#', _) => {
                    at = self.directive(at);
                    continue;
                }
                (b'"' | b'\'', _) => (LITERAL, self.quote_end(at)),
                (b':', b':') => (SCOPE, at + 2),
                (b'<' | b'>', b'=') | (b'<', b'<') => (COMPARISON, at + 2),
                (b'-', b'>') => (ARROW, at + 2),
                (b'0'..=b'9', _) => {
                    (LITERAL, self.skip(at, |byte| is_word_byte(byte) || byte == b'\''))
                }
                _ if is_word_byte(byte) => self.word_or_raw_string(at),
                _ => (byte, at + 1),
            };
            at = end;
            if self.is_dropping {
                blank(self.parser_input, start..end);
                continue;
            }
            match kind {
                b'(' | b'{' => self.depth += 1,
                b')' | b'}' => self.depth -= 1,
                _ => {}
            }
            tokens.push(Token { kind, bytes: start..end, closing_index: tokens.len() });
        }
        tokens
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(b'\n')
    }

    fn skip(&self, from: usize, predicate: impl Fn(u8) -> bool) -> usize {
        from + self.text[from..].iter().take_while(|&&byte| predicate(byte)).count()
    }

    fn comment_end(&self, start: usize) -> usize {
        let rest = &self.text[start + 2..];
        let length = match self.byte(start + 1) {
            b'*' => memchr::memchr_iter(b'/', rest)
                .find(|&slash| rest[..slash].ends_with(b"*"))
                .map(|slash| slash + 1),
            _ => memchr(b'\n', rest),
        };
        start + 2 + length.unwrap_or(rest.len())
    }

    /// Returns the end of the literal that starts at `start`. An unterminated literal, such as an
    /// apostrophe in `#error`, ends with its line.
    fn quote_end(&self, start: usize) -> usize {
        let mut at = start + 1;
        loop {
            match self.byte(at) {
                b'\n' => return at.min(self.text.len()),
                b'\\' => at += if self.byte(at + 1) == b'\r' { 3 } else { 2 },
                byte if byte == self.text[start] => return at + 1,
                _ => at += 1,
            }
        }
    }

    fn word_or_raw_string(&self, start: usize) -> (u8, usize) {
        let end = self.skip(start, is_word_byte);
        if self.byte(end) != b'"' || !matches!(&self.text[start..end], b"R" | b"LR" | b"u8R") {
            return (WORD, end);
        }
        let open = self.skip(end + 1, |byte| !b"(\" \n".contains(&byte));
        if self.byte(open) != b'(' {
            return (WORD, end);
        }
        let closing = [b")", &self.text[end + 1..open], b"\""].concat();
        let found = memmem::find(&self.text[open..], &closing);
        (LITERAL, found.map_or(self.text.len(), |offset| open + offset + closing.len()))
    }

    /// Hides the directive at `start`, and returns its end.
    fn directive(&mut self, start: usize) -> usize {
        let mut end = start;
        loop {
            end = match (self.byte(end), self.byte(end + 1)) {
                (b'\n', _) => break,
                (b'\\', b'\r') => end + 3,
                (b'\\', _) => end + 2,
                (b'/', b'*' | b'/') => self.comment_end(end),
                (b'"' | b'\'', _) => self.quote_end(end),
                _ => end + 1,
            };
        }
        let end = end.min(self.text.len());
        let line = self.text[start + 1..end].trim_ascii_start();
        let (name, argument) =
            line.split_at(line.iter().take_while(|&&byte| is_word_byte(byte)).count());
        match name {
            b"if" | b"ifdef" | b"ifndef" => {
                self.conditionals.push(Conditional {
                    depth_at_start: self.depth,
                    drops_later_branches: false,
                    is_inside_dropped: self.is_dropping,
                });
                let argument = argument.trim_ascii();
                self.is_dropping |= argument == b"0" || argument.starts_with(b"0 /");
            }
            b"else" | b"elif" | b"elifdef" | b"elifndef" => {
                if let Some(open) = self.conditionals.last_mut() {
                    open.drops_later_branches |= self.depth != open.depth_at_start;
                    self.is_dropping = open.drops_later_branches || open.is_inside_dropped;
                }
            }
            b"endif" => {
                self.is_dropping =
                    self.conditionals.pop().is_some_and(|open| open.is_inside_dropped);
            }
            _ => {}
        }
        hide(self.parser_input, start..end);
        end
    }
}

/// Links each opening bracket to its closing bracket. Braces take priority, so an unmatched
/// parenthesis or square bracket only affects its own block.
fn match_brackets(tokens: &mut [Token]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..tokens.len() {
        let opener = match tokens[index].kind {
            b'(' | b'[' | b'{' => {
                open.push(index);
                continue;
            }
            b')' => b'(',
            b']' => b'[',
            b'}' => {
                while open.pop_if(|top| tokens[*top].kind != b'{').is_some() {}
                b'{'
            }
            _ => continue,
        };
        if let Some(top) = open.pop_if(|top| tokens[*top].kind == opener) {
            tokens[top].closing_index = index;
        }
    }
}
