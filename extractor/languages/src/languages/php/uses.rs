//! Finds the calls, imports, supertypes and traits in PHP.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::languages::text_names::is_plain_name;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::First;
use crate::uses::{Lookup, Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("function_call_expression", |visit| call(visit, visit.field("function"))),
    UseRule::custom("member_call_expression", method),
    UseRule::custom("nullsafe_member_call_expression", method),
    UseRule::custom("scoped_call_expression", method),
    UseRule::custom("object_creation_expression", |visit| {
        call(visit, visit.node().child_nodes().next())
    }),
    UseRule::call("attribute", First),
    UseRule::custom("base_clause", supertypes),
    UseRule::custom("class_interface_clause", supertypes),
    UseRule::custom("use_declaration", supertypes),
    UseRule::custom("namespace_use_clause", use_clause),
    UseRule::custom("include_expression", include),
    UseRule::custom("include_once_expression", include),
    UseRule::custom("require_expression", include),
    UseRule::custom("require_once_expression", include),
    UseRule::custom("array_creation_expression", callable),
];

fn call(visit: &mut Visit, callee: Option<Node>) {
    if let Some(callee) = callee.filter(|callee| callee.kind().ends_with("name")) {
        visit.record_call(callee);
    }
}

fn method(visit: &mut Visit) {
    let receiver = visit.field("object").or(visit.field("scope"));
    let name = visit.field("name").filter(|name| name.kind() == "name");
    if let Some(receiver) = receiver
        && let Some(name) = name
    {
        visit.record_use(name, UseRole::Call, Lookup::MemberOf(receiver.into()));
    }
}

fn supertypes(visit: &mut Visit) {
    let is_anonymous = visit.ancestor_kind(1) == "anonymous_class";
    let subtype = if is_anonymous { Span::UNKNOWN } else { visit.enclosing_definition() };
    for name in visit.node().child_nodes().filter(|child| child.kind().ends_with("name")) {
        visit.record_supertype_of(subtype, name);
    }
}

fn use_clause(visit: &mut Visit) {
    let Some(path) = visit.node().child_nodes().next() else { return };
    let is_grouped = visit.ancestor_kind(1) == "namespace_use_group";
    let prefix =
        visit.ancestor(2).filter(|_| is_grouped).and_then(|declaration| declaration.named_child(0));
    match (prefix, visit.field("alias")) {
        (Some(prefix), None) => visit.import_item(prefix, "\\", path),
        (_, alias) => visit.import_path(visit.text(path), "\\", alias),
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

/// Records the method that a callable such as `[$this, 'price']` or `[Cart::class, 'price']` names.
fn callable(visit: &mut Visit) {
    let mut items = visit.node().child_nodes().map(|item| visit.text(item));
    if let Some(owner) = items.next()
        && let Some(name) = items.next()
        && let None = items.next()
        && (owner.starts_with('$') || owner.ends_with("::class") || owner == "__CLASS__")
        && let Some(name) = name.strip_prefix(['"', '\''])
        && let name = name.trim_end_matches(['"', '\''])
        && is_plain_name(name)
    {
        visit.record_text_use(name, UseRole::Other);
    }
}
