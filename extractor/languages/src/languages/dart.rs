//! Finds definitions in Dart.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("dart", || tree_sitter_dart::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["dart"])
        .interpreters(&["dart"]);

const RULES: &[Rule] = &[
    Rule::field("class_declaration", "name", SymbolKind::Class).with_field("name"),
    Rule::child("mixin_application_class", "identifier", SymbolKind::Class),
    Rule::field("mixin_declaration", "name", SymbolKind::Mixin),
    Rule::field("extension_declaration", "name", SymbolKind::Extension),
    Rule::custom("extension_type_declaration", extension_type),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::field("enum_entry", "name", SymbolKind::Variant),
    Rule::child("type_alias", "type_identifier", SymbolKind::Type),
    Rule::custom("function_signature", function),
    Rule::custom("getter_signature", function),
    Rule::custom("setter_signature", function),
    Rule::custom("operator_signature", function),
    Rule::custom("constructor_signature", function),
    Rule::custom("constant_constructor_signature", function),
    Rule::custom("factory_constructor_signature", function),
    Rule::custom("redirecting_factory_constructor_signature", function),
    Rule::custom("top_level_variable_declaration", |visit| variables(visit, SymbolKind::Variable)),
    Rule::custom("declaration", |visit| variables(visit, SymbolKind::Property)),
    Rule::custom("initialized_variable_declaration", local_function),
    Rule::preamble("annotation"),
];

fn extension_type(visit: &mut Visit) {
    if let Some(name) = visit.field("name").and_then(|name| name.child_of_kind("identifier")) {
        visit.define(name, SymbolKind::Type);
    }
}

/// Defines a function from its signature. The body is a sibling of the signature, so the definition
/// spans the declaration that contains both.
fn function(visit: &mut Visit) {
    let levels = if visit.ancestor_kind(1) == "method_signature" { 2 } else { 1 };
    let declaration = visit.ancestor(levels).filter(|ancestor| !ancestor.is_error());
    let declaration = declaration.unwrap_or(visit.node());
    // A named constructor has two names, of which the first is its class.
    if let Some(name) = visit.node().fields("name").pop().or_else(|| visit.field("operator")) {
        visit.define(name, SymbolKind::Function).spanning(declaration);
    }
}

fn variables(visit: &mut Visit, default_kind: SymbolKind) {
    let node = visit.node();
    let is_constant = node.child_of_kind("const").is_some();
    let lists = node.child_nodes().filter(|child| child.kind().ends_with("_list"));
    for variable in lists.flat_map(NodeExt::child_nodes) {
        let kind = if holds_function(variable) {
            SymbolKind::Function
        } else if is_constant {
            SymbolKind::Constant
        } else {
            default_kind
        };
        let name =
            if variable.kind() == "identifier" { Some(variable) } else { variable.field("name") };
        if let Some(name) = name {
            visit.define(name, kind);
        }
    }
}

fn local_function(visit: &mut Visit) {
    if let Some(name) = visit.field("name").filter(|_| holds_function(visit.node())) {
        visit.define(name, SymbolKind::Function);
    }
}

fn holds_function(variable: Node) -> bool {
    variable.field("value").is_some_and(|value| value.kind() == "function_expression")
}
