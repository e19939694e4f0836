//! Finds definitions in TypeScript, in addition to those that the rules for JavaScript find.

use super::angular;
use super::javascript::{self, declarations, member, types, uses, variables};
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language = Language::new(
    "typescript",
    || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    &[RULES, javascript::RULES],
)
.uses(&[uses::RULES, declarations::RULES, variables::RULES, types::RULES, types::CAST_RULES])
.preprocessor(separate_call_signatures)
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
    Rule::custom("pair", |visit| {
        angular::decorator_property(visit);
        member(visit, "key", None);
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

/// Puts a semicolon before a generic call signature that follows a member without one. The grammar
/// takes the signature's `<` for the type arguments of that member, and loses the rest of the file.
fn separate_call_signatures(text: &str) -> Option<String> {
    let mut parser_input: Option<String> = None;
    // The indentation of the last line of code, if a member may end on it.
    let mut member_indent = None;
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let code = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        let code_start = line_start + indent;
        line_start += line.len();
        if code.is_empty() || code.starts_with(['/', '*']) {
            continue;
        }
        let starts_signature =
            code.starts_with('<') && !code[1..].starts_with([' ', '=', '<', '/']);
        if starts_signature && indent > 0 && member_indent == Some(indent) {
            let input = parser_input.get_or_insert_with(|| text.to_owned());
            input.replace_range(code_start - 1..code_start, ";");
        }
        let ends_type = code.ends_with(|last: char| last.is_alphanumeric() || ">]}".contains(last));
        member_indent = (ends_type && !code.ends_with("=>")).then_some(indent);
    }
    parser_input
}
