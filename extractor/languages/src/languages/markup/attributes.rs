//! Reads the attributes of a tag, whose names and values may both refer to code.

use std::ops::Range;

use xerj_proto::uses::UseRole;

use super::{Dialect, Scanner};
use crate::component::pascal_case;
use crate::uses::words::is_word_byte;
use crate::uses::{Lookup, Span};

impl<'text> Scanner<'_, 'text> {
    /// Reads one attribute, and returns its name and its value. The value is empty unless it is
    /// plain text.
    pub(super) fn read_attribute(&mut self, is_of_component: bool) -> (&'text [u8], &'text [u8]) {
        let start = self.at;
        // The first byte is taken whatever it is, so that the scanner always advances.
        self.at += 1;
        self.skip_while(|byte| !byte.is_ascii_whitespace() && !b"/=>".contains(&byte));
        let name_bytes = start..self.at;
        let name = &self.text[name_bytes.clone()];
        self.skip_while(|byte| byte.is_ascii_whitespace());
        let has_value = self.rest().starts_with(b"=");
        self.record_attribute_name(name_bytes, has_value, is_of_component);
        if !has_value {
            return (name, b"");
        }
        self.at += 1;
        self.skip_while(|byte| byte.is_ascii_whitespace());
        (name, self.read_value(name))
    }

    fn read_value(&mut self, name: &[u8]) -> &'text [u8] {
        match self.rest() {
            [b'{', ..] if self.dialect.has_single_braces() => self.read_bracketed(b'}'),
            [b'`', ..] if self.dialect == Dialect::Astro => self.read_template_literal(),
            [quote @ (b'"' | b'\''), ..] => {
                self.at += 1;
                let start = self.at;
                if self.holds_code(name) {
                    self.read_until(self.find(&[*quote]), Self::read_code);
                } else {
                    self.read_quoted_text(*quote);
                }
                let value = self.text.get(start..self.at).unwrap_or_default();
                self.at += 1;
                return value;
            }
            _ => return self.skip_while(|byte| !byte.is_ascii_whitespace() && byte != b'>'),
        }
        b""
    }

    /// Returns whether the quoted value of an attribute is an expression.
    fn holds_code(&self, name: &[u8]) -> bool {
        match self.dialect {
            Dialect::Angular => matches!(name, [b'[' | b'(' | b'*', ..]),
            Dialect::Vue => matches!(name, [b':' | b'@' | b'#', ..] | [b'v', b'-', ..] | b"ref"),
            _ => false,
        }
    }

    /// Reads text up to its closing quote. Angular and Svelte allow expressions in such text.
    fn read_quoted_text(&mut self, quote: u8) {
        loop {
            match (self.rest(), self.dialect) {
                ([], _) => return,
                ([byte, ..], _) if *byte == quote => return,
                ([b'{', b'{', ..], Dialect::Angular) => self.read_interpolation(),
                ([b'{', ..], Dialect::Svelte) => self.read_bracketed(b'}'),
                _ => self.at += 1,
            }
        }
    }

    /// Records the variable that a directive names, or else the property of a component that the
    /// attribute sets.
    fn record_attribute_name(
        &mut self,
        name: Range<usize>,
        has_value: bool,
        is_of_component: bool,
    ) {
        let text = &self.text[name.clone()];
        let prefix = text.iter().position(|&byte| byte == b':').map(|colon| &text[..=colon]);
        let prefix = prefix.unwrap_or_default();
        let names_variable = match (self.dialect, prefix) {
            (Dialect::Svelte, b"animate:" | b"in:" | b"out:" | b"transition:" | b"use:") => true,
            // Without a value, `bind:size` is short for `bind:size={size}`.
            (Dialect::Svelte, b"bind:" | b"class:" | b"style:") => !has_value,
            (Dialect::Vue, b":" | b"v-bind:") => !has_value,
            _ => false,
        };
        let names_property = is_of_component
            && match (self.dialect, prefix) {
                (Dialect::Angular, _) => matches!(text, [b'[' | b'(', ..]),
                (_, b"") => !matches!(text, [b'#' | b'@', ..] | [b'v', b'-', ..] | b"class"),
                (_, prefix) => matches!(prefix, b":" | b"bind:" | b"v-bind:" | b"v-model:"),
            };
        let lookup = match (names_variable, names_property) {
            (true, _) => Lookup::Scopes,
            (_, true) => Lookup::MemberOf(Span::UNKNOWN),
            _ => return,
        };
        let brackets = text[prefix.len()..].iter().take_while(|byte| b"[(".contains(byte)).count();
        let start = prefix.len() + brackets;
        let word = text[start..].iter().take_while(|&&byte| is_word_byte(byte) || byte == b'-');
        let mut word = name.start + start..name.start + start + word.count();
        if self.dialect == Dialect::Vue {
            word = self.respell(word, camel_case);
        }
        self.template.record_use(word, UseRole::Other, lookup);
    }
}

fn camel_case(name: &str) -> String {
    let (first, others) = name.split_once('-').unwrap_or((name, ""));
    [first, &pascal_case(others)].concat()
}
