//! R's calls, pipes, libraries, and the parents in its class systems.

use xerj_proto::uses::Role;

use super::{CLASS_MAKERS, callee, unquoted};
use crate::languages::spelling::{call_operator, quoted};
use crate::syntax::Syntax;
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

/// Functions whose first argument may be a string that names another.
const BY_NAME: &[&str] = &["do.call", "match.fun", "new"];

/// A name may start with a dot.
fn identifier(visit: &mut Visit) {
    quoted(visit);
    if visit.text(visit.node()).starts_with('.') {
        visit.use_text(visit.text(visit.node()), Role::Other);
    }
}

fn call(visit: &mut Visit) {
    let Some(function) = visit.field("function") else { return };
    visit.call(function);
    // `Cart$new()` makes a `Cart`.
    if function.field("rhs").is_some_and(|name| visit.text(name) == "new") {
        function.field("lhs").into_iter().for_each(|class| visit.role(class, Role::Call));
    }
    let first = visit.field("arguments").and_then(|list| list.field("argument")?.field("value"));
    let Some(first) = first else { return };
    match (callee(visit, visit.node()), first.kind()) {
        ("library" | "require", "identifier" | "string")
        | ("loadNamespace" | "requireNamespace" | "source" | "sys.source", "string") => {
            visit.import_file(visit.text(first));
        }
        (name, "string") if BY_NAME.contains(&name) => {
            visit.use_text(unquoted(visit, first), Role::Call);
        }
        ("do.call", "identifier") => visit.role(first, Role::Call),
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
        visit.role(function, Role::Call);
    }
}

fn member(visit: &mut Visit) {
    let name = visit.field("rhs").filter(|name| matches!(name.kind(), "identifier" | "string"));
    if let (Some(owner), Some(name)) = (visit.field("lhs"), name) {
        visit.member(owner, visit.span_of(unquoted(visit, name)));
    }
}

fn parents(visit: &mut Visit) {
    let (Some(call), Some(value)) = (visit.ancestor(2), visit.field("value")) else { return };
    let is_parent = match (callee(visit, call), visit.field("name")) {
        (maker, Some(name)) if CLASS_MAKERS.contains(&maker) => {
            matches!(visit.text(name), "contains" | "inherit" | "parent")
        }
        ("ggproto", None) => value.kind() == "identifier",
        _ => false,
    };
    if !is_parent {
        return;
    }
    let listed = value.field("arguments").map(|list| list.fields("argument"));
    let listed = listed.map(|items| items.iter().filter_map(|it| it.field("value")).collect());
    for parent in listed.unwrap_or(vec![value]) {
        if parent.kind() == "string" {
            visit.use_text(unquoted(visit, parent), Role::Supertype);
        }
        visit.supertype(visit.span_of(unquoted(visit, parent)));
    }
}
