//! Julia's calls, pipes, imports and supertypes.

use xerj_proto::uses::Role;

use crate::languages::spelling::call_operator;
use crate::syntax::Syntax;
use crate::uses::Place::{Child, First};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call_expression", call),
    UseRule::call("broadcast_call_expression", First),
    UseRule::call("macrocall_expression", Child("macro_identifier")),
    UseRule::custom("binary_expression", binary),
    UseRule::custom("field_expression", field),
    UseRule::same_as("parametrized_type_expression", First),
    UseRule::custom("using_statement", import),
    UseRule::custom("import_statement", import),
];

fn call(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    let Some(callee) = parts.next() else { return };
    visit.call(callee);
    if visit.text(callee) == "include"
        && let Some(path) = parts.next().and_then(|arguments| arguments.parts().last())
    {
        // The last part of `joinpath("lib", "tax.jl")` names the file.
        let joined = path.child_of_kind("argument_list").and_then(|list| list.parts().last());
        let path = joined.unwrap_or(path);
        if path.kind() == "string_literal" {
            visit.import_file(visit.text(path));
        }
    }
}

fn binary(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    let (Some(left), Some(operator), Some(right)) = (parts.next(), parts.next(), parts.next())
    else {
        return;
    };
    match visit.text(operator) {
        "<:" if visit.ancestor_kind(1) == "type_head" => visit.supertype_of(left, right),
        "|>" | ".|>" => visit.role(right, Role::Call),
        _ => call_operator(visit, operator),
    }
}

fn field(visit: &mut Visit) {
    let name = visit.node().parts().last().filter(|name| name.kind() == "identifier");
    if let (Some(value), Some(name)) = (visit.field("value"), name) {
        visit.member(value, name);
    }
}

fn import(visit: &mut Visit) {
    for item in visit.node().parts() {
        let mut parts = item.parts();
        let is_path = !matches!(item.kind(), "import_alias" | "selected_import");
        let module = if is_path { item } else { parts.next().unwrap_or(item) };
        let module = visit.text(module);
        visit.import_path(module, ".", None);
        for name in parts.filter(|_| item.kind() == "selected_import") {
            let mut sides = name.parts().map(|side| visit.text(side));
            match (name.kind(), sides.next(), sides.next()) {
                ("import_alias", Some(original), Some(alias)) => {
                    visit.import(module).name(original).alias(alias).at(name);
                }
                _ => visit.use_text(visit.text(name).trim_start_matches('@'), Role::Import),
            }
        }
    }
}
