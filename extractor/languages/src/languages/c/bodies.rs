//! Hides or rewrites macros inside function bodies.
//!
//! These macros define nothing, but the parser recovers from them slowly and may swallow the
//! functions that follow.

use super::head::{Dialect, NameStyle, PartKind, TokenizedCode, name_style};
use super::tokens::{WORD, blank, hide};

/// Hides pointer annotations throughout the file, such as the `__user` in `char __user *buffer`.
pub(super) fn hide_pointer_annotations(code: &TokenizedCode, parser_input: &mut [u8]) {
    for at in 1..code.tokens.len() {
        if code.token_kind(at + 1) != b'*'
            || code.token_kind(at - 1) != WORD
            || !code.word(at).starts_with("__")
        {
            continue;
        }
        let previous = code.word(at - 1);
        let follows_type = match code.classify(previous) {
            PartKind::Type => true,
            PartKind::Name => at > 1 && code.classify(code.word(at - 2)) == PartKind::Tag,
            _ => false,
        };
        let is_in_parentheses = at > 1
            && matches!(code.token_kind(at - 2), b'(' | b',')
            && code.classify(previous) == PartKind::Name;
        if follows_type || is_in_parentheses {
            hide(parser_input, code.tokens[at].bytes.clone());
        }
    }
}

/// Rewrites the body whose opening brace is the token `open`. A loop macro such as
/// `for_each(item, list)` becomes `if (item, list)`, and the `__try` in `__try {` is hidden.
pub(super) fn rewrite_statement_macros(code: &TokenizedCode, open: usize, parser_input: &mut [u8]) {
    let mut at = open + 1;
    while at < code.tokens[open].closing_index {
        let starts_statement = code.token_kind(at) == WORD
            && (matches!(code.token_kind(at - 1), b';' | b'{' | b'}' | b')')
                || code.word(at - 1) == "else");
        if code.token_kind(at) == WORD && must_hide(code, at) {
            let last = if code.token_kind(at + 1) == b'(' { code.after(at + 1) - 1 } else { at };
            hide(parser_input, code.tokens[at].bytes.start..code.tokens[last].bytes.end);
            at = last;
        } else if starts_statement {
            let word = code.word(at);
            let bytes = code.tokens[at].bytes.clone();
            if code.dialect == Dialect::Cpp && code.classify(word) == PartKind::Tag {
                // A local class is skipped, because its constructors look like statement macros.
                while !matches!(code.token_kind(at), 0 | b';' | b'{' | b'}') {
                    at += 1;
                }
                at = code.after(at) - 1;
            } else if code.token_kind(at + 1) == b'{' && name_style(word) != NameStyle::Plain {
                hide(parser_input, bytes);
            } else if let Some(keyword) = replacement_keyword(code, at) {
                blank(parser_input, bytes.clone());
                parser_input[bytes.start..][..keyword.len()].copy_from_slice(keyword.as_bytes());
            }
        }
        at += 1;
    }
}

/// Returns whether the token at `at` must be hidden. That applies to an attribute, and to a keyword
/// in a macro argument, such as the `struct` in `container_of(pointer, struct name, member)`.
fn must_hide(code: &TokenizedCode, at: usize) -> bool {
    match code.word(at) {
        "__aligned" | "__always_unused" | "__attribute__" | "__maybe_unused" | "__packed" => true,
        "struct" | "union" => {
            let around =
                (code.token_kind(at - 1), code.token_kind(at + 1), code.token_kind(at + 2));
            matches!(around, (b',', WORD, b',' | b')') | (b'(', WORD, b','))
                || (around == (b'(', WORD, b')') && code.token_kind(at.saturating_sub(2)) == WORD)
        }
        // What follows a block in place of `catch` leaves a plain block.
        word => {
            word.contains("CATCH")
                && code.token_kind(at - 1) == b'}'
                && code.token_kind(at + 1) == b'('
                && code.token_kind(code.after(at + 1)) == b'{'
        }
    }
}

/// Returns the keyword that can replace the macro call at the token `name`, if the macro controls a
/// statement.
fn replacement_keyword(code: &TokenizedCode, name: usize) -> Option<&'static str> {
    let word = code.word(name);
    let next = code.after(name + 1);
    if code.token_kind(name + 1) != b'(' || next <= name + 3 || word.len() <= 2 {
        return None;
    }
    if word.starts_with("while_") && code.token_kind(name - 1) == b'}' {
        return Some("while");
    }
    let is_keyword = code.classify(word) != PartKind::Name
        || matches!(word, "for" | "while" | "switch" | "catch" | "sizeof" | "return");
    (matches!(code.token_kind(next), b'{' | WORD) && !is_keyword).then_some("if")
}
