//! F#'s applications, pipes, `open` declarations and supertypes.

use xerj_proto::uses::Role;

use crate::languages::spelling::{call_operator, dotted, quoted};
use crate::syntax::Syntax;
use crate::uses::Place::{Child, Field, First};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("application_expression", application),
    UseRule::custom("infix_expression", infix),
    UseRule::same_as("dot_expression", Field("field")),
    UseRule::custom("long_identifier", dotted),
    UseRule::custom("identifier", quoted),
    UseRule::same_as("generic_type", First),
    UseRule::import("import_decl", Child("long_identifier")),
    UseRule::supertypes("class_inherits_decl", First),
    UseRule::supertypes("interface_implementation", First),
    UseRule::custom("object_expression", anonymous),
    UseRule::custom("fsi_directive_decl", directive),
];

/// The grammar reads `a + f x` as `(a + f) x`.
fn application(visit: &mut Visit) {
    let Some(mut callee) = visit.node().parts().next() else { return };
    while matches!(callee.kind(), "infix_expression" | "prefixed_expression")
        && let Some(last) = callee.parts().last()
    {
        callee = last;
    }
    if callee.kind() == "typed_expression" {
        callee = callee.parts().next().unwrap_or(callee);
    }
    visit.call(callee);
}

fn infix(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    let (Some(left), Some(operator), Some(right)) = (parts.next(), parts.next(), parts.next())
    else {
        return;
    };
    let functions = match visit.text(operator) {
        "|>" | "||>" | "|||>" => vec![right],
        "<|" | "<||" => vec![left],
        ">>" | "<<" => vec![left, right],
        _ => return call_operator(visit, operator),
    };
    for function in functions.into_iter().filter(|it| it.kind() == "long_identifier_or_op") {
        visit.role(function, Role::Call);
    }
}

/// `{ new IPriced with … }`.
fn anonymous(visit: &mut Visit) {
    if let Some(made) = visit.node().parts().next() {
        let is_called = made.kind() == "application_expression";
        let supertype = made.parts().next().filter(|_| is_called).unwrap_or(made);
        visit.supertype_of(Span::UNKNOWN, supertype);
    }
}

fn directive(visit: &mut Visit) {
    if let Some(path) = visit.text(visit.node()).strip_prefix("#load") {
        visit.import_file(path);
    }
}
