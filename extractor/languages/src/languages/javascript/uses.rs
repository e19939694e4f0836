//! Finds the calls in JavaScript and TypeScript, and the types of their expressions.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use super::modules;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", call),
    UseRule::custom("new_expression", |visit| {
        if let Some(class) = visit.field("constructor") {
            let class = with_type_arguments(visit, class);
            visit.record_construction(class, arguments(visit));
        }
    }),
    UseRule::custom("decorator", decorator),
    UseRule::member("member_expression", Field("object"), Field("property")),
    UseRule::identifier("property_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::custom("private_property_identifier", |visit| {
        visit.set_lookup(visit.node(), Lookup::MemberOf(Span::UNKNOWN));
    }),
    UseRule::identifier("statement_identifier", Lookup::NotAUse),
    UseRule::custom("call_expression", modules::require),
    UseRule::custom("import_statement", modules::import),
    UseRule::custom("export_statement", modules::export),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("assignment_expression", Field("right")),
    UseRule::unary("await_expression", Operator::Await, First),
    UseRule::custom("subscript_expression", subscript),
    UseRule::custom("ternary_expression", |visit| visit.record_conditional()),
    UseRule::custom("binary_expression", |visit| {
        match visit.field("operator").map(|operator| operator.kind()) {
            Some("||" | "??") => visit.record_fallback(),
            Some("&&") => visit.evaluates_to(visit.field("right")),
            _ => {}
        }
    }),
    UseRule::custom("object", object),
    UseRule::custom("array", array),
    UseRule::literal("string", "string"),
    UseRule::literal("template_string", "string"),
    UseRule::literal("number", "number"),
    UseRule::literal("regex", "RegExp"),
    UseRule::literal("true", "bool"),
    UseRule::literal("false", "bool"),
    UseRule::literal("null", "null"),
    UseRule::literal("undefined", "null"),
];

pub(in crate::languages) const JSX_RULES: &[UseRule] = &[
    UseRule::custom("jsx_opening_element", element),
    UseRule::custom("jsx_self_closing_element", element),
    UseRule::skip("jsx_closing_element"),
];

fn arguments(visit: &Visit) -> Vec<Value> {
    let argument = |argument: Node| {
        Value::from(argument).apply_if(argument.kind() == "spread_element", Operator::Spread)
    };
    visit.node().items("arguments").into_iter().map(argument).collect()
}

/// Returns the span of `base` together with the type arguments that the current node gives it.
pub(super) fn with_type_arguments(visit: &mut Visit, base: Node) -> Span {
    let Some(list) = visit.node().child_of_kind("type_arguments") else { return base.into() };
    let generic = Span::from(base.start_byte()..list.end_byte());
    visit.set_value(generic, Value::from(base).with_arguments(list.child_nodes()));
    generic
}

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    // The grammar takes `await load<T>()` for a call of `await load`.
    if let Some(awaited) = callee.first_child().filter(|_| callee.kind() == "await_expression") {
        let call = Span::from(awaited.start_byte()..visit.node().end_byte());
        let callee = with_type_arguments(visit, awaited);
        visit.record_call_at(call, callee, Some(arguments(visit)));
        return visit.evaluates_to(Value::from(call).apply(Operator::Await));
    }
    if callee.kind() == "super" {
        return visit.record_implicit_call(visit.implicit("extends"), arguments(visit));
    }
    // `name.call(…)` and `name.apply(…)` are also calls of `name`.
    if let Some((function, method)) = callee.field("object").zip(callee.field("property"))
        && matches!(visit.text(method), "call" | "apply")
        && matches!(function.kind(), "identifier" | "member_expression")
    {
        visit.set_role(function, UseRole::Call);
    }
    let callee = with_type_arguments(visit, callee);
    if visit.field("arguments").is_some_and(|list| list.kind() == "template_string") {
        visit.record_call(callee);
    } else {
        visit.record_call_with(callee, arguments(visit));
    }
}

fn array(visit: &mut Visit) {
    let elements = visit.node().child_nodes().map(|element| match element.kind() {
        "spread_element" => Value::from(element.first_child()).apply(Operator::Element),
        _ => element.into(),
    });
    visit.evaluates_to(Value::builtin_instance("array", [Value::either(elements)]));
}

fn subscript(visit: &mut Visit) {
    let object = Value::from(visit.field("object"));
    let position = visit.field("index").and_then(|index| visit.text(index).parse().ok());
    visit.evaluates_to(match position {
        Some(position) => object.item(position),
        None => object.apply(Operator::Index),
    });
}

/// Describes an object literal by its members. A member that is a function is a definition.
fn object(visit: &mut Visit) {
    let members = visit.node().child_nodes().map(|member| {
        if member.kind() == "spread_element" {
            return Value::from(member.first_child()).apply(Operator::Spread);
        }
        let name = member.field("key").or(member.field("name")).unwrap_or(member);
        let value =
            member.field("value").filter(|value| super::kind_of_value(visit, *value).is_none());
        Value::from(value.unwrap_or(name)).named(name)
    });
    visit.evaluates_to(Value::record(members));
}

fn decorator(visit: &mut Visit) {
    if let Some(expression) = visit.node().first_child() {
        visit.set_role(expression, UseRole::Call);
    }
}

/// Records a JSX element as a call of its component. A lowercase name is an HTML tag.
fn element(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    if name.kind() == "identifier" && visit.text(name).starts_with(char::is_lowercase) {
        visit.set_lookup(name, Lookup::NotAUse);
    } else {
        visit.set_role(name, UseRole::Call);
    }
}
