//! Hides the parts of Flow's syntax that TypeScript does not have.
//!
//! The names in the hidden text are still recorded as uses, word by word.

use std::iter;
use std::ops::Range;

use super::tokens::{Token, tokenize};
use crate::uses::words::is_word_byte;

/// The maximum number of tokens and bracketed groups that one rule looks through.
const MAX_LOOKAHEAD: usize = 256;

/// Returns the text that the parser should see. Every byte keeps its original offset.
pub(super) fn as_typescript(text: &str) -> Option<String> {
    let source = text.as_bytes();
    let mut rewriter = Rewriter { tokens: tokenize(source), parser_input: source.to_vec() };
    let mut type_end = 0;
    for at in 0..rewriter.tokens.len() {
        type_end = rewriter.end_of_type_alias(at).unwrap_or(type_end);
        // A token that is hidden already needs no further rewriting.
        if rewriter.parser_input[rewriter.tokens[at].bytes.start] != b' ' {
            rewriter.rewrite(at, at < type_end);
        }
    }
    String::from_utf8(rewriter.parser_input).ok()
}

/// The tokens of a file and its rewritten text. The methods take token indices.
struct Rewriter<'a> {
    tokens: Vec<Token<'a>>,
    parser_input: Vec<u8>,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, at: usize, is_in_type: bool) {
        let previous = self.text(at.wrapping_sub(1));
        match (previous, self.text(at), self.text(at + 1)) {
            // These are a maybe type, a variance sign and an inline interface.
            (b":" | b"<" | b"," | b"(" | b"[" | b"|" | b"&" | b"=" | b"=>", b"?", _)
            | (b"{" | b"," | b";" | b"<" | b"|" | b"static", b"+" | b"-", _)
            | (_, b"interface", b"{") => self.hide(at..at + 1),
            (b"<" | b",", b"*", b">" | b",") => self.overwrite(at, b"_"),
            (_, b"opaque", b"type") => self.hide_opaque(at),
            (_, b"component", name) if is_word(name) && self.starts_parameters(at + 2) => {
                self.overwrite(at, b"function ");
            }
            (_, b"...", _) if is_in_type || self.is_type_spread(at) => self.hide_spread(at),
            // Flow needs no parentheses around the only parameter of a function type.
            (b":" | b"(" | b"=", parameter, b"=>") if is_in_type && is_word(parameter) => {
                self.hide(at..at + 2)
            }
            (_, b"(", _) if self.text(self.tokens[at].last + 1) == b"=>" => {
                self.hide_unnamed_parameters(at);
            }
            (_, b"(", _) => self.hide_cast(at),
            _ => {}
        }
    }

    /// Returns the end of the alias `type Name = …;`, if one starts at this token.
    fn end_of_type_alias(&self, at: usize) -> Option<usize> {
        let is_alias = self.text(at) == b"type"
            && is_word(self.text(at + 1))
            && matches!(self.text(at + 2), b"=" | b"<");
        if !is_alias {
            return None;
        }
        let is_end = |at: &usize| {
            matches!(self.text(*at), b";" | b"class" | b"const" | b"export" | b"function")
        };
        let last_part = self.siblings(at).take_while(|at| !is_end(at)).last()?;
        Some(self.tokens[last_part].last + 1)
    }

    /// Rewrites `opaque type Id: Supertype = …` as an ordinary alias.
    fn hide_opaque(&mut self, at: usize) {
        self.hide(at..at + 1);
        let end = self.siblings(at).find(|&at| matches!(self.text(at), b"=" | b";"));
        if let Some(end) = end.filter(|_| self.text(at + 3) == b":") {
            self.hide(at + 3..end);
        }
    }

    /// Returns whether a `...` outside an alias is in an object type. Types have capitalised names.
    fn is_type_spread(&self, at: usize) -> bool {
        let before_group = self.tokens[at].group.map(|open| self.text(open.wrapping_sub(1)));
        match self.text(at + 1) {
            b"," | b"|" | b"}" => true,
            [b'$' | b'A'..=b'Z', ..] => matches!(before_group, Some(b":" | b"<" | b"?")),
            _ => false,
        }
    }

    /// Hides `...Other` in an object type, and the bare `...` of an inexact one.
    fn hide_spread(&mut self, at: usize) {
        let Some(open) = self.tokens[at].group.filter(|&open| self.text(open) == b"{") else {
            return;
        };
        let mut open_angles = 0;
        let separator = self.siblings(at).find(|&at| {
            open_angles += i32::from(self.text(at) == b"<") - i32::from(self.text(at) == b">");
            open_angles == 0 && matches!(self.text(at), b"," | b";")
        });
        let close = self.tokens[open].last;
        let before_close = close.wrapping_sub(1);
        let content_end = if self.text(before_close) == b"|" { before_close } else { close };
        self.hide(at..separator.map_or(content_end, |separator| separator + 1));
    }

    /// Hides the parameters of a function type if one is a type without a name, as in
    /// `(Array<string>) => void`.
    fn hide_unnamed_parameters(&mut self, open: usize) {
        // In `(): ?(A | B) => {`, the parentheses are around an arrow function's return type.
        let start = open - usize::from(self.text(open.wrapping_sub(1)) == b"?");
        let follows_parameters =
            self.text(start.wrapping_sub(2)) == b")" && self.text(start.wrapping_sub(1)) == b":";
        let arrow = self.tokens[open].last + 1;
        if follows_parameters && self.text(arrow + 1) == b"{" {
            return;
        }
        let mut is_in_name = true;
        let has_unnamed = self.siblings(open + 1).any(|at| {
            match self.text(at) {
                b":" | b"=" => is_in_name = false,
                b"," => is_in_name = true,
                b"[" => return is_in_name && is_word(self.text(at - 1)),
                b"<" | b"." | b"|" | b"(" | b"void" => return is_in_name,
                _ => {}
            }
            false
        });
        if has_unnamed {
            self.hide(open + 1..self.tokens[open].last);
        }
    }

    /// Hides the type in the cast `(value: Type)`, which has to be told from a list of parameters.
    fn hide_cast(&mut self, open: usize) {
        let close = self.tokens[open].last;
        let previous = self.text(open.wrapping_sub(1));
        let is_keyword = matches!(previous, b"await" | b"default" | b"return");
        let is_name = is_word(previous) && !is_keyword;
        let follows_name = is_name || previous == b">";
        if follows_name || matches!(self.text(close + 1), b":" | b"{") {
            return;
        }
        // A later colon belongs to a conditional, a function's body or an element's text.
        let ends_operand = |at: &usize| matches!(self.text(*at), b":" | b"?" | b"=>" | b"<");
        let first = self.siblings(open + 1).find(ends_operand);
        if let Some(colon) = first.filter(|&at| self.text(at) == b":") {
            self.hide(colon..close);
        }
    }

    fn starts_parameters(&self, at: usize) -> bool {
        matches!(self.text(at), b"(" | b"<")
    }

    /// Iterates over the tokens from `first` to the end of its group, skipping inner groups.
    fn siblings(&self, first: usize) -> impl Iterator<Item = usize> {
        let group = self.tokens.get(first).map(|token| token.group);
        let indices = iter::successors(Some(first), |&at| Some(self.tokens.get(at)?.last + 1));
        indices
            .take_while(move |&at| {
                self.tokens.get(at).is_some_and(|token| Some(token.group) == group)
                    && !matches!(self.text(at), b")" | b"]" | b"}")
            })
            .take(MAX_LOOKAHEAD)
    }

    fn text(&self, at: usize) -> &'a [u8] {
        self.tokens.get(at).map_or(b"", |token| token.text)
    }

    fn hide(&mut self, tokens: Range<usize>) {
        for token in self.tokens.get(tokens).unwrap_or_default() {
            self.parser_input[token.bytes.clone()].fill(b' ');
        }
    }

    /// Replaces a token with text of the same length.
    fn overwrite(&mut self, at: usize, replacement: &[u8]) {
        self.parser_input[self.tokens[at].bytes.clone()].copy_from_slice(replacement);
    }
}

fn is_word(token: &[u8]) -> bool {
    token.first().copied().is_some_and(is_word_byte)
}
