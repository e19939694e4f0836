//! Records the scopes and signatures of functions and classes in JavaScript and TypeScript.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::variables::{bind_pattern, property};
use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::All;
use crate::uses::{ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::custom("return_statement", infer_result),
    UseRule::custom("function_declaration", function),
    UseRule::custom("generator_function_declaration", function),
    UseRule::custom("function_expression", function),
    UseRule::custom("generator_function", function),
    UseRule::custom("arrow_function", function),
    UseRule::custom("method_definition", function),
    UseRule::custom("class_declaration", class),
    UseRule::custom("class", class),
];

/// The rules that apply to JavaScript only.
pub(super) const UNTYPED_RULES: &[UseRule] = &[
    UseRule::supertypes("class_heritage", All),
    UseRule::custom("field_definition", |visit| property(visit, "property")),
];

const FUNCTIONS: &[&str] = &[
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];

pub(super) fn bind_type_parameters(visit: &mut Visit, definition: Option<Node>, at: usize) {
    let parameters = visit.node().items("type_parameters").into_iter().filter_map(|parameter| {
        let bounds = parameter.field("constraint").into_iter().map(Value::from).collect();
        Some((parameter.field("name")?, bounds))
    });
    visit.bind_type_parameters(definition, parameters.collect(), at);
}

/// Returns the name by which a function is defined, which may be in its `parent`.
fn function_name<'a>(function: Node<'a>, parent: Option<Node<'a>>) -> Option<Node<'a>> {
    let assigned = parent.and_then(|parent| match parent.kind() {
        "variable_declarator" | "public_field_definition" => parent.field("name"),
        "field_definition" => parent.field("property"),
        "pair" => parent.field("key"),
        "assignment_expression" => {
            parent.field("left").map(|target| target.field("property").unwrap_or(target))
        }
        _ => None,
    });
    assigned.or(function.field("name"))
}

/// Wraps the result of an `async` function in a promise.
fn result_of(function: Node, returned: Option<Node>) -> Value {
    if function.child_of_kind("async").is_none() {
        return returned.into();
    }
    Value::builtin_instance("Promise", [Value::from(returned).apply(Operator::Await)])
}

/// Makes a function a scope, binds its name and parameters, and records its signature.
pub(super) fn function(visit: &mut Visit) {
    let node = visit.node();
    let kind = node.kind();
    let own_name = visit.field("name");
    let is_declaration = kind.ends_with("declaration") || kind == "function_signature";
    let start =
        own_name.filter(|_| is_declaration).map_or(node.start_byte(), |name| name.end_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    if let Some(name) = own_name.filter(|_| !kind.contains("method"))
        && (is_declaration || visit.enclosing_definition() == name.into())
    {
        visit.bind(name);
    }
    let name = function_name(node, visit.parent());
    bind_type_parameters(visit, name, start);
    let is_class_member = visit.ancestor_kind(1) == "class_body";
    let has_own_this =
        kind != "arrow_function" && visit.field("body").is_some() && !is_class_member;
    if has_own_this {
        let this = own_this(visit);
        visit.bind(start..start).with_implicit_name("this").with_value(this);
    }
    let parameters = bind_parameters(visit, start);
    let expression = visit.field("body").filter(|body| body.kind() != "statement_block");
    let result = match visit.field("return_type") {
        Some(declared) => Some(Value::instance(declared)),
        None => expression.map(|body| result_of(node, Some(body))),
    };
    if let Some(name) = name {
        record_signature(visit, name, parameters.clone(), result.clone());
    }
    let result = result.unwrap_or_else(|| result_of(node, final_return_value(node)));
    visit.evaluates_to(Value::function(parameters, result));
}

fn record_signature(visit: &mut Visit, name: Node, parameters: Vec<Value>, result: Option<Value>) {
    let node = visit.node();
    if let Some(result) = result {
        visit.record_fact(FactKind::Type, name, result);
    }
    visit.record_parameters(name, parameters);
    visit.record_modifier(name, FactKind::Getter, node.child_of_kind("get").is_some());
    visit.record_modifier(name, FactKind::Abstract, node.kind() == "abstract_method_signature");
    record_modifiers(visit, name);
}

/// Returns the expression in the `return` statement that ends a function.
fn final_return_value(function: Node<'_>) -> Option<Node<'_>> {
    let last_statement = function.field("body")?.child_nodes().last();
    last_statement.filter(|last| last.kind() == "return_statement")?.first_child()
}

pub(super) fn record_modifiers(visit: &mut Visit, name: Node) {
    let access = visit.node().child_of_kind("accessibility_modifier");
    let is_private = access.is_some_and(|access| visit.text(access) == "private");
    visit.record_modifier(name, FactKind::Private, is_private || visit.text(name).starts_with('#'));
    visit.record_modifier(name, FactKind::Static, visit.node().child_of_kind("static").is_some());
}

/// Returns the `this` of a function outside a class. It is known for `Type.prototype.name = …`.
fn own_this(visit: &Visit) -> Value {
    let assignment = visit.parent().filter(|parent| parent.kind() == "assignment_expression");
    let owner = assignment.and_then(|assignment| assignment.field("left")?.field("object"));
    match owner {
        Some(owner) if visit.text(owner).ends_with(".prototype") => {
            Value::from(owner.field("object")).apply(Operator::This)
        }
        _ => Value::Unknown,
    }
}

/// Binds the parameters of the current function, whose scope starts at the offset `start`, and
/// returns their types.
fn bind_parameters(visit: &mut Visit, start: usize) -> Vec<Value> {
    let node = visit.node();
    let mut types = Vec::new();
    for parameter in node.items("parameters").into_iter().chain(visit.field("parameter")) {
        let pattern = parameter.field("pattern").unwrap_or(parameter);
        let declared = parameter.field("type");
        if pattern.kind() == "this" {
            visit
                .bind(start..start)
                .with_implicit_name("this")
                .with_value(Value::instance(declared))
                .shadowing_from(start + 1);
            continue;
        }
        let value = Value::declared_or(declared, Value::lambda_parameter(node, types.len()));
        // A constructor parameter that has a modifier is also a property.
        if pattern.start_byte() > parameter.start_byte() {
            visit.record_fact(FactKind::Type, pattern, value.clone());
        }
        let is_rest = pattern.kind() == "rest_pattern";
        match pattern.first_child().filter(|_| is_rest) {
            Some(rest) => bind_pattern(visit, rest, Value::instance(declared)),
            None => bind_pattern(visit, pattern, value),
        }
        let is_required =
            parameter.kind() == "required_parameter" && parameter.field("value").is_none();
        let declared = Value::from(declared);
        types.push(if is_rest {
            Value::instance(declared).apply(Operator::Element).apply(Operator::Spread)
        } else {
            declared.apply_if(!is_required, Operator::Optional)
        });
    }
    types
}

/// Handles a `return`. If the function declares its return type, the value is expected to have that
/// type. Otherwise the value is recorded as a result of the function.
fn infer_result(visit: &mut Visit) {
    let Some(level) = visit.nearest_level(FUNCTIONS) else { return };
    let Some(function) = visit.ancestor(level) else { return };
    let Some(returned) = visit.node().first_child() else { return };
    let is_generator = function.child_of_kind("*").is_some();
    if is_generator {
        return;
    }
    if let Some(declared) = function.field("return_type") {
        visit.set_expected(returned, declared);
    } else if let Some(name) = function_name(function, visit.ancestor(level + 1)) {
        visit.record_fact(FactKind::Type, name, result_of(function, Some(returned)));
    }
}

/// Handles a class or an interface.
pub(super) fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(body) = visit.field("body") else { return };
    let name = visit.field("name");
    if let Some(name) = name.filter(|_| node.kind() != "class") {
        visit.bind(name);
    }
    let start = name.map_or(node.start_byte(), |name| name.end_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    bind_type_parameters(visit, name, start);
    let is_defined =
        matches!(visit.enclosing_kind(), Some(SymbolKind::Class | SymbolKind::Interface));
    let class = if is_defined { visit.enclosing_definition() } else { Span::UNKNOWN };
    visit.bind_this(body, class, "super");
    // `super(…)` finds the class that it calls under a name that no variable can have.
    let clause = node.child_of_kind("class_heritage").and_then(NodeExt::first_child);
    let base = clause.map(|clause| clause.field("value").unwrap_or(clause));
    visit.bind(body).with_implicit_name("extends").with_value(base);
}
