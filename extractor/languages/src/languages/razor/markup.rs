//! Passes over the HTML of a Razor template, and finds its components and transitions to code.

use xerj_proto::uses::UseRole;

use super::Rewriter;
use crate::uses::words::is_word_byte;
use crate::uses::{Lookup, Span};

const VOID_ELEMENTS: &[&[u8]] = &[b"br", b"col", b"hr", b"img", b"input", b"link", b"meta"];

impl<'text> Rewriter<'_, 'text> {
    pub(super) fn read_markup_until(&mut self, end: usize) {
        while self.at < end {
            match self.rest() {
                [b'<', b'A'..=b'Z' | b'a'..=b'z', ..] => {
                    self.read_opening_tag();
                }
                _ => self.read_text(),
            }
        }
    }

    /// Reads an element inside code, which resumes after the element's closing tag.
    pub(super) fn read_element(&mut self) {
        let Some(name) = self.read_opening_tag() else { return };
        let mut open_elements = 1;
        while open_elements > 0 {
            match self.rest() {
                [] => return,
                [b'<', b'/', ..] => {
                    self.at += "</".len();
                    if self.tag_name() == name {
                        open_elements -= 1;
                        self.at = self.end_of(b">");
                    }
                }
                [b'<', b'A'..=b'Z' | b'a'..=b'z', ..] => {
                    open_elements += usize::from(self.read_opening_tag() == Some(name));
                }
                _ => self.read_text(),
            }
        }
    }

    /// Reads the code that starts at the current position, or else skips one byte.
    fn read_text(&mut self) {
        // The `@` in an email address is text.
        let follows_word = self.text[..self.at].last().is_some_and(u8::is_ascii_alphanumeric);
        match self.rest() {
            [b'@', next, ..] if !follows_word || b"(*".contains(next) => self.read_transition(),
            _ => self.at += 1,
        }
    }

    fn tag_name(&self) -> &'text [u8] {
        self.peek_while(|byte| is_word_byte(byte) || b"-.:".contains(&byte))
    }

    /// Reads an opening tag, and returns its name if a closing tag is to follow.
    fn read_opening_tag(&mut self) -> Option<&'text [u8]> {
        self.at += 1;
        let name = self.tag_name();
        let last_word = name.rsplit(|&byte| byte == b'.').next().unwrap_or(name);
        // Older HTML is written in capitals throughout.
        let is_component = last_word.first().is_some_and(u8::is_ascii_uppercase)
            && last_word.iter().any(u8::is_ascii_lowercase);
        self.at += name.len();
        if is_component {
            self.record_name(last_word.len(), UseRole::Call, Lookup::Free);
        }
        loop {
            match self.rest() {
                [] | [b'/', b'>', ..] => {
                    self.at = self.end_of(b">");
                    return None;
                }
                // A `<` shows that this was a comparison in a script, and not a tag.
                [b'<', ..] => return None,
                [b'>', ..] => break,
                [b'@', b'a'..=b'z', ..] | [b'A'..=b'Z' | b'a'..=b'z', ..] => {
                    self.read_attribute(is_component);
                }
                _ => self.read_text(),
            }
        }
        self.at += 1;
        (!VOID_ELEMENTS.contains(&name)).then_some(name)
    }

    fn read_attribute(&mut self, is_of_component: bool) {
        let is_directive = self.rest().starts_with(b"@");
        let name_length =
            self.peek_while(|byte| is_word_byte(byte) || b"-:@".contains(&byte)).len();
        let (name, after_name) = self.rest().split_at(name_length);
        let [b'=', quote @ (b'"' | b'\''), ..] = *after_name else {
            let is_expression = is_directive && !name.contains(&b':');
            return if is_expression { self.read_transition() } else { self.at += name_length };
        };
        self.at += name_length;
        let is_parameter = is_of_component && name.first().is_some_and(u8::is_ascii_uppercase);
        if is_parameter {
            self.record_name(name_length, UseRole::Other, Lookup::MemberOf(Span::UNKNOWN));
        }
        self.at += "=\"".len();
        let holds_code = match self.rest() {
            [b'@', ..] => false,
            [first, ..] if is_directive => *first != quote,
            [b'(', ..] if is_parameter => {
                self.peek_while(|byte| byte != b'>' && byte != quote).ends_with(b"=")
            }
            _ if is_parameter || name.ends_with(b"-for") => self.is_path_until(quote),
            _ => false,
        };
        if holds_code {
            self.read_quoted_code(quote);
        }
        while self.rest().first().is_some_and(|&byte| byte != quote) {
            self.read_text();
        }
        self.at = (self.at + 1).min(self.text.len());
    }

    /// Returns whether the text up to the closing `quote` is a dotted name, such as `Model.Total`.
    fn is_path_until(&self, quote: u8) -> bool {
        let path = self.peek_while(|byte| is_word_byte(byte) || byte == b'.');
        let starts_with_name = path.first().is_some_and(|first| !first.is_ascii_digit());
        let fills_value = self.rest().get(path.len()) == Some(&quote);
        starts_with_name && fills_value && !path.ends_with(b".")
    }

    /// Rewrites `="code"` as `+(code);`, and stops at the closing quote.
    fn read_quoted_code(&mut self, quote: u8) {
        self.template.overwrite(self.at - "=\"".len(), b"+(");
        while let [byte, ..] = *self.rest()
            && byte != quote
        {
            if b"([{".contains(&byte) { self.read_bracketed() } else { self.keep(1) }
        }
        self.template.overwrite(self.at, b");");
    }

    /// Records a use of the name that ends at the current position.
    fn record_name(&mut self, length: usize, role: UseRole, lookup: Lookup) {
        self.template.record_hidden_use(self.at - length..self.at, role, lookup);
    }
}
