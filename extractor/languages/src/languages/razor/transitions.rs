//! Rewrites what follows an `@` in a Razor template: an expression, a statement or a directive.

use super::{MAX_DEPTH, Rewriter};
use crate::uses::words::is_word_byte;

/// The start of a statement that only mentions the type which follows it.
const TYPE_MENTION: &[u8] = b"_=0 as ";

/// The start of the class that stands in for a `@code` block.
const CLASS_HEAD: &[u8] = b"class _{";

impl Rewriter<'_, '_> {
    /// Reads the construct that starts with the `@` at the current position.
    pub(super) fn read_transition(&mut self) {
        let start = self.at;
        self.at += 1;
        if self.depth >= MAX_DEPTH {
            return;
        }
        self.depth += 1;
        match self.rest() {
            [b'@', ..] => self.at += 1,
            [b'*', ..] => self.at = self.end_of(b"*@"),
            [b':', ..] => self.read_markup_until(self.end_of(b"\n")),
            [b'{', ..] => {
                // The variables of a block are visible in the rest of the file.
                self.read_bracketed();
                self.template.overwrite(start + 1, b" ");
                self.template.overwrite(self.at - 1, b" ");
            }
            [b'(', ..] => {
                self.template.overwrite(start, b"+");
                self.read_bracketed();
                self.end_statement();
            }
            [b'A'..=b'Z' | b'_' | b'a'..=b'z' | 0x80.., ..] => self.read_word(start),
            _ => {}
        }
        self.depth -= 1;
    }

    fn read_word(&mut self, start: usize) {
        let word = self.peek_while(is_word_byte);
        let after_word = &self.rest()[word.len()..];
        let next = after_word.trim_ascii_start().first().copied();
        let has_argument = after_word.starts_with(b" ");
        match (word, next) {
            (b"code" | b"functions", Some(b'{')) => self.read_members(start),
            (b"do" | b"try", Some(b'{'))
            | (
                b"for" | b"foreach" | b"if" | b"lock" | b"switch" | b"using" | b"while",
                Some(b'('),
            ) => {
                self.read_statement();
            }
            (b"using", _) if has_argument => self.keep_line(),
            (b"inject", _) if has_argument => {
                self.at += word.len();
                self.keep_line();
            }
            (b"implements" | b"inherits" | b"layout" | b"model", _) if has_argument => {
                self.template.overwrite(start, TYPE_MENTION);
                self.at += word.len() + 1;
                self.keep_line();
            }
            (b"section", _) if has_argument => self.at += word.len(),
            (
                b"addTagHelper"
                | b"attribute"
                | b"namespace"
                | b"preservewhitespace"
                | b"removeTagHelper"
                | b"rendermode"
                | b"tagHelperPrefix"
                | b"typeparam",
                _,
            ) if has_argument => self.at = self.end_of(b"\n"),
            // `@page` needs no argument, but `@page.Title` is an expression.
            (b"page", _) if !after_word.starts_with(b".") => self.at = self.end_of(b"\n"),
            _ => self.read_implicit_expression(start),
        }
    }

    /// Keeps the rest of the line as a statement.
    fn keep_line(&mut self) {
        self.keep(self.peek_while(|byte| !b"\r\n;".contains(&byte)).len());
        self.end_statement();
    }

    /// Rewrites a `@code` block as a class. The class's head is longer than `@code {`, so it also
    /// takes the whitespace after the brace.
    fn read_members(&mut self, start: usize) {
        self.at = self.end_of(b"{") - 1;
        let brace = self.at;
        let blanks = self.rest()[1..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        self.read_bracketed();
        if brace + 1 + blanks >= start + CLASS_HEAD.len() {
            self.template.overwrite(brace, b" ");
            self.template.overwrite(start, CLASS_HEAD);
        }
    }

    /// Keeps a statement such as `if (…) {…}`, together with any clauses that continue it.
    fn read_statement(&mut self) {
        let is_do_loop = self.rest().starts_with(b"do");
        loop {
            self.keep(
                self.peek_while(|byte| is_word_byte(byte) || byte.is_ascii_whitespace()).len(),
            );
            match self.rest() {
                [b'(', ..] => self.read_bracketed(),
                [b'{', ..] => {
                    self.read_bracketed();
                    let following = self.rest().trim_ascii_start();
                    let word = following.split(|&byte| !is_word_byte(byte)).next();
                    match word {
                        Some(b"catch" | b"else" | b"finally") => {}
                        Some(b"while") if is_do_loop => return self.keep_line_after_blanks(),
                        _ => return,
                    }
                }
                _ => return,
            }
        }
    }

    fn keep_line_after_blanks(&mut self) {
        self.at += self.peek_while(|byte| byte.is_ascii_whitespace()).len();
        self.keep_line();
    }

    /// Rewrites an expression such as `@Model.Items[0].Name` as a statement. Not every expression
    /// is a statement in the grammar, but every unary one is, so the `@` becomes a `+`.
    fn read_implicit_expression(&mut self, start: usize) {
        self.template.overwrite(start, b"+");
        if self.rest().starts_with(b"await ") {
            self.keep("await ".len());
        }
        loop {
            self.keep(self.peek_while(is_word_byte).len());
            while matches!(self.rest(), [b'(' | b'[', ..]) {
                self.read_bracketed();
            }
            match *self.rest() {
                [b'.', next, ..] if is_word_byte(next) => self.keep(1),
                [b'!' | b'?', b'.', next, ..] if is_word_byte(next) => self.keep(2),
                [b'?', b'[', ..] => self.keep(1),
                _ => return self.end_statement(),
            }
        }
    }
}
