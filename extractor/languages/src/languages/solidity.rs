//! Finds definitions in Solidity.

mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("solidity", || tree_sitter_solidity::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["sol"]);

const RULES: &[Rule] = &[
    Rule::field("contract_declaration", "name", SymbolKind::Contract),
    Rule::field("interface_declaration", "name", SymbolKind::Interface),
    Rule::field("library_declaration", "name", SymbolKind::Library),
    Rule::field("struct_declaration", "name", SymbolKind::Struct),
    Rule::field("struct_member", "name", SymbolKind::Property),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::custom("enum_value", variant),
    Rule::field("user_defined_type_definition", "name", SymbolKind::Type),
    Rule::field("event_definition", "name", SymbolKind::Event),
    Rule::field("error_declaration", "name", SymbolKind::Error),
    Rule::field("modifier_definition", "name", SymbolKind::Modifier),
    Rule::field("function_definition", "name", SymbolKind::Function),
    Rule::custom("constructor_definition", keyword_function),
    Rule::custom("fallback_receive_definition", keyword_function),
    Rule::child("yul_function_definition", "yul_identifier", SymbolKind::Function),
    Rule::field("constant_variable_declaration", "name", SymbolKind::Constant),
    Rule::custom("state_variable_declaration", state_variable),
];

fn variant(visit: &mut Visit) {
    visit.define(visit.node(), SymbolKind::Variant);
}

/// Defines a constructor, fallback or receive function, which is named after its keyword.
fn keyword_function(visit: &mut Visit) {
    let Some(keyword) = visit.node().child(0) else { return };
    // Before Solidity 0.6, the fallback is a `function` with no name.
    let name = if keyword.kind() == "function" { "fallback" } else { keyword.kind() };
    visit.define_at(name, keyword.start_byte(), SymbolKind::Function);
}

fn state_variable(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_constant = visit.node().child_of_kind("constant").is_some();
    visit.define(name, if is_constant { SymbolKind::Constant } else { SymbolKind::Property });
}
