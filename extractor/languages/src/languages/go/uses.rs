//! Finds the calls and imports in Go, and the types of its expressions.

use xerj_proto::uses::{FactKind, Operator, UseRole};

use super::declarations::function_type;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("package_clause", package),
    UseRule::custom("import_spec", import),
    UseRule::custom("call_expression", call),
    UseRule::custom("type_conversion_expression", conversion),
    UseRule::custom("composite_literal", literal),
    UseRule::member("selector_expression", Field("operand"), Field("field")),
    UseRule::member("qualified_type", Field("package"), Field("name")),
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::identifier("package_identifier", Lookup::SkipVariables),
    UseRule::identifier("field_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::identifier("label_name", Lookup::NotAUse),
    UseRule::identifier("blank_identifier", Lookup::NotAUse),
    UseRule::custom("keyed_element", key),
    // A pointer never points to an interface in practice, so its type is exact.
    UseRule::unary("pointer_type", Operator::New, First),
    UseRule::custom("generic_type", |visit| {
        let arguments = visit.node().items("type_arguments");
        visit.evaluates_to(Value::from(visit.field("type")).with_arguments(arguments));
    }),
    UseRule::custom("slice_type", |visit| container(visit, "array", &["element"])),
    UseRule::custom("array_type", |visit| container(visit, "array", &["element"])),
    UseRule::custom("implicit_length_array_type", |visit| container(visit, "array", &["element"])),
    UseRule::custom("map_type", |visit| container(visit, "map", &["key", "value"])),
    UseRule::custom("channel_type", |visit| container(visit, "channel", &["value"])),
    UseRule::custom("function_type", |visit| visit.evaluates_to(function_type(visit.node()))),
    UseRule::custom("func_literal", |visit| visit.evaluates_to(function_type(visit.node()))),
    UseRule::custom("struct_type", anonymous_struct),
    UseRule::wrapper("type_elem", First),
    UseRule::wrapper("parenthesized_type", First),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("slice_expression", Field("operand")),
    UseRule::unary("index_expression", Operator::Index, Field("operand")),
    UseRule::unary("type_assertion_expression", Operator::Instance, Field("type")),
    UseRule::custom("unary_expression", |visit| {
        let is_receive = visit.node().child_of_kind("<-").is_some();
        let operand = Value::from(visit.field("operand"));
        visit.evaluates_to(operand.apply_if(is_receive, Operator::Element));
    }),
];

fn container(visit: &mut Visit, builtin: &'static str, fields: &[&str]) {
    visit.evaluates_to(Value::builtin_of(builtin, fields.iter().map(|field| visit.field(field))));
}

fn anonymous_struct(visit: &mut Visit) {
    if visit.ancestor_kind(1) == "type_spec" {
        return;
    }
    let fields = visit.node().first_child().into_iter().flat_map(NodeExt::child_nodes);
    let members = fields.flat_map(|field| {
        let names = field.fields("name").into_iter();
        names.map(move |name| Value::instance(field.field("type")).named(name))
    });
    visit.evaluates_to(Value::record(members));
}

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    let arguments = visit.node().items("arguments");
    let first = arguments.first().copied();
    match visit.text(callee) {
        "make" | "new" => visit.evaluates_to(Value::instance(first)),
        "append" => visit.evaluates_to(first),
        _ => {}
    }
    // `f[T](x)` cannot be told from a call of an element.
    if let Some(generic) = callee.field("operand").filter(|_| callee.kind() == "index_expression") {
        visit.set_role(generic, UseRole::Call);
    }
    // In `f(g())`, `g` may return several values.
    let is_only_call =
        arguments.len() == 1 && first.is_some_and(|only| only.kind() == "call_expression");
    let arguments = arguments.into_iter().map(|argument| {
        let is_spread = is_only_call || argument.kind() == "variadic_argument";
        Value::from(argument).apply_if(is_spread, Operator::Spread)
    });
    visit.record_call_with(callee, arguments);
}

/// Handles a conversion. The grammar also takes the call `f[T](x)` for one.
fn conversion(visit: &mut Visit) {
    match visit.field("type") {
        Some(callee) if callee.kind() == "generic_type" => visit.record_call(callee),
        converted => visit.evaluates_to(Value::instance(converted)),
    }
}

fn literal(visit: &mut Visit) {
    let Some(declared) = visit.field("type") else { return };
    visit.evaluates_to(Value::from(declared).apply(Operator::New));
    visit.set_role(declared, UseRole::Call);
}

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = visit.node().child_nodes().next() {
        visit.record_named_fact(FactKind::Package, visit.text(name), Span::UNKNOWN);
    }
}

/// Records an import. Without an alias, the package's name is assumed to be the last part of its
/// path that is not a version.
fn import(visit: &mut Visit) {
    visit.skip_uses();
    let Some(path) = visit.field("path") else { return };
    let path = visit.text(path).trim_matches(['"', '`']);
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let default_name = path.rsplit(['/', '.']).find(|part| !is_version(part)).unwrap_or(path);
    match visit.field("name").map_or(default_name, |name| visit.text(name)) {
        "." => visit.record_import(path).wildcard(),
        "_" => visit.record_import(path),
        alias => visit.record_import(path).alias(alias),
    };
}

/// Records the key in `T{name: value}` as a field of `T`, unless `T` is a map, an array or a slice.
fn key(visit: &mut Visit) {
    let name = visit.node().first_child().and_then(NodeExt::first_child);
    let Some(name) = name.filter(|name| name.kind() == "identifier") else { return };
    match visit.ancestor(2).and_then(|literal| literal.field("type")) {
        Some(owner) if matches!(owner.kind(), "map_type" | "array_type" | "slice_type") => {}
        owner => visit.set_lookup(name, Lookup::member_of(owner)),
    }
}
