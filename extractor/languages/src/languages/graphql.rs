//! Finds definitions in GraphQL schemas and operations.

mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("graphql", || tree_sitter_graphql::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["gql", "graphql", "graphqls"]);

const RULES: &[Rule] = &[
    Rule::child("object_type_definition", "name", SymbolKind::Type),
    Rule::child("interface_type_definition", "name", SymbolKind::Interface),
    Rule::child("input_object_type_definition", "name", SymbolKind::Input),
    Rule::child("enum_type_definition", "name", SymbolKind::Enum),
    Rule::child("union_type_definition", "name", SymbolKind::Union),
    Rule::child("scalar_type_definition", "name", SymbolKind::Scalar),
    Rule::child("directive_definition", "name", SymbolKind::Directive),
    Rule::child("object_type_extension", "name", SymbolKind::Extension),
    Rule::child("interface_type_extension", "name", SymbolKind::Extension),
    Rule::child("input_object_type_extension", "name", SymbolKind::Extension),
    Rule::child("enum_type_extension", "name", SymbolKind::Extension),
    Rule::child("union_type_extension", "name", SymbolKind::Extension),
    Rule::child("field_definition", "name", SymbolKind::Field),
    Rule::child("input_value_definition", "name", SymbolKind::Field)
        .with_parent(&["input_fields_definition"]),
    Rule::child("enum_value_definition", "enum_value", SymbolKind::Variant),
    Rule::child("fragment_definition", "fragment_name", SymbolKind::Fragment),
    Rule::custom("operation_definition", operation),
];

fn operation(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("name") else { return };
    let kind = match node.child_of_kind("operation_type").map(|keyword| visit.text(keyword)) {
        Some("mutation") => SymbolKind::Mutation,
        Some("subscription") => SymbolKind::Subscription,
        _ => SymbolKind::Query,
    };
    visit.define(name, kind);
}
