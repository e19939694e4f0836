//! Finds the calls, requires, superclasses and mixins in Ruby.
//!
//! A bare identifier is a method call unless it is a local variable, so the rules bind local
//! variables to tell the two apart.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::First;
use crate::uses::{Lookup, Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call", call),
    UseRule::custom("identifier", identifier),
    UseRule::custom("simple_symbol", symbol),
    UseRule::custom("hash_key_symbol", key),
    UseRule::custom("bare_symbol", |visit| visit.set_lookup(visit.node(), Lookup::Free)),
    UseRule::custom("scope_resolution", scope_resolution),
    UseRule::supertypes("superclass", First),
    UseRule::scope("method"),
    UseRule::scope("singleton_method"),
    UseRule::scope("lambda"),
    UseRule::scope("block"),
    UseRule::scope("do_block"),
];

fn call(visit: &mut Visit) {
    let Some(method) = visit.field("method") else { return };
    let receiver = visit.field("receiver");
    visit.record_call(method);
    let lookup = receiver.map_or(Lookup::Free, |receiver| Lookup::MemberOf(receiver.into()));
    visit.set_lookup(method, lookup);
    let mut arguments = visit.field("arguments").into_iter().flat_map(NodeExt::child_nodes);
    match (receiver.map(|receiver| visit.text(receiver)), visit.text(method)) {
        (None, "autoload" | "load" | "require" | "require_relative") => {
            if let Some(path) = arguments.find(|argument| argument.kind() == "string") {
                visit.import_file(visit.text(path));
            }
        }
        (None, "extend" | "include" | "prepend") => {
            arguments.filter(is_constant).for_each(|mixin| visit.record_supertype(mixin));
        }
        (Some("Class"), "new") => {
            let is_named = visit.ancestor_kind(1) == "assignment" && !visit.is_local();
            let subtype = if is_named { visit.enclosing_definition() } else { Span::UNKNOWN };
            arguments
                .filter(is_constant)
                .for_each(|parent| visit.record_supertype_of(subtype, parent));
        }
        (_, "__send__" | "public_send" | "send" | "try") => {
            if let Some(name) =
                arguments.next().filter(|argument| argument.kind() == "simple_symbol")
            {
                visit.set_role(name, UseRole::Call);
            }
        }
        (_, name) => match receiver.filter(is_constant) {
            Some(class) if name == "new" => visit.set_role(class, UseRole::Call),
            Some(class) if matches!(name, "extend" | "include" | "prepend") => {
                arguments
                    .filter(is_constant)
                    .for_each(|mixin| visit.record_supertype_of(class, mixin));
            }
            _ => {}
        },
    }
}

fn is_constant(node: &Node) -> bool {
    matches!(node.kind(), "constant" | "scope_resolution")
}

fn identifier(visit: &mut Visit) {
    let name = visit.node();
    let Some(parent) = visit.parent() else { return };
    let is_bound = match parent.kind() {
        "assignment" | "operator_assignment" => parent.field("left") == Some(name),
        "keyword_parameter" | "optional_parameter" => parent.field("name") == Some(name),
        "exception_variable" | "left_assignment_list" | "rest_assignment" => true,
        "alias" | "setter" | "undef" => return visit.set_lookup(name, Lookup::Free),
        kind => kind.ends_with("_parameter") || kind.ends_with("_parameters"),
    };
    if !is_bound {
        visit.set_role(name, UseRole::Call);
    } else if visit.is_local() {
        visit.bind(name).visible_from(name.start_byte());
    }
}

/// Records a symbol, which may name a method and is never shadowed by a variable. `&:price` counts
/// as a call.
fn symbol(visit: &mut Visit) {
    let role =
        if visit.ancestor_kind(1) == "block_argument" { UseRole::Call } else { UseRole::Other };
    visit.record_use(visit.node(), role, Lookup::Free);
}

/// Records a hash key. Without a value, `rate:` is shorthand for `rate: rate`.
fn key(visit: &mut Visit) {
    match visit.parent().and_then(|pair| pair.field("value")) {
        Some(_) => visit.set_lookup(visit.node(), Lookup::Free),
        None => visit.set_role(visit.node(), UseRole::Call),
    }
}

fn scope_resolution(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        visit.record_member(visit.field("scope").map_or(Span::UNKNOWN, Span::from), name);
    }
}
