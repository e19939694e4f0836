//! Records Kotlin's local variables, lambdas and smart casts.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, SymbolExpr};

use super::declarations::initial_value;
use super::{child_after, children_of_kind, declared_type, holds_function, name_span};
use crate::node_ext::NodeExt;
use crate::uses::{BindingBuilder, Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::scope("statements"),
    UseRule::custom("property_declaration", local_variable).with_parent(&["statements"]),
    UseRule::custom("destructuring_declaration", local_variable),
    UseRule::custom("for_statement", for_loop),
    UseRule::custom("catch_block", |visit| {
        visit.add_scope(visit.node(), ScopeKind::Open);
        bind_local(visit, visit.node(), Value::Unknown, 0);
    }),
    UseRule::custom("lambda_literal", lambda),
    UseRule::custom("jump_expression", |visit| {
        let function = visit.nearest_ancestor(&["function_declaration", "lambda_literal"]);
        let returned = child_after(visit.node(), "return");
        if let Some((returned, declared)) = returned.zip(function.and_then(declared_type)) {
            visit.set_expected(returned, declared);
        }
    }),
    UseRule::custom("if_expression", if_expression),
    UseRule::custom("when_expression", when_expression),
    UseRule::custom("conjunction_expression", |visit| right_operand(visit, true)),
    UseRule::custom("disjunction_expression", |visit| right_operand(visit, false)),
    UseRule::custom("as_expression", cast_statement).with_parent(&["statements"]),
    UseRule::custom("call_expression", precondition).with_parent(&["statements"]),
];

/// The number of operands of a condition that are searched for type tests.
const MAX_OPERANDS: usize = 16;

/// Binds a variable. One that is declared as a function is bound as a type, because calls skip all
/// other variables.
pub(super) fn bind_declared<'v>(
    visit: &'v mut Visit,
    name: Span,
    declared: Option<Node>,
    value: Value,
) -> BindingBuilder<'v> {
    let is_function = declared.is_some_and(|declared| {
        declared.kind() == "function_type"
            || (declared.kind() != "user_type" && visit.text(declared).starts_with('('))
    });
    visit.set_lookup(name, Lookup::NotAUse);
    let binding = visit.bind(name);
    if is_function { binding.with_type(value) } else { binding.with_value(value) }
}

/// Binds the names in a declaration from the offset `from` on. They hold the `inferred` value or
/// its components, unless they declare a type.
pub(super) fn bind_local(visit: &mut Visit, declaration: Node, inferred: Value, from: usize) {
    if declaration.kind() == "multi_variable_declaration" {
        for (position, component) in declaration.child_nodes().enumerate() {
            bind_local(visit, component, inferred.clone().item(position), from);
        }
    } else if let Some(name) = declaration.child_of_kind("simple_identifier") {
        let declared = declared_type(declaration);
        let value = Value::declared_or(declared, inferred);
        bind_declared(visit, name_span(visit, name), declared, value).shadowing_from(from);
    }
}

fn declaration_in(node: Node<'_>) -> Option<Node<'_>> {
    node.child_nodes().find(|child| child.kind().ends_with("variable_declaration"))
}

fn local_variable(visit: &mut Visit) {
    let node = visit.node();
    let Some(declaration) = declaration_in(node) else { return };
    let keyword = node.child_of_kind("binding_pattern_kind");
    let is_mutable = keyword.is_some_and(|keyword| visit.text(keyword) == "var");
    let value = initial_value(visit, node).apply_if(is_mutable, Operator::Unwrap);
    if let Some(name) = declaration.first_child().filter(|_| holds_function(node)) {
        let function = Value::declared_or(declared_type(declaration), value.clone());
        visit.record_fact(FactKind::Type, name, function);
        visit.record_modifier(name, FactKind::Getter, true);
    }
    bind_local(visit, declaration, value, node.end_byte());
}

fn for_loop(visit: &mut Visit) {
    let node = visit.node();
    visit.add_scope(node, ScopeKind::Open);
    if let Some((declaration, items)) = declaration_in(node).zip(child_after(node, "in")) {
        let element = Value::from(items).apply(Operator::Element);
        bind_local(visit, declaration, element, items.end_byte());
    }
}

/// Records a lambda. Only its expected type tells whether it has a receiver and an `it`, so both
/// have the value from outside the lambda as an alternative.
fn lambda(visit: &mut Visit) {
    let node = visit.node();
    let inside = Span::from(node.start_byte() + 1..node.end_byte());
    visit.add_scope(inside, ScopeKind::Open);
    let receiver = Value::lambda_parameter(node, SymbolExpr::RECEIVER as usize);
    let this = Value::either([receiver.clone(), visit.implicit("this")]);
    visit.bind(inside).with_implicit_name("this").with_value(this);
    visit.add_member_scope(inside, receiver);
    let list = node.child_of_kind("lambda_parameters").into_iter().flat_map(NodeExt::child_nodes);
    let declarations: Vec<_> =
        list.filter(|part| part.kind().ends_with("variable_declaration")).collect();
    for (position, &declaration) in declarations.iter().enumerate() {
        bind_local(visit, declaration, Value::lambda_parameter(node, position), 0);
    }
    if node.child_of_kind("->").is_none() {
        let only = Value::lambda_parameter(node, SymbolExpr::WHOLE_INPUT as usize);
        let it = Value::either([only, visit.implicit("it")]);
        visit.bind(inside).with_implicit_name("it").with_value(it);
    }
    let parameters = declarations.into_iter().map(declared_type);
    visit.evaluates_to(Value::function(parameters, node.child_of_kind("statements")));
}

/// Gives `subject` the type `class` as well as its own in `guarded`.
fn smart_cast(visit: &mut Visit, subject: Node, class: Node, guarded: Span) {
    let narrowed = Value::instance(Value::intersection([class, subject]));
    let start = guarded.start as usize;
    visit.add_scope(guarded, ScopeKind::Open);
    if subject.kind() == "simple_identifier" {
        // An alias keeps the uses of a property, which a variable would hide.
        visit.bind(subject).aliasing(narrowed).in_scope_at(start).shadowing_from(start);
    } else if visit.text(subject) == "this" {
        let binding = visit.bind(guarded).with_implicit_name("this").with_value(narrowed.clone());
        binding.shadowing_from(start);
        visit.add_member_scope(guarded, narrowed);
    }
}

/// Applies the type tests that hold in `guarded`, where `condition` has the value `outcome`.
fn assume(visit: &mut Visit, condition: Node, outcome: bool, guarded: Span) {
    let mut pending = vec![condition];
    for _ in 0..MAX_OPERANDS {
        let Some(test) = pending.pop() else { return };
        match (test.kind(), outcome) {
            ("parenthesized_expression" | "when_condition" | "value_argument", _)
            | ("conjunction_expression", true)
            | ("disjunction_expression", false) => pending.extend(test.child_nodes()),
            ("check_expression", _) => {
                let Some((subject, class)) = test.first_child().zip(declared_type(test)) else {
                    continue;
                };
                let operator = Span::from(subject.end_byte()..class.start_byte());
                if operator.text(visit.source()).contains('!') != outcome {
                    smart_cast(visit, subject, class, guarded);
                }
            }
            _ => {}
        }
    }
}

/// Returns the statements after the current one.
fn rest_of_block(visit: &Visit) -> Option<Span> {
    let block = visit.parent().filter(|parent| parent.kind() == "statements")?;
    let rest = visit.node().end_byte()..block.end_byte();
    (!rest.is_empty()).then(|| rest.into())
}

fn if_expression(visit: &mut Visit) {
    let Some(condition) = visit.field("condition") else { return };
    let Some(consequence) = visit.field("consequence") else { return };
    assume(visit, condition, true, consequence.into());
    let statements = consequence.child_of_kind("statements").unwrap_or(consequence);
    let last = statements.child_nodes().last();
    let exits = last.is_some_and(|last| last.kind() == "jump_expression");
    let otherwise = visit.field("alternative").map(Span::from);
    if let Some(otherwise) = otherwise.or(rest_of_block(visit).filter(|_| exits)) {
        assume(visit, condition, false, otherwise);
    }
}

fn right_operand(visit: &mut Visit, left_outcome: bool) {
    if let Some((left, right)) = visit.node().first_child().zip(visit.node().child_nodes().last()) {
        assume(visit, left, left_outcome, right.into());
    }
}

fn when_expression(visit: &mut Visit) {
    let node = visit.node();
    let header = node.child_of_kind("when_subject");
    let mut subject = header.and_then(|header| header.child_nodes().last());
    if let Some((declaration, value)) = header.and_then(declaration_in).zip(subject) {
        visit.add_scope(node, ScopeKind::Open);
        bind_local(visit, declaration, value.into(), value.end_byte());
        subject = declaration.first_child();
    }
    for entry in children_of_kind(node, "when_entry") {
        let conditions: Vec<_> = children_of_kind(entry, "when_condition").collect();
        let [condition] = conditions[..] else { continue };
        let guarded = Span::from(condition.end_byte()..entry.end_byte());
        let test = condition.child_of_kind("type_test");
        let class = test.filter(|test| !visit.text(*test).starts_with('!')).and_then(declared_type);
        match subject.zip(class) {
            Some((subject, class)) => smart_cast(visit, subject, class, guarded),
            None if subject.is_none() => assume(visit, condition, true, guarded),
            None => {}
        }
    }
}

/// Handles the statement `other as Cart`, after which `other` has that type.
fn cast_statement(visit: &mut Visit) {
    let cast = visit.node().first_child().zip(declared_type(visit.node()));
    if let Some(((subject, class), rest)) = cast.zip(rest_of_block(visit)) {
        smart_cast(visit, subject, class, rest);
    }
}

/// Handles a call such as `require(item is Cart)`, which only returns if its condition holds.
fn precondition(visit: &mut Visit) {
    let node = visit.node();
    if !["require(", "check(", "assertTrue("].iter().any(|name| visit.text(node).starts_with(name))
    {
        return;
    }
    let head = node.first_child().filter(|inner| inner.kind() == "call_expression").unwrap_or(node);
    let suffix = head.child_of_kind("call_suffix");
    let condition =
        suffix.and_then(|suffix| suffix.child_of_kind("value_arguments")?.first_child());
    if let Some((condition, rest)) = condition.zip(rest_of_block(visit)) {
        assume(visit, condition, true, rest);
    }
}
