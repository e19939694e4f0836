//! Kotlin's calls, imports and supertypes.

use super::unquoted;
use crate::languages::spelling::{dotted, quoted};
use crate::syntax::Syntax;
use crate::uses::Place::First;
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", First),
    UseRule::call("constructor_invocation", First),
    UseRule::custom("infix_expression", infix),
    UseRule::custom("navigation_expression", navigation),
    UseRule::custom("user_type", dotted),
    UseRule::custom("simple_identifier", quoted),
    UseRule::custom("delegation_specifier", supertype),
    UseRule::custom("import_header", import),
    UseRule::skip("package_header"),
    UseRule::skip("binding_pattern_kind"),
    UseRule::skip("interpolation_identifier_start"),
];

fn infix(visit: &mut Visit) {
    if let Some(name) = visit.node().parts().nth(1) {
        visit.call(name);
    }
}

fn navigation(visit: &mut Visit) {
    let node = visit.node();
    let name = node.parts().last().and_then(|suffix| suffix.child_of_kind("simple_identifier"));
    if let (Some(receiver), Some(name)) = (node.parts().next(), name) {
        visit.member(receiver, visit.span_of(unquoted(visit, name)));
    }
}

fn supertype(visit: &mut Visit) {
    let Some(first) = visit.node().parts().next() else { return };
    let supertype = first.child_of_kind("user_type").unwrap_or(first);
    match visit.ancestor_kind(1) {
        "object_literal" => visit.supertype_of(Span::UNKNOWN, supertype),
        _ => visit.supertype(supertype),
    }
}

fn import(visit: &mut Visit) {
    let node = visit.node();
    let Some(path) = node.child_of_kind("identifier").map(|path| visit.text(path)) else { return };
    if node.child_of_kind("wildcard_import").is_some() {
        visit.import(path).wildcard();
    } else {
        let alias = node.child_of_kind("import_alias").and_then(|alias| alias.parts().next());
        visit.import_path(path, ".", alias);
    }
}
