//! Finds definitions in MATLAB and in its Octave dialect.

mod uses;

use super::code_end::code_end;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("matlab", || tree_sitter_matlab::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["m"])
        .interpreters(&["octave", "octave-cli"])
        .preprocessor(without_octave);

const RULES: &[Rule] = &[
    Rule::field("class_definition", "name", SymbolKind::Class),
    Rule::custom("function_definition", function),
    Rule::field("function_signature", "name", SymbolKind::Function),
    Rule::field("property", "name", SymbolKind::Property).with_parent(&["properties"]),
    Rule::child("enum", "identifier", SymbolKind::Variant),
    Rule::custom("events", events),
    Rule::custom("assignment", named_lambda),
    Rule::custom("ERROR", broken_functions),
];

fn function(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let end = code_end(visit.node());
    visit.define(name, SymbolKind::Function).ending_at(end);
}

/// Defines the functions inside an `ERROR` node. A function whose body fails to parse is left as
/// loose tokens, but its keyword and name can still be recognised.
fn broken_functions(visit: &mut Visit) {
    let mut keyword = None;
    for token in visit.node().all_children() {
        match (token.kind(), keyword) {
            ("function", _) if starts_line(visit.source(), token.start_byte()) => {
                keyword = Some(token.start_byte());
            }
            ("identifier", Some(start)) => {
                let end = token.start_byte() + body_length(&visit.source()[token.start_byte()..]);
                visit.define(token, SymbolKind::Function).starting_at(start).ending_at(end);
                keyword = None;
            }
            ("function_output" | "line_continuation", _) => {}
            _ => keyword = None,
        }
    }
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches([' ', '\t']).bytes().next_back().is_none_or(|byte| byte == b'\n')
}

/// Returns the length of `text` up to the last line of code before the next function.
fn body_length(text: &str) -> usize {
    let next = text.match_indices("function").find(|&(at, _)| at > 0 && starts_line(text, at));
    let mut body = &text[..next.map_or(text.len(), |(at, _)| at)];
    while let Some((before, last)) = body.trim_end().rsplit_once('\n')
        && last.trim_start().starts_with(['%', '#'])
    {
        body = before;
    }
    body.trim_end().len()
}

fn events(visit: &mut Visit) {
    for name in visit.node().child_nodes().filter(|child| child.kind() == "identifier") {
        visit.define(name, SymbolKind::Event).spanning(name);
    }
}

fn named_lambda(visit: &mut Visit) {
    if visit.field("right").is_some_and(|value| value.kind() == "lambda")
        && let Some(name) = visit.field("left").filter(|name| name.kind() == "identifier")
    {
        visit.define(name, SymbolKind::Function);
    }
}

/// Returns the MATLAB equivalent of an Octave keyword. The equivalent is never longer.
fn matlab_keyword(word: &[u8]) -> Option<&'static [u8]> {
    match word {
        b"end_try_catch"
        | b"end_unwind_protect"
        | b"endclassdef"
        | b"endenumeration"
        | b"endevents"
        | b"endfor"
        | b"endfunction"
        | b"endif"
        | b"endmethods"
        | b"endparfor"
        | b"endproperties"
        | b"endswitch"
        | b"endwhile" => Some(b"end"),
        b"unwind_protect" => Some(b"try"),
        b"unwind_protect_cleanup" => Some(b"catch"),
        _ => None,
    }
}

/// Rewrites Octave's comments, keywords and operators as MATLAB, because the grammar does not
/// accept them.
fn without_octave(text: &str) -> Option<String> {
    let is_octave = |line: &str| line.starts_with('#') || line.starts_with("endfunction");
    if !text.lines().map(str::trim_start).any(is_octave) {
        return None;
    }
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let mut bytes = text.as_bytes().to_vec();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let follows_value = at > 0 && (is_word(bytes[at - 1]) || b")]}'.".contains(&bytes[at - 1]));
        let rest = &mut bytes[at..];
        at += match byte {
            b'#' | b'%' => {
                rest[0] = b'%';
                memchr::memchr(b'\n', rest).unwrap_or(rest.len())
            }
            b'\'' if follows_value => 1,
            b'"' | b'\'' => blank_string(rest),
            b'!' => {
                rest[0] = b'~';
                1
            }
            b'+' | b'-' | b'*' | b'/' | b'^' | b'|' | b'&' if rest.get(1) == Some(&b'=') => {
                rest[0] = b' ';
                2
            }
            b'+' | b'-' if rest.get(1) == Some(&byte) => {
                rest[..2].fill(b' ');
                2
            }
            _ if is_word(byte) => {
                let length = rest.iter().take_while(|&&byte| is_word(byte)).count();
                if let Some(word) = matlab_keyword(&rest[..length]) {
                    rest[..length].fill(b' ');
                    rest[..word.len()].copy_from_slice(word);
                } else if byte == b'_' {
                    rest[0] = b'x';
                }
                length
            }
            _ => 1,
        };
    }
    String::from_utf8(bytes).ok()
}

/// Blanks the string at the start of `text`, including its escapes, and returns its length.
fn blank_string(text: &mut [u8]) -> usize {
    let quote = text[0];
    let mut is_escaped = false;
    for (at, byte) in text.iter_mut().enumerate().skip(1) {
        if !is_escaped && (*byte == quote || *byte == b'\n') {
            return at + 1;
        }
        is_escaped = !is_escaped && quote == b'"' && *byte == b'\\';
        *byte = b' ';
    }
    text.len()
}
