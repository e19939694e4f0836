//! Finds the calls, supertypes and `given` instances in Scala, and the types of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use super::arguments::arguments;
use super::name_span;
use crate::languages::text_names::{call_operator, dotted_path, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", call),
    UseRule::call("annotation", First),
    UseRule::custom("infix_expression", infix),
    UseRule::custom("postfix_expression", postfix),
    UseRule::custom("instance_expression", instance),
    UseRule::custom("field_expression", field),
    UseRule::custom("generic_function", generic_function),
    UseRule::custom("identifier", quoted_identifier),
    UseRule::custom("operator_identifier", |visit| call_operator(visit, visit.node())),
    UseRule::custom("extends_clause", extends),
    UseRule::supertypes("derives_clause", Field("type")),
    UseRule::custom("given_definition", given),
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::custom("stable_type_identifier", dotted_path),
    UseRule::custom("stable_identifier", dotted_path),
    UseRule::custom("generic_type", |visit| {
        let arguments = visit.node().items("type_arguments");
        visit.evaluates_to(Value::from(visit.field("type")).with_arguments(arguments));
    }),
    UseRule::custom("function_type", |visit| {
        let parameters = visit.node().items("parameter_types");
        visit.evaluates_to(Value::function(parameters, visit.field("return_type")));
    }),
    UseRule::custom("compound_type", |visit| {
        visit.evaluates_to(Value::intersection(visit.node().child_nodes()))
    }),
    UseRule::custom("infix_type", |visit| {
        let sides = [visit.field("left"), visit.field("right")];
        match visit.field("operator").map(|operator| visit.text(operator)) {
            Some("&") => visit.evaluates_to(Value::intersection(sides)),
            Some("|") => visit.evaluates_to(Value::either(sides)),
            _ => {}
        }
    }),
    UseRule::custom("tuple_type", |visit| match visit.node().named_child_count() {
        1 => visit.evaluates_to(visit.node().first_child()),
        _ => visit.evaluates_to(Value::builtin_of("tuple", visit.node().child_nodes())),
    }),
    UseRule::custom("tuple_expression", |visit| {
        visit.evaluates_to(Value::instance(Value::builtin_of("tuple", visit.node().child_nodes())))
    }),
    UseRule::wrapper("annotated_type", First),
    UseRule::wrapper("singleton_type", First),
    UseRule::wrapper("lazy_parameter_type", Field("type")),
    UseRule::wrapper("repeated_parameter_type", Field("type")),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("block", Last),
    UseRule::wrapper("indented_block", Last),
    UseRule::custom("ascription_expression", |visit| {
        visit.evaluates_to(Value::instance(visit.node().child_nodes().last()))
    }),
    UseRule::custom("if_expression", |visit| visit.record_conditional()),
    // These have no value, so like `null` they add nothing to the other branches.
    UseRule::literal("throw_expression", "null"),
    UseRule::literal("return_expression", "null"),
    UseRule::literal("null_literal", "null"),
    UseRule::literal("string", "string"),
    UseRule::literal("character_literal", "char"),
    UseRule::literal("boolean_literal", "bool"),
    UseRule::custom("integer_literal", |visit| visit.record_number()),
    UseRule::custom("floating_point_literal", |visit| visit.record_number()),
    UseRule::custom("interpolated_string_expression", interpolation),
];

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    let arguments = arguments(visit, visit.field("arguments"));
    let class = visit.nearest_ancestor(&["class_definition"]);
    match class.filter(|_| visit.text(callee) == "this" && is_in_constructor(visit)) {
        Some(class) => visit.record_implicit_call(class.field("name"), arguments),
        None => visit.record_call_with(callee, arguments),
    }
}

fn is_in_constructor(visit: &Visit) -> bool {
    let function = visit.nearest_ancestor(&["function_definition"]);
    let name = function.and_then(|function| function.field("name"));
    name.is_some_and(|name| visit.text(name) == "this")
}

/// Returns how tightly an infix operator binds, which its first character decides.
fn precedence(operator: &str) -> usize {
    const LEVELS: [&str; 8] = ["|", "^", "&", "=!", "<>", ":", "+-", "*/%"];
    let is_assignment = operator.ends_with('=')
        && !operator.starts_with('=')
        && !matches!(operator, "<=" | ">=" | "!=");
    match operator.chars().next() {
        _ if is_assignment => 0,
        Some(first) if first.is_alphabetic() => 1,
        Some(first) => 2 + LEVELS.iter().position(|level| level.contains(first)).unwrap_or(8),
        None => 0,
    }
}

/// Records `left operator right` as a call of a method. An operand is unknown if the tree groups it
/// against the precedence of the operators.
fn infix(visit: &mut Visit) {
    let Some(operator) = visit.field("operator") else { return };
    let text = visit.text(operator);
    let is_grouped = |operand: &Node| {
        let inner = operand.field("operator").map(|inner| visit.text(inner));
        inner.is_none_or(|inner| precedence(inner) >= precedence(text) && !inner.ends_with(':'))
    };
    let mut operands =
        [visit.field("left"), visit.field("right")].map(|side| side.filter(is_grouped));
    if text.ends_with(':') {
        operands.reverse();
    }
    let [receiver, argument] = operands;
    if matches!(text, "==" | "!=") {
        visit.evaluates_to(Value::literal("bool"));
    }
    let name = name_span(visit, operator);
    if text.contains(|c| !"%&:@".contains(c)) {
        visit.set_lookup(name, Lookup::MemberOf(receiver.map_or(Span::UNKNOWN, Span::from)));
    }
    let arguments =
        argument.map_or_else(|| vec![Value::Unknown], |operand| arguments(visit, Some(operand)));
    visit.record_call_with(name, arguments);
}

fn postfix(visit: &mut Visit) {
    if let Some((value, name)) = visit.node().first_child().zip(visit.node().child_nodes().last()) {
        record_selection(visit, value, name);
    }
}

fn field(visit: &mut Visit) {
    if let Some((value, name)) = visit.field("value").zip(visit.field("field")) {
        record_selection(visit, value, name);
    }
}

/// Records a member access as a call, because a method without parameters is called without
/// parentheses.
fn record_selection(visit: &mut Visit, value: Node, name: Node) {
    let name = name_span(visit, name);
    if name.text(visit.source()) == "this" {
        visit.set_lookup(name, Lookup::NotAUse);
        return visit.evaluates_to(Value::from(value).apply(Operator::This));
    }
    visit.record_member(value, name);
    visit.set_role(name, UseRole::Call);
}

fn generic_function(visit: &mut Visit) {
    let types = visit.node().items("type_arguments");
    let Some(function) = visit.field("function") else { return };
    if function.field("field").is_some_and(|name| visit.text(name) == "asInstanceOf") {
        visit.evaluates_to(Value::instance(types.first().copied()));
    } else {
        visit.evaluates_to(Value::from(function).with_arguments(types));
    }
}

fn interpolation(visit: &mut Visit) {
    let interpolator = visit.field("interpolator").map_or("", |name| visit.text(name));
    if matches!(interpolator, "s" | "f" | "raw") {
        visit.evaluates_to(Value::literal("string"));
    }
    if let Some(name) = visit.field("interpolator") {
        visit.set_lookup(name, Lookup::MemberOf(Span::UNKNOWN));
    }
}

/// Returns the types that a `new` expression, an `extends` clause or a self type lists.
pub(super) fn listed_types(node: Node<'_>) -> Vec<Node<'_>> {
    let mut parts = Vec::new();
    let mut pending: Vec<_> = node.child_nodes().collect();
    while let Some(part) = pending.pop() {
        let is_intersection =
            part.field("operator").is_some_and(|operator| operator.byte_range().len() == 1);
        if part.kind() == "compound_type" || (part.kind() == "infix_type" && is_intersection) {
            pending.extend(part.child_nodes());
        } else {
            parts.push(part);
        }
    }
    let types = parts.into_iter().rev().filter_map(|part| match part.kind() {
        "applied_constructor_type" => part.first_child(),
        kind if kind.ends_with("_type") || kind.ends_with("type_identifier") => Some(part),
        _ => None,
    });
    types.collect()
}

fn extends(visit: &mut Visit) {
    for supertype in listed_types(visit.node()) {
        visit.record_supertype(supertype);
    }
}

/// Records the types in a `new` expression as called, and as supertypes if it has a body.
fn instance(visit: &mut Visit) {
    let node = visit.node();
    let types = listed_types(node);
    let has_body = node.child_of_kind("template_body").is_some();
    for &constructed in &types {
        visit.set_role(constructed, UseRole::Call);
        if has_body {
            visit.record_supertype_of(Span::UNKNOWN, constructed);
        }
    }
    if has_body || types.len() > 1 {
        let object = super::declarations::anonymous_class(visit, &types);
        visit.evaluates_to(object);
    }
    if let Some(&class) = types.first() {
        let arguments = arguments(visit, visit.field("arguments"));
        visit.record_construction(class, arguments);
    }
}

/// Records that `given Sized[Cart]` makes `Cart` an instance of `Sized`.
fn given(visit: &mut Visit) {
    if let Some(class) = visit.field("return_type") {
        let subject = class.field("type_arguments").and_then(|list| list.child_nodes().last());
        visit.record_supertype_of(subject.map_or(Span::UNKNOWN, Span::from), class);
    }
}
