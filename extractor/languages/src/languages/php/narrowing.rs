//! Finds the code in which an `instanceof` test in PHP is known to hold.

use tree_sitter::Node;

use super::names;
use crate::node_ext::NodeExt;
use crate::uses::{Span, Value};
use crate::visit::Visit;

/// The maximum nesting of operators in a condition, which bounds the recursion.
const MAX_DEPTH: usize = 8;

/// A variable that is an instance of one of the classes throughout some code.
pub(super) struct Narrowing<'a> {
    pub(super) variable: &'a str,
    pub(super) guarded: Span,
    classes: Vec<Span>,
}

impl Narrowing<'_> {
    /// Returns the variable's value. It keeps the members of its earlier type, so each class is
    /// only a bound.
    pub(super) fn value(&self) -> Value {
        let instance = |&class: &Span| Value::instance(Value::intersection([class]));
        Value::either(self.classes.iter().map(instance))
    }
}

/// Returns whether control never reaches the end of a statement.
fn always_exits(statement: Node) -> bool {
    let is_block = matches!(statement.kind(), "compound_statement" | "colon_block");
    let last = if is_block { statement.child_nodes().last() } else { Some(statement) };
    last.is_some_and(|last| match last.kind() {
        "break_statement" | "continue_statement" | "exit_statement" | "return_statement" => true,
        "expression_statement" => {
            last.first_child().is_some_and(|inner| inner.kind() == "throw_expression")
        }
        _ => false,
    })
}

/// Returns the narrowings that `node` establishes. `block` is the code that runs whenever it does.
pub(super) fn narrowings<'a>(visit: &Visit<'a>, node: Node, block: Span) -> Vec<Narrowing<'a>> {
    let following = Span { start: node.end_byte() as u32, end: block.end };
    let mut found = Vec::new();
    let mut guard = |condition: Option<Node>, outcome: bool, guarded: Option<Span>| {
        let Some((condition, guarded)) = condition.zip(guarded) else { return };
        for (variable, classes) in implied_by(visit, condition, outcome, 0) {
            found.push(Narrowing { variable, guarded, classes });
        }
    };
    let span_of = |field: &str| node.field(field).map(Span::from);
    match node.kind() {
        "if_statement" | "else_if_clause" | "while_statement" | "conditional_expression" => {
            let condition = node.field("condition");
            guard(condition, true, span_of("body"));
            let alternatives = span_of("alternative");
            let all_alternatives = alternatives.map(|first| Span { end: following.start, ..first });
            guard(condition, false, all_alternatives);
            let is_early_exit = node.kind() == "if_statement"
                && alternatives.is_none()
                && node.field("body").is_some_and(always_exits);
            guard(condition, false, is_early_exit.then_some(following));
        }
        "binary_expression" => match operator_of(node) {
            "&&" | "and" => guard(node.field("left"), true, span_of("right")),
            "||" | "or" => guard(node.field("left"), false, span_of("right")),
            _ => {}
        },
        "match_expression"
            if node.field("condition").is_some_and(|subject| visit.text(subject) == "(true)") =>
        {
            for arm in node.items("body") {
                if let [condition] = arm.items("conditional_expressions")[..] {
                    guard(Some(condition), true, arm.field("return_expression").map(Span::from));
                }
            }
        }
        "function_call_expression" => {
            let function = node.field("function").map_or("", |function| visit.text(function));
            if matches!(function, "assert" | "\\assert") {
                let argument = node.field("arguments").and_then(NodeExt::first_child);
                guard(argument.and_then(NodeExt::first_child), true, Some(following));
            }
        }
        _ => {}
    }
    found
}

/// Returns whether a node has the form `$this->name`, which is narrowed like a variable.
pub(super) fn is_own_property(visit: &Visit, node: Node) -> bool {
    node.kind() == "member_access_expression"
        && node.field("object").is_some_and(|object| visit.text(object) == "$this")
        && node.field("name").is_some_and(|name| name.kind() == "name")
}

pub(super) fn operator_of(node: Node<'_>) -> &str {
    node.field("operator").map_or("", |operator| operator.kind())
}

/// Returns the variables whose classes follow if `condition` has this outcome.
fn implied_by<'a>(
    visit: &Visit<'a>,
    condition: Node,
    outcome: bool,
    depth: usize,
) -> Vec<(&'a str, Vec<Span>)> {
    let inside = |operand: Option<Node>, outcome: bool| {
        let operand = operand.filter(|_| depth < MAX_DEPTH);
        operand.map(|operand| implied_by(visit, operand, outcome, depth + 1)).unwrap_or_default()
    };
    if condition.kind() == "parenthesized_expression" {
        return inside(condition.first_child(), outcome);
    }
    let left = condition.field("left");
    let right = condition.field("right");
    match (operator_of(condition), outcome) {
        ("!", _) => inside(condition.field("argument"), !outcome),
        ("instanceof", true) => {
            let variable =
                left.filter(|left| left.kind() == "variable_name" || is_own_property(visit, *left));
            let test = variable.zip(right.filter(|class| names::is_name(*class)));
            Vec::from_iter(test.map(|(variable, class)| (visit.text(variable), vec![class.into()])))
        }
        ("&&" | "and", true) | ("||" | "or", false) => {
            [inside(left, outcome), inside(right, outcome)].concat()
        }
        // Only one side is known to have the outcome, so both must test the variable.
        ("&&" | "and", false) | ("||" | "or", true) => {
            let others = inside(right, outcome);
            let merge = |(variable, classes): (&'a str, Vec<Span>)| {
                let (_, more) = others.iter().find(|(other, _)| *other == variable)?;
                Some((variable, [&classes[..], more].concat()))
            };
            inside(left, outcome).into_iter().filter_map(merge).collect()
        }
        _ => Vec::new(),
    }
}
