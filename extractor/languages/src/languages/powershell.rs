//! Finds definitions in PowerShell.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("powershell", || tree_sitter_pwsh::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["ps1", "psd1", "psm1"])
        .interpreters(&["powershell", "pwsh"]);

const RULES: &[Rule] = &[
    Rule::custom("function_statement", function),
    Rule::child("class_statement", "simple_name", SymbolKind::Class),
    Rule::child("class_method_definition", "simple_name", SymbolKind::Function),
    Rule::custom("class_property_definition", |visit| {
        declared_variable(visit, SymbolKind::Property)
    }),
    Rule::child("enum_statement", "simple_name", SymbolKind::Enum),
    Rule::child("enum_member", "simple_name", SymbolKind::Variant),
    Rule::custom("script_parameter", |visit| declared_variable(visit, SymbolKind::Variable))
        .outside_functions(),
    Rule::custom("assignment_expression", assignment),
    Rule::local_scope("for_statement"),
    Rule::local_scope("script_block_expression"),
    Rule::local_scope("statement_block"),
];

fn function(visit: &mut Visit) {
    if let Some(name) = visit.node().child_of_kind("function_name") {
        visit.define_at(without_scope(visit.text(name)), name.start_byte(), SymbolKind::Function);
    }
}

fn declared_variable(visit: &mut Visit, kind: SymbolKind) {
    if let Some(variable) = visit.node().child_of_kind("variable") {
        define_variable(visit, variable, kind);
    }
}

fn assignment(visit: &mut Visit) {
    let node = visit.node();
    let operator = node.child_of_kind("assignment_operator").map(|operator| visit.text(operator));
    let target = node.child_of_kind("left_assignment_expression").map(unwrapped);
    let Some("=") = operator else { return };
    let Some(target) = target.filter(|target| target.kind() == "variable") else { return };
    if visit
        .field("value")
        .is_some_and(|value| unwrapped(value).kind() == "script_block_expression")
    {
        define_variable(visit, target, SymbolKind::Function);
    } else if !visit.is_local() {
        define_variable(visit, target, SymbolKind::Variable);
    }
}

/// Returns the operand inside any casts, and inside the nodes that the grammar wraps around every
/// expression.
fn unwrapped(mut node: Node) -> Node {
    loop {
        let is_wrapper = match node.kind() {
            "cast_expression" => true,
            "script_block_expression" | "variable" => false,
            _ => node.child_count() == 1,
        };
        match node.child_nodes().last() {
            Some(inner) if is_wrapper => node = inner,
            _ => return node,
        }
    }
}

fn define_variable(visit: &mut Visit, variable: Node, kind: SymbolKind) {
    let name = without_scope(visit.text(variable).trim_matches(['$', '{', '}']));
    // Any remaining colon belongs to a drive, such as `env:`. An assignment to `$null` discards the
    // value.
    if !name.contains(':') && !name.eq_ignore_ascii_case("null") {
        visit.define_text(name, kind);
    }
}

fn without_scope(name: &str) -> &str {
    let scopes = ["global", "local", "private", "script"];
    match name.split_once(':') {
        Some((scope, rest)) if scopes.iter().any(|known| scope.eq_ignore_ascii_case(known)) => rest,
        _ => name,
    }
}
