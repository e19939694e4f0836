//! Reads the arguments of a Scala call, including lambdas that are written with `_`.

use tree_sitter::Node;
use xerj_proto::uses::Operator;

use super::name_span;
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, Span, Value};
use crate::visit::Visit;

/// The number of nodes of one argument that are searched for placeholders.
const MAX_SEARCHED_NODES: usize = 64;

/// Returns the values of the arguments in `list`, which may also be a block or a single operand.
pub(super) fn arguments(visit: &mut Visit, list: Option<Node>) -> Vec<Value> {
    let Some(list) = list else { return Vec::new() };
    match list.kind() {
        "arguments" | "tuple_expression" | "unit" => {
            list.child_nodes().map(|item| argument(visit, item)).collect()
        }
        _ => vec![argument(visit, list)],
    }
}

fn argument(visit: &mut Visit, node: Node) -> Value {
    let name = node.field("left").filter(|name| name.kind() == "identifier");
    if node.kind() == "assignment_expression"
        && let Some((name, value)) = name.zip(node.field("right"))
    {
        let name = name_span(visit, name);
        visit.set_lookup(name, Lookup::MemberOf(Span::UNKNOWN));
        return expression(visit, value).named(name);
    }
    if visit.text(node).ends_with('*') {
        return Value::Unknown.apply(Operator::Spread);
    }
    expression(visit, node)
}

fn expression(visit: &mut Visit, mut node: Node) -> Value {
    while matches!(node.kind(), "block" | "indented_block" | "parenthesized_expression")
        && node.child_nodes().nth(1).is_none()
        && let Some(inner) = node.first_child()
    {
        node = inner;
    }
    let placeholders = placeholders(node);
    if placeholders.is_empty() {
        return node.into();
    }
    // The lambda needs a span of its own, because the node's value is the lambda's result.
    let lambda = Span::from(node.start_byte().saturating_sub(1)..node.end_byte());
    for (position, &placeholder) in (0..).zip(&placeholders) {
        visit.set_lookup(placeholder, Lookup::NotAUse);
        visit.set_value(placeholder, Value::Parameter(Box::new(Value::Expected(lambda)), position));
    }
    let parameters = placeholders.iter().map(|_| Value::Unknown);
    visit.set_value(lambda, Value::function(parameters, node));
    lambda.into()
}

/// Returns each `_` that makes `expression` a lambda. One that is a whole argument belongs to the
/// expression around its call.
fn placeholders(expression: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![expression];
    for _ in 0..MAX_SEARCHED_NODES {
        let Some(node) = pending.pop() else { break };
        match node.kind() {
            "wildcard" if node != expression => found.push(node),
            "arguments" => {
                found.extend(node.child_nodes().filter(|item| item.kind() == "wildcard"))
            }
            "call_expression"
            | "field_expression"
            | "generic_function"
            | "infix_expression"
            | "instance_expression"
            | "postfix_expression"
            | "prefix_expression" => pending.extend(node.child_nodes()),
            _ => {}
        }
    }
    found.sort_by_key(Node::start_byte);
    found
}
