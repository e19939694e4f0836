//! Scans the markup of Vue, Svelte, Astro, Angular and MDX, which all embed JavaScript in HTML.
//!
//! A [`Scanner`] passes over the text once. It queues each script as a region, records a
//! component's tag as a call, and records the names in each expression. Plain text holds no uses.
//! `tags` reads elements, `attributes` knows which attributes hold code in each [`Dialect`], and
//! `expressions` reads that code.

mod attributes;
mod expressions;
mod tags;

use self::tags::TagEffect;
use crate::template::Template;

/// The maximum nesting of elements in expressions. Deeper code is read as if it had no elements,
/// which bounds the recursion.
const MAX_DEPTH: usize = 32;

/// The framework whose template syntax is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Angular,
    Astro,
    Mdx,
    Svelte,
    Vue,
}

impl Dialect {
    /// Returns whether expressions are written as `{…}` rather than as `{{…}}` or in quotes.
    fn has_single_braces(self) -> bool {
        matches!(self, Self::Astro | Self::Mdx | Self::Svelte)
    }
}

/// A position in a template. Offsets are in bytes, and may lie inside a character.
pub(super) struct Scanner<'a, 'text> {
    pub(super) template: &'a mut Template<'text>,
    pub(super) at: usize,
    /// The source up to the end of the construct that is being read.
    text: &'text [u8],
    dialect: Dialect,
    depth: usize,
}

impl<'a, 'text> Scanner<'a, 'text> {
    pub(super) fn new(template: &'a mut Template<'text>, dialect: Dialect) -> Self {
        let text = template.source().as_bytes();
        Self { template, at: 0, text, dialect, depth: 0 }
    }

    /// Reads the rest of the text as markup.
    pub(super) fn read_to_end(&mut self) {
        while !self.rest().is_empty() {
            self.read_item();
        }
    }

    /// Reads one tag, comment or expression, or else skips one byte.
    pub(super) fn read_item(&mut self) -> TagEffect {
        match self.rest() {
            [b'<', b'!', b'-', b'-', ..] => self.skip_past(b"-->"),
            [b'<', next, ..] if next.is_ascii_alphabetic() || b"/>".contains(next) => {
                return self.read_tag();
            }
            [b'{', ..] if self.dialect.has_single_braces() => self.read_bracketed(b'}'),
            [b'{', b'{', ..] => self.read_interpolation(),
            [b'@', ..] if self.dialect == Dialect::Angular => self.read_angular_block(),
            _ => self.at += 1,
        }
        TagEffect::None
    }

    pub(super) fn rest(&self) -> &'text [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Returns the offset of the next `needle`, or the end of the text if there is none.
    pub(super) fn find(&self, needle: &[u8]) -> usize {
        memchr::memmem::find(self.rest(), needle).map_or(self.text.len(), |length| self.at + length)
    }

    pub(super) fn skip_past(&mut self, needle: &[u8]) {
        self.at = (self.find(needle) + needle.len()).min(self.text.len());
    }

    /// Skips the bytes that satisfy `is_skipped`, and returns them.
    pub(super) fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) -> &'text [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| is_skipped(byte)).count();
        self.at += length;
        &rest[..length]
    }

    /// Calls `read` as if the text stopped at `end`, and then moves to `end`.
    fn read_until(&mut self, end: usize, read: impl FnOnce(&mut Self)) {
        let whole = self.text;
        self.text = &whole[..end.min(whole.len())];
        read(self);
        self.text = whole;
        self.at = end;
    }

    fn read_interpolation(&mut self) {
        self.at += "{{".len();
        self.read_until(self.find(b"}}"), Self::read_code);
    }

    /// Reads the code in the head of a block such as `@if (isOpen) {`, or in `@let name = value;`.
    fn read_angular_block(&mut self) {
        self.at += 1;
        let keyword = self.skip_while(|byte| byte.is_ascii_alphabetic());
        self.skip_while(|byte| byte.is_ascii_whitespace());
        match keyword {
            b"let" => self.read_until(self.find(b";"), Self::read_code),
            b"case" | b"defer" | b"else" | b"for" | b"if" | b"switch" => {
                self.skip_while(|byte| b"if ".contains(&byte));
                if self.rest().starts_with(b"(") {
                    self.read_bracketed(b')');
                }
            }
            _ => {}
        }
    }
}
