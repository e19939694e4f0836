//! Finds definitions in Zig, where a type is a value that is bound to a constant.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("zig", || tree_sitter_zig::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["zig"]);

const RULES: &[Rule] = &[
    Rule::field("function_declaration", "name", SymbolKind::Function).with_field("body"),
    Rule::field("function_declaration", "name", SymbolKind::Prototype),
    Rule::custom("variable_declaration", variable),
    Rule::custom("container_field", field),
    Rule::custom("test_declaration", test),
    Rule::local_scope("block"),
];

/// Returns a name without quotes. Zig allows any text as a name in the form `@"any text"`.
fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_start_matches('@').trim_matches('"')
}

fn variable(visit: &mut Visit) {
    let node = visit.node();
    let is_constant = node.child_of_kind("const").is_some();
    // The grammar parses an assignment as a declaration without a keyword.
    if !is_constant && node.child_of_kind("var").is_none() {
        return;
    }
    let Some(name) = node.child_of_kind("identifier") else { return };
    let Some(value) = node.child_nodes().last() else { return };
    let text = unquoted(visit, name);
    let is_in_container = visit.ancestor_kind(1).ends_with("_declaration");
    let is_title_case = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    let kind = match value.kind() {
        "struct_declaration" => SymbolKind::Struct,
        "enum_declaration" | "error_set_declaration" => SymbolKind::Enum,
        "union_declaration" => SymbolKind::Union,
        "opaque_declaration" => SymbolKind::Type,
        _ if visit.is_local() && !is_in_container => return,
        _ if !is_constant => SymbolKind::Variable,
        _ if is_import(visit, text, value) => match node.child_of_kind("pub") {
            Some(_) => SymbolKind::Alias,
            None => return,
        },
        _ if is_title_case && visit.field("type").is_none() => SymbolKind::Type,
        _ => SymbolKind::Constant,
    };
    visit.define_text(text, kind);
    if value.kind() == "error_set_declaration" {
        for error in value.child_nodes() {
            visit.define(error, SymbolKind::Variant).spanning(error);
        }
    }
}

/// Returns whether a constant only imports a name, as `const std = @import("std")` and
/// `const mem = std.mem` do.
fn is_import(visit: &Visit, name: &str, value: Node) -> bool {
    visit.text(value).starts_with("@import(")
        || value.field("member").is_some_and(|member| visit.text(member) == name)
}

fn field(visit: &mut Visit) {
    let Some(name) = visit.field("name").filter(|name| name.kind() == "identifier") else { return };
    let kind = match visit.ancestor_kind(1) {
        "enum_declaration" | "union_declaration" => SymbolKind::Variant,
        // A field without a type is really the type of a tuple element.
        _ if visit.field("type").is_none() => return,
        _ => SymbolKind::Property,
    };
    if visit.text(name) != "_" {
        visit.define_text(unquoted(visit, name), kind);
    }
}

fn test(visit: &mut Visit) {
    if let Some(name) = visit.node().child_nodes().next().filter(|name| name.kind() != "block") {
        visit.define_at(unquoted(visit, name), name.start_byte(), SymbolKind::Test);
    }
}
