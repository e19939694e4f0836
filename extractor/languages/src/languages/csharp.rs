//! Finds definitions in C#.

mod declarations;
mod uses;
mod variables;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("csharp", || tree_sitter_c_sharp::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, declarations::RULES, variables::RULES])
        .extensions(&["cs", "csx"]);

pub(super) const RULES: &[Rule] = &[
    Rule::custom("namespace_declaration", |visit| namespace(visit, visit.node().end_byte())),
    Rule::custom("file_scoped_namespace_declaration", |visit| {
        namespace(visit, visit.source().len())
    }),
    Rule::field("class_declaration", "name", SymbolKind::Class),
    Rule::custom("record_declaration", record),
    Rule::field("struct_declaration", "name", SymbolKind::Struct),
    Rule::field("interface_declaration", "name", SymbolKind::Interface),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::field("enum_member_declaration", "name", SymbolKind::Variant),
    Rule::field("delegate_declaration", "name", SymbolKind::Type),
    Rule::field("method_declaration", "name", SymbolKind::Function),
    Rule::field("constructor_declaration", "name", SymbolKind::Function),
    Rule::field("local_function_statement", "name", SymbolKind::Function),
    Rule::custom("destructor_declaration", |visit| special_member(visit, "~", "name")),
    Rule::custom("operator_declaration", |visit| special_member(visit, "operator", "operator")),
    Rule::custom("conversion_operator_declaration", |visit| {
        special_member(visit, "operator ", "type")
    }),
    Rule::field("property_declaration", "name", SymbolKind::Property),
    Rule::custom("indexer_declaration", indexer),
    Rule::field("event_declaration", "name", SymbolKind::Event),
    Rule::custom("event_field_declaration", |visit| define_declarators(visit, SymbolKind::Event)),
    Rule::custom("field_declaration", field),
    Rule::custom("parameter", record_parameter),
];

fn namespace(visit: &mut Visit, end: usize) {
    let Some(path) = visit.field("name") else { return };
    let (qualifier, name) = visit.text(path).rsplit_once('.').unwrap_or(("", visit.text(path)));
    visit
        .define_at(name, path.end_byte() - name.len(), SymbolKind::Module)
        .qualified_by(qualifier)
        .ending_at(end);
}

fn record(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_struct = visit.node().child_of_kind("struct").is_some();
    visit.define(name, if is_struct { SymbolKind::Struct } else { SymbolKind::Class });
}

fn record_parameter(visit: &mut Visit) {
    if visit.ancestor_kind(2) == "record_declaration"
        && let Some(name) = visit.field("name")
    {
        visit.define(name, SymbolKind::Property);
    }
}

/// Defines a destructor or an operator, whose name is `prefix` followed by the text of `field`.
fn special_member(visit: &mut Visit, prefix: &str, field: &str) {
    if let Some(rest) = visit.field(field) {
        let name = format!("{prefix}{}", visit.text(rest));
        visit.define_at(&name, rest.start_byte(), SymbolKind::Function);
    }
}

fn field(visit: &mut Visit) {
    let has_modifier =
        |keyword| visit.node().child_nodes().any(|child| visit.text(child) == keyword);
    let is_constant = has_modifier("const") || (has_modifier("static") && has_modifier("readonly"));
    define_declarators(
        visit,
        if is_constant { SymbolKind::Constant } else { SymbolKind::Property },
    );
}

fn define_declarators(visit: &mut Visit, kind: SymbolKind) {
    let Some(declaration) = visit.node().child_of_kind("variable_declaration") else { return };
    let declarators =
        declaration.child_nodes().filter(|child| child.kind() == "variable_declarator");
    for name in declarators.filter_map(|declarator| declarator.field("name")) {
        visit.define(name, kind);
    }
}

fn indexer(visit: &mut Visit) {
    if let Some(name) = visit.node().child_of_kind("this") {
        visit.define(name, SymbolKind::Property);
    }
}
