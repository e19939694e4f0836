//! Finds definitions in Protocol Buffers.

mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("protobuf", || tree_sitter_proto::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["proto"]);

const RULES: &[Rule] = &[
    Rule::custom("package", package),
    Rule::child("message", "message_name", Kind::Message),
    Rule::child("enum", "enum_name", Kind::Enum),
    Rule::child("enum_field", "identifier", Kind::Variant),
    Rule::child("field", "identifier", Kind::Field),
    Rule::child("map_field", "identifier", Kind::Field),
    Rule::child("oneof_field", "identifier", Kind::Field),
    Rule::custom("oneof", oneof),
    Rule::child("service", "service_name", Kind::Service),
    Rule::child("rpc", "rpc_name", Kind::Function),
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
        visit.define(name, Kind::Union).without_members();
    }
}
