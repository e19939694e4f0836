//! Lua's calls, and the modules and files that it loads.

use xerj_proto::uses::Role;

use crate::languages::spelling::is_plain_name;
use crate::syntax::Syntax;
use crate::uses::Place::Field;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("function_call", call),
    UseRule::member("dot_index_expression", Field("table"), Field("field")),
    UseRule::member("method_index_expression", Field("table"), Field("method")),
    UseRule::custom("bracket_index_expression", index),
];

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("name") else { return };
    visit.call(callee);
    let mut arguments = visit.field("arguments").into_iter().flat_map(Syntax::parts);
    let mut function = visit.text(callee);
    if matches!(function, "pcall" | "xpcall")
        && let Some(protected) = arguments.next()
    {
        function = visit.text(protected);
        if protected.kind() != "function_definition" {
            visit.role(protected, Role::Call);
        }
    }
    if matches!(function, "dofile" | "loadfile" | "require")
        && let Some(path) = arguments.next().and_then(|string| string.field("content"))
    {
        visit.import_file(visit.text(path));
    }
}

/// `hooks["due"]` is `hooks.due`.
fn index(visit: &mut Visit) {
    let name = visit.field("field").and_then(|key| key.field("content"));
    if let (Some(table), Some(name)) = (visit.field("table"), name)
        && is_plain_name(visit.text(name))
    {
        visit.member(table, name);
    }
}
