//! Finds the function applications, pipes, `open` declarations and supertypes in F#.

use xerj_proto::uses::UseRole;

use crate::languages::text_names::{call_operator, dotted_path, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Child, Field, First};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("application_expression", application),
    UseRule::custom("infix_expression", infix),
    UseRule::wrapper("dot_expression", Field("field")),
    UseRule::custom("long_identifier", dotted_path),
    UseRule::custom("identifier", quoted_identifier),
    UseRule::wrapper("generic_type", First),
    UseRule::import("import_decl", Child("long_identifier")),
    UseRule::supertypes("class_inherits_decl", First),
    UseRule::supertypes("interface_implementation", First),
    UseRule::custom("object_expression", object_expression),
    UseRule::custom("fsi_directive_decl", directive),
];

/// Records a function application. The grammar parses `a + f x` as `(a + f) x`, so the real callee
/// is the last operand.
fn application(visit: &mut Visit) {
    let Some(mut callee) = visit.node().child_nodes().next() else { return };
    while matches!(callee.kind(), "infix_expression" | "prefixed_expression")
        && let Some(last) = callee.child_nodes().last()
    {
        callee = last;
    }
    if callee.kind() == "typed_expression" {
        callee = callee.child_nodes().next().unwrap_or(callee);
    }
    visit.record_call(callee);
}

fn infix(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    let Some(left) = parts.next() else { return };
    let Some(operator) = parts.next() else { return };
    let Some(right) = parts.next() else { return };
    let functions = match visit.text(operator) {
        "|>" | "||>" | "|||>" => vec![right],
        "<|" | "<||" => vec![left],
        ">>" | "<<" => vec![left, right],
        _ => return call_operator(visit, operator),
    };
    for function in
        functions.into_iter().filter(|operand| operand.kind() == "long_identifier_or_op")
    {
        visit.set_role(function, UseRole::Call);
    }
}

/// Records the supertype of an object expression, such as `{ new IPriced with … }`.
fn object_expression(visit: &mut Visit) {
    if let Some(constructed) = visit.node().child_nodes().next() {
        let is_called = constructed.kind() == "application_expression";
        let supertype =
            constructed.child_nodes().next().filter(|_| is_called).unwrap_or(constructed);
        visit.record_supertype_of(Span::UNKNOWN, supertype);
    }
}

fn directive(visit: &mut Visit) {
    if let Some(path) = visit.text(visit.node()).strip_prefix("#load") {
        visit.import_file(path);
    }
}
