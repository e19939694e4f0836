//! Haskell's applications, imports, instances and superclasses.

use tree_sitter::Node;
use xerj_proto::uses::Role;

use super::{bare, names};
use crate::languages::spelling::call_operator;
use crate::syntax::Syntax;
use crate::uses::Place::{Field, First};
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

fn infix(visit: &mut Visit) {
    let Some(operator) = visit.field("operator") else { return };
    let (left, right) = (visit.field("left_operand"), visit.field("right_operand"));
    let functions = match visit.text(operator) {
        "$" | "$!" | "<$>" | "=<<" => [left, None],
        "&" | "<&>" => [None, right],
        "." | ">=>" | "<=<" | ">>" | ">>=" | ">>>" => [left, right],
        _ => [operator.child_of_kind("variable").or(operator.child_of_kind("qualified")), None],
    };
    for function in functions.into_iter().flatten() {
        // The grammar nests operators to the right, whatever their precedence.
        call_name(visit, function.field("left_operand").unwrap_or(function));
    }
}

fn call_name(visit: &mut Visit, name: Node) {
    if matches!(name.kind(), "constructor" | "qualified" | "variable") {
        visit.role(name, Role::Call);
    }
}

fn bind(visit: &mut Visit) {
    equation(visit);
    if let Some(action) = visit.field("expression") {
        call_name(visit, action);
    }
}

/// The signature is the definition, but the equations are no uses.
fn equation(visit: &mut Visit) {
    for name in names(visit.node()) {
        visit.look_up(visit.span_of(bare(visit, name)), Lookup::Never);
    }
}

fn qualified(visit: &mut Visit) {
    if let (Some(module), Some(name)) = (visit.field("module"), visit.field("id")) {
        visit.member(module.parts().last().unwrap_or(module), name);
    }
}

fn operator(visit: &mut Visit) {
    match visit.ancestor_kind(1) {
        "prefix_id" => visit.use_text(visit.text(visit.node()), Role::Other),
        _ => call_operator(visit, visit.node()),
    }
}

fn imported(visit: &mut Visit) {
    if let Some(name) = visit.node().parts().next() {
        visit.role(name, Role::Import);
    }
}

/// The `T` of `(T a b)`.
fn head(mut node: Node) -> Node {
    while matches!(node.kind(), "apply" | "parens")
        && let Some(inner) = node.parts().next()
    {
        node = inner;
    }
    node
}

fn instance(visit: &mut Visit) {
    let subject = visit.field("patterns").and_then(|types| types.parts().last());
    if let Some(class) = visit.field("name") {
        visit.supertype_of(subject.map_or(Span::UNKNOWN, |it| head(it).into()), class);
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
    let classes = if list.kind() == "tuple" { list.parts().collect() } else { vec![list] };
    classes.into_iter().for_each(|class| visit.supertype(head(class)));
}
