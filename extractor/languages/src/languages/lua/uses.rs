//! Finds the calls in Lua, and the modules and files that are loaded.

use xerj_proto::uses::UseRole;

use crate::languages::text_names::is_plain_name;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::Field;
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
    visit.record_call(callee);
    let mut arguments = visit.field("arguments").into_iter().flat_map(NodeExt::child_nodes);
    let mut function = visit.text(callee);
    if matches!(function, "pcall" | "xpcall")
        && let Some(protected) = arguments.next()
    {
        function = visit.text(protected);
        if protected.kind() != "function_definition" {
            visit.set_role(protected, UseRole::Call);
        }
    }
    if matches!(function, "dofile" | "loadfile" | "require")
        && let Some(path) = arguments.next().and_then(|string| string.field("content"))
    {
        visit.import_file(visit.text(path));
    }
}

/// Records `hooks["due"]` as the member access `hooks.due`.
fn index(visit: &mut Visit) {
    let name = visit.field("field").and_then(|key| key.field("content"));
    if let Some(table) = visit.field("table")
        && let Some(name) = name
        && is_plain_name(visit.text(name))
    {
        visit.record_member(table, name);
    }
}
