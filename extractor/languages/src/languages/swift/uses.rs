//! Finds the calls, imports, superclasses and protocol conformances in Swift.

use xerj_proto::uses::UseRole;

use crate::languages::text_names::{call_operator, dotted_path, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Child, Field, First};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", call),
    UseRule::call("constructor_expression", Field("constructed_type")),
    UseRule::call("macro_invocation", First),
    UseRule::custom("navigation_expression", navigation),
    UseRule::custom("user_type", dotted_path),
    UseRule::custom("simple_identifier", quoted_identifier),
    UseRule::custom("custom_operator", |visit| call_operator(visit, visit.node())),
    UseRule::custom("inheritance_specifier", supertypes),
    UseRule::import("import_declaration", Child("identifier")),
    UseRule::skip("try_operator"),
    UseRule::skip("value_binding_pattern"),
];

/// Records a call. The grammar parses `a + f(x)` as `(a + f)(x)`, so the real callee is the last
/// operand. It also parses a subscript as a call, which is skipped.
fn call(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    let Some(mut callee) = parts.next() else { return };
    if parts.next().is_some_and(|suffix| visit.text(suffix).starts_with('[')) {
        return;
    }
    while !matches!(callee.kind(), "call_expression" | "navigation_expression" | "tuple_expression")
        && callee.kind().ends_with("_expression")
        && let Some(last) = callee.child_nodes().filter(|child| child.kind() != "bang").last()
    {
        callee = last;
    }
    visit.record_call(callee);
    if let Some(constructed) =
        callee.field("target").filter(|_| visit.text(callee).ends_with(".init"))
    {
        visit.set_role(constructed, UseRole::Call);
    }
}

fn navigation(visit: &mut Visit) {
    let name = visit.field("suffix").and_then(|suffix| suffix.child_of_kind("simple_identifier"));
    if let Some(target) = visit.field("target")
        && let Some(name) = name
    {
        visit.record_member(target, visit.span_of(visit.text(name).trim_matches('`')));
    }
}

fn supertypes(visit: &mut Visit) {
    visit.node().child_nodes().for_each(|supertype| visit.record_supertype(supertype));
}
