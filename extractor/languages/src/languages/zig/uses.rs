//! Zig's calls and imports.

use xerj_proto::uses::Role;

use super::unquoted;
use crate::languages::spelling::quoted;
use crate::syntax::Syntax;
use crate::uses::Place::{Field, First};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("struct_initializer", First),
    UseRule::custom("field_expression", field),
    // The grammar reads `!isOpen()` as a call of the type `!isOpen`.
    UseRule::same_as("error_union_type", Field("ok")),
    UseRule::custom("identifier", quoted),
    UseRule::custom("builtin_function", builtin),
    UseRule::skip("builtin_identifier"),
];

fn field(visit: &mut Visit) {
    if let Some(name) = visit.field("member") {
        let object = visit.field("object").map_or(Span::UNKNOWN, Span::from);
        visit.member(object, visit.span_of(unquoted(visit, name)));
    }
}

fn builtin(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    let (Some(name), Some(arguments)) = (parts.next(), parts.next()) else { return };
    let Some(string) = arguments.child_of_kind("string") else { return };
    match visit.text(name) {
        "@cInclude" | "@embedFile" | "@import" => visit.import_file(visit.text(string)),
        "@field" | "@fieldParentPtr" | "@hasDecl" | "@hasField" | "@offsetOf" => {
            visit.use_text(unquoted(visit, string), Role::Other);
        }
        _ => {}
    }
}
