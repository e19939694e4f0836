//! Macros inside functions. They define nothing, but the parser's recovery from them is slow, and
//! can swallow the functions that follow.

use super::head::{Class, Code, Dialect, Spelling, spelling};
use super::tokens::{WORD, blank, hide};

/// Hides the `__user` of `char __user *buffer`, wherever it is.
pub(super) fn hide_pointer_annotations(code: &Code, shown: &mut [u8]) {
    for at in 1..code.tokens.len() {
        if code.mark(at + 1) != b'*'
            || code.mark(at - 1) != WORD
            || !code.word(at).starts_with("__")
        {
            continue;
        }
        let previous = code.word(at - 1);
        let follows_type = match code.class(previous) {
            Class::Type => true,
            Class::Name => at > 1 && code.class(code.word(at - 2)) == Class::Tag,
            _ => false,
        };
        let is_in_parentheses = at > 1
            && matches!(code.mark(at - 2), b'(' | b',')
            && code.class(previous) == Class::Name;
        if follows_type || is_in_parentheses {
            hide(shown, code.tokens[at].bytes.clone());
        }
    }
}

/// In the braces that open at `open`, shows `for_each(item, list) …` as `if (item, list) …`, and
/// hides the word of `__try {`.
pub(super) fn rewrite_statement_macros(code: &Code, open: usize, shown: &mut [u8]) {
    let mut at = open + 1;
    while at < code.tokens[open].closer {
        let starts_statement = code.mark(at) == WORD
            && (matches!(code.mark(at - 1), b';' | b'{' | b'}' | b')')
                || code.word(at - 1) == "else");
        if code.mark(at) == WORD && is_noise(code, at) {
            let last = if code.mark(at + 1) == b'(' { code.after(at + 1) - 1 } else { at };
            hide(shown, code.tokens[at].bytes.start..code.tokens[last].bytes.end);
            at = last;
        } else if starts_statement {
            let word = code.word(at);
            let bytes = code.tokens[at].bytes.clone();
            if code.dialect == Dialect::Cpp && code.class(word) == Class::Tag {
                // A local class's constructors look like such macros.
                while !matches!(code.mark(at), 0 | b';' | b'{' | b'}') {
                    at += 1;
                }
                at = code.after(at) - 1;
            } else if code.mark(at + 1) == b'{' && spelling(word) != Spelling::Plain {
                hide(shown, bytes);
            } else if let Some(keyword) = stand_in(code, at) {
                blank(shown, bytes.clone());
                shown[bytes.start..][..keyword.len()].copy_from_slice(keyword.as_bytes());
            }
        }
        at += 1;
    }
}

/// An attribute, or the `struct` of `container_of(pointer, struct name, member)`.
fn is_noise(code: &Code, at: usize) -> bool {
    match code.word(at) {
        "__attribute__" => true,
        "struct" | "union" => {
            let around = (code.mark(at - 1), code.mark(at + 1), code.mark(at + 2));
            matches!(around, (b',', WORD, b',' | b')') | (b'(', WORD, b','))
                || (around == (b'(', WORD, b')') && code.mark(at.saturating_sub(2)) == WORD)
        }
        _ => false,
    }
}

/// The keyword that the macro called at `name` works like, if it controls a statement.
fn stand_in(code: &Code, name: usize) -> Option<&'static str> {
    let (word, next) = (code.word(name), code.after(name + 1));
    if code.mark(name + 1) != b'(' || next <= name + 3 || word.len() <= 2 {
        return None;
    }
    if word.starts_with("while_") && code.mark(name - 1) == b'}' {
        return Some("while");
    }
    let is_keyword = code.class(word) != Class::Name
        || matches!(word, "for" | "while" | "switch" | "catch" | "sizeof" | "return");
    (matches!(code.mark(next), b'{' | WORD) && !is_keyword).then_some("if")
}
