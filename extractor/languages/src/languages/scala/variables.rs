//! Records Scala's variables, lambdas and patterns.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, SymbolExpr};

use super::declarations::{MEMBER_LISTS, record_visibility};
use super::name_span;
use crate::node_ext::NodeExt;
use crate::uses::{ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::scope("block"),
    UseRule::scope("indented_block"),
    UseRule::custom("val_definition", variable),
    UseRule::custom("var_definition", variable),
    UseRule::custom("val_declaration", abstract_variable),
    UseRule::custom("var_declaration", abstract_variable),
    UseRule::custom("lambda_expression", |visit| lambda(visit, "parameters")),
    UseRule::custom("colon_argument", |visit| lambda(visit, "lambda_start")),
    UseRule::custom("case_block", cases),
    UseRule::custom("indented_cases", cases),
    UseRule::custom("catch_clause", |visit| {
        if let Some(pattern) = visit.field("pattern") {
            visit.add_scope(visit.node(), ScopeKind::Open);
            bind_pattern(visit, pattern, Value::Unknown, 0);
        }
    }),
    UseRule::custom("for_expression", comprehension),
];

/// The depth of patterns through which a value is followed. Deeper variables are unknown.
const MAX_PATTERN_DEPTH: usize = 6;

/// Returns the variables that a pattern binds when it matches `subject`, with their values.
fn pattern_variables(visit: &Visit, pattern: Node, subject: Value) -> Vec<(Span, Value)> {
    let mut variables = Vec::new();
    let mut pending = vec![(pattern, subject, 0)];
    while let Some((node, value, depth)) = pending.pop() {
        let value = if depth > MAX_PATTERN_DEPTH { Value::Unknown } else { value };
        let parts: Vec<(Option<Node>, Value)> = match node.kind() {
            "identifier" => {
                let is_constant =
                    visit.text(node).starts_with(|c: char| c.is_uppercase() || c == '`');
                if !is_constant {
                    variables.push((node.into(), value));
                }
                continue;
            }
            "typed_pattern" => vec![(node.field("pattern"), Value::instance(node.field("type")))],
            "capture_pattern" => {
                let inner = node.field("pattern");
                let class = inner.and_then(|inner| inner.field("type"));
                let captured = Value::declared_or(class, value.clone());
                vec![(node.field("name"), captured), (inner, value)]
            }
            "tuple_pattern" if node.named_child_count() == 1 => vec![(node.first_child(), value)],
            "tuple_pattern" => {
                let items = node.child_nodes().enumerate();
                items.map(|(position, item)| (Some(item), value.clone().item(position))).collect()
            }
            "case_class_pattern" => {
                // The items of this list are the fields that the extractor takes from the subject.
                let extracted = Value::List(vec![node.field("type").into(), value]);
                let items = node.fields("pattern").into_iter().enumerate();
                items
                    .map(|(position, item)| (Some(item), extracted.clone().item(position)))
                    .collect()
            }
            "infix_pattern" => {
                let operator = node.field("operator").map_or("", |operator| visit.text(operator));
                let is_list = matches!(operator, "::" | "+:");
                let list = if is_list { value } else { Value::Unknown };
                let head = list.clone().apply(Operator::Element);
                vec![(node.field("left"), head), (node.field("right"), list)]
            }
            "identifiers" => node.child_nodes().map(|name| (Some(name), value.clone())).collect(),
            "alternative_pattern" | "named_pattern" | "named_tuple_pattern" | "repeat_pattern" => {
                node.child_nodes().map(|inner| (Some(inner), Value::Unknown)).collect()
            }
            _ => continue,
        };
        pending
            .extend(parts.into_iter().filter_map(|(part, value)| Some((part?, value, depth + 1))));
    }
    variables
}

fn bind_pattern(visit: &mut Visit, pattern: Node, subject: Value, from: usize) {
    for (name, value) in pattern_variables(visit, pattern, subject) {
        visit.bind_variable(name, value, from);
    }
}

fn variable(visit: &mut Visit) {
    let node = visit.node();
    let Some(pattern) = visit.field("pattern") else { return };
    let declared = visit.field("type");
    let initializer = visit.field("value");
    if let Some((initializer, declared)) = initializer.zip(declared) {
        visit.set_expected(initializer, declared);
    }
    let value = Value::declared_or(declared, Value::from(initializer).apply(Operator::Unwrap));
    let variables = match pattern.kind() {
        "identifier" => vec![(name_span(visit, pattern), value)],
        _ => pattern_variables(visit, pattern, value),
    };
    let is_member = MEMBER_LISTS.contains(&visit.ancestor_kind(1));
    let is_defined = is_member && pattern.kind() != "case_class_pattern";
    for (name, value) in variables {
        record_property(visit, name, value.clone());
        if !is_defined {
            visit.bind_variable(name, value, 0);
        }
        record_visibility(visit, name, node);
    }
}

fn record_property(visit: &mut Visit, name: Span, value: Value) {
    let is_local = !MEMBER_LISTS.contains(&visit.ancestor_kind(1));
    let is_function = visit.field("value").is_some_and(|value| value.kind() == "lambda_expression");
    if !is_local || is_function {
        visit.record_fact(FactKind::Type, name, value);
        visit.record_modifier(name, FactKind::Getter, true);
    }
}

fn abstract_variable(visit: &mut Visit) {
    for name in visit.node().fields("name") {
        let name = name_span(visit, name);
        record_property(visit, name, Value::instance(visit.field("type")));
        visit.record_modifier(name, FactKind::Abstract, true);
    }
}

/// Records a lambda whose parameters are in `field`. An argument after a colon may have none, and
/// is then a plain block.
fn lambda(visit: &mut Visit, field: &str) {
    let node = visit.node();
    let body = node.child_nodes().last();
    let Some(&list) = node.fields(field).first() else {
        if let Some(body) = body {
            visit.set_expected(body, Value::Expected(node.into()));
        }
        return visit.evaluates_to(body);
    };
    visit.add_scope(node, ScopeKind::Open);
    let parameters =
        if list.kind() == "bindings" { list.child_nodes().collect() } else { vec![list] };
    for (position, &parameter) in parameters.iter().enumerate() {
        let name = parameter.field("name").unwrap_or(parameter);
        let inferred = Value::lambda_parameter(node, position);
        let value = Value::declared_or(parameter.field("type"), inferred);
        visit.bind_variable(name_span(visit, name), value, 0);
    }
    let declared = parameters.iter().map(|parameter| parameter.field("type"));
    visit.evaluates_to(Value::function(declared, body));
}

/// Records the cases of a `match`, or those that make up a function.
fn cases(visit: &mut Visit) {
    let node = visit.node();
    let matching = visit.parent().filter(|parent| parent.kind() == "match_expression");
    let subject = match matching {
        Some(matching) => Value::from(matching.field("value")).apply(Operator::Unwrap),
        None => Value::lambda_parameter(node, SymbolExpr::WHOLE_INPUT as usize),
    };
    let mut results = Vec::new();
    for clause in node.child_nodes() {
        let Some(pattern) = clause.field("pattern") else { continue };
        visit.add_scope(clause, ScopeKind::Open);
        bind_pattern(visit, pattern, subject.clone(), 0);
        results.push(clause.fields("body").pop());
    }
    match matching {
        Some(matching) => visit.set_value(matching, Value::either(results)),
        None => visit.evaluates_to(Value::function([Value::Unknown], Value::either(results))),
    }
}

fn comprehension(visit: &mut Visit) {
    let node = visit.node();
    visit.add_scope(node, ScopeKind::Open);
    let lists = node.fields("enumerators").into_iter();
    for enumerator in lists.flat_map(NodeExt::child_nodes) {
        let parts: Vec<_> = enumerator.child_nodes().collect();
        let [pattern, source, ..] = parts[..] else { continue };
        let is_generator = enumerator.child_of_kind("=").is_none();
        let operator = if is_generator { Operator::Element } else { Operator::Unwrap };
        bind_pattern(visit, pattern, Value::from(source).apply(operator), source.end_byte());
    }
}
