//! Finds definitions in TypeScript, in addition to those that the rules for JavaScript find.

use super::javascript::{self, member, uses};
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language = Language::new(
    "typescript",
    || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    &[RULES, javascript::RULES],
)
.uses(&[uses::RULES, uses::TYPE_RULES])
.extensions(&["cts", "mts"])
// Qt uses the same extension for its XML translation files.
.shared_extensions(&["ts"], |text| !text.starts_with("<?xml") && !text.starts_with("<!DOCTYPE"))
.interpreters(&["bun", "deno", "ts-node", "tsx"]);

pub(super) const RULES: &[Rule] = &[
    Rule::field("abstract_class_declaration", "name", SymbolKind::Class),
    Rule::field("interface_declaration", "name", SymbolKind::Interface),
    Rule::field("type_alias_declaration", "name", SymbolKind::Type),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::custom("enum_body", variants),
    Rule::custom("internal_module", namespace),
    Rule::custom("module", namespace),
    Rule::custom("function_signature", signature),
    Rule::custom("method_signature", signature).with_parent(&["class_body"]),
    Rule::custom("method_signature", |visit| type_member(visit, SymbolKind::Function)),
    Rule::custom("property_signature", |visit| type_member(visit, SymbolKind::Property)),
    Rule::field("abstract_method_signature", "name", SymbolKind::Function),
    Rule::custom("public_field_definition", |visit| {
        member(visit, "name", Some(SymbolKind::Property))
    }),
    Rule::custom("required_parameter", parameter_property),
    Rule::custom("optional_parameter", parameter_property),
];

/// Defines the property that a constructor parameter with a modifier declares.
fn parameter_property(visit: &mut Visit) {
    let mut kinds = visit.node().all_children().map(|child| child.kind());
    if visit.enclosing_name() == Some("constructor")
        && kinds
            .any(|kind| matches!(kind, "accessibility_modifier" | "override_modifier" | "readonly"))
        && let Some(name) = visit.field("pattern").filter(|name| name.kind() == "identifier")
    {
        visit.define(name, SymbolKind::Property).hoisted();
    }
}

fn variants(visit: &mut Visit) {
    for variant in visit.node().child_nodes().filter(|child| !child.is_error()) {
        let name = variant.field("name").unwrap_or(variant);
        let text = visit.text(name).trim_matches(['"', '\'']);
        visit.define_at(text, name.start_byte(), SymbolKind::Variant).spanning(variant);
    }
}

fn namespace(visit: &mut Visit) {
    let Some(path) = visit.field("name") else { return };
    let name = path.field("property").unwrap_or(path);
    let qualifier = path.field("object").map_or("", |object| visit.text(object));
    let text = visit.text(name).trim_matches(['"', '\'']);
    visit.define_at(text, name.start_byte(), SymbolKind::Module).qualified_by(qualifier);
}

/// Defines a signature without a body. An overload is a prototype, because its implementation
/// follows. A signature under `declare` is a function, because it has no implementation in
/// TypeScript.
fn signature(visit: &mut Visit) {
    let is_declared = (1..=6).any(|levels| visit.ancestor_kind(levels) == "ambient_declaration");
    member(
        visit,
        "name",
        Some(if is_declared { SymbolKind::Function } else { SymbolKind::Prototype }),
    );
}

/// Defines a member of a named type. The members of an inline type, such as one in a signature, are
/// ignored.
fn type_member(visit: &mut Visit, kind: SymbolKind) {
    let owner = (2..10)
        .map(|levels| visit.ancestor_kind(levels))
        .find(|kind| !matches!(*kind, "intersection_type" | "union_type" | "parenthesized_type"));
    if matches!(owner, Some("interface_declaration" | "type_alias_declaration")) {
        member(visit, "name", Some(kind));
    }
}
