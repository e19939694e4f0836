//! Records the names in a template's expressions.
//!
//! Each framework adds its own syntax to JavaScript, such as `item of items` or `value | pipe`, so
//! the code is split into tokens and not parsed.

use std::ops::Range;

use xerj_proto::uses::UseRole;

use super::tags::is_listed;
use super::{Dialect, MAX_DEPTH, Scanner};
use crate::uses::words::is_word_byte;
use crate::uses::{Lookup, Span};

const KEYWORDS: &str = "as async await const else false function if in instanceof let new null of \
    return this true typeof undefined void";

/// The maximum length of a string or a regex. A quote with no partner that near is not a string.
const MAX_LITERAL_BYTES: usize = 1000;

/// What the previous tokens say about the next one.
#[derive(Clone, Copy)]
enum Context {
    /// An operand may start here, so `<` starts an element and `/` starts a regex.
    Operator,
    /// The next word may be the key in an object.
    ListItem,
    /// An operand has just ended. The span is its last name, if it ends in one.
    Operand(Span),
    /// The next word is a member of the name at this span.
    Dot(Span),
}

impl Scanner<'_, '_> {
    /// Reads code up to the end of the text.
    pub(super) fn read_code(&mut self) {
        while !self.rest().is_empty() {
            self.read_code_until(b'}');
        }
    }

    /// Reads the code from the opening bracket at the current position to its partner, `closer`.
    pub(super) fn read_bracketed(&mut self, closer: u8) {
        self.at += 1;
        let starts_block = self.dialect == Dialect::Svelte
            && matches!(self.rest(), [b'#' | b'/' | b':' | b'@', b'a'..=b'z', ..]);
        if starts_block {
            self.at += 1;
            // The name of a snippet is not a use.
            if self.skip_while(is_word_byte) == b"snippet" {
                self.skip_while(|byte| is_word_byte(byte) || byte == b' ');
            }
        }
        self.read_code_until(closer);
    }

    /// Reads the string that starts with a backtick at the current position.
    pub(super) fn read_template_literal(&mut self) {
        self.at += 1;
        loop {
            match self.rest() {
                [] | [b'`', ..] => break,
                [b'\\', ..] => self.at += 2,
                [b'$', b'{', ..] if self.depth < MAX_DEPTH => {
                    self.at += 2;
                    self.read_code_until(b'}');
                }
                _ => self.at += 1,
            }
        }
        self.at += 1;
    }

    fn read_code_until(&mut self, closer: u8) {
        let opener = if closer == b')' { b'(' } else { b'{' };
        let mut open_brackets = 1;
        let mut context = Context::Operator;
        self.depth += 1;
        while let [byte, ..] = *self.rest() {
            open_brackets += usize::from(byte == opener);
            open_brackets -= usize::from(byte == closer);
            context = self.read_token(context);
            if open_brackets == 0 {
                break;
            }
        }
        self.depth -= 1;
    }

    /// Reads one token, and returns the context of the next.
    fn read_token(&mut self, context: Context) -> Context {
        let expects_operand = matches!(context, Context::Operator | Context::ListItem);
        let allows_element = expects_operand
            && matches!(self.dialect, Dialect::Astro | Dialect::Mdx)
            && self.depth < MAX_DEPTH;
        match *self.rest() {
            [b'/', b'/', ..] => {
                self.skip_past(b"\n");
                return context;
            }
            [b'/', b'*', ..] => {
                self.skip_past(b"*/");
                return context;
            }
            [b'<', b'!', b'-', b'-', ..] | [b'<', b'>' | b'A'..=b'Z' | b'a'..=b'z', ..]
                if allows_element =>
            {
                self.read_element();
                // Astro allows several elements in a row.
                return Context::Operator;
            }
            [b'/', ..] if expects_operand => self.skip_literal(b'/'),
            [quote @ (b'"' | b'\''), ..] => self.skip_literal(quote),
            [b'`', ..] => self.read_template_literal(),
            [b'.', b'.', b'.', ..] => {
                self.at += "...".len();
                return Context::Operator;
            }
            [byte, ..] if is_word_byte(byte) => return self.read_word(context),
            _ => return self.read_punctuation(context),
        }
        Context::Operand(Span::UNKNOWN)
    }

    fn read_punctuation(&mut self, context: Context) -> Context {
        let punctuation = self.rest();
        self.at += 1;
        match (punctuation, context) {
            ([b'!' | b'?', b'.', ..] | [b' ' | b'\t' | b'\r' | b'\n', ..], _) => context,
            ([b'.', ..], Context::Operand(receiver)) => Context::Dot(receiver),
            ([b'{' | b',', ..], _) => Context::ListItem,
            ([b')' | b']' | b'}', ..], _) => Context::Operand(Span::UNKNOWN),
            _ => Context::Operator,
        }
    }

    /// Skips a string or a regex, or only its first byte if it is not closed on the same line.
    fn skip_literal(&mut self, delimiter: u8) {
        self.at += 1;
        let rest = self.rest();
        let mut length = 0;
        while length < rest.len().min(MAX_LITERAL_BYTES) && rest[length] != b'\n' {
            if rest[length] == delimiter {
                self.at += length + 1;
                // A regex may be followed by its flags.
                self.skip_while(|byte| delimiter == b'/' && byte.is_ascii_lowercase());
                return;
            }
            length += 1 + usize::from(rest[length] == b'\\');
        }
    }

    fn read_word(&mut self, context: Context) -> Context {
        let start = self.at;
        let word = self.skip_while(is_word_byte);
        let next = self.rest().trim_ascii_start();
        let lookup = match context {
            _ if word.first().is_some_and(u8::is_ascii_digit) => {
                return Context::Operand(Span::UNKNOWN);
            }
            Context::Dot(receiver) => Lookup::MemberOf(receiver),
            _ if word == b"this" => return Context::Operand(Span::UNKNOWN),
            _ if is_listed(KEYWORDS, word) => return Context::Operator,
            Context::ListItem if next.starts_with(b":") => Lookup::MemberOf(Span::UNKNOWN),
            // An Angular template can see only the members of its component.
            _ if self.dialect == Dialect::Angular => Lookup::MemberOf(Span::UNKNOWN),
            _ => Lookup::Scopes,
        };
        let is_call = matches!(next, [b'(', ..] | [b'?', b'.', b'(', ..]);
        let name = self.without_store_prefix(start..self.at, lookup);
        let role = if is_call { UseRole::Call } else { UseRole::Other };
        self.template.record_use(name.clone(), role, lookup);
        Context::Operand(name.into())
    }

    /// Removes the `$` with which Svelte reads the value of a store.
    fn without_store_prefix(&self, name: Range<usize>, lookup: Lookup) -> Range<usize> {
        let is_store = self.dialect == Dialect::Svelte
            && lookup == Lookup::Scopes
            && matches!(self.text[name.clone()], [b'$', second, ..] if second != b'$');
        name.start + usize::from(is_store)..name.end
    }
}
