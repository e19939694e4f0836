//! Finds definitions in Swift.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("swift", || tree_sitter_swift::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["swift", "swiftinterface"])
        .interpreters(&["swift"])
        .preprocessor(blank_unknown_syntax);

const RULES: &[Rule] = &[
    Rule::custom("class_declaration", nominal_type),
    Rule::field("protocol_declaration", "name", SymbolKind::Protocol),
    Rule::child("typealias_declaration", "type_identifier", SymbolKind::Type),
    Rule::child("associatedtype_declaration", "type_identifier", SymbolKind::Type),
    Rule::child("macro_declaration", "simple_identifier", SymbolKind::Macro),
    Rule::custom("function_declaration", function),
    Rule::custom("protocol_function_declaration", function),
    Rule::custom("init_declaration", |visit| keyword_function(visit, "init")),
    Rule::custom("deinit_declaration", |visit| keyword_function(visit, "deinit")),
    Rule::custom("subscript_declaration", |visit| keyword_function(visit, "subscript")),
    Rule::custom("enum_entry", cases),
    Rule::custom("property_declaration", properties),
    Rule::custom("protocol_property_declaration", properties),
    Rule::local_scope("statements"),
];

/// Defines a class, struct, enum, actor or extension, which all share one node kind.
fn nominal_type(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let kind = match visit.field("declaration_kind").map_or("", |keyword| keyword.kind()) {
        "enum" => SymbolKind::Enum,
        "extension" => SymbolKind::Extension,
        "struct" => SymbolKind::Struct,
        _ => SymbolKind::Class,
    };
    let path = visit.text(name).split('<').next().unwrap_or_default();
    let (qualifier, last_name) = path.rsplit_once('.').unwrap_or(("", path));
    visit.define_text(last_name.trim_matches('`'), kind).qualified_by(qualifier);
}

/// Defines a function. This needs a custom rule, because the grammar also puts the return type in
/// the `name` field, and an operator's name is an anonymous token.
fn function(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        define_unquoted(visit, name, SymbolKind::Function);
    }
}

fn keyword_function(visit: &mut Visit, keyword: &str) {
    if let Some(name) = visit.node().child_of_kind(keyword) {
        visit.define(name, SymbolKind::Function);
    }
}

fn cases(visit: &mut Visit) {
    for name in visit.node().fields("name") {
        define_unquoted(visit, name, SymbolKind::Variant);
    }
}

fn properties(visit: &mut Visit) {
    let node = visit.node();
    let is_let = node
        .child_of_kind("value_binding_pattern")
        .is_some_and(|keyword| visit.text(keyword) == "let");
    let mut modifiers = node.child_of_kind("modifiers").into_iter().flat_map(NodeExt::child_nodes);
    let is_static = modifiers.any(|modifier| visit.text(modifier) == "static");
    let is_member = visit.enclosing_kind().is_some();
    let kind = if visit.field("value").is_some_and(|value| value.kind() == "lambda_literal") {
        SymbolKind::Function
    } else if visit.is_local() {
        return;
    } else if is_let && (is_static || !is_member) {
        SymbolKind::Constant
    } else if is_member {
        SymbolKind::Property
    } else {
        SymbolKind::Variable
    };
    for pattern in node.fields("name") {
        if let Some(name) = pattern.field("bound_identifier") {
            define_unquoted(visit, name, kind);
        }
    }
}

fn define_unquoted(visit: &mut Visit, name: Node, kind: SymbolKind) {
    visit.define_text(visit.text(name).trim_matches('`'), kind);
}

/// The Swift 6 keywords that the grammar does not accept. None of them affects what is defined.
const UNKNOWN_WORDS: &[&str] = &["consume ", "nonisolated(unsafe) ", "sending "];

/// Blanks [`UNKNOWN_WORDS`] and conditional compilation lines, which the grammar rejects among the
/// cases of a `switch`. One such error can lose the whole enclosing type.
fn blank_unknown_syntax(text: &str) -> Option<String> {
    let mut blanked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let first_word = line.split([' ', '\t', '\r', '\n', '(']).find(|word| !word.is_empty());
        if matches!(first_word, Some("#if" | "#elseif" | "#else" | "#endif")) {
            blanked.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            continue;
        }
        let mut words = line.split_inclusive(' ').peekable();
        let mut previous = "";
        while let Some(word) = words.next() {
            let is_modifier = UNKNOWN_WORDS.contains(&word)
                && !matches!(previous, "func " | "let " | "var ")
                && words
                    .peek()
                    .is_some_and(|next| next.starts_with(|c: char| c.is_alphabetic() || c == '@'));
            if is_modifier {
                blanked.extend(word.bytes().map(|_| ' '));
            } else {
                blanked.push_str(word);
            }
            previous = word;
        }
    }
    (blanked != text).then_some(blanked)
}
