//! Records the scopes, signatures and variables of Java's declarations.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::uses::with_dimensions;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::All;
use crate::uses::{ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("class_declaration", class),
    UseRule::custom("record_declaration", class),
    UseRule::custom("interface_declaration", class),
    UseRule::custom("enum_declaration", class),
    UseRule::custom("annotation_type_declaration", class),
    UseRule::custom("class_body", anonymous_class)
        .with_parent(&["object_creation_expression", "enum_constant"]),
    UseRule::supertypes("superclass", All),
    UseRule::supertypes("type_list", All).with_parent(&["super_interfaces", "extends_interfaces"]),
    UseRule::custom("method_declaration", method),
    UseRule::custom("constructor_declaration", method),
    UseRule::custom("annotation_type_element_declaration", method),
    UseRule::scope("block"),
    UseRule::scope("switch_block"),
    UseRule::scope("switch_rule"),
    UseRule::scope("for_statement"),
    UseRule::scope("catch_clause"),
    UseRule::scope("try_with_resources_statement"),
    UseRule::custom("lambda_expression", lambda),
    UseRule::custom("enhanced_for_statement", |visit| {
        visit.add_scope(visit.node(), ScopeKind::Open);
        let element = Value::from(visit.field("value")).apply(Operator::Element);
        variable(visit, visit.field("type"), element);
    }),
    UseRule::custom("formal_parameter", |visit| {
        variable(visit, visit.field("type"), Value::Unknown)
    }),
    UseRule::custom("catch_formal_parameter", |visit| {
        variable(visit, visit.node().child_of_kind("catch_type"), Value::Unknown)
    }),
    UseRule::custom("resource", |visit| {
        variable(visit, visit.field("type"), visit.field("value").into())
    }),
    UseRule::custom("instanceof_expression", |visit| {
        variable(visit, visit.field("right"), Value::Unknown)
    }),
    UseRule::custom("variable_declarator", declarator),
    UseRule::custom("type_pattern", pattern),
    UseRule::custom("record_pattern_component", pattern),
    UseRule::custom("return_statement", expect_return_type),
];

/// Expects a returned value to have the type that its method declares.
fn expect_return_type(visit: &mut Visit) {
    let function = visit.nearest_ancestor(&["method_declaration", "lambda_expression"]);
    let declared = function.and_then(|function| function.field("type"));
    if let Some((value, declared)) = visit.node().first_child().zip(declared) {
        visit.set_expected(value, declared);
    }
}

fn has_modifier(declaration: Node, keyword: &str) -> bool {
    declaration
        .child_of_kind("modifiers")
        .is_some_and(|modifiers| modifiers.child_of_kind(keyword).is_some())
}

/// Records the modifiers of a member. `body` is the kind of the node that contains its declaration.
fn record_modifiers(visit: &mut Visit, name: Node, declaration: Node, body: &str) {
    let is_private = has_modifier(declaration, "private");
    let is_exposed = matches!(body, "interface_body" | "annotation_type_body")
        || has_modifier(declaration, "public")
        || has_modifier(declaration, "protected");
    visit.record_modifier(name, FactKind::Private, is_private);
    visit.record_modifier(name, FactKind::PackagePrivate, !is_private && !is_exposed);
    visit.record_modifier(name, FactKind::Static, has_modifier(declaration, "static"));
}

/// Binds the type parameters of the current declaration in the scope around the offset `at`.
fn bind_type_parameters(visit: &mut Visit, name: Node, at: usize) {
    let parameters = visit.node().items("type_parameters").into_iter().filter_map(|parameter| {
        let bounds = parameter.items_in("type_bound");
        Some((
            parameter.child_of_kind("type_identifier")?,
            bounds.into_iter().map(Value::from).collect(),
        ))
    });
    visit.bind_type_parameters(Some(name), parameters.collect(), at);
}

fn class(visit: &mut Visit) {
    let Some((name, body)) = visit.field("name").zip(visit.field("body")) else { return };
    visit.bind(name);
    visit.add_scope(name.end_byte()..body.end_byte(), ScopeKind::Open);
    bind_type_parameters(visit, name, name.end_byte());
    let this = visit.bind_this(body, name, "super");
    visit.add_member_scope(body, this);
}

/// Handles the body of an anonymous class or of an enum constant.
fn anonymous_class(visit: &mut Visit) {
    let body = visit.node();
    let created = visit.parent().and_then(|creation| creation.field("type"));
    // An enum constant extends its enum, which is above the constant and the body of the enum.
    let Some(extended) = created.or_else(|| visit.ancestor(3)?.field("name")) else { return };
    let methods = body.child_nodes().filter(|member| member.kind() == "method_declaration");
    let methods: Vec<_> = methods.filter_map(|method| method.field("name")).collect();
    for &method in &methods {
        visit.record_fact(FactKind::Implements, method, extended);
    }
    if created.is_some() {
        visit.record_fact(FactKind::Supertype, Span::UNKNOWN, extended);
    }
    let own_members =
        Value::record(methods.into_iter().map(|method| Value::from(method).named(method)));
    let this = Value::instance(Value::intersection([own_members, extended.into()]));
    visit.add_scope(body, ScopeKind::Open);
    visit.bind(body).with_implicit_name("this").with_value(this.clone());
    let base = Value::from(extended).apply(Operator::New);
    visit.bind(body).with_implicit_name("super").with_value(base);
    visit.add_member_scope(body, this);
}

fn spread_type(parameter: Node<'_>) -> Option<Node<'_>> {
    parameter.child_nodes().find(|child| child.kind() != "modifiers")
}

fn method(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = visit.field("name") else { return };
    visit.add_scope(node, ScopeKind::Open);
    bind_type_parameters(visit, name, node.start_byte());
    if let Some(returned) = visit.field("type") {
        visit.record_fact(FactKind::Type, name, Value::instance(with_dimensions(returned, node)));
    }
    let parameters =
        node.items("parameters").into_iter().filter_map(|parameter| match parameter.kind() {
            "formal_parameter" => Some(with_dimensions(parameter.field("type"), parameter)),
            "spread_parameter" => Some(Value::from(spread_type(parameter)).apply(Operator::Spread)),
            _ => None,
        });
    visit.record_parameters(name, parameters);
    record_modifiers(visit, name, node, visit.ancestor_kind(1));
    let is_native = has_modifier(node, "native");
    visit.record_modifier(name, FactKind::Abstract, visit.field("body").is_none() && !is_native);
}

fn lambda(visit: &mut Visit) {
    let node = visit.node();
    visit.add_scope(node, ScopeKind::Open);
    let Some(list) = visit.field("parameters") else { return };
    let parameters =
        if list.kind() == "identifier" { vec![list] } else { list.child_nodes().collect() };
    for (position, &name) in parameters.iter().enumerate() {
        // A parameter that declares its type has a rule of its own.
        if name.kind() == "identifier" {
            visit.bind_variable(name, Value::lambda_parameter(node, position), 0);
        }
    }
    let declared = parameters.iter().map(|parameter| parameter.field("type"));
    visit.evaluates_to(Value::function(declared, visit.field("body")));
}

fn declarator(visit: &mut Visit) {
    let Some((declaration, name)) = visit.parent().zip(visit.field("name")) else { return };
    if declaration.kind() == "spread_parameter" {
        let array = Value::builtin_of("array", [spread_type(declaration)]);
        return visit.bind_variable(name, Value::instance(array), 0);
    }
    if let Some((value, declared)) = visit.field("value").zip(declaration.field("type")) {
        visit.set_expected(value, declared);
    }
    if declaration.kind() != "local_variable_declaration" {
        record_modifiers(visit, name, declaration, visit.ancestor_kind(2));
    }
    variable(visit, declaration.field("type"), visit.field("value").into());
}

/// Binds a variable, a parameter or a field. It holds the `inferred` value if its type is `var`.
fn variable(visit: &mut Visit, declared: Option<Node>, inferred: Value) {
    let Some(name) = visit.field("name") else { return };
    let value = match declared.filter(|declared| visit.text(*declared) != "var") {
        Some(declared) => Value::instance(with_dimensions(declared, visit.node())),
        None => inferred,
    };
    let is_component =
        visit.node().kind() == "formal_parameter" && visit.ancestor_kind(2) == "record_declaration";
    let is_field = matches!(visit.ancestor_kind(1), "field_declaration" | "constant_declaration");
    if is_component || is_field {
        visit.record_fact(FactKind::Type, name, value);
        visit.record_modifier(name, FactKind::Getter, is_component);
        visit.bind(name);
    } else {
        visit.bind_variable(name, value, name.start_byte());
    }
}

fn pattern(visit: &mut Visit) {
    if let Some(name) = visit.node().child_of_kind("identifier") {
        visit.bind_variable(name, Value::instance(visit.node().first_child()), name.start_byte());
    }
}
