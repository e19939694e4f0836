//! Java's scopes, calls and imports.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Role};

use crate::syntax::Syntax;
use crate::uses::Place::{Each, Field, First, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("method_invocation", invocation),
    UseRule::call("object_creation_expression", Field("type")),
    UseRule::custom("method_reference", method_reference),
    UseRule::member("field_access", Field("object"), Field("field")),
    UseRule::member("scoped_identifier", Field("scope"), Field("name")),
    UseRule::member("scoped_type_identifier", First, Last),
    UseRule::name("type_identifier", Lookup::PastVariables),
    UseRule::skip("integral_type"),
    UseRule::skip("floating_point_type"),
    UseRule::same_as("generic_type", First),
    UseRule::same_as("parenthesized_expression", First),
    UseRule::same_as("cast_expression", Field("type")),
    UseRule::supertypes("superclass", Each),
    UseRule::supertypes("type_list", Each).under(&["super_interfaces", "extends_interfaces"]),
    UseRule::custom("package_declaration", package),
    UseRule::custom("import_declaration", import),
    UseRule::custom("class_declaration", class),
    UseRule::custom("record_declaration", class),
    UseRule::custom("interface_declaration", class),
    UseRule::custom("enum_declaration", class),
    UseRule::custom("annotation_type_declaration", class),
    UseRule::custom("class_body", anonymous_class).under(&["object_creation_expression"]),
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
        visit.scope(visit.node(), ScopeKind::Open);
        variable(visit);
    }),
    UseRule::custom("method_declaration", |visit| {
        if let Some((name, returned)) = visit.field("name").zip(visit.field("type")) {
            visit.fact(FactKind::Type, name, returned);
        }
    }),
    UseRule::custom("formal_parameter", variable),
    UseRule::custom("catch_formal_parameter", variable),
    UseRule::custom("resource", variable),
    UseRule::custom("instanceof_expression", variable),
    UseRule::custom("variable_declarator", variable),
];

/// Methods have names of their own, which no variable hides and a supertype may have.
fn invocation(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.look_up(name, visit.field("object").map_or(Lookup::Free, |it| Lookup::In(it.into())));
    visit.call(name);
}

fn method_reference(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    match (parts.next(), parts.last()) {
        (Some(owner), Some(name)) => visit.use_name(name, Role::Call, Lookup::In(owner.into())),
        (Some(constructed), None) => visit.role(constructed, Role::Call),
        _ => {}
    }
}

fn dotted_name<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    visit.node().parts().find(|part| part.kind().ends_with("identifier"))
}

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = dotted_name(visit) {
        visit.named_fact(FactKind::Package, visit.text(name), Span::UNKNOWN);
    }
}

fn import(visit: &mut Visit) {
    visit.skip_uses();
    let Some(path) = dotted_name(visit) else { return };
    let is_wildcard = visit.node().child_of_kind("asterisk").is_some();
    let owner = if is_wildcard { Some(path) } else { path.field("scope") };
    if let Some(class) = owner.and_then(|owner| owner.field("name"))
        && visit.text(class).starts_with(char::is_uppercase)
    {
        visit.use_name(class, Role::Import, Lookup::In(Span::UNKNOWN));
    }
    let text = visit.text(path);
    match text.rsplit_once('.') {
        Some((module, name)) if !is_wildcard => visit.import(module).name(name).binding(),
        _ => visit.import(text).wildcard(),
    };
}

fn class(visit: &mut Visit) {
    let (Some(name), Some(body)) = (visit.field("name"), visit.field("body")) else { return };
    visit.bind(name);
    let members = visit.field("parameters").unwrap_or(body).start_byte()..body.end_byte();
    visit.scope(members, ScopeKind::Open);
    visit.bind(body).named("this").to(Some(name));
    visit.bind(body).named("super").holding(Value::SupertypesOf(name.into()));
}

fn anonymous_class(visit: &mut Visit) {
    let body = visit.node();
    let extended = visit.parent().and_then(|creation| creation.field("type"));
    visit.scope(body, ScopeKind::Open);
    visit.bind(body).named("this");
    visit.bind(body).named("super").to(extended);
    if let Some(extended) = extended {
        visit.fact(FactKind::Supertype, Span::UNKNOWN, extended);
    }
}

fn lambda(visit: &mut Visit) {
    visit.scope(visit.node(), ScopeKind::Open);
    let Some(parameters) = visit.field("parameters") else { return };
    for name in parameters.parts().chain([parameters]).filter(|it| it.kind() == "identifier") {
        visit.bind(name);
    }
}

fn variable(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_declarator = visit.node().kind() == "variable_declarator";
    let declaration = visit.parent().filter(|_| is_declarator).unwrap_or(visit.node());
    let declared = declaration.field("type").or(declaration.field("right"));
    let held = match declared {
        Some(declared) if visit.text(declared) == "var" => {
            visit.field("value").filter(|_| is_declarator)
        }
        declared => declared,
    };
    if matches!(declaration.kind(), "field_declaration" | "constant_declaration")
        || visit.ancestor_kind(2) == "record_declaration"
    {
        held.into_iter().for_each(|held| visit.fact(FactKind::Type, name, held));
        visit.bind(name);
    } else {
        visit.bind(name).to(held).after(name.start_byte());
    }
}
