//! Zig, where a type is a value bound to a constant.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("zig", || tree_sitter_zig::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["zig"]);

const RULES: &[Rule] = &[
    Rule::field("function_declaration", "name", Kind::Function).having("body"),
    Rule::field("function_declaration", "name", Kind::Prototype),
    Rule::custom("variable_declaration", variable),
    Rule::custom("container_field", field),
    Rule::custom("test_declaration", test),
    Rule::local("block"),
];

/// `@"any text"` is a name too.
fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_start_matches('@').trim_matches('"')
}

fn variable(visit: &mut Visit) {
    let node = visit.node();
    let is_constant = node.child_of_kind("const").is_some();
    // The grammar reads an assignment as a declaration without its keyword.
    if !is_constant && node.child_of_kind("var").is_none() {
        return;
    }
    let (Some(name), Some(value)) = (node.child_of_kind("identifier"), node.parts().last()) else {
        return;
    };
    let text = unquoted(visit, name);
    let is_in_container = visit.ancestor_kind(1).ends_with("_declaration");
    let is_title_case = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    let kind = match value.kind() {
        "struct_declaration" => Kind::Struct,
        "enum_declaration" | "error_set_declaration" => Kind::Enum,
        "union_declaration" => Kind::Union,
        "opaque_declaration" => Kind::Type,
        _ if visit.is_local() && !is_in_container => return,
        _ if !is_constant => Kind::Variable,
        _ if is_import(visit, text, value) => match node.child_of_kind("pub") {
            Some(_) => Kind::Alias,
            None => return,
        },
        _ if is_title_case && visit.field("type").is_none() => Kind::Type,
        _ => Kind::Constant,
    };
    visit.define_text(text, kind);
    if value.kind() == "error_set_declaration" {
        for error in value.parts() {
            visit.define(error, Kind::Variant).spanning(error);
        }
    }
}

/// `const std = @import("std")`, or `const mem = std.mem`.
fn is_import(visit: &Visit, name: &str, value: Node) -> bool {
    visit.text(value).starts_with("@import(")
        || value.field("member").is_some_and(|member| visit.text(member) == name)
}

fn field(visit: &mut Visit) {
    let Some(name) = visit.field("name").filter(|name| name.kind() == "identifier") else { return };
    let kind = match visit.ancestor_kind(1) {
        "enum_declaration" | "union_declaration" => Kind::Variant,
        // Without a type, it is the type of a tuple's element.
        _ if visit.field("type").is_none() => return,
        _ => Kind::Property,
    };
    if visit.text(name) != "_" {
        visit.define_text(unquoted(visit, name), kind);
    }
}

fn test(visit: &mut Visit) {
    if let Some(name) = visit.node().parts().next().filter(|name| name.kind() != "block") {
        visit.define_as(unquoted(visit, name), name.start_byte(), Kind::Test);
    }
}
