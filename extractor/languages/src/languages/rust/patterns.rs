//! Binds the variables in Rust's patterns to the parts of the value that is matched.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::scope("block"),
    UseRule::scope("while_expression"),
    UseRule::scope("for_expression"),
    UseRule::scope("match_arm"),
    UseRule::custom("if_expression", |visit| {
        // The variables of an `if let` are not visible in its `else`.
        let end = visit.field("consequence").unwrap_or(visit.node()).end_byte();
        visit.add_scope(visit.node().start_byte()..end, ScopeKind::Open);
    }),
    UseRule::custom("closure_expression", closure),
    UseRule::custom("parameter", variable),
    UseRule::custom("let_declaration", variable),
    UseRule::custom("let_condition", variable),
    UseRule::custom("for_expression", for_loop),
    UseRule::custom("match_pattern", match_pattern),
];

/// Values are not followed into patterns that are nested deeper than this.
const MAX_DEPTH: usize = 6;

fn for_loop(visit: &mut Visit) {
    let Some((pattern, items)) = visit.field("pattern").zip(visit.field("value")) else { return };
    let element = Value::from(items).apply(Operator::Element);
    bind_pattern(visit, pattern, element, items.end_byte());
}

fn match_pattern(visit: &mut Visit) {
    // The pattern is in an arm, which is in the body of the `match` expression.
    let matched = visit.ancestor(3).and_then(|expression| expression.field("value"));
    let Some(pattern) = visit.node().first_child() else { return };
    // `_` is not a named node, so the first child of `_ if guard` is the guard.
    if Some(pattern) != visit.field("condition") {
        bind_pattern(visit, pattern, matched.into(), pattern.end_byte());
    }
}

fn closure(visit: &mut Visit) {
    let node = visit.node();
    visit.add_scope(node, ScopeKind::Open);
    let Some(list) = visit.field("parameters") else { return };
    let parameters: Vec<_> = parts(list).collect();
    for (position, &pattern) in parameters.iter().enumerate() {
        // A parameter that declares its type has a rule of its own.
        if pattern.kind() != "parameter" {
            bind_pattern(
                visit,
                pattern,
                Value::lambda_parameter(node, position),
                pattern.end_byte(),
            );
        }
    }
    let result = Value::declared_or(visit.field("return_type"), visit.field("body"));
    let assigned = visit.parent().and_then(|declaration| declaration.field("pattern"));
    if let Some(name) = assigned.filter(|name| name.kind() == "identifier") {
        visit.record_fact(FactKind::Type, name, result.clone());
    }
    visit.evaluates_to(Value::function(parameters.iter().map(|_| Value::Unknown), result));
}

fn variable(visit: &mut Visit) {
    let Some(pattern) = visit.field("pattern") else { return };
    // The parameters of a function pointer type bind nothing.
    if visit.ancestor_kind(2) == "function_type" {
        return visit.set_lookup(pattern, Lookup::NotAUse);
    }
    let value = Value::declared_or(visit.field("type"), visit.field("value"));
    bind_pattern(visit, pattern, value, visit.node().end_byte());
}

/// Iterates over the patterns in a list, including each `_`.
fn parts(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let parts = list
        .all_children()
        .filter(|part| (part.is_named() && !part.is_extra()) || part.kind() == "_");
    let constructor = list.field("type");
    parts.filter(move |part| Some(*part) != constructor)
}

/// Binds the variables in the pattern `whole`, which become visible at the offset `from`.
fn bind_pattern(visit: &mut Visit, whole: Node, value: Value, from: usize) {
    let mut patterns = vec![(whole, value, 0)];
    while let Some((pattern, value, depth)) = patterns.pop() {
        let value = if depth > MAX_DEPTH { Value::Unknown } else { value };
        let inner = match pattern.kind() {
            // A capitalised name is a constant or an enum variant.
            "identifier" if !visit.text(pattern).starts_with(char::is_uppercase) => {
                visit.bind_variable(pattern, value, from);
                continue;
            }
            "scoped_identifier" | "macro_invocation" | "range_pattern" => continue,
            "struct_pattern" => bind_fields(visit, pattern, from),
            _ => positional_parts(visit, pattern, &value),
        };
        patterns.extend(inner.into_iter().map(|(part, value)| (part, value, depth + 1)));
    }
}

/// Binds the shorthand fields of a struct pattern. Returns the patterns of its other fields, each
/// with the value that it matches.
fn bind_fields<'a>(visit: &mut Visit, pattern: Node<'a>, from: usize) -> Vec<(Node<'a>, Value)> {
    let constructor = pattern.field("type");
    let mut inner_patterns = Vec::new();
    for field in pattern.child_nodes().filter(|field| field.kind() == "field_pattern") {
        let Some(name) = field.field("name") else { continue };
        visit.set_lookup(name, Lookup::member_of(constructor));
        if let Some(inner) = field.field("pattern") {
            inner_patterns.push((inner, name.into()));
        } else {
            let value = Value::instance(Value::from(constructor).member(name));
            visit.bind(name).with_value(value).shadowing_from(from);
        }
    }
    inner_patterns
}

/// Returns the patterns inside `pattern`, each with the part of `value` that it matches.
fn positional_parts<'a>(visit: &Visit, pattern: Node<'a>, value: &Value) -> Vec<(Node<'a>, Value)> {
    /// The position of `E` in `Result<T, E>`.
    const ERROR_POSITION: usize = 1;
    let constructor = pattern.field("type");
    let constructor_name = constructor.map(|name| visit.text(name));
    let mut inner_patterns = Vec::new();
    let mut follows_rest = false;
    for (position, part) in parts(pattern).enumerate() {
        let part_value = match (pattern.kind(), constructor_name) {
            // The positions after `..` are not known.
            _ if follows_rest => Value::Unknown,
            (_, Some("Some" | "Ok")) => value.clone().apply(Operator::Unwrap),
            (_, Some("Err")) => value.clone().item(ERROR_POSITION),
            (_, Some(_)) => Value::Parameter(Box::new(constructor.into()), position as u32),
            ("tuple_pattern", _) => value.clone().item(position),
            ("slice_pattern", _) if part.kind() != "captured_pattern" => {
                value.clone().apply(Operator::Element)
            }
            _ => value.clone(),
        };
        follows_rest |= part.kind() == "remaining_field_pattern";
        inner_patterns.push((part, part_value));
    }
    inner_patterns
}
