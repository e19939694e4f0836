//! Finds the calls and imports in Python, and the types of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Lookup, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call", call),
    UseRule::member("attribute", Field("object"), Field("attribute")),
    UseRule::custom("decorator", decorator),
    UseRule::custom("keyword_argument", keyword),
    UseRule::custom("import_statement", import),
    UseRule::custom("import_from_statement", import_from),
    UseRule::skip("future_import_statement"),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("named_expression", Field("value")),
    UseRule::wrapper("assignment", Field("right")),
    UseRule::unary("await", Operator::Await, First),
    UseRule::custom("boolean_operator", |visit| visit.record_fallback()),
    UseRule::custom("conditional_expression", |visit| {
        // In `a if condition else b`, the values are the first and the third child.
        visit.evaluates_to(Value::either(visit.node().child_nodes().step_by(2)))
    }),
    UseRule::custom("list", |visit| collection(visit, "list", visit.node().first_child())),
    UseRule::custom("set", |visit| collection(visit, "set", visit.node().first_child())),
    UseRule::custom("list_comprehension", |visit| collection(visit, "list", visit.field("body"))),
    UseRule::custom("set_comprehension", |visit| collection(visit, "set", visit.field("body"))),
    UseRule::custom("generator_expression", |visit| {
        collection(visit, "Iterator", visit.field("body"))
    }),
    UseRule::literal("dictionary", "dict"),
    UseRule::literal("dictionary_comprehension", "dict"),
    UseRule::custom("tuple", tuple),
    UseRule::custom("expression_list", tuple),
    UseRule::literal("string", "string").with_parent(&["attribute", "assignment", "argument_list"]),
    UseRule::literal("none", "null"),
];

/// Describes a collection by its elements. `first` is the only one, or the body of a comprehension.
fn collection(visit: &mut Visit, builtin: &'static str, first: Option<Node>) {
    let has_others = visit.field("body").is_none() && visit.node().named_child_count() > 1;
    let element = if has_others { Value::either(visit.node().child_nodes()) } else { first.into() };
    visit.evaluates_to(Value::builtin_instance(builtin, [element]));
}

fn tuple(visit: &mut Visit) {
    visit.evaluates_to(Value::builtin_instance("tuple", visit.node().child_nodes()));
}

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    let is_generator =
        visit.field("arguments").is_some_and(|list| list.kind() == "generator_expression");
    let arguments = if is_generator {
        visit.node().fields("arguments")
    } else {
        visit.node().items("arguments")
    };
    match visit.text(callee) {
        "super" => {
            visit.set_lookup(callee, Lookup::NotAUse);
            let this = visit.implicit("__class__").apply(Operator::This);
            return visit.evaluates_to(this.apply(Operator::Super));
        }
        "cast" | "typing.cast" | "t.cast" => {
            visit.evaluates_to(Value::instance(arguments.first().copied()))
        }
        _ => {}
    }
    let arguments = arguments.into_iter().map(|argument| match argument.field("name") {
        Some(name) if argument.kind() == "keyword_argument" => {
            Value::from(argument.field("value")).named(name)
        }
        _ => Value::from(argument).apply_if(argument.kind().ends_with("splat"), Operator::Spread),
    });
    visit.record_call_with(callee, arguments);
}

fn decorator(visit: &mut Visit) {
    if let Some(expression) = visit.node().child_nodes().next() {
        visit.set_role(expression, UseRole::Call);
    }
}

fn keyword(visit: &mut Visit) {
    // A keyword argument may name a field of the class that is called.
    if let Some(name) = visit.field("name")
        && let Some(callee) = visit.ancestor(2).and_then(|call| call.field("function"))
    {
        let last = visit.text(callee.field("attribute").unwrap_or(callee));
        let is_class = last.starts_with(char::is_uppercase) || last == "cls";
        let lookup = if is_class { Lookup::MemberOf(callee.into()) } else { Lookup::NotAUse };
        visit.set_lookup(name, lookup);
    }
}

fn import(visit: &mut Visit) {
    visit.skip_uses();
    for item in visit.node().fields("name") {
        let module = visit.text(item.field("name").unwrap_or(item));
        match (item.field("alias").map(|alias| visit.text(alias)), module.split_once('.')) {
            (None, Some((package, _))) => {
                // `import a.b` also binds `a`.
                visit.record_import(module).reported_at(item);
                visit
                    .record_import(package)
                    .alias(package)
                    .reported_at(item.end_byte() - 1..item.end_byte())
            }
            (alias, _) => {
                visit.record_import(module).alias(alias.unwrap_or(module)).reported_at(item)
            }
        };
    }
}

fn import_from(visit: &mut Visit) {
    visit.skip_uses();
    let Some(module) = visit.field("module_name").map(|name| visit.text(name)) else { return };
    if visit.node().child_of_kind("wildcard_import").is_some() {
        visit.record_import(module).wildcard();
    }
    for item in visit.node().fields("name") {
        let name = visit.text(item.field("name").unwrap_or(item));
        let alias = item.field("alias").map_or(name, |alias| visit.text(alias));
        visit.record_import(module).name(name).alias(alias).reported_at(item);
    }
}
