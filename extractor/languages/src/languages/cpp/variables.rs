//! Binds the variables and parameters of C++, and records the types of its fields.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::declarations::{is_in_function, record_signature};
use super::declarator::Declarator;
use super::uses::arguments;
use crate::languages::c::uses::has_keyword;
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("declaration", declaration),
    UseRule::custom("field_declaration", declaration),
    UseRule::custom("parameter_declaration", parameter),
    UseRule::custom("optional_parameter_declaration", parameter),
    UseRule::custom("variadic_parameter_declaration", parameter),
    UseRule::custom("for_range_loop", range_loop),
    UseRule::scope("compound_statement"),
    UseRule::scope("for_statement"),
    UseRule::scope("if_statement"),
    UseRule::scope("while_statement"),
    UseRule::scope("catch_clause"),
];

/// The highest level of ancestor at which the function of a parameter is looked for.
const MAX_OWNER_LEVEL: usize = 7;

fn range_loop(visit: &mut Visit) {
    visit.add_scope(visit.node(), ScopeKind::Open);
    let element = Value::from(visit.field("right")).apply(Operator::Element);
    let from = visit.field("body").map_or(0, |body| body.start_byte());
    bind_local(visit, &Declarator::of(visit.field("declarator")), element, from);
}

/// Returns whether the ancestor at `level` is one of the arguments in `Widget widget(a, b());`,
/// which the grammar takes for the parameters of a local function.
pub(super) fn is_misparsed_argument(visit: &Visit, level: usize) -> bool {
    let kind = if level == 0 { visit.node().kind() } else { visit.ancestor_kind(level) };
    if kind != "parameter_declaration" || !visit.is_local() {
        return false;
    }
    let owner = visit.nearest_ancestor(&[
        "declaration",
        "lambda_expression",
        "compound_statement",
        "field_declaration_list",
    ]);
    owner.is_some_and(|owner| owner.kind() == "declaration") && is_in_function(visit)
}

fn parameter(visit: &mut Visit) {
    let declarator = Declarator::of(visit.field("declarator"));
    // In a function, `seed()` is a call, whatever the grammar takes it for.
    if let Some(callee) = visit.field("type")
        && callee.kind() != "primitive_type"
        && visit.is_local()
        && visit.source()[callee.end_byte()..].starts_with('(')
    {
        visit.record_call(callee);
    }
    if is_misparsed_argument(visit, 0) {
        return;
    }
    let Some(name) = declarator.name.filter(|_| visit.ancestor_kind(1) == "parameter_list") else {
        return;
    };
    visit.set_lookup(name, Lookup::NotAUse);
    let mut kinds_around_list = (2..=MAX_OWNER_LEVEL).map(|levels| visit.ancestor_kind(levels));
    let owner = kinds_around_list.find(|kind| !kind.ends_with("declarator"));
    if matches!(owner, Some("function_definition" | "lambda_expression" | "catch_clause")) {
        bind_local(visit, &declarator, Value::Unknown, 0);
    }
}

/// Returns the value of a variable, which is `inferred` if its type is `auto`.
fn value_of(visit: &Visit, declarator: &Declarator, inferred: Value) -> Value {
    match visit.field("type") {
        Some(declared) if declared.kind() == "placeholder_type_specifier" => inferred,
        declared => Value::instance(declarator.applied_to(declared)),
    }
}

fn bind_local(visit: &mut Visit, declarator: &Declarator, inferred: Value, from: usize) {
    let Some(name) = declarator.name else { return };
    let value = value_of(visit, declarator, inferred);
    if name.kind() != "structured_binding_declarator" {
        return visit.bind_variable(name, value, from);
    }
    for (position, part) in name.child_nodes().enumerate() {
        visit.bind_variable(part, value.clone().item(position), from);
    }
}

fn declaration(visit: &mut Visit) {
    let is_local = is_in_function(visit) && !has_keyword(visit, "extern");
    for node in visit.node().fields("declarator") {
        let declarator = Declarator::of(Some(node));
        let initial = node.field("value").or(visit.field("value"));
        if declarator.pointers == 0
            && let Some(list) = constructor_arguments(&declarator, initial, is_local)
            && let Some(class) = visit.field("type")
        {
            let call = Span::from(class.start_byte()..node.end_byte());
            visit.record_call_at(call, class.into(), Some(arguments(Some(list))));
        }
        if is_local {
            bind_local(visit, &declarator, initial.into(), node.start_byte());
        } else if declarator.function.is_some() {
            record_signature(visit, &declarator);
        } else if let Some(name) = declarator.name {
            visit.record_fact(FactKind::Type, name, value_of(visit, &declarator, initial.into()));
        }
    }
}

/// Returns the list in `Widget widget(a, b)` or `Widget widget{a, b}`. In a function, the grammar
/// may take it for a list of parameters.
fn constructor_arguments<'a>(
    declarator: &Declarator<'a>,
    initial: Option<Node<'a>>,
    is_local: bool,
) -> Option<Node<'a>> {
    match initial {
        Some(list) if matches!(list.kind(), "argument_list" | "initializer_list") => Some(list),
        _ if is_local => declarator.function?.field("parameters"),
        _ => None,
    }
}
