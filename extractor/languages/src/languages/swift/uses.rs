//! Swift's calls, imports, superclasses and conformances.

use xerj_proto::uses::Role;

use crate::languages::spelling::{call_operator, dotted, quoted};
use crate::syntax::Syntax;
use crate::uses::Place::{Child, Field, First};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", call),
    UseRule::call("constructor_expression", Field("constructed_type")),
    UseRule::call("macro_invocation", First),
    UseRule::custom("navigation_expression", navigation),
    UseRule::custom("user_type", dotted),
    UseRule::custom("simple_identifier", quoted),
    UseRule::custom("custom_operator", |visit| call_operator(visit, visit.node())),
    UseRule::custom("inheritance_specifier", supertypes),
    UseRule::import("import_declaration", Child("identifier")),
    UseRule::skip("try_operator"),
    UseRule::skip("value_binding_pattern"),
];

/// The grammar reads `a + f(x)` as `(a + f)(x)`, and a subscript as a call.
fn call(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    let Some(mut callee) = parts.next() else { return };
    if parts.next().is_some_and(|suffix| visit.text(suffix).starts_with('[')) {
        return;
    }
    while !matches!(callee.kind(), "call_expression" | "navigation_expression" | "tuple_expression")
        && callee.kind().ends_with("_expression")
        && let Some(last) = callee.parts().filter(|part| part.kind() != "bang").last()
    {
        callee = last;
    }
    visit.call(callee);
    if let Some(made) = callee.field("target").filter(|_| visit.text(callee).ends_with(".init")) {
        visit.role(made, Role::Call);
    }
}

fn navigation(visit: &mut Visit) {
    let name = visit.field("suffix").and_then(|suffix| suffix.child_of_kind("simple_identifier"));
    if let (Some(target), Some(name)) = (visit.field("target"), name) {
        visit.member(target, visit.span_of(visit.text(name).trim_matches('`')));
    }
}

fn supertypes(visit: &mut Visit) {
    visit.node().parts().for_each(|supertype| visit.supertype(supertype));
}
