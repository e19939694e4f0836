//! Finds the calls, imports and supertypes in Kotlin.

use super::unquoted;
use crate::languages::text_names::{dotted_path, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::First;
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", First),
    UseRule::call("constructor_invocation", First),
    UseRule::custom("infix_expression", infix),
    UseRule::custom("navigation_expression", navigation),
    UseRule::custom("user_type", dotted_path),
    UseRule::custom("simple_identifier", quoted_identifier),
    UseRule::custom("delegation_specifier", supertype),
    UseRule::custom("import_header", import),
    UseRule::skip("package_header"),
    UseRule::skip("binding_pattern_kind"),
    UseRule::skip("interpolation_identifier_start"),
];

fn infix(visit: &mut Visit) {
    if let Some(name) = visit.node().child_nodes().nth(1) {
        visit.record_call(name);
    }
}

fn navigation(visit: &mut Visit) {
    let node = visit.node();
    let name =
        node.child_nodes().last().and_then(|suffix| suffix.child_of_kind("simple_identifier"));
    if let Some(receiver) = node.child_nodes().next()
        && let Some(name) = name
    {
        visit.record_member(receiver, visit.span_of(unquoted(visit, name)));
    }
}

fn supertype(visit: &mut Visit) {
    let Some(first) = visit.node().child_nodes().next() else { return };
    let supertype = first.child_of_kind("user_type").unwrap_or(first);
    match visit.ancestor_kind(1) {
        "object_literal" => visit.record_supertype_of(Span::UNKNOWN, supertype),
        _ => visit.record_supertype(supertype),
    }
}

fn import(visit: &mut Visit) {
    let node = visit.node();
    let Some(path) = node.child_of_kind("identifier").map(|path| visit.text(path)) else { return };
    if node.child_of_kind("wildcard_import").is_some() {
        visit.record_import(path).wildcard();
    } else {
        let alias = node.child_of_kind("import_alias").and_then(|alias| alias.child_nodes().next());
        visit.import_path(path, ".", alias);
    }
}
