//! Finds definitions in JavaScript with JSX. TypeScript builds on these rules.

mod attributes;
pub(super) mod declarations;
mod modules;
pub(super) mod types;
pub(super) mod uses;
pub(super) mod variables;
mod wrappers;

use std::iter;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language = Language::new(
    "javascript",
    || tree_sitter_javascript::LANGUAGE.into(),
    &[JAVASCRIPT_ONLY_RULES, RULES],
)
.uses(&[
    uses::RULES,
    declarations::RULES,
    variables::RULES,
    variables::UNTYPED_RULES,
    declarations::UNTYPED_RULES,
    uses::JSX_RULES,
])
.extensions(&["cjs", "js", "jsx", "mjs"])
.interpreters(&["node", "nodejs", "zx"]);

/// The rules that apply to JavaScript only.
const JAVASCRIPT_ONLY_RULES: &[Rule] = &[Rule::custom("field_definition", |visit| {
    member(visit, "property", Some(SymbolKind::Property))
})];

/// The rules that JavaScript shares with TypeScript.
pub(super) const RULES: &[Rule] = &[
    Rule::field("function_declaration", "name", SymbolKind::Function),
    Rule::field("generator_function_declaration", "name", SymbolKind::Function),
    Rule::field("class_declaration", "name", SymbolKind::Class),
    Rule::custom("function_expression", |visit| named_expression(visit, SymbolKind::Function)),
    Rule::custom("generator_function", |visit| named_expression(visit, SymbolKind::Function)),
    Rule::custom("class", |visit| named_expression(visit, SymbolKind::Class)),
    Rule::custom("method_definition", |visit| member(visit, "name", Some(SymbolKind::Function))),
    Rule::custom("pair", |visit| member(visit, "key", None)),
    Rule::custom("variable_declarator", variable),
    Rule::custom("assignment_expression", assignment),
    Rule::local_scope("arrow_function"),
    Rule::preamble("decorator"),
];

/// The maximum number of wrappers that are removed from a value. Without a limit, `a = b = c = …`
/// would take quadratic time.
const MAX_WRAPPERS: usize = 8;

/// Returns the value inside any parentheses, casts and chained assignments.
fn unwrapped(value: Node) -> Node {
    let layers = iter::successors(Some(value), |value| match value.kind() {
        "parenthesized_expression" | "as_expression" | "satisfies_expression" => {
            value.child_nodes().next()
        }
        "assignment_expression" => value.field("right"),
        _ => None,
    });
    layers.take(MAX_WRAPPERS).last().unwrap_or(value)
}

/// Returns the kind of a name that is bound to `value`, if the value is a function or a class.
fn kind_of_value(visit: &Visit, value: Node) -> Option<SymbolKind> {
    let value = unwrapped(value);
    match value.kind() {
        "arrow_function" | "function_expression" | "generator_function" => {
            Some(SymbolKind::Function)
        }
        "class" => Some(SymbolKind::Class),
        "call_expression" => {
            wrappers::returns_function(visit, value).then_some(SymbolKind::Function)
        }
        _ => None,
    }
}

fn named_expression(visit: &mut Visit, kind: SymbolKind) {
    // In `res.send = function send() {}`, the assignment has already defined the name.
    match visit.field("name").filter(|&name| visit.enclosing_name() != Some(visit.text(name))) {
        Some(name) => {
            visit.define(name, kind);
        }
        None => visit.mark_local(visit.node().byte_range()),
    }
}

/// Defines the member of a class or an object whose name is in `field`. A value that is a function
/// or a class decides the kind. Otherwise `kind` is used, and `None` defines nothing.
pub(super) fn member(visit: &mut Visit, field: &str, kind: Option<SymbolKind>) {
    let value_kind = visit.field("value").and_then(|value| kind_of_value(visit, value));
    if let Some(kind) = value_kind.or(kind)
        && let Some(name) = visit.field(field)
    {
        visit.define_at(visit.text(name).trim_matches(['"', '\'']), name.start_byte(), kind);
    }
}

fn variable(visit: &mut Visit) {
    let Some(target) = visit.field("name") else { return };
    let Some(declaration) = visit.parent() else { return };
    let value = visit.field("value");
    let value_kind = value.and_then(|value| kind_of_value(visit, value));
    if value_kind.is_none()
        && (!is_module_level(visit) || value.is_some_and(|value| is_import(visit, value)))
    {
        return;
    }
    let is_const = visit.text(declaration).starts_with("const");
    let kind =
        value_kind.unwrap_or(if is_const { SymbolKind::Constant } else { SymbolKind::Variable });
    let mut patterns = vec![target];
    while let Some(pattern) = patterns.pop() {
        match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                visit.define(pattern, kind);
            }
            "pair_pattern" => patterns.extend(pattern.field("value")),
            "assignment_pattern" | "object_assignment_pattern" => {
                patterns.extend(pattern.field("left"))
            }
            _ => patterns.extend(pattern.child_nodes().collect::<Vec<_>>().into_iter().rev()),
        }
    }
}

fn is_module_level(visit: &Visit) -> bool {
    match visit.ancestor_kind(2) {
        "program" | "export_statement" | "ambient_declaration" => true,
        "statement_block" => {
            matches!(visit.ancestor_kind(3), "internal_module" | "module" | "ambient_declaration")
        }
        _ => false,
    }
}

fn is_import(visit: &Visit, value: Node) -> bool {
    let text = visit.text(value);
    text.starts_with("require(") || text.starts_with("await import(")
}

/// Defines the target of an assignment if it receives a function or a class, if it is a CommonJS
/// export, or if it is a property that a constructor sets.
fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let Some(value) = visit.field("right") else { return };
    let value_kind = kind_of_value(visit, value);
    let (owner, name) = match (target.field("object"), target.field("property")) {
        (Some(object), Some(property)) => (visit.text(object), property),
        _ if target.kind() == "identifier" => ("", target),
        _ => return,
    };
    if owner == "this" && attributes::define(visit, name, value_kind) {
        return;
    }
    let is_export = matches!(owner, "exports" | "module.exports");
    // Exporting an existing name, or clearing an export with `void 0`, defines nothing.
    let exports_value = is_export
        && !matches!(
            unwrapped(value).kind(),
            "identifier" | "member_expression" | "unary_expression"
        )
        && !is_import(visit, value);
    let Some(kind) = value_kind.or(exports_value.then_some(SymbolKind::Variable)) else { return };
    if visit.text(name) == "exports" {
        return;
    }
    let owner = owner.trim_end_matches(".prototype");
    let is_path = owner.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c));
    let is_named = is_path && !is_export && owner.split('.').next() != Some("this");
    let definition = visit.define(name, kind).qualified_by(if is_named { owner } else { "" });
    // In `a.x = a.y = function () {}`, `y` is not a member of `x`.
    if value.kind() == "assignment_expression" {
        definition.without_members();
    }
}
