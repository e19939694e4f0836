//! Binds the variables and patterns of JavaScript and TypeScript, and records the values of
//! properties.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::declarations::record_modifiers;
use super::{kind_of_value, modules};
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::custom("assignment_expression", assignment),
    UseRule::custom("variable_declarator", variable),
    UseRule::scope("statement_block"),
    UseRule::scope("for_statement"),
    UseRule::scope("switch_body"),
    UseRule::custom("for_in_statement", for_loop),
    UseRule::custom("catch_clause", |visit| {
        scope_with_pattern(visit, visit.field("parameter"), Value::Unknown)
    }),
    UseRule::custom("if_statement", narrow),
];

/// The rules for plain JavaScript, in which a variable does not keep the type of its first value.
pub(in crate::languages) const UNTYPED_RULES: &[UseRule] =
    &[UseRule::custom("assignment_expression", |visit| {
        let target = visit.field("left").filter(|target| target.kind() == "identifier");
        if let Some(target) = target {
            let value = visit.field("right");
            visit.bind(target).reassigning(value);
        }
    })];

const FUNCTION_KINDS: &[&str] = &[
    "arrow_function",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];

/// Values are not followed into patterns that are nested deeper than this.
const MAX_DEPTH: usize = 6;

/// Handles `for…of` and `for…in`. Only a loop with `const`, `let` or `var` declares its variable.
fn for_loop(visit: &mut Visit) {
    let is_over_values = visit.node().child_of_kind("of").is_some();
    let items = visit.field("right").filter(|_| is_over_values);
    let pattern = visit.field("kind").and(visit.field("left"));
    scope_with_pattern(visit, pattern, Value::from(items).apply(Operator::Element));
}

/// Makes the node a scope, and binds the names in `pattern` inside it.
fn scope_with_pattern(visit: &mut Visit, pattern: Option<Node>, value: Value) {
    visit.add_scope(visit.node(), ScopeKind::Open);
    if let Some(pattern) = pattern {
        bind_pattern(visit, pattern, value);
    }
}

/// Records the declared type or the initial value of the property whose name is in `field`.
pub(super) fn property(visit: &mut Visit, field: &str) {
    let Some(name) = visit.field(field) else { return };
    record_modifiers(visit, name);
    if visit.field("type").or(visit.field("value")).is_some() {
        record_value(visit, name);
    }
}

/// Records the value of the variable or the property `name`, unless it is defined as a function or
/// a class. Returns the value.
fn record_value(visit: &mut Visit, name: Node) -> Value {
    let initial = visit.field("value");
    if let Some((initial, declared)) = initial.zip(visit.field("type")) {
        visit.set_expected(initial, declared);
    }
    let value = Value::declared_or(visit.field("type"), initial);
    if initial.and_then(|initial| kind_of_value(visit, initial)).is_none() {
        visit.record_fact(FactKind::Type, name, value.clone());
    }
    value
}

fn variable(visit: &mut Visit) {
    let Some(pattern) = visit.field("name") else { return };
    if modules::bind_required(visit, pattern) {
        return;
    }
    let initial = visit.field("value");
    if let Some(initial) = initial.filter(|_| pattern.kind() == "identifier") {
        modules::bind_lazy_import(visit, pattern, initial);
    }
    // A `let` variable can be reassigned, so it is not an alias of the name that initialises it.
    let is_const = visit.parent().is_some_and(|parent| visit.text(parent).starts_with("const"));
    let may_change = !is_const
        && visit.field("type").is_none()
        && initial.is_some_and(|initial| initial.kind() == "identifier");
    let value = match pattern.kind() {
        "identifier" if may_change => Value::Unknown,
        "identifier" => record_value(visit, pattern),
        _ => Value::declared_or(visit.field("type"), initial),
    };
    // A `var` belongs to its function, and not to its block.
    let is_var = visit.ancestor_kind(1) == "variable_declaration" && pattern.kind() == "identifier";
    let function = is_var.then(|| visit.nearest_ancestor(FUNCTION_KINDS)).flatten();
    match function.and_then(|function| function.field("body")) {
        Some(body) => {
            visit.bind(pattern).with_value(value).in_scope_at(body.start_byte());
        }
        None => bind_pattern(visit, pattern, value),
    }
}

/// Binds the names in `whole` to the parts of `value`.
pub(super) fn bind_pattern<'a>(visit: &mut Visit, whole: Node<'a>, value: Value) {
    let mut patterns = vec![(whole, value, 0)];
    while let Some((pattern, value, depth)) = patterns.pop() {
        let value = if depth > MAX_DEPTH { Value::Unknown } else { value };
        let mut push = |inner: Option<Node<'a>>, value| {
            patterns.extend(inner.map(|inner| (inner, value, depth + 1)))
        };
        match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                if pattern != whole && !visit.is_local() {
                    visit.record_fact(FactKind::Type, pattern, value.clone());
                }
                visit.bind(pattern).with_value(value);
            }
            "object_pattern" => {
                visit.set_value(pattern, value.clone());
                for member in pattern.child_nodes() {
                    let member = member.field("left").unwrap_or(member);
                    let key = member.field("key").unwrap_or(member);
                    if key.child_count() == 0 {
                        visit.set_lookup(key, Lookup::MemberOf(pattern.into()));
                    }
                    push(member.field("value").or(Some(member)), value.clone().member(key));
                }
            }
            "array_pattern" => {
                let mut position = 0;
                for part in pattern.all_children() {
                    position += usize::from(part.kind() == ",");
                    push(Some(part).filter(Node::is_named), value.clone().item(position));
                }
            }
            "assignment_pattern" => push(pattern.field("left"), value),
            "rest_pattern" => push(pattern.first_child(), Value::Unknown),
            _ => {}
        }
    }
}

fn assignment(visit: &mut Visit) {
    let Some((target, value)) = visit.field("left").zip(visit.field("right")) else { return };
    let is_function = kind_of_value(visit, value).is_some();
    if target.field("object").is_some_and(|object| object.kind() == "this") {
        if !is_function {
            visit.record_fact(FactKind::Type, target, value);
        }
    } else if target.kind() == "identifier" && is_function {
        // In `let f; f = () => {}`, the assignment makes the variable a definition.
        visit.bind(target);
    } else {
        modules::assigned_export(visit, target, value);
    }
}

/// Handles `if (name instanceof Class)`.
fn narrow(visit: &mut Visit) {
    let Some(test) = visit.field("condition").and_then(NodeExt::first_child) else { return };
    let test = test.field("left").filter(|_| test.child_of_kind("&&").is_some()).unwrap_or(test);
    if test.child_of_kind("instanceof").is_some()
        && let Some(name) = test.field("left").filter(|name| name.kind() == "identifier")
        && let Some(guarded) = visit.field("consequence")
    {
        visit.narrow(name, test.field("right"), guarded);
    }
}
