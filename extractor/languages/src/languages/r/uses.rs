//! Finds the calls, pipes, libraries and parent classes in R.

use xerj_proto::uses::UseRole;

use super::{CLASS_FACTORIES, callee, unquoted};
use crate::languages::text_names::{call_operator, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call", call),
    UseRule::custom("binary_operator", operator),
    UseRule::custom("extract_operator", member),
    UseRule::custom("namespace_operator", member),
    UseRule::custom("identifier", identifier),
    UseRule::custom("argument", parents),
];

/// The functions whose first argument may be a string that names a function or a class.
const CALLS_BY_NAME: &[&str] = &["do.call", "match.fun", "new"];

/// Records an identifier. Unlike in most languages, a name may start with a dot.
fn identifier(visit: &mut Visit) {
    quoted_identifier(visit);
    if visit.text(visit.node()).starts_with('.') {
        visit.record_text_use(visit.text(visit.node()), UseRole::Other);
    }
}

fn call(visit: &mut Visit) {
    let Some(function) = visit.field("function") else { return };
    visit.record_call(function);
    // `Cart$new()` constructs a `Cart`.
    if function.field("rhs").is_some_and(|name| visit.text(name) == "new")
        && let Some(class) = function.field("lhs")
    {
        visit.set_role(class, UseRole::Call);
    }
    let first = visit.field("arguments").and_then(|list| list.field("argument")?.field("value"));
    let Some(first) = first else { return };
    match (callee(visit, visit.node()), first.kind()) {
        ("library" | "require", "identifier" | "string")
        | ("loadNamespace" | "requireNamespace" | "source" | "sys.source", "string") => {
            visit.import_file(visit.text(first));
        }
        (name, "string") if CALLS_BY_NAME.contains(&name) => {
            visit.record_text_use(unquoted(visit, first), UseRole::Call);
        }
        ("do.call", "identifier") => visit.set_role(first, UseRole::Call),
        _ => {}
    }
}

fn operator(visit: &mut Visit) {
    let Some(operator) = visit.field("operator") else { return };
    if operator.kind() == "special" {
        call_operator(visit, operator);
    }
    if matches!(visit.text(operator), "%>%" | "%<>%" | "%T>%" | "|>")
        && let Some(function) = visit.field("rhs")
    {
        visit.set_role(function, UseRole::Call);
    }
}

fn member(visit: &mut Visit) {
    let name = visit.field("rhs").filter(|name| matches!(name.kind(), "identifier" | "string"));
    if let Some(owner) = visit.field("lhs")
        && let Some(name) = name
    {
        visit.record_member(owner, visit.span_of(unquoted(visit, name)));
    }
}

/// Records the parent classes in an argument such as `contains = "Base"`.
fn parents(visit: &mut Visit) {
    let Some(call) = visit.ancestor(2) else { return };
    let Some(value) = visit.field("value") else { return };
    let is_parent = match (callee(visit, call), visit.field("name")) {
        (factory, Some(name)) if CLASS_FACTORIES.contains(&factory) => {
            matches!(visit.text(name), "contains" | "inherit" | "parent")
        }
        ("ggproto", None) => value.kind() == "identifier",
        _ => false,
    };
    if !is_parent {
        return;
    }
    let listed = value.field("arguments").map(|list| list.fields("argument"));
    let listed = listed.map(|items| items.iter().filter_map(|item| item.field("value")).collect());
    for parent in listed.unwrap_or(vec![value]) {
        if parent.kind() == "string" {
            visit.record_text_use(unquoted(visit, parent), UseRole::Supertype);
        }
        visit.record_supertype(visit.span_of(unquoted(visit, parent)));
    }
}
