//! Finds the function applications, opened modules, signatures and inherited classes in OCaml.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use crate::languages::text_names::call_operator;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Child, Field, First, Last};
use crate::uses::{UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("application_expression", Field("function")),
    UseRule::call("method_invocation", Field("method")),
    UseRule::call("new_expression", First),
    UseRule::call("module_application", Field("functor")),
    UseRule::custom("infix_expression", infix),
    UseRule::custom("prefix_operator", |visit| call_operator(visit, visit.node())),
    UseRule::custom("let_operator", |visit| call_operator(visit, visit.node())),
    UseRule::custom("parenthesized_operator", operator_value),
    UseRule::member("value_path", Child("module_path"), Child("value_name")),
    UseRule::member("module_path", First, Last),
    UseRule::custom("open_module", |visit| import(visit, visit.field("module"))),
    UseRule::custom("include_module", |visit| import(visit, visit.field("module"))),
    UseRule::custom("module_binding", module),
    UseRule::custom("inheritance_definition", inherit),
];

fn infix(visit: &mut Visit) {
    let Some(operator) = visit.field("operator") else { return };
    let function = match visit.text(operator) {
        "|>" => visit.field("right"),
        "@@" => visit.field("left"),
        _ => return call_operator(visit, operator),
    };
    if let Some(function) = function.filter(|operand| operand.kind() == "value_path") {
        visit.set_role(function, UseRole::Call);
    }
}

fn operator_value(visit: &mut Visit) {
    let name = visit.text(visit.node()).trim_matches(['(', ')', ' ']);
    visit.record_text_use(name, UseRole::Other);
    if let Some(path) = visit.parent().filter(|parent| parent.kind() == "value_path") {
        visit.set_value(path, Value::SameAs(visit.span_of(name)));
    }
}

fn import(visit: &mut Visit, module: Option<Node>) {
    if let Some(path) = module.filter(|module| module.kind() == "module_path") {
        visit.import_path(visit.text(path), ".", None);
    }
}

fn module(visit: &mut Visit) {
    import(visit, visit.field("body"));
    if let Some(signature) = visit.field("module_type") {
        let constrained = signature.child_of_kind("module_type_path").unwrap_or(signature);
        if constrained.kind() == "module_type_path" {
            visit.record_supertype(constrained);
        }
    }
}

fn inherit(visit: &mut Visit) {
    if let Some(class) = visit.field("class") {
        let class = class.field("class").unwrap_or(class);
        visit.record_supertype(class.child_of_kind("class_path").unwrap_or(class));
    }
}
