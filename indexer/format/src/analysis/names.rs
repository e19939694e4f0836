//! The analyser of `defs`: each name is one term, in lower case, directly after its kind's.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use xerj_proto::Symbol;

use super::split::push_folded;

/// Keeps a kind from matching a name that is spelt like it.
const KIND_MARK: &str = "\u{1}";

/// The term of a name. A qualified one is the same whether it is joined by `.` or by `::`.
pub fn name_term(name: &str) -> String {
    let mut term = String::new();
    push_folded(&name.replace("::", "."), &mut term);
    term
}

/// The term of a kind.
pub fn kind_term(kind: &str) -> String {
    format!("{KIND_MARK}{}", name_term(kind))
}

/// What the analyser is given: one term a line. A module is also known by its whole path.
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

/// The terms of the names among those lines.
pub fn defined_names(symbols: &[Symbol]) -> Vec<String> {
    let lines = definition_lines(symbols);
    lines.lines().filter(|line| !line.starts_with(KIND_MARK)).map(name_term).collect()
}

/// Visits each term of `defs` as a hit shows it, with its position and its bytes.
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
