//! Finds the calls, pipes, imports and supertypes in Julia.

use xerj_proto::uses::UseRole;

use crate::languages::text_names::call_operator;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Child, First};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", call),
    UseRule::call("broadcast_call_expression", First),
    UseRule::call("macrocall_expression", Child("macro_identifier")),
    UseRule::custom("binary_expression", binary),
    UseRule::custom("field_expression", field),
    UseRule::wrapper("parametrized_type_expression", First),
    UseRule::custom("using_statement", import),
    UseRule::custom("import_statement", import),
];

fn call(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    let Some(callee) = parts.next() else { return };
    visit.record_call(callee);
    if visit.text(callee) == "include"
        && let Some(path) = parts.next().and_then(|arguments| arguments.child_nodes().last())
    {
        // The last argument of `joinpath("lib", "tax.jl")` names the file.
        let joined = path.child_of_kind("argument_list").and_then(|list| list.child_nodes().last());
        let path = joined.unwrap_or(path);
        if path.kind() == "string_literal" {
            visit.import_file(visit.text(path));
        }
    }
}

fn binary(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    let Some(left) = parts.next() else { return };
    let Some(operator) = parts.next() else { return };
    let Some(right) = parts.next() else { return };
    match visit.text(operator) {
        "<:" if visit.ancestor_kind(1) == "type_head" => visit.record_supertype_of(left, right),
        "|>" | ".|>" => visit.set_role(right, UseRole::Call),
        _ => call_operator(visit, operator),
    }
}

fn field(visit: &mut Visit) {
    let name = visit.node().child_nodes().last().filter(|name| name.kind() == "identifier");
    if let Some(value) = visit.field("value")
        && let Some(name) = name
    {
        visit.record_member(value, name);
    }
}

fn import(visit: &mut Visit) {
    for item in visit.node().child_nodes() {
        let mut parts = item.child_nodes();
        let is_path = !matches!(item.kind(), "import_alias" | "selected_import");
        let module = if is_path { item } else { parts.next().unwrap_or(item) };
        let module = visit.text(module);
        visit.import_path(module, ".", None);
        for name in parts.filter(|_| item.kind() == "selected_import") {
            let mut sides = name.child_nodes().map(|side| visit.text(side));
            match (name.kind(), sides.next(), sides.next()) {
                ("import_alias", Some(original), Some(alias)) => {
                    visit.record_import(module).name(original).alias(alias).reported_at(name);
                }
                _ => {
                    visit.record_text_use(visit.text(name).trim_start_matches('@'), UseRole::Import)
                }
            }
        }
    }
}
