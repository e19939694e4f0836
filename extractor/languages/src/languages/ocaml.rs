//! Finds definitions in OCaml. The same grammar parses both implementations and interfaces.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("ocaml", || tree_sitter_ocaml::LANGUAGE_OCAML.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["ml", "mli"])
        .interpreters(&["ocaml"]);

const RULES: &[Rule] = &[
    Rule::custom("let_binding", binding),
    Rule::custom("value_specification", specification),
    Rule::custom("external", external),
    Rule::custom("type_binding", type_binding),
    Rule::child("constructor_declaration", "constructor_name", SymbolKind::Exception)
        .with_parent(&["exception_definition"]),
    Rule::child("constructor_declaration", "constructor_name", SymbolKind::Variant),
    Rule::child("field_declaration", "field_name", SymbolKind::Field),
    Rule::child("module_binding", "module_name", SymbolKind::Module),
    Rule::child("module_type_definition", "module_type_name", SymbolKind::Interface),
    Rule::child("class_binding", "class_name", SymbolKind::Class),
    Rule::child("class_type_binding", "class_type_name", SymbolKind::Interface),
    Rule::child("method_definition", "method_name", SymbolKind::Function),
    Rule::child("method_specification", "method_name", SymbolKind::Function)
        .with_parent(&["class_body_type"]),
    Rule::child("instance_variable_definition", "instance_variable_name", SymbolKind::Property),
];

fn binding(visit: &mut Visit) {
    let Some(pattern) = visit.field("pattern") else { return };
    let body = visit.field("body");
    let is_function = visit.node().child_of_kind("parameter").is_some()
        || body.is_some_and(|body| matches!(body.kind(), "fun_expression" | "function_expression"))
        || visit.field("type").is_some_and(is_function_type);
    if is_function {
        return define_value(visit, pattern, SymbolKind::Function);
    }
    if !matches!(visit.ancestor_kind(2), "compilation_unit" | "structure") {
        return;
    }
    let callee = body.and_then(|body| body.field("function"));
    let is_mutable = callee.is_some_and(|callee| visit.text(callee) == "ref");
    let mut patterns = vec![pattern];
    while let Some(pattern) = patterns.pop() {
        if pattern.kind().ends_with("_pattern") {
            let first_new = patterns.len();
            patterns.extend(pattern.child_nodes());
            patterns[first_new..].reverse();
        } else {
            define_value(
                visit,
                pattern,
                if is_mutable { SymbolKind::Variable } else { SymbolKind::Constant },
            );
        }
    }
}

fn is_function_type(node: Node) -> bool {
    match node.kind() {
        "polymorphic_type" => node.child_of_kind("function_type").is_some(),
        kind => kind == "function_type",
    }
}

/// Defines `name` if it is a value name or an operator, and ignores any other node.
fn define_value(visit: &mut Visit, name: Node, kind: SymbolKind) {
    let text = visit.text(name).trim_matches(['(', ')', ' ']);
    match name.kind() {
        "parenthesized_operator" => visit.define_text(text, SymbolKind::Function),
        "value_name" if text != "_" => visit.define(name, kind),
        _ => return,
    };
}

fn specification(visit: &mut Visit) {
    let is_function = visit.field("type").is_some_and(is_function_type);
    for name in visit.node().child_nodes() {
        define_value(
            visit,
            name,
            if is_function { SymbolKind::Function } else { SymbolKind::Constant },
        );
    }
}

fn external(visit: &mut Visit) {
    for name in visit.node().child_nodes() {
        define_value(visit, name, SymbolKind::Function);
    }
}

fn type_binding(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    // `type t += ...` adds constructors to a type that is defined elsewhere.
    if name.kind() == "type_constructor_path" {
        visit.add_container(visit.text(name));
    } else {
        visit.define(name, SymbolKind::Type);
    }
}
