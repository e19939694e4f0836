//! Finds definitions in Protocol Buffers.

mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("protobuf", || tree_sitter_proto::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["proto"]);

const RULES: &[Rule] = &[
    Rule::custom("package", package),
    Rule::child("message", "message_name", SymbolKind::Message),
    Rule::child("enum", "enum_name", SymbolKind::Enum),
    Rule::child("enum_field", "identifier", SymbolKind::Variant),
    Rule::child("field", "identifier", SymbolKind::Field),
    Rule::child("map_field", "identifier", SymbolKind::Field),
    Rule::child("oneof_field", "identifier", SymbolKind::Field),
    Rule::custom("oneof", oneof),
    Rule::child("service", "service_name", SymbolKind::Service),
    Rule::child("rpc", "rpc_name", SymbolKind::Function),
];

/// Makes the package the container of the file's definitions. The package is not a symbol, because
/// many files share it.
fn package(visit: &mut Visit) {
    let Some(name) = visit.node().child_of_kind("full_ident") else { return };
    let end = visit.source().len();
    visit.add_container(visit.text(name)).ending_at(end);
}

/// Defines a `oneof`. It has no members, because its fields belong to the enclosing message.
fn oneof(visit: &mut Visit) {
    if let Some(name) = visit.node().child_of_kind("identifier") {
        visit.define(name, SymbolKind::Union).without_members();
    }
}
