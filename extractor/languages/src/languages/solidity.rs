//! Finds definitions in Solidity.

mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("solidity", || tree_sitter_solidity::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["sol"]);

const RULES: &[Rule] = &[
    Rule::field("contract_declaration", "name", Kind::Contract),
    Rule::field("interface_declaration", "name", Kind::Interface),
    Rule::field("library_declaration", "name", Kind::Library),
    Rule::field("struct_declaration", "name", Kind::Struct),
    Rule::field("struct_member", "name", Kind::Property),
    Rule::field("enum_declaration", "name", Kind::Enum),
    Rule::custom("enum_value", variant),
    Rule::field("user_defined_type_definition", "name", Kind::Type),
    Rule::field("event_definition", "name", Kind::Event),
    Rule::field("error_declaration", "name", Kind::Error),
    Rule::field("modifier_definition", "name", Kind::Modifier),
    Rule::field("function_definition", "name", Kind::Function),
    Rule::custom("constructor_definition", keyword_function),
    Rule::custom("fallback_receive_definition", keyword_function),
    Rule::child("yul_function_definition", "yul_identifier", Kind::Function),
    Rule::field("constant_variable_declaration", "name", Kind::Constant),
    Rule::custom("state_variable_declaration", state_variable),
];

fn variant(visit: &mut Visit) {
    visit.define(visit.node(), Kind::Variant);
}

/// Defines a constructor, fallback or receive function, which is named after its keyword.
fn keyword_function(visit: &mut Visit) {
    let Some(keyword) = visit.node().child(0) else { return };
    // Before Solidity 0.6, the fallback is a `function` with no name.
    let name = if keyword.kind() == "function" { "fallback" } else { keyword.kind() };
    visit.define_at(name, keyword.start_byte(), Kind::Function);
}

fn state_variable(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_constant = visit.node().child_of_kind("constant").is_some();
    visit.define(name, if is_constant { Kind::Constant } else { Kind::Property });
}
