//! Finds the scopes, calls and imports in Java.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field, First, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("method_invocation", invocation),
    UseRule::call("object_creation_expression", Field("type")),
    UseRule::custom("method_reference", method_reference),
    UseRule::member("field_access", Field("object"), Field("field")),
    UseRule::member("scoped_identifier", Field("scope"), Field("name")),
    UseRule::member("scoped_type_identifier", First, Last),
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::skip("integral_type"),
    UseRule::skip("floating_point_type"),
    UseRule::wrapper("generic_type", First),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("cast_expression", Field("type")),
    UseRule::supertypes("superclass", All),
    UseRule::supertypes("type_list", All).with_parent(&["super_interfaces", "extends_interfaces"]),
    UseRule::custom("package_declaration", package),
    UseRule::custom("import_declaration", import),
    UseRule::custom("class_declaration", class),
    UseRule::custom("record_declaration", class),
    UseRule::custom("interface_declaration", class),
    UseRule::custom("enum_declaration", class),
    UseRule::custom("annotation_type_declaration", class),
    UseRule::custom("class_body", anonymous_class).with_parent(&["object_creation_expression"]),
    UseRule::bind("enum_constant", Field("name")),
    UseRule::scope("method_declaration"),
    UseRule::scope("constructor_declaration"),
    UseRule::scope("block"),
    UseRule::scope("switch_block"),
    UseRule::scope("for_statement"),
    UseRule::scope("catch_clause"),
    UseRule::scope("try_with_resources_statement"),
    UseRule::custom("lambda_expression", lambda),
    UseRule::custom("enhanced_for_statement", |visit| {
        visit.add_scope(visit.node(), ScopeKind::Open);
        variable(visit);
    }),
    UseRule::custom("method_declaration", |visit| {
        if let Some((name, return_type)) = visit.field("name").zip(visit.field("type")) {
            visit.record_fact(FactKind::Type, name, return_type);
        }
    }),
    UseRule::custom("formal_parameter", variable),
    UseRule::custom("catch_formal_parameter", variable),
    UseRule::custom("resource", variable),
    UseRule::custom("instanceof_expression", variable),
    UseRule::custom("variable_declarator", variable),
];

/// Records a method call. A method without a receiver is not looked up in the file's scopes,
/// because no variable can shadow it and it may be inherited.
fn invocation(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let receiver = visit.field("object");
    let lookup = receiver.map_or(Lookup::Free, |receiver| Lookup::MemberOf(receiver.into()));
    visit.set_lookup(name, lookup);
    visit.record_call(name);
}

fn method_reference(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    match (parts.next(), parts.last()) {
        (Some(owner), Some(name)) => {
            visit.record_use(name, UseRole::Call, Lookup::MemberOf(owner.into()))
        }
        (Some(constructed), None) => visit.set_role(constructed, UseRole::Call),
        _ => {}
    }
}

fn dotted_name<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    visit.node().child_nodes().find(|child| child.kind().ends_with("identifier"))
}

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = dotted_name(visit) {
        visit.record_named_fact(FactKind::Package, visit.text(name), Span::UNKNOWN);
    }
}

/// Records an import. The class in a static or nested import also counts as used.
fn import(visit: &mut Visit) {
    visit.skip_uses();
    let Some(path) = dotted_name(visit) else { return };
    let is_wildcard = visit.node().child_of_kind("asterisk").is_some();
    let owner = if is_wildcard { Some(path) } else { path.field("scope") };
    if let Some(class) = owner.and_then(|owner| owner.field("name"))
        && visit.text(class).starts_with(char::is_uppercase)
    {
        visit.record_use(class, UseRole::Import, Lookup::MemberOf(Span::UNKNOWN));
    }
    let text = visit.text(path);
    match text.rsplit_once('.') {
        Some((module, name)) if !is_wildcard => {
            visit.record_import(module).name(name).bind_in_scope()
        }
        _ => visit.record_import(text).wildcard(),
    };
}

/// Binds the name of a class, and binds `this` and `super` inside its body.
fn class(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let Some(body) = visit.field("body") else { return };
    visit.bind(name);
    let members = visit.field("parameters").unwrap_or(body).start_byte()..body.end_byte();
    visit.add_scope(members, ScopeKind::Open);
    visit.bind(body).with_implicit_name("this").with_value(Some(name));
    visit
        .bind(body)
        .with_implicit_name("super")
        .with_derived_value(Value::SupertypesOf(name.into()));
}

fn anonymous_class(visit: &mut Visit) {
    let body = visit.node();
    let extended = visit.parent().and_then(|creation| creation.field("type"));
    visit.add_scope(body, ScopeKind::Open);
    visit.bind(body).with_implicit_name("this");
    visit.bind(body).with_implicit_name("super").with_value(extended);
    if let Some(extended) = extended {
        visit.record_fact(FactKind::Supertype, Span::UNKNOWN, extended);
    }
}

fn lambda(visit: &mut Visit) {
    visit.add_scope(visit.node(), ScopeKind::Open);
    let Some(parameters) = visit.field("parameters") else { return };
    for name in
        parameters.child_nodes().chain([parameters]).filter(|node| node.kind() == "identifier")
    {
        visit.bind(name);
    }
}

/// Binds a variable, a parameter or a field, and records its type.
fn variable(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_declarator = visit.node().kind() == "variable_declarator";
    let declaration = visit.parent().filter(|_| is_declarator).unwrap_or(visit.node());
    let declared = declaration.field("type").or(declaration.field("right"));
    let type_or_value = match declared {
        Some(declared) if visit.text(declared) == "var" => {
            visit.field("value").filter(|_| is_declarator)
        }
        declared => declared,
    };
    if matches!(declaration.kind(), "field_declaration" | "constant_declaration")
        || visit.ancestor_kind(2) == "record_declaration"
    {
        if let Some(type_or_value) = type_or_value {
            visit.record_fact(FactKind::Type, name, type_or_value);
        }
        visit.bind(name);
    } else {
        visit.bind(name).with_value(type_or_value).shadowing_from(name.start_byte());
    }
}
