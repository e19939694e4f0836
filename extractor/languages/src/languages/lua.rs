//! Finds definitions in Lua.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("lua", || tree_sitter_lua::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["lua", "nse", "rockspec"])
        .interpreters(&["lua", "luajit", "resty", "texlua"]);

const RULES: &[Rule] = &[
    Rule::custom("function_declaration", function),
    Rule::custom("assignment_statement", assignment),
    Rule::custom("field", table_function),
    Rule::local_scope("function_definition"),
    Rule::local_scope("for_statement"),
    Rule::local_scope("repeat_statement"),
    Rule::local_scope("while_statement"),
];

fn function(visit: &mut Visit) {
    if let Some(path) = visit.field("name") {
        define_path(visit, path, SymbolKind::Function);
    }
}

fn assignment(visit: &mut Visit) {
    let node = visit.node();
    let Some(targets) = node.child_of_kind("variable_list") else { return };
    let mut values =
        node.child_of_kind("expression_list").into_iter().flat_map(NodeExt::child_nodes);
    // A `local` inside an `if` or a `do` goes out of scope when the block ends.
    let is_block_local =
        visit.ancestor_kind(1) == "variable_declaration" && visit.ancestor_kind(2) == "block";
    let is_local = visit.is_local() || is_block_local;
    let is_constant = targets.child_of_kind("attribute").is_some();
    for target in targets.fields("name") {
        let value = values.next();
        let name = visit.text(target.field("field").unwrap_or(target));
        if value.is_some_and(|value| value.kind() == "function_definition") {
            define_path(visit, target, SymbolKind::Function);
        } else if !is_local
            && !matches!(name, "_" | "__index")
            && !value.is_some_and(|value| is_import(visit, value))
        {
            let is_all_caps = name.len() > 2 && !name.contains(char::is_lowercase);
            let kind = if is_constant || is_all_caps {
                SymbolKind::Constant
            } else {
                SymbolKind::Variable
            };
            define_path(visit, target, kind);
        }
    }
}

/// Returns whether `value` is `require "name"`, or a member of its result.
fn is_import(visit: &Visit, value: Node) -> bool {
    let rest = visit.text(value).strip_prefix("require");
    rest.is_some_and(|rest| rest.trim_start().starts_with(['(', '"', '\'']))
}

fn table_function(visit: &mut Visit) {
    let is_computed = visit.node().child_of_kind("[").is_some();
    if visit.field("value").is_some_and(|value| value.kind() == "function_definition")
        && let Some(key) = visit.field("name")
        && let Some(name) = if is_computed { key.field("content") } else { Some(key) }
    {
        visit.define(name, SymbolKind::Function);
    }
}

/// Defines the last name in a path such as `table.name`, with the table as its container.
fn define_path(visit: &mut Visit, path: Node, kind: SymbolKind) {
    let name = match path.kind() {
        "identifier" => Some(path),
        "dot_index_expression" => path.field("field"),
        "method_index_expression" => path.field("method"),
        _ => path
            .field("field")
            .and_then(|key| key.field("content"))
            .filter(|_| kind == SymbolKind::Function),
    };
    let Some(name) = name else { return };
    let table = path.field("table").map_or("", |table| visit.text(table));
    let is_path = table.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
    visit.define(name, kind).qualified_by(if is_path && table != "self" { table } else { "" });
}
