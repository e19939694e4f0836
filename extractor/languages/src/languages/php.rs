//! Finds definitions in PHP.

mod declarations;
mod doc_types;
mod docblock;
mod names;
mod narrowing;
mod types;
mod uses;
mod variable_flow;
mod variables;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("php", || tree_sitter_php::LANGUAGE_PHP.into(), &[RULES])
        .uses(&[names::RULES, types::RULES, declarations::RULES, variables::RULES, uses::RULES])
        .extensions(&["php", "php3", "php4", "php5", "php7", "php8", "phtml"])
        .shared_extensions(&["inc", "install", "module", "theme"], |head| head.contains("<?php"))
        .interpreters(&["php"]);

const RULES: &[Rule] = &[
    Rule::custom("program", namespaces),
    Rule::field("class_declaration", "name", SymbolKind::Class),
    Rule::field("interface_declaration", "name", SymbolKind::Interface),
    Rule::field("trait_declaration", "name", SymbolKind::Trait),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::field("enum_case", "name", SymbolKind::Variant),
    Rule::field("function_definition", "name", SymbolKind::Function),
    Rule::field("method_declaration", "name", SymbolKind::Function),
    Rule::custom("const_declaration", constants),
    Rule::custom("property_declaration", properties),
    Rule::custom("property_promotion_parameter", promoted_property),
    Rule::custom("assignment_expression", assignment).with_parent(&["expression_statement"]),
    Rule::custom("function_call_expression", define_call),
    Rule::local_scope("anonymous_function"),
    Rule::local_scope("property_hook_list"),
];

/// Defines the namespaces in a file. A namespace without braces extends to the next namespace.
fn namespaces(visit: &mut Visit) {
    let mut statements = visit.node().child_nodes().peekable();
    let is_namespace = |statement: &Node| statement.kind() == "namespace_definition";
    while let Some(namespace) = statements.find(is_namespace) {
        let mut last = namespace;
        while namespace.field("body").is_none()
            && let Some(statement) = statements.next_if(|next| !is_namespace(next))
        {
            last = statement;
        }
        let Some(path) = namespace.field("name") else { continue };
        let text = visit.text(path);
        let (qualifier, name) = text.rsplit_once('\\').unwrap_or(("", text));
        visit
            .define_text(name, SymbolKind::Module)
            .qualified_by(&qualifier.replace('\\', "."))
            .spanning(namespace)
            .ending_at(last.end_byte());
    }
}

fn constants(visit: &mut Visit) {
    for element in visit.node().child_nodes().filter(|child| child.kind() == "const_element") {
        if let Some(name) = element.child_of_kind("name") {
            visit.define(name, SymbolKind::Constant);
        }
    }
}

fn properties(visit: &mut Visit) {
    for element in visit.node().child_nodes().filter(|child| child.kind() == "property_element") {
        if let Some(name) = element.field("name").and_then(without_dollar) {
            visit.define(name, SymbolKind::Property);
        }
    }
}

fn promoted_property(visit: &mut Visit) {
    if let Some(name) = visit.field("name").and_then(without_dollar) {
        visit.define(name, SymbolKind::Property).hoisted();
    }
}

fn without_dollar(variable: Node) -> Option<Node> {
    variable.child_of_kind("name").filter(|_| variable.kind() == "variable_name")
}

fn assignment(visit: &mut Visit) {
    let Some(name) = visit.field("left").and_then(without_dollar) else { return };
    let value = visit.field("right").map_or("", |value| value.kind());
    if matches!(value, "anonymous_function" | "arrow_function") {
        visit.define(name, SymbolKind::Function);
    } else if visit.ancestor_kind(2) == "program" {
        visit.define(name, SymbolKind::Variable);
    }
}

/// Defines the constant in `define('NAME', value)`.
fn define_call(visit: &mut Visit) {
    let function = visit.field("function").map_or("", |function| visit.text(function));
    if matches!(function, "define" | "\\define")
        && let Some(argument) = visit.field("arguments").and_then(|list| list.child_nodes().next())
        && let Some(string) =
            argument.child_nodes().next().filter(|string| string.named_child_count() == 1)
        && let Some(name) = string.child_of_kind("string_content")
    {
        visit.define(name, SymbolKind::Constant);
    }
}
