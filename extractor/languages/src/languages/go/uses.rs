//! Finds the scopes, calls and imports in Go.

use tree_sitter::Node;
use xerj_proto::uses::FactKind;

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field, First};
use crate::uses::{Lookup, ScopeKind, Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("composite_literal", Field("type")),
    UseRule::member("selector_expression", Field("operand"), Field("field")),
    UseRule::member("qualified_type", Field("package"), Field("name")),
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::identifier("package_identifier", Lookup::SkipVariables),
    UseRule::identifier("field_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::identifier("label_name", Lookup::NotAUse),
    UseRule::identifier("blank_identifier", Lookup::NotAUse),
    UseRule::custom("keyed_element", key),
    UseRule::wrapper("pointer_type", First),
    UseRule::wrapper("generic_type", Field("type")),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("unary_expression", Field("operand")),
    UseRule::wrapper("type_assertion_expression", Field("type")),
    UseRule::custom("package_clause", package),
    UseRule::custom("import_spec", import),
    UseRule::supertypes("type_elem", All).with_parent(&["interface_type"]),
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
            names.child_nodes().for_each(|name| bind_local(visit, name, None, value.end_byte()));
        }
    }),
];

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = visit.node().child_nodes().next() {
        visit.record_named_fact(FactKind::Package, visit.text(name), Span::UNKNOWN);
    }
}

/// Records an import. Without an alias, the package's name is assumed to be the last part of its
/// path that is not a version.
fn import(visit: &mut Visit) {
    visit.skip_uses();
    let Some(path) = visit.field("path").map(|path| visit.text(path).trim_matches(['"', '`']))
    else {
        return;
    };
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let default_name = path.rsplit(['/', '.']).find(|part| !is_version(part)).unwrap_or(path);
    match visit.field("name").map_or(default_name, |name| visit.text(name)) {
        "." => visit.record_import(path).wildcard(),
        "_" => visit.record_import(path),
        alias => visit.record_import(path).alias(alias),
    };
}

/// Records the key in `T{name: value}` as a field of `T`, unless `T` is a map, an array or a slice.
fn key(visit: &mut Visit) {
    let name = visit.node().child_nodes().next().and_then(|element| element.child_nodes().next());
    let Some(name) = name.filter(|name| name.kind() == "identifier") else { return };
    match visit.ancestor(2).and_then(|literal| literal.field("type")) {
        Some(owner) if matches!(owner.kind(), "map_type" | "array_type" | "slice_type") => {}
        owner => visit.set_lookup(name, Lookup::MemberOf(owner.map_or(Span::UNKNOWN, Span::from))),
    }
}

/// Records the type of a struct field. An embedded type counts as a supertype, because the struct
/// gains its methods.
fn field(visit: &mut Visit) {
    let Some(declared) = visit.field("type") else { return };
    let names = visit.node().fields("name");
    if names.is_empty() && visit.ancestor_kind(3) == "type_spec" {
        visit.record_supertype(declared);
    }
    names.into_iter().for_each(|name| visit.record_fact(FactKind::Type, name, declared));
}

fn function(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = visit.field("name") else { return };
    let start = visit.field("receiver").map_or(name.end_byte(), |receiver| receiver.start_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    if let Some(result) = visit.field("result") {
        let first = || result.child_nodes().next()?.field("type");
        let is_list = result.kind() == "parameter_list";
        visit.record_fact(FactKind::Type, name, first().filter(|_| is_list).unwrap_or(result));
    }
}

fn declaration(visit: &mut Visit) {
    let node = visit.node();
    let declared = visit.field("type").filter(|_| !node.kind().starts_with("variadic"));
    let mut values = visit.field("value").into_iter().flat_map(NodeExt::child_nodes);
    for name in node.fields("name") {
        let type_or_value = declared.or(values.next());
        if node.kind().ends_with("spec") && !visit.is_local() {
            if let Some(type_or_value) = type_or_value {
                visit.record_fact(FactKind::Type, name, type_or_value);
            }
            visit.bind(name);
        } else {
            bind_local(visit, name, type_or_value, node.end_byte());
        }
    }
}

fn short_declaration(visit: &mut Visit) {
    let node = visit.node();
    let Some(names) = visit.field("left") else { return };
    let Some(_) = node.child_of_kind(":=") else { return };
    let values = visit.field("right").filter(|right| right.kind() == "expression_list");
    let mut values = values.into_iter().flat_map(NodeExt::child_nodes);
    for name in names.child_nodes() {
        bind_local(visit, name, values.next(), node.end_byte());
    }
}

/// Binds a local variable, which is visible from the offset `from`.
fn bind_local(visit: &mut Visit, name: Node, type_or_value: Option<Node>, from: usize) {
    visit.set_lookup(name, Lookup::NotAUse);
    visit.bind(name).with_value(type_or_value).shadowing_from(from);
}
