//! Finds definitions in Go.

mod declarations;
mod uses;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("go", || tree_sitter_go::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, declarations::RULES])
        .extensions(&["go"]);

const RULES: &[Rule] = &[
    Rule::field("function_declaration", "name", SymbolKind::Function),
    Rule::custom("method_declaration", method),
    Rule::field("method_elem", "name", SymbolKind::Function),
    Rule::custom("type_spec", named_type),
    Rule::field("type_alias", "name", SymbolKind::Type),
    Rule::custom("field_declaration", field),
    Rule::custom("const_spec", |visit| {
        define_names(visit, "name", "value", Some(SymbolKind::Constant))
    }),
    Rule::custom("var_spec", |visit| {
        define_names(visit, "name", "value", Some(SymbolKind::Variable))
    })
    .outside_functions(),
    Rule::custom("var_spec", |visit| define_names(visit, "name", "value", None)),
    Rule::custom("short_var_declaration", |visit| define_names(visit, "left", "right", None)),
    Rule::local_scope("func_literal"),
];

/// Defines a method, with its receiver type as the container.
fn method(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let receiver =
        visit.field("receiver").and_then(|list| list.child_nodes().next()?.field("type"));
    let receiver =
        receiver.map_or("", |type_node| visit.text(type_node)).trim_matches(['*', '(', ')', ' ']);
    visit
        .define(name, SymbolKind::Function)
        .qualified_by(receiver.split('[').next().unwrap_or(receiver));
}

fn named_type(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let kind = match visit.field("type").map(|type_node| type_node.kind()) {
        Some("struct_type") => SymbolKind::Struct,
        Some("interface_type") => SymbolKind::Interface,
        _ => SymbolKind::Type,
    };
    visit.define(name, kind);
}

/// Defines the fields of a named struct. The fields of an anonymous struct, such as a table of test
/// cases, are effectively local.
fn field(visit: &mut Visit) {
    if matches!(visit.enclosing_kind(), Some(SymbolKind::Struct | SymbolKind::Property)) {
        define_names(visit, "name", "value", Some(SymbolKind::Property));
    }
}

/// Defines the names in the field `names`, whose values are in the field `values`. A name that is
/// assigned a function literal is a function. The other names are only defined if `kind` is given.
fn define_names(visit: &mut Visit, names: &str, values: &str, kind: Option<SymbolKind>) {
    let node = visit.node();
    let mut values = node.field(values).into_iter().flat_map(NodeExt::child_nodes).peekable();
    if kind.is_none() && values.peek().is_none_or(|value| value.kind() != "func_literal") {
        return;
    }
    let mut names = node.fields(names);
    if let [list] = names[..]
        && list.kind() == "expression_list"
    {
        names = list.child_nodes().collect();
    }
    for name in names {
        let is_function = values.next().is_some_and(|value| value.kind() == "func_literal");
        let kind = if is_function { Some(SymbolKind::Function) } else { kind };
        if let Some(kind) = kind.filter(|_| visit.text(name) != "_") {
            visit.define(name, kind);
        }
    }
}
