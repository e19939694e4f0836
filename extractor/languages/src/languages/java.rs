//! Finds definitions in Java.

mod declarations;
mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("java", || tree_sitter_java::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, declarations::RULES])
        .extensions(&["java"])
        .interpreters(&["java"]);

const RULES: &[Rule] = &[
    Rule::field("module_declaration", "name", SymbolKind::Module),
    Rule::field("class_declaration", "name", SymbolKind::Class),
    Rule::field("record_declaration", "name", SymbolKind::Class),
    Rule::field("interface_declaration", "name", SymbolKind::Interface),
    Rule::field("annotation_type_declaration", "name", SymbolKind::Interface),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::field("enum_constant", "name", SymbolKind::Variant),
    Rule::field("method_declaration", "name", SymbolKind::Function),
    Rule::field("constructor_declaration", "name", SymbolKind::Function),
    Rule::field("compact_constructor_declaration", "name", SymbolKind::Function),
    Rule::field("annotation_type_element_declaration", "name", SymbolKind::Function),
    Rule::custom("field_declaration", fields),
    Rule::custom("constant_declaration", fields),
    Rule::custom("formal_parameter", record_component),
];

fn fields(visit: &mut Visit) {
    let node = visit.node();
    let modifiers = node.child_of_kind("modifiers");
    let has_modifier =
        |keyword| modifiers.is_some_and(|modifiers| modifiers.child_of_kind(keyword).is_some());
    let is_constant =
        node.kind() == "constant_declaration" || (has_modifier("static") && has_modifier("final"));
    for name in
        node.fields("declarator").into_iter().filter_map(|declarator| declarator.field("name"))
    {
        visit.define(name, if is_constant { SymbolKind::Constant } else { SymbolKind::Property });
    }
}

fn record_component(visit: &mut Visit) {
    if visit.ancestor_kind(2) == "record_declaration"
        && let Some(name) = visit.field("name")
    {
        visit.define(name, SymbolKind::Property);
    }
}
