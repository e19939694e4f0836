//! The analyser of the `defs` field, which lists the names that a file defines.
//!
//! Each name is one lower-cased term, which directly follows the term of its symbol kind.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use xerj_proto::Symbol;

use super::split::push_folded;

/// The prefix of a kind's term, which keeps it from matching a name with the same spelling.
const KIND_MARK: &str = "\u{1}";

/// Returns the term of a name. A qualified name gives the same term with `.` as with `::`.
pub fn name_term(name: &str) -> String {
    let mut term = String::new();
    push_folded(&name.replace("::", "."), &mut term);
    term
}

/// Returns the term of a symbol kind, such as `function`.
pub fn kind_term(kind: &str) -> String {
    format!("{KIND_MARK}{}", name_term(kind))
}

/// Returns the analyser's input for `symbols`, with one term on each line. A module is also listed
/// under its full path.
pub(crate) fn definition_lines(symbols: &[Symbol]) -> String {
    let mut lines = String::new();
    for Symbol { kind, name, container, .. } in symbols {
        lines.extend([KIND_MARK, kind, "\n", &name.replace("::", "."), "\n"]);
        if kind == "module" && !container.is_empty() {
            lines.extend([KIND_MARK, kind, "\n", container, ".", name, "\n"]);
        }
    }
    lines
}

/// Returns the terms of the names that `symbols` define, without those of their kinds.
pub fn defined_names(symbols: &[Symbol]) -> Vec<String> {
    let lines = definition_lines(symbols);
    lines.lines().filter(|line| !line.starts_with(KIND_MARK)).map(name_term).collect()
}

/// Visits each term of `defs`, given in the form that a search hit shows, with its position and its
/// byte range.
pub fn name_tokens(defs: &str, visit: &mut dyn FnMut(&str, u32, Range<usize>)) {
    let mut start = 0;
    for (position, line) in (0..).step_by(2).zip(defs.split('\n')) {
        if let Some((kind, name)) = line.split_once(' ') {
            visit(&kind_term(kind), position, start..start + kind.len());
            visit(&name_term(name), position + 1, start + kind.len() + 1..start + line.len());
        }
        start += line.len() + 1;
    }
}

#[derive(Clone, Default)]
pub(super) struct NameTokenizer {
    token: Token,
}

pub(super) struct NameStream<'a> {
    text: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for NameTokenizer {
    type TokenStream<'a> = NameStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> NameStream<'a> {
        self.token.reset();
        NameStream { text, token: &mut self.token }
    }
}

impl TokenStream for NameStream<'_> {
    fn advance(&mut self) -> bool {
        let rest = self.text[self.token.offset_to..].trim_ascii_start();
        let Some(name) = rest.lines().next() else { return false };
        self.token.offset_from = self.text.len() - rest.len();
        self.token.offset_to = self.token.offset_from + name.len();
        self.token.position = self.token.position.wrapping_add(1);
        self.token.text.clear();
        push_folded(name, &mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
