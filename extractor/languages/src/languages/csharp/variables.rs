//! Binds the variables, parameters and patterns of C#, and records the types of its fields.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::declarations::{has_modifier, owner_kind, record_modifiers};
use crate::node_ext::NodeExt;
use crate::uses::{ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::scope("block"),
    UseRule::scope("for_statement"),
    UseRule::scope("using_statement"),
    UseRule::scope("catch_clause"),
    UseRule::scope("switch_expression_arm"),
    UseRule::scope("anonymous_method_expression"),
    UseRule::scope("query_expression"),
    UseRule::custom("lambda_expression", lambda),
    UseRule::custom("variable_declarator", declarator),
    UseRule::custom("foreach_statement", for_each),
    UseRule::custom("parameter", parameter),
    UseRule::custom("parameter_list", |visit| {
        if has_modifier(visit, visit.node(), "params") {
            variable(visit, Value::Unknown);
        }
    }),
    UseRule::custom("catch_declaration", |visit| variable(visit, Value::Unknown)),
    UseRule::custom("declaration_pattern", |visit| variable(visit, Value::Unknown)),
    UseRule::custom("recursive_pattern", |visit| variable(visit, tested_value(visit))),
    UseRule::custom("var_pattern", |visit| variable(visit, tested_value(visit))),
    UseRule::custom("declaration_expression", declaration_expression),
    UseRule::custom("from_clause", |visit| {
        variable(visit, Value::from(visit.node().child_nodes().last()).apply(Operator::Element))
    }),
    UseRule::custom("let_clause", |visit| {
        variable(visit, visit.node().child_nodes().last().into())
    }),
];

/// Returns the type that a declaration names, unless that is `var`.
fn declared_type(declaration: Node<'_>) -> Option<Node<'_>> {
    declaration.field("type").filter(|declared| declared.kind() != "implicit_type")
}

/// Binds the variable that the current node declares. It holds `inferred` unless it has a type.
fn variable(visit: &mut Visit, inferred: Value) {
    if let Some(name) = visit.field("name") {
        let value = Value::declared_or(declared_type(visit.node()), inferred);
        visit.bind_variable(name, value, name.start_byte());
    }
}

/// Returns the `value` in `value is pattern`, if the current node is that pattern.
fn tested_value(visit: &Visit) -> Value {
    let test = visit.parent().filter(|test| test.kind() == "is_pattern_expression");
    test.and_then(|test| test.field("expression")).into()
}

/// Handles `out var name`, and `var (a, b)` on the left of an assignment or in a loop.
fn declaration_expression(visit: &mut Visit) {
    let node = visit.node();
    let value =
        Value::declared_or(declared_type(node), Value::instance(Value::Expected(node.into())));
    if declared_type(node).is_some() {
        visit.evaluates_to(value.clone());
    }
    variable(visit, value);
    let Some(names) = node.child_of_kind("parenthesized_variable_designation") else { return };
    let is_loop = visit.ancestor_kind(1) == "foreach_statement";
    let tuple = Value::from(visit.parent().and_then(|parent| parent.field("right")))
        .apply_if(is_loop, Operator::Element);
    for (position, name) in names.child_nodes().enumerate() {
        visit.bind_variable(name, tuple.clone().item(position), name.start_byte());
    }
}

fn parameter(visit: &mut Visit) {
    match visit.field("name") {
        Some(name) if visit.ancestor_kind(2) == "record_declaration" => {
            visit.record_fact(FactKind::Type, name, Value::instance(visit.field("type")));
        }
        _ if visit.ancestor_kind(2) == "lambda_expression" => {}
        _ => variable(visit, Value::Unknown),
    }
}

fn lambda(visit: &mut Visit) {
    let node = visit.node();
    visit.add_scope(node, ScopeKind::Open);
    let Some(list) = node.fields("parameters").pop() else { return };
    let parameters =
        if list.kind() == "parameter_list" { list.child_nodes().collect() } else { vec![list] };
    for (position, parameter) in parameters.iter().enumerate() {
        let value =
            Value::declared_or(declared_type(*parameter), Value::lambda_parameter(node, position));
        visit.bind_variable(parameter.field("name").unwrap_or(*parameter), value, 0);
    }
    let parameter_types = parameters.into_iter().map(declared_type);
    visit.evaluates_to(Value::function(parameter_types, visit.field("body")));
}

fn for_each(visit: &mut Visit) {
    visit.add_scope(visit.node(), ScopeKind::Open);
    let Some(name) = visit.field("left").filter(|name| name.kind() == "identifier") else { return };
    let Some(items) = visit.field("right") else { return };
    let element = Value::from(items).apply(Operator::Element);
    let value = Value::declared_or(declared_type(visit.node()), element);
    visit.bind_variable(name, value, items.end_byte());
}

fn declarator(visit: &mut Visit) {
    let Some((name, declaration)) = visit.field("name").zip(visit.parent()) else { return };
    let initial = visit.node().child_nodes().nth(1);
    let declared = declared_type(declaration);
    if let Some((initial, declared)) = initial.zip(declared) {
        visit.set_expected(initial, declared);
    }
    let value = Value::declared_or(declared, initial);
    match visit.ancestor(2).filter(|field| field.kind().ends_with("field_declaration")) {
        Some(field) => {
            visit.record_fact(FactKind::Type, name, value);
            record_modifiers(visit, name, field, owner_kind(visit));
        }
        None => visit.bind_variable(name, value, name.start_byte()),
    }
}
