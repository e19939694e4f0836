//! Finds the uses in Groovy. The parser sees only a skeleton of the file, so names and calls are
//! scanned from the source text.

use xerj_proto::uses::UseRole;

use super::skeleton::{comment_length, string_length};
use crate::Language;
use crate::languages::text_names::is_plain_name;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, First};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("import_declaration", import),
    UseRule::supertypes("superclass", All),
    UseRule::supertypes("super_interfaces", All),
    UseRule::supertypes("extends_interfaces", All),
    UseRule::wrapper("generic_type", First),
    UseRule::custom("source_file", scan),
    UseRule::custom("trait_declaration", trait_header),
];

/// A pseudo-language for a region that holds one word. The reader discards a name next to a hidden
/// `$`, because it looks like part of a longer word. Reading the name as a separate region keeps
/// it.
static SINGLE_WORD: Language =
    Language::host("groovy", |template| template.scan_words(0..template.source().len()));

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "abstract", "as", "assert", "boolean", "break", "case", "catch", "class", "continue", "def",
    "default", "do", "else", "enum", "extends", "false", "final", "finally", "for", "if",
    "implements", "import", "in", "instanceof", "int", "interface", "new", "null", "package",
    "private", "protected", "public", "return", "static", "super", "switch", "this", "throw",
    "throws", "trait", "true", "try", "void", "while",
];

fn import(visit: &mut Visit) {
    let Some(path) = visit.field("name") else { return };
    if visit.text(visit.node()).contains('*') {
        visit.record_import(visit.text(path)).wildcard();
    } else {
        visit.import_path(visit.text(path), ".", visit.field("alias"));
    }
}

/// Records the types that a trait implements, which the grammar parses as an error.
fn trait_header(visit: &mut Visit) {
    let words = visit.node().child_of_kind("ERROR").into_iter().flat_map(NodeExt::child_nodes);
    for word in words {
        if visit.text(word).starts_with(char::is_uppercase) {
            visit.record_supertype(word);
        }
    }
}

/// Scans the whole source for names, and records them as its only uses.
fn scan(visit: &mut Visit) {
    let source = visit.source();
    let mut names = Vec::new();
    let mut at = 0;
    let mut previous = b'\n';
    while let Some(rest @ [byte, ..]) = source.as_bytes().get(at..) {
        at += if let Some(length) = comment_length(rest) {
            length
        } else if let Some(length) = string_length(rest, previous) {
            let string = source.get(at..at + length).unwrap_or_default();
            if source[..at].trim_end().ends_with("apply from:") {
                visit.import_file(string);
            }
            collect_from_string(string, &mut names);
            previous = b'\'';
            length
        } else if let Some(code) = source.get(at..).filter(|code| code.starts_with(is_in_name)) {
            previous = b'x';
            collect_word(code, source[..at].ends_with('.'), &mut names)
        } else {
            previous = if byte.is_ascii_whitespace() { previous } else { *byte };
            1
        };
    }
    visit.restrict_uses_to(&names);
    for (name, _) in names {
        let Span { start, end } = visit.span_of(name);
        let bytes = start as usize..end as usize;
        if source[..bytes.start].ends_with('$') || source[bytes.end..].starts_with('$') {
            visit.parse_region(&SINGLE_WORD, bytes);
        }
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Adds the word at the start of `code` to `names`, and returns its length.
fn collect_word<'a>(code: &'a str, is_member: bool, names: &mut Vec<(&'a str, UseRole)>) -> usize {
    let (word, rest) = code.split_at(code.find(|c| !is_in_name(c)).unwrap_or(code.len()));
    let next = rest.trim_start_matches([' ', '\t']);
    // A call needs no parentheses. However, `Rate rate` is a declaration and `class Cart {` is a
    // definition, so only lowercase words count.
    let has_argument = next.starts_with(|c| is_in_name(c) || "{\"'".contains(c))
        && !["as ", "in ", "instanceof "].iter().any(|operator| next.starts_with(operator));
    let is_generic_call = next.starts_with("<>(");
    let is_call = next.starts_with('(')
        || is_generic_call
        || (has_argument && word.starts_with(char::is_lowercase));
    if (is_member || !KEYWORDS.contains(&word)) && !word.starts_with(char::is_numeric) {
        names.push((word, if is_call { UseRole::Call } else { UseRole::Other }));
    }
    word.len()
}

/// Adds the names in the interpolations `$name.field` and `${code}`. A string that is a single
/// identifier is added too, because it may name a task.
fn collect_from_string<'a>(string: &'a str, names: &mut Vec<(&'a str, UseRole)>) {
    let content = string.trim_matches(['"', '\'']);
    if is_plain_name(content) {
        names.push((content, UseRole::Other));
    }
    if string.starts_with('\'') {
        return;
    }
    let mut at = 0;
    let mut braces = 0_usize;
    let mut is_in_path = false;
    while let Some(c) = string[at..].chars().next() {
        if is_in_name(c) && (braces > 0 || is_in_path) {
            let length = collect_word(&string[at..], true, names);
            if let Some((_, role)) = names.last_mut().filter(|_| braces == 0) {
                *role = UseRole::Other;
            }
            at += length;
            continue;
        }
        match c {
            '{' if braces > 0 || is_in_path => braces += 1,
            '}' => braces = braces.saturating_sub(1),
            _ => {}
        }
        is_in_path = c == '$' || (is_in_path && c == '.');
        at += c.len_utf8();
    }
}
