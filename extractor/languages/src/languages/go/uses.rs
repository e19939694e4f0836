//! Go's scopes, calls and imports.

use tree_sitter::Node;
use xerj_proto::uses::FactKind;

use crate::syntax::Syntax;
use crate::uses::Place::{Each, Field, First};
use crate::uses::{Lookup, ScopeKind, Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("composite_literal", Field("type")),
    UseRule::member("selector_expression", Field("operand"), Field("field")),
    UseRule::member("qualified_type", Field("package"), Field("name")),
    UseRule::name("type_identifier", Lookup::PastVariables),
    UseRule::name("package_identifier", Lookup::PastVariables),
    UseRule::name("field_identifier", Lookup::In(Span::UNKNOWN)),
    UseRule::name("label_name", Lookup::Never),
    UseRule::name("blank_identifier", Lookup::Never),
    UseRule::custom("keyed_element", key),
    UseRule::same_as("pointer_type", First),
    UseRule::same_as("generic_type", Field("type")),
    UseRule::same_as("parenthesized_expression", First),
    UseRule::same_as("unary_expression", Field("operand")),
    UseRule::same_as("type_assertion_expression", Field("type")),
    UseRule::custom("package_clause", package),
    UseRule::custom("import_spec", import),
    UseRule::supertypes("type_elem", Each).under(&["interface_type"]),
    UseRule::custom("field_declaration", field),
    UseRule::bind("type_spec", Field("name")),
    UseRule::bind("type_alias", Field("name")),
    UseRule::bind("function_declaration", Field("name")),
    UseRule::custom("function_declaration", function),
    UseRule::custom("method_declaration", function),
    UseRule::custom("method_elem", function),
    UseRule::scope("func_literal"),
    UseRule::scope("function_type"),
    UseRule::scope("block"),
    UseRule::scope("if_statement"),
    UseRule::scope("for_statement"),
    UseRule::scope("expression_switch_statement"),
    UseRule::scope("type_switch_statement"),
    UseRule::scope("expression_case"),
    UseRule::scope("type_case"),
    UseRule::scope("default_case"),
    UseRule::scope("communication_case"),
    UseRule::custom("parameter_declaration", declaration),
    UseRule::custom("variadic_parameter_declaration", declaration),
    UseRule::custom("var_spec", declaration),
    UseRule::custom("const_spec", declaration),
    UseRule::custom("short_var_declaration", short_declaration),
    UseRule::custom("range_clause", short_declaration),
    UseRule::custom("receive_statement", short_declaration),
    UseRule::custom("type_switch_statement", |visit| {
        if let Some((names, value)) = visit.field("alias").zip(visit.field("value")) {
            names.parts().for_each(|name| local(visit, name, None, value.end_byte()));
        }
    }),
];

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = visit.node().parts().next() {
        visit.named_fact(FactKind::Package, visit.text(name), Span::UNKNOWN);
    }
}

fn import(visit: &mut Visit) {
    visit.skip_uses();
    let Some(path) = visit.field("path").map(|it| visit.text(it).trim_matches(['"', '`'])) else {
        return;
    };
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let usual = path.rsplit(['/', '.']).find(|part| !is_version(part)).unwrap_or(path);
    match visit.field("name").map_or(usual, |it| visit.text(it)) {
        "." => visit.import(path).wildcard(),
        "_" => visit.import(path),
        alias => visit.import(path).alias(alias),
    };
}

/// In `T{name: value}` the name is a field, unless `T` is a map.
fn key(visit: &mut Visit) {
    let name = visit.node().parts().next().and_then(|element| element.parts().next());
    let Some(name) = name.filter(|name| name.kind() == "identifier") else { return };
    match visit.ancestor(2).and_then(|literal| literal.field("type")) {
        Some(owner) if matches!(owner.kind(), "map_type" | "array_type" | "slice_type") => {}
        owner => visit.look_up(name, Lookup::In(owner.map_or(Span::UNKNOWN, Span::from))),
    }
}

/// A struct has the methods of what it embeds.
fn field(visit: &mut Visit) {
    let Some(declared) = visit.field("type") else { return };
    let names = visit.node().fields("name");
    if names.is_empty() && visit.ancestor_kind(3) == "type_spec" {
        visit.supertype(declared);
    }
    names.into_iter().for_each(|name| visit.fact(FactKind::Type, name, declared));
}

fn function(visit: &mut Visit) {
    let (node, Some(name)) = (visit.node(), visit.field("name")) else { return };
    let start = visit.field("receiver").map_or(name.end_byte(), |it| it.start_byte());
    visit.scope(start..node.end_byte(), ScopeKind::Open);
    if let Some(result) = visit.field("result") {
        let first = || result.parts().next()?.field("type");
        let is_list = result.kind() == "parameter_list";
        visit.fact(FactKind::Type, name, first().filter(|_| is_list).unwrap_or(result));
    }
}

fn declaration(visit: &mut Visit) {
    let node = visit.node();
    let declared = visit.field("type").filter(|_| !node.kind().starts_with("variadic"));
    let mut values = visit.field("value").into_iter().flat_map(Syntax::parts);
    for name in node.fields("name") {
        let held = declared.or(values.next());
        if node.kind().ends_with("spec") && !visit.is_local() {
            held.into_iter().for_each(|held| visit.fact(FactKind::Type, name, held));
            visit.bind(name);
        } else {
            local(visit, name, held, node.end_byte());
        }
    }
}

fn short_declaration(visit: &mut Visit) {
    let node = visit.node();
    let (Some(names), Some(_)) = (visit.field("left"), node.child_of_kind(":=")) else { return };
    let values = visit.field("right").filter(|it| it.kind() == "expression_list");
    let mut values = values.into_iter().flat_map(Syntax::parts);
    for name in names.parts() {
        local(visit, name, values.next(), node.end_byte());
    }
}

fn local(visit: &mut Visit, name: Node, held: Option<Node>, from: usize) {
    visit.look_up(name, Lookup::Never);
    visit.bind(name).to(held).after(from);
}
