//! JavaScript with JSX, and what TypeScript shares with it.

mod modules;
pub(super) mod uses;

use std::iter;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("javascript", || tree_sitter_javascript::LANGUAGE.into(), &[OWN_RULES, RULES])
        .uses(&[uses::RULES, uses::UNTYPED_RULES, uses::JSX_RULES])
        .extensions(&["cjs", "js", "jsx", "mjs"])
        .interpreters(&["node", "nodejs", "zx"]);

const OWN_RULES: &[Rule] =
    &[Rule::custom("field_definition", |visit| member(visit, "property", Some(Kind::Property)))];

pub(super) const RULES: &[Rule] = &[
    Rule::field("function_declaration", "name", Kind::Function),
    Rule::field("generator_function_declaration", "name", Kind::Function),
    Rule::field("class_declaration", "name", Kind::Class),
    Rule::custom("function_expression", |visit| named_expression(visit, Kind::Function)),
    Rule::custom("generator_function", |visit| named_expression(visit, Kind::Function)),
    Rule::custom("class", |visit| named_expression(visit, Kind::Class)),
    Rule::custom("method_definition", |visit| member(visit, "name", Some(Kind::Function))),
    Rule::custom("pair", |visit| member(visit, "key", None)),
    Rule::custom("variable_declarator", variable),
    Rule::custom("assignment_expression", assignment),
    Rule::local("arrow_function"),
    Rule::leading("decorator"),
];

/// How far to look through wrappers for a value. Without a bound, `a = b = c = …` is quadratic.
const MAX_WRAPPERS: usize = 8;

/// The value inside parentheses, casts and further assignments.
fn unwrapped(value: Node) -> Node {
    let layers = iter::successors(Some(value), |value| match value.kind() {
        "parenthesized_expression" | "as_expression" | "satisfies_expression" => {
            value.parts().next()
        }
        "assignment_expression" => value.field("right"),
        _ => None,
    });
    layers.take(MAX_WRAPPERS).last().unwrap_or(value)
}

/// What a name becomes by being bound to `value`, if that is a function or a class.
fn kind_of_value(visit: &Visit, value: Node) -> Option<Kind> {
    let value = unwrapped(value);
    match value.kind() {
        "arrow_function" | "function_expression" | "generator_function" => Some(Kind::Function),
        "class" => Some(Kind::Class),
        "call_expression" => {
            let callee = value.field("function")?;
            let callee = visit.text(callee.field("property").unwrap_or(callee));
            let returns_its_argument =
                matches!(callee, "debounce" | "forwardRef" | "memo" | "throttle" | "useCallback");
            returns_its_argument.then_some(Kind::Function)
        }
        _ => None,
    }
}

fn named_expression(visit: &mut Visit, kind: Kind) {
    // In `res.send = function send() {}` the assignment has defined it.
    match visit.field("name").filter(|&name| visit.enclosing_name() != Some(visit.text(name))) {
        Some(name) => {
            visit.define(name, kind);
        }
        None => visit.local(visit.node().byte_range()),
    }
}

/// Defines a member of a class or an object: by its value if that is a function, else as `kind`.
pub(super) fn member(visit: &mut Visit, field: &str, kind: Option<Kind>) {
    let by_value = visit.field("value").and_then(|value| kind_of_value(visit, value));
    if let Some(kind) = by_value.or(kind)
        && let Some(name) = visit.field(field)
    {
        visit.define_as(visit.text(name).trim_matches(['"', '\'']), name.start_byte(), kind);
    }
}

fn variable(visit: &mut Visit) {
    let (Some(target), Some(declaration)) = (visit.field("name"), visit.parent()) else { return };
    let value = visit.field("value");
    let by_value = value.and_then(|value| kind_of_value(visit, value));
    if by_value.is_none()
        && (!is_module_level(visit) || value.is_some_and(|it| is_import(visit, it)))
    {
        return;
    }
    let is_const = visit.text(declaration).starts_with("const");
    let kind = by_value.unwrap_or(if is_const { Kind::Constant } else { Kind::Variable });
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
            _ => patterns.extend(pattern.parts().collect::<Vec<_>>().into_iter().rev()),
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

fn assignment(visit: &mut Visit) {
    let (Some(target), Some(value)) = (visit.field("left"), visit.field("right")) else { return };
    let by_value = kind_of_value(visit, value);
    let (owner, name) = match (target.field("object"), target.field("property")) {
        (Some(object), Some(property)) => (visit.text(object), property),
        _ if target.kind() == "identifier" => ("", target),
        _ => return,
    };
    let is_export = matches!(owner, "exports" | "module.exports");
    // Exporting a name, or clearing one with `void 0`, defines nothing.
    let exports_value = is_export
        && !matches!(
            unwrapped(value).kind(),
            "identifier" | "member_expression" | "unary_expression"
        )
        && !is_import(visit, value);
    let Some(kind) = by_value.or(exports_value.then_some(Kind::Variable)) else { return };
    if visit.text(name) == "exports" {
        return;
    }
    let owner = owner.trim_end_matches(".prototype");
    let is_path = owner.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c));
    let is_named = is_path && !is_export && owner.split('.').next() != Some("this");
    let definition = visit.define(name, kind).within(if is_named { owner } else { "" });
    // In `a.x = a.y = function () {}`, `y` is not a member of `x`.
    if value.kind() == "assignment_expression" {
        definition.leaf();
    }
}
