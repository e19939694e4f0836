//! Records the scopes, signatures and variables of Go's declarations.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field};
use crate::uses::{ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("type_spec", named_type),
    UseRule::custom("type_alias", named_type),
    UseRule::supertypes("type_elem", All).with_parent(&["interface_type"]),
    UseRule::custom("field_declaration", field),
    UseRule::bind("function_declaration", Field("name")),
    UseRule::custom("function_declaration", function),
    UseRule::custom("method_declaration", function),
    UseRule::custom("method_elem", function),
    UseRule::scope("func_literal"),
    UseRule::scope("function_type"),
    UseRule::scope("block"),
    UseRule::scope("if_statement"),
    UseRule::scope("for_statement"),
    UseRule::scope("expression_switch_statement"),
    UseRule::scope("type_switch_statement"),
    UseRule::scope("expression_case"),
    UseRule::scope("default_case"),
    UseRule::scope("communication_case"),
    UseRule::custom("type_case", type_case),
    UseRule::custom("parameter_declaration", parameter),
    UseRule::custom("variadic_parameter_declaration", parameter),
    UseRule::custom("var_spec", declaration),
    UseRule::custom("const_spec", declaration),
    UseRule::custom("short_var_declaration", short_declaration),
    UseRule::custom("receive_statement", short_declaration),
    UseRule::custom("range_clause", short_declaration),
    UseRule::custom("type_switch_statement", |visit| {
        if let Some((name, value)) = visit.node().items("alias").pop().zip(visit.field("value")) {
            visit.bind_variable(name, value, value.end_byte());
        }
    }),
];

/// Returns one type for each parameter in a list, in which several names may share a type.
fn parameter_types(list: Vec<Node>) -> Vec<Value> {
    let types = list.into_iter().flat_map(|parameter| {
        let declared = Value::from(parameter.field("type"))
            .apply_if(parameter.kind().starts_with("variadic"), Operator::Spread);
        std::iter::repeat_n(declared, parameter.fields("name").len().max(1))
    });
    types.collect()
}

/// Returns the value that a function returns. Several results form a tuple.
fn result(function: Node) -> Value {
    let is_list = function.field("result").is_some_and(|result| result.kind() == "parameter_list");
    let mut results = if is_list {
        parameter_types(function.items("result"))
    } else {
        vec![function.field("result").into()]
    };
    if results.len() == 1 {
        Value::instance(results.remove(0))
    } else {
        Value::builtin_instance("tuple", results)
    }
}

pub(super) fn function_type(function: Node) -> Value {
    Value::function(parameter_types(function.items("parameters")), result(function))
}

fn bind_type_parameters(visit: &mut Visit, definition: Node, at: usize) {
    let parameters = visit.node().items("type_parameters").into_iter().flat_map(|declaration| {
        let bounds: Vec<_> = declaration.items("type").into_iter().map(Value::from).collect();
        declaration.fields("name").into_iter().map(move |name| (name, bounds.clone()))
    });
    visit.bind_type_parameters(Some(definition), parameters.collect(), at);
}

/// Handles `type A B` and `type A = B`. Only the second is an alias. The first is a new type, whose
/// values hold a `B`.
fn named_type(visit: &mut Visit) {
    let Some((name, underlying)) = visit.field("name").zip(visit.field("type")) else { return };
    visit.bind(name);
    visit.add_scope(name.end_byte()..underlying.end_byte(), ScopeKind::Open);
    bind_type_parameters(visit, name, name.end_byte());
    if !matches!(underlying.kind(), "struct_type" | "interface_type") {
        let is_new_type = visit.node().kind() == "type_spec";
        let value = Value::from(underlying).apply_if(is_new_type, Operator::Instance);
        visit.record_fact(FactKind::Type, name, value);
    }
}

/// Records the type of a struct field. An embedded type counts as a supertype, because the struct
/// gains its methods.
fn field(visit: &mut Visit) {
    let Some(declared) = visit.field("type") else { return };
    let names = visit.node().fields("name");
    if names.is_empty() && visit.ancestor_kind(3) == "type_spec" {
        visit.record_supertype(declared);
    }
    for name in names {
        visit.record_fact(FactKind::Type, name, Value::instance(declared));
    }
}

fn function(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = visit.field("name") else { return };
    let start = visit.field("receiver").map_or(name.end_byte(), |receiver| receiver.start_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    bind_type_parameters(visit, name, start);
    record_receiver(visit, name, start);
    visit.record_parameters(name, parameter_types(node.items("parameters")));
    if visit.field("result").is_some() {
        visit.record_fact(FactKind::Type, name, result(node));
    }
    // The comment `//export name` makes a function callable from C.
    let line_above = visit.source()[..node.start_byte()].lines().next_back().unwrap_or_default();
    visit.record_modifier(name, FactKind::Foreign, line_above.starts_with("//export "));
}

/// Records the type that the current method belongs to, and binds the type parameters of
/// `(list *List[T])` in the scope around the offset `at`.
fn record_receiver(visit: &mut Visit, method: Node, at: usize) {
    let receiver = visit.node().items("receiver").pop();
    let Some(declared) = receiver.and_then(|receiver| receiver.field("type")) else { return };
    let pointee = declared.first_child().filter(|_| declared.kind() == "pointer_type");
    let owner = pointee.unwrap_or(declared);
    let names = owner.items("type_arguments").into_iter().filter_map(NodeExt::first_child);
    visit.bind_type_parameters(None, names.map(|name| (name, Vec::new())).collect(), at);
    visit.record_fact(FactKind::Owner, method, owner);
}

fn parameter(visit: &mut Visit) {
    let node = visit.node();
    let declared = visit.field("type");
    let is_variadic = node.kind().starts_with("variadic");
    let declared =
        if is_variadic { Value::builtin_of("array", [declared]) } else { declared.into() };
    for name in node.fields("name") {
        visit.bind_variable(name, Value::instance(declared.clone()), node.end_byte());
    }
}

/// Returns the value that the name at `position` receives from `values`, if there are `name_count`
/// names.
fn assigned_value(values: &[Node], position: usize, name_count: usize) -> Value {
    match values {
        [call] if name_count > 1 && call.kind() == "call_expression" => {
            Value::from(*call).item(position)
        }
        _ => values.get(position).copied().into(),
    }
}

fn declaration(visit: &mut Visit) {
    let node = visit.node();
    let names = node.fields("name");
    let values = node.items("value");
    for (position, &name) in names.iter().enumerate() {
        let value =
            Value::declared_or(visit.field("type"), assigned_value(&values, position, names.len()));
        bind(visit, name, value, values.get(position));
    }
}

fn short_declaration(visit: &mut Visit) {
    let node = visit.node();
    if node.child_of_kind(":=").is_none() {
        return;
    }
    let Some(right) = visit.field("right") else { return };
    let names = node.items("left");
    let values =
        if right.kind() == "expression_list" { right.child_nodes().collect() } else { vec![right] };
    for (position, &name) in names.iter().enumerate() {
        let value = match (node.kind(), position) {
            ("range_clause", 0) => Value::from(right).apply(Operator::Key),
            ("range_clause", _) => Value::from(right).apply(Operator::Element),
            _ => assigned_value(&values, position, names.len()),
        };
        bind(visit, name, value, values.get(position));
    }
}

/// Binds a name that holds `value`. `initial` is the expression that it is initialised with.
fn bind(visit: &mut Visit, name: Node, value: Value, initial: Option<&Node>) {
    let end = visit.node().end_byte();
    if let Some(&literal) = initial.filter(|initial| initial.kind() == "func_literal") {
        visit.record_fact(FactKind::Type, name, result(literal));
        visit.bind(name);
    } else if visit.nearest_level(&["block"]).is_some() {
        visit.bind_variable(name, value, end);
    } else {
        visit.record_fact(FactKind::Type, name, value);
        visit.bind(name);
    }
}

/// Gives the variable of a type switch the type of a case that names only one.
fn type_case(visit: &mut Visit) {
    let node = visit.node();
    let name = visit.parent().and_then(|switch| switch.items("alias").pop());
    match (name, &node.fields("type")[..]) {
        (Some(name), &[only]) => visit.narrow(name, only, node),
        _ => visit.add_scope(node, ScopeKind::Open),
    }
}
