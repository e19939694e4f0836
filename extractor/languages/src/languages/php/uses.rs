//! Finds the calls and the included files in PHP, and the values of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use super::names::{self, NameKind};
use super::{types, variables};
use crate::languages::text_names::is_plain_name;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("function_call_expression", function_call),
    UseRule::custom("member_call_expression", method_call),
    UseRule::custom("nullsafe_member_call_expression", method_call),
    UseRule::custom("scoped_call_expression", method_call),
    UseRule::custom("object_creation_expression", creation),
    UseRule::custom("attribute", |visit| {
        if let Some(class) = visit.node().first_child() {
            let arguments = arguments_in(visit.field("parameters"));
            visit.record_call_with(class, arguments);
        }
    }),
    UseRule::custom("member_access_expression", property),
    UseRule::custom("nullsafe_member_access_expression", property),
    UseRule::custom("scoped_property_access_expression", static_property),
    UseRule::custom("class_constant_access_expression", class_constant),
    UseRule::custom("include_expression", include),
    UseRule::custom("include_once_expression", include),
    UseRule::custom("require_expression", include),
    UseRule::custom("require_once_expression", include),
    UseRule::custom("array_creation_expression", callable),
    UseRule::custom("argument", |visit| {
        if let Some(label) = visit.field("name") {
            visit.set_lookup(label, Lookup::NotAUse);
        }
    }),
    UseRule::unary("subscript_expression", Operator::Index, First),
    UseRule::custom("conditional_expression", |visit| {
        let consequence = visit.field("body").or(visit.field("condition"));
        visit.evaluates_to(Value::either([consequence, visit.field("alternative")]));
    }),
    UseRule::custom("binary_expression", |visit| {
        if visit.field("operator").is_some_and(|operator| operator.kind() == "??") {
            visit.evaluates_to(Value::either([visit.field("left"), visit.field("right")]));
        }
    }),
    UseRule::custom("match_expression", |visit| {
        let arms = visit.node().items("body").into_iter();
        visit.evaluates_to(Value::either(arms.map(|arm| arm.field("return_expression"))));
    }),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("clone_expression", First),
    UseRule::wrapper("error_suppression_expression", First),
    UseRule::wrapper("assignment_expression", Field("right")),
    UseRule::literal("null", types::SCALAR),
    UseRule::literal("boolean", types::SCALAR),
    UseRule::literal("integer", types::SCALAR),
    UseRule::literal("string", types::SCALAR),
    UseRule::literal("throw_expression", types::SCALAR),
];

fn arguments_in(list: Option<Node>) -> Vec<Value> {
    let argument_value = |argument: Node| {
        let expression = argument.child_nodes().last();
        if expression.is_none_or(|expression| expression.kind() == "variadic_unpacking") {
            return Value::unknown_rest();
        }
        match argument.field("name") {
            Some(label) => Value::from(expression).named(label),
            None => Value::from(expression),
        }
    };
    list.into_iter().flat_map(NodeExt::child_nodes).map(argument_value).collect()
}

/// Records a call of `callee`. The value of `callee(...)` is a closure rather than a result.
fn call(visit: &mut Visit, callee: Node) {
    let list = visit.field("arguments");
    if list.is_some_and(|list| list.child_of_kind("variadic_placeholder").is_some()) {
        visit.evaluates_to(Value::Unknown);
    }
    visit.record_call_with(callee, arguments_in(list));
}

fn function_call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    if names::is_name(callee) {
        names::record(visit, visit.text(callee), NameKind::Function);
        call(visit, callee);
    } else if variables::names_closure(visit, callee) {
        visit.record_implicit_call(Value::either([callee]), arguments_in(visit.field("arguments")));
    }
}

/// Returns the lookup of a member after `scope::`. Unless the scope is a name, it may be a string
/// that names any class.
fn scoped_lookup(scope: Node) -> Lookup {
    if names::is_name(scope) || scope.kind() == "relative_scope" {
        Lookup::QualifiedBy(scope.into())
    } else {
        Lookup::MemberOf(Span::UNKNOWN)
    }
}

fn method_call(visit: &mut Visit) {
    let Some(name) = visit.field("name").filter(|name| name.kind() == "name") else { return };
    let lookup = match (visit.field("object"), visit.field("scope")) {
        (Some(object), _) => Lookup::MemberOf(object.into()),
        (_, Some(scope)) => scoped_lookup(scope),
        _ => return,
    };
    visit.set_lookup(name, lookup);
    call(visit, name);
}

fn creation(visit: &mut Visit) {
    let Some(class) = visit.node().first_child() else { return };
    let arguments = arguments_in(visit.node().child_of_kind("arguments"));
    if class.kind() == "anonymous_class" {
        visit.evaluates_to(class);
    } else if visit.text(class) == "static" {
        visit.evaluates_to(Value::instance(visit.implicit("static")));
        visit.record_implicit_call(visit.implicit("self"), arguments);
    } else if names::is_name(class) {
        visit.record_construction(class, arguments);
    }
}

fn property(visit: &mut Visit) {
    if let Some(object) = visit.field("object")
        && let Some(name) = visit.field("name").filter(|name| name.kind() == "name")
    {
        visit.record_member(object, name);
    }
}

fn static_property(visit: &mut Visit) {
    if let Some(scope) = visit.field("scope")
        && let Some(name) = visit.field("name").and_then(super::without_dollar)
    {
        visit.set_lookup(name, scoped_lookup(scope));
        visit.evaluates_to(name);
    }
}

fn class_constant(visit: &mut Visit) {
    let Some(scope) = visit.node().first_child() else { return };
    let Some(name) = visit.node().child_nodes().nth(1) else { return };
    if visit.text(name) == "class" {
        visit.set_lookup(name, Lookup::NotAUse);
        visit.evaluates_to(Value::builtin_instance("type", [scope]));
    } else if name.kind() == "name" && name.named_child_count() == 0 {
        visit.set_lookup(name, scoped_lookup(scope));
        visit.evaluates_to(name);
    }
}

/// Records an included file. In `__DIR__ . '/rates.php'`, only the final string is known.
fn include(visit: &mut Visit) {
    let mut path = visit.node();
    let mut is_joined = false;
    while !path.kind().ends_with("string") {
        is_joined |= path.kind() == "binary_expression";
        let is_wrapper = path == visit.node()
            || matches!(path.kind(), "binary_expression" | "parenthesized_expression");
        let Some(last) = path.child_nodes().last().filter(|_| is_wrapper) else { return };
        path = last;
    }
    let text = visit.text(path).trim_matches(['"', '\'']);
    visit.import_file(if is_joined { text.trim_start_matches('/') } else { text });
}

/// Records a callable such as `[$this, 'price']` or `[Cart::class, 'price']` as a call with unknown
/// arguments.
fn callable(visit: &mut Visit) {
    let mut items = visit.node().child_nodes();
    let Some((owner, method)) = items.next().zip(items.next()) else { return };
    if items.next().is_some() {
        return;
    }
    let receiver = match visit.text(owner) {
        "__CLASS__" => Span::UNKNOWN,
        text if text.starts_with('$') || text.ends_with("::class") => owner.into(),
        _ => return,
    };
    let Some(name) = visit.text(method).strip_prefix(['"', '\'']) else { return };
    let name = name.trim_end_matches(['"', '\'']);
    if is_plain_name(name) {
        visit.record_use(visit.span_of(name), UseRole::Call, Lookup::MemberOf(receiver));
    }
}
