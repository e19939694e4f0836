//! Finds the function applications, imports, instances and superclasses in Haskell.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use super::{names, unquoted};
use crate::languages::text_names::call_operator;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Lookup, Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("apply", Field("function")),
    UseRule::custom("infix", infix),
    UseRule::call("exp", First),
    UseRule::custom("bind", bind),
    UseRule::custom("function", equation),
    UseRule::custom("qualified", qualified),
    UseRule::custom("operator", operator),
    UseRule::custom("constructor_operator", operator),
    UseRule::import("import", Field("module")),
    UseRule::custom("import_name", imported),
    UseRule::custom("instance", instance),
    UseRule::custom("deriving_instance", instance),
    UseRule::custom("deriving", deriving),
    UseRule::custom("class", superclasses),
];

/// Records the operands that an operator such as `$` or `.` applies as functions.
fn infix(visit: &mut Visit) {
    let Some(operator) = visit.field("operator") else { return };
    let left = visit.field("left_operand");
    let right = visit.field("right_operand");
    let functions = match visit.text(operator) {
        "$" | "$!" | "<$>" | "=<<" => [left, None],
        "&" | "<&>" => [None, right],
        "." | ">=>" | "<=<" | ">>" | ">>=" | ">>>" => [left, right],
        _ => [operator.child_of_kind("variable").or(operator.child_of_kind("qualified")), None],
    };
    for function in functions.into_iter().flatten() {
        // The grammar nests operators to the right, regardless of their precedence.
        call_name(visit, function.field("left_operand").unwrap_or(function));
    }
}

fn call_name(visit: &mut Visit, name: Node) {
    if matches!(name.kind(), "constructor" | "qualified" | "variable") {
        visit.set_role(name, UseRole::Call);
    }
}

fn bind(visit: &mut Visit) {
    equation(visit);
    if let Some(action) = visit.field("expression") {
        call_name(visit, action);
    }
}

/// Excludes the name in an equation. The signature is recorded as the definition, but the equations
/// are not uses either.
fn equation(visit: &mut Visit) {
    for name in names(visit.node()) {
        visit.set_lookup(visit.span_of(unquoted(visit, name)), Lookup::NotAUse);
    }
}

fn qualified(visit: &mut Visit) {
    if let Some(module) = visit.field("module")
        && let Some(name) = visit.field("id")
    {
        visit.record_member(module.child_nodes().last().unwrap_or(module), name);
    }
}

fn operator(visit: &mut Visit) {
    match visit.ancestor_kind(1) {
        "prefix_id" => visit.record_text_use(visit.text(visit.node()), UseRole::Other),
        _ => call_operator(visit, visit.node()),
    }
}

fn imported(visit: &mut Visit) {
    if let Some(name) = visit.node().child_nodes().next() {
        visit.set_role(name, UseRole::Import);
    }
}

/// Returns the type constructor of an applied type, such as the `T` in `(T a b)`.
fn type_constructor(mut node: Node) -> Node {
    while matches!(node.kind(), "apply" | "parens")
        && let Some(inner) = node.child_nodes().next()
    {
        node = inner;
    }
    node
}

fn instance(visit: &mut Visit) {
    let subject = visit.field("patterns").and_then(|types| types.child_nodes().last());
    if let Some(class) = visit.field("name") {
        visit.record_supertype_of(
            subject.map_or(Span::UNKNOWN, |subject| type_constructor(subject).into()),
            class,
        );
    }
}

fn deriving(visit: &mut Visit) {
    supertypes(visit, visit.field("classes"));
}

fn superclasses(visit: &mut Visit) {
    supertypes(visit, visit.field("context").and_then(|context| context.field("context")));
}

fn supertypes(visit: &mut Visit, list: Option<Node>) {
    let Some(list) = list else { return };
    let classes = if list.kind() == "tuple" { list.child_nodes().collect() } else { vec![list] };
    classes.into_iter().for_each(|class| visit.record_supertype(type_constructor(class)));
}
