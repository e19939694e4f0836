//! Finds the calls and imports in Zig.

use xerj_proto::uses::UseRole;

use super::unquoted;
use crate::languages::text_names::quoted_identifier;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("struct_initializer", First),
    UseRule::custom("field_expression", field),
    // The grammar parses `!isOpen()` as a call of the type `!isOpen`.
    UseRule::wrapper("error_union_type", Field("ok")),
    UseRule::custom("identifier", quoted_identifier),
    UseRule::custom("builtin_function", builtin),
    UseRule::skip("builtin_identifier"),
];

fn field(visit: &mut Visit) {
    if let Some(name) = visit.field("member") {
        let object = visit.field("object").map_or(Span::UNKNOWN, Span::from);
        visit.record_member(object, visit.span_of(unquoted(visit, name)));
    }
}

fn builtin(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    let Some(name) = parts.next() else { return };
    let Some(arguments) = parts.next() else { return };
    let Some(string) = arguments.child_of_kind("string") else { return };
    match visit.text(name) {
        "@cInclude" | "@embedFile" | "@import" => visit.import_file(visit.text(string)),
        "@field" | "@fieldParentPtr" | "@hasDecl" | "@hasField" | "@offsetOf" => {
            visit.record_text_use(unquoted(visit, string), UseRole::Other);
        }
        _ => {}
    }
}
