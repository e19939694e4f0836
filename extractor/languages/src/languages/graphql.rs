//! Finds definitions in GraphQL schemas and operations.

mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("graphql", || tree_sitter_graphql::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["gql", "graphql", "graphqls"]);

const RULES: &[Rule] = &[
    Rule::child("object_type_definition", "name", Kind::Type),
    Rule::child("interface_type_definition", "name", Kind::Interface),
    Rule::child("input_object_type_definition", "name", Kind::Input),
    Rule::child("enum_type_definition", "name", Kind::Enum),
    Rule::child("union_type_definition", "name", Kind::Union),
    Rule::child("scalar_type_definition", "name", Kind::Scalar),
    Rule::child("directive_definition", "name", Kind::Directive),
    Rule::child("object_type_extension", "name", Kind::Extension),
    Rule::child("interface_type_extension", "name", Kind::Extension),
    Rule::child("input_object_type_extension", "name", Kind::Extension),
    Rule::child("enum_type_extension", "name", Kind::Extension),
    Rule::child("union_type_extension", "name", Kind::Extension),
    Rule::child("field_definition", "name", Kind::Field),
    Rule::child("input_value_definition", "name", Kind::Field)
        .with_parent(&["input_fields_definition"]),
    Rule::child("enum_value_definition", "enum_value", Kind::Variant),
    Rule::child("fragment_definition", "fragment_name", Kind::Fragment),
    Rule::custom("operation_definition", operation),
];

fn operation(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("name") else { return };
    let kind = match node.child_of_kind("operation_type").map(|keyword| visit.text(keyword)) {
        Some("mutation") => Kind::Mutation,
        Some("subscription") => Kind::Subscription,
        _ => Kind::Query,
    };
    visit.define(name, kind);
}
