//! Stands in for the preprocessor: splits C, C++ or Objective-C into tokens and hides directives.
//!
//! The grammars allow directives only between statements, and lose their way in a macro's body. So
//! each directive is shown to the parser as a comment, which may stand anywhere, and the rule for
//! comments reads the original text.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::uses::words::is_word_byte;

/// What [`Token::mark`] holds for the tokens that are not one punctuation character.
pub(super) const WORD: u8 = b'w';
pub(super) const LITERAL: u8 = b'0';
pub(super) const SCOPE: u8 = b's';
pub(super) const ARROW: u8 = b'a';
/// An operator that must not be taken for a template's bracket.
pub(super) const COMPARISON: u8 = b'c';

pub(super) struct Token {
    pub(super) mark: u8,
    pub(super) bytes: Range<usize>,
    /// The index of the bracket that closes this one. For any other token, its own.
    pub(super) closer: usize,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    depth_at_start: isize,
    /// A branch left a bracket open or closed one, so later branches would do so twice.
    is_settled: bool,
    is_inside_dropped: bool,
}

struct Lexer<'a> {
    text: &'a [u8],
    shown: &'a mut [u8],
    conditionals: Vec<Conditional>,
    depth: isize,
    is_dropping: bool,
}

/// The tokens of `text`. What the parser must not see is hidden in `shown`, a copy of it.
pub(super) fn tokenize(text: &str, shown: &mut [u8]) -> Vec<Token> {
    let text = text.as_bytes();
    let mut lexer = Lexer { text, shown, conditionals: Vec::new(), depth: 0, is_dropping: false };
    let mut tokens = lexer.run();
    match_brackets(&mut tokens);
    tokens
}

/// `text` with its comments blanked, so that prose is not taken for code.
pub(in crate::languages) fn without_comments(text: &str) -> String {
    let text = text.as_bytes();
    let mut shown = text.to_vec();
    let lexer =
        Lexer { text, shown: &mut shown, conditionals: Vec::new(), depth: 0, is_dropping: false };
    let mut at = 0;
    while let Some(offset) =
        text.get(at..).and_then(|rest| memchr::memchr3(b'/', b'"', b'\'', rest))
    {
        let start = at + offset;
        at = match (text[start], lexer.byte(start + 1)) {
            (b'/', b'*' | b'/') => {
                let end = lexer.comment_end(start);
                blank(lexer.shown, start..end);
                end
            }
            (b'/', _) => start + 1,
            _ => lexer.quote_end(start),
        };
    }
    String::from_utf8(shown).unwrap_or_default()
}

/// Overwrites `bytes` with a comment, or with spaces where none fits.
pub(super) fn hide(shown: &mut [u8], bytes: Range<usize>) {
    blank(shown, bytes.clone());
    if let [first, second, .., next_to_last, last] = &mut shown[bytes] {
        [*first, *second, *next_to_last, *last] = *b"/**/";
    }
}

pub(super) fn blank(shown: &mut [u8], bytes: Range<usize>) {
    for byte in shown[bytes].iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
}

impl Lexer<'_> {
    fn run(&mut self) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.text.len() / 8);
        let mut at = if self.text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        while let Some(&byte) = self.text.get(at) {
            let start = at;
            let (mark, end) = match (byte, self.byte(at + 1)) {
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
                (b'0'..=b'9', _) => (LITERAL, self.skip(at, |b| is_word_byte(b) || b == b'\'')),
                _ if is_word_byte(byte) => self.word_or_raw_string(at),
                _ => (byte, at + 1),
            };
            at = end;
            if self.is_dropping {
                blank(self.shown, start..end);
                continue;
            }
            match mark {
                b'(' | b'{' => self.depth += 1,
                b')' | b'}' => self.depth -= 1,
                _ => {}
            }
            tokens.push(Token { mark, bytes: start..end, closer: tokens.len() });
        }
        tokens
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(b'\n')
    }

    fn skip(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        from + self.text[from..].iter().take_while(|&&byte| belongs(byte)).count()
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

    /// A quote that is never closed, like an apostrophe in `#error`, ends with its line.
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
        let (name, argument) = line.split_at(line.iter().take_while(|&&b| is_word_byte(b)).count());
        match name {
            b"if" | b"ifdef" | b"ifndef" => {
                self.conditionals.push(Conditional {
                    depth_at_start: self.depth,
                    is_settled: false,
                    is_inside_dropped: self.is_dropping,
                });
                let argument = argument.trim_ascii();
                self.is_dropping |= argument == b"0" || argument.starts_with(b"0 /");
            }
            b"else" | b"elif" | b"elifdef" | b"elifndef" => {
                if let Some(open) = self.conditionals.last_mut() {
                    open.is_settled |= self.depth != open.depth_at_start;
                    self.is_dropping = open.is_settled || open.is_inside_dropped;
                }
            }
            b"endif" => {
                self.is_dropping = self.conditionals.pop().is_some_and(|it| it.is_inside_dropped);
            }
            _ => {}
        }
        hide(self.shown, start..end);
        end
    }
}

/// A brace outranks the other brackets, so that a stray one of those spoils only its block.
fn match_brackets(tokens: &mut [Token]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..tokens.len() {
        let opener = match tokens[index].mark {
            b'(' | b'[' | b'{' => {
                open.push(index);
                continue;
            }
            b')' => b'(',
            b']' => b'[',
            b'}' => {
                while open.pop_if(|top| tokens[*top].mark != b'{').is_some() {}
                b'{'
            }
            _ => continue,
        };
        if let Some(top) = open.pop_if(|top| tokens[*top].mark == opener) {
            tokens[top].closer = index;
        }
    }
}
