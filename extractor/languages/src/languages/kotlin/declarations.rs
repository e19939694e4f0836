//! Records the scopes and signatures of Kotlin's classes, functions and properties.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::variables::{bind_declared, bind_local};
use super::{child_after, children_of_kind, declared_type, name_span, property_name};
use crate::node_ext::NodeExt;
use crate::uses::{ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("class_declaration", class),
    UseRule::custom("object_declaration", class),
    UseRule::custom("companion_object", class),
    UseRule::custom("object_literal", anonymous_class),
    UseRule::custom("enum_entry", anonymous_class),
    UseRule::custom("delegation_specifier", supertype),
    UseRule::custom("type_alias", type_alias),
    UseRule::custom("function_declaration", function),
    UseRule::custom("secondary_constructor", function),
    UseRule::custom("anonymous_function", function),
    UseRule::custom("source_file", properties),
    UseRule::custom("class_body", properties),
    UseRule::custom("enum_class_body", properties),
];

fn has_modifier(visit: &Visit, declaration: Node, keyword: &str) -> bool {
    let mut modifiers =
        declaration.child_of_kind("modifiers").into_iter().flat_map(NodeExt::child_nodes);
    modifiers.any(|modifier| visit.text(modifier) == keyword)
}

fn is_multiplatform(visit: &Visit, declaration: Node) -> bool {
    has_modifier(visit, declaration, "expect") || has_modifier(visit, declaration, "actual")
}

/// Records the modifiers of a declaration. `owner` is the kind of the class that it is written in.
fn record_modifiers(visit: &mut Visit, name: Span, declaration: Node, owner: &str) {
    let is_static = owner == "companion_object" && !has_modifier(visit, declaration, "override");
    visit.record_modifier(name, FactKind::Private, has_modifier(visit, declaration, "private"));
    visit.record_modifier(name, FactKind::Static, is_static);
    visit.record_modifier(name, FactKind::Partial, is_multiplatform(visit, declaration));
}

/// Binds the type parameters of a declaration in the scope around the offset `at`.
fn bind_type_parameters(visit: &mut Visit, declaration: Node, name: Option<Node>, at: usize) {
    let items = |kind| declaration.child_of_kind(kind).into_iter().flat_map(NodeExt::child_nodes);
    let parameters = items("type_parameters").filter_map(|parameter| {
        let name = parameter.child_of_kind("type_identifier")?;
        let constraints = items("type_constraints").filter(|constraint| {
            let subject = constraint.child_of_kind("type_identifier");
            subject.is_some_and(|subject| visit.text(subject) == visit.text(name))
        });
        let bounds = [parameter].into_iter().chain(constraints).filter_map(declared_type);
        Some((name, bounds.map(Value::from).collect()))
    });
    let parameters = parameters.collect();
    visit.bind_type_parameters(name, parameters, at);
}

fn body_of(class: Node<'_>) -> Option<Node<'_>> {
    class.child_of_kind("class_body").or_else(|| class.child_of_kind("enum_class_body"))
}

fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("type_identifier") else { return };
    if visit.ancestor_kind(1) == "statements" {
        visit.bind(name);
    }
    visit.record_modifier(name, FactKind::Partial, is_multiplatform(visit, node));
    visit.record_modifier(name, FactKind::Private, has_modifier(visit, node, "private"));
    visit.record_modifier(name, FactKind::Static, node.kind() == "companion_object");
    let inside = name.end_byte()..node.end_byte();
    visit.add_scope(inside.clone(), ScopeKind::Open);
    bind_type_parameters(visit, node, Some(name), name.end_byte());
    // The header sees the nested classes and the companion, but not the object itself.
    let header_end = body_of(node).map_or(inside.end, |body| body.start_byte());
    visit.add_member_scope(inside.start..header_end, name);
    if let Some(body) = body_of(node) {
        let this = visit.bind_this(body, name, "super");
        visit.add_member_scope(body, this);
    }
    if let Some(constructor) = node.child_of_kind("primary_constructor") {
        primary_constructor(visit, name, constructor);
    }
}

fn primary_constructor(visit: &mut Visit, class: Node, constructor: Node) {
    let members = body_of(visit.node()).into_iter().flat_map(NodeExt::child_nodes);
    let initializers = members
        .filter(|member| matches!(member.kind(), "property_declaration" | "anonymous_initializer"));
    let header = constructor.start_byte()
        ..body_of(visit.node()).map_or(visit.node().end_byte(), |body| body.start_byte());
    let initializers: Vec<Span> = initializers.map(Span::from).chain([header.into()]).collect();
    let mut parameters = Vec::new();
    for parameter in children_of_kind(constructor, "class_parameter") {
        let Some(name) = parameter.child_of_kind("simple_identifier") else { continue };
        let name = name_span(visit, name);
        let declared = declared_type(parameter);
        let is_variadic = has_modifier(visit, parameter, "vararg");
        let value = parameter_value(declared, is_variadic);
        let is_property = parameter.child_of_kind("binding_pattern_kind").is_some();
        if is_property {
            visit.record_fact(FactKind::Type, name, value.clone());
            visit.record_modifier(name, FactKind::Getter, true);
            record_modifiers(visit, name, parameter, "");
        }
        // A plain parameter is visible in the initializers, but not in the methods.
        for &initializer in &initializers {
            let may_use = || initializer.text(visit.source()).contains(name.text(visit.source()));
            let is_header = initializer.start <= name.start;
            if (is_header || !is_property) && parameters.len() < MAX_PARAMETERS && may_use() {
                visit.add_scope(initializer, ScopeKind::Open);
                let binding = bind_declared(visit, name, declared, value.clone());
                binding.in_scope_at(initializer.start as usize);
            }
        }
        let is_optional = parameter.child_of_kind("=").is_some();
        parameters.push(signature_item(name, declared, is_optional, is_variadic));
    }
    visit.record_parameters(class, parameters);
}

/// The number of parameters that are searched for in the code that can see them. It bounds the
/// work.
const MAX_PARAMETERS: usize = 64;

fn parameter_value(declared: Option<Node>, is_variadic: bool) -> Value {
    if is_variadic {
        Value::instance(Value::builtin_of("array", [declared]))
    } else {
        Value::instance(declared)
    }
}

fn signature_item(name: Span, of: Option<Node>, is_optional: bool, is_variadic: bool) -> Value {
    let item = Value::from(of).named(name).apply_if(is_optional, Operator::Optional);
    item.apply_if(is_variadic, Operator::Spread)
}

fn supertype_in(specifier: Node<'_>) -> Option<Node<'_>> {
    let first = specifier.first_child()?;
    match first.kind() {
        "constructor_invocation" | "explicit_delegation" => first.first_child(),
        _ => Some(first),
    }
}

fn supertype(visit: &mut Visit) {
    let Some(supertype) = supertype_in(visit.node()) else { return };
    match visit.ancestor_kind(1) {
        "object_literal" => visit.record_supertype_of(Span::UNKNOWN, supertype),
        _ => visit.record_supertype(supertype),
    }
}

/// Handles an object expression, or the body of an enum entry.
fn anonymous_class(visit: &mut Visit) {
    let node = visit.node();
    let Some(body) = body_of(node) else { return };
    let specifiers = children_of_kind(node, "delegation_specifier").filter_map(supertype_in);
    let enum_name = visit.ancestor(2).filter(|_| node.kind() == "enum_entry");
    let enum_name = enum_name.and_then(|class| class.child_of_kind("type_identifier"));
    let mut supertypes: Vec<_> = specifiers.chain(enum_name).map(Value::from).collect();
    if supertypes.is_empty() {
        supertypes.push(Value::Builtin("Object"));
    }
    let extended = Value::intersection(supertypes.clone());
    let names = body.child_nodes().filter_map(|member| match member.kind() {
        "function_declaration" => member.child_of_kind("simple_identifier"),
        _ => property_name(member),
    });
    let names: Vec<_> = names.map(|name| name_span(visit, name)).collect();
    for &name in &names {
        visit.record_fact(FactKind::Implements, name, extended.clone());
    }
    let own_members = Value::record(names.into_iter().map(|name| Value::from(name).named(name)));
    let this = Value::instance(Value::intersection([own_members].into_iter().chain(supertypes)));
    visit.add_scope(body, ScopeKind::Open);
    visit.bind(body).with_implicit_name("this").with_value(this.clone());
    visit.bind(body).with_implicit_name("super").with_value(extended.apply(Operator::New));
    visit.add_member_scope(body, this.clone());
    visit.evaluates_to(this);
}

fn type_alias(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("type_identifier") else { return };
    visit.add_scope(node, ScopeKind::Open);
    bind_type_parameters(visit, node, Some(name), node.start_byte());
    visit.record_fact(FactKind::Type, name, declared_type(node));
    visit.record_modifier(name, FactKind::Private, has_modifier(visit, node, "private"));
}

/// Records that `name` extends the type `receiver`, whose members are in scope in `bytes`.
fn record_extension(visit: &mut Visit, name: Span, receiver: Node, bytes: Span) {
    visit.record_modifier(name, FactKind::Extension, true);
    visit.record_fact(FactKind::Owner, name, receiver);
    visit.bind(bytes).with_implicit_name("this").with_value(Value::instance(receiver));
    visit.add_member_scope(bytes, Value::instance(receiver));
}

/// Binds the parameters in a `function_value_parameters` node, and returns their types. Modifiers
/// and default values are siblings of their parameter.
fn bind_parameters(visit: &mut Visit, list: Node) -> Vec<Value> {
    let parts: Vec<_> = list.all_children().filter(|part| !part.is_extra()).collect();
    let mut parameters = Vec::new();
    for (position, &parameter) in parts.iter().enumerate().skip(1) {
        let name = parameter.first_child().filter(|_| parameter.kind() == "parameter");
        let Some(name) = name.map(|name| name_span(visit, name)) else { continue };
        let declared = declared_type(parameter);
        let is_variadic = visit.text(parts[position - 1]).ends_with("vararg");
        let is_optional = parts.get(position + 1).is_some_and(|next| next.kind() == "=");
        if let Some(&default) = parts.get(position + 2).filter(|_| is_optional) {
            visit.set_expected(default, declared);
        }
        bind_declared(visit, name, declared, parameter_value(declared, is_variadic));
        // The type may be an alias of a function type, in which case the parameter hides functions.
        let call = format!("{}(", name.text(visit.source()));
        if parameters.len() < MAX_PARAMETERS && visit.text(visit.node()).contains(&call) {
            let body = list.end_byte()..visit.node().end_byte();
            visit.add_member_scope(body, Value::record([Value::instance(declared).named(name)]));
        }
        parameters.push(signature_item(name, declared, is_optional, is_variadic));
    }
    parameters
}

fn function(visit: &mut Visit) {
    let node = visit.node();
    let Some(list) = node.child_of_kind("function_value_parameters") else { return };
    let name_node = node.child_of_kind("simple_identifier").or(node.child_of_kind("constructor"));
    visit.add_scope(node.start_byte() + 1..node.end_byte(), ScopeKind::Open);
    bind_type_parameters(visit, node, name_node, list.start_byte());
    let parameters = bind_parameters(visit, list);
    let Some(name) = name_node.map(|name| name_span(visit, name)) else {
        return visit.evaluates_to(Value::function(parameters, Value::Unknown));
    };
    if let Some(receiver) = visit.field("receiver") {
        record_extension(visit, name, receiver, (list.start_byte()..node.end_byte()).into());
    } else if visit.ancestor_kind(1) == "statements" {
        visit.bind(name).in_scope_at(node.start_byte()).visible_from(node.start_byte());
    }
    visit.record_parameters(name, parameters);
    record_modifiers(visit, name, node, visit.ancestor_kind(2));
    if node.kind() == "secondary_constructor" {
        return;
    }
    let body = node.child_of_kind("function_body");
    let expression = body.and_then(|body| child_after(body, "="));
    let result = match (declared_type(node), expression) {
        (Some(declared), _) => Value::instance(declared),
        (None, Some(expression)) => Value::from(expression).apply(Operator::Unwrap),
        (None, None) => Value::literal("void"),
    };
    if let Some((expression, declared)) = expression.zip(declared_type(node)) {
        visit.set_expected(expression, declared);
    }
    visit.record_fact(FactKind::Type, name, result);
    let is_abstract = body.is_none() && visit.ancestor_kind(1) == "class_body";
    visit.record_modifier(name, FactKind::Abstract, is_abstract);
}

/// Records the properties in a file or a class body, with the accessors that follow each.
fn properties(visit: &mut Visit) {
    let mut members = visit.node().child_nodes().peekable();
    while let Some(property) = members.find(|member| member.kind() == "property_declaration") {
        let mut parts: Vec<_> = property.child_nodes().collect();
        while let Some(next) = members.next_if(|next| matches!(next.kind(), "getter" | "setter")) {
            parts.push(next);
        }
        record_property(visit, property, &parts);
    }
}

fn record_property(visit: &mut Visit, property: Node, parts: &[Node]) {
    let Some(variable) = property.child_of_kind("variable_declaration") else { return };
    let Some(name_node) = property_name(property) else { return };
    let name = name_span(visit, name_node);
    let end = parts.last().map_or(0, Node::end_byte).max(property.end_byte());
    if let Some(receiver) = property.field("receiver") {
        visit.add_scope(property.start_byte()..end, ScopeKind::Open);
        bind_type_parameters(visit, property, Some(name_node), variable.start_byte());
        record_extension(visit, name, receiver, (variable.end_byte()..end).into());
    }
    let getter = parts.iter().find(|part| part.kind() == "getter");
    let computed =
        getter.and_then(|getter| child_after(getter.child_of_kind("function_body")?, "="));
    let inferred = computed.map_or_else(|| initial_value(visit, property), Value::from);
    let value = Value::declared_or(declared_type(variable), inferred.apply(Operator::Unwrap));
    for &accessor in parts.iter().filter(|part| matches!(part.kind(), "getter" | "setter")) {
        visit.add_scope(accessor, ScopeKind::Open);
        visit.bind(accessor).with_implicit_name("field").with_value(value.clone());
        let parameter = accessor.child_of_kind("parameter_with_optional_type");
        if let Some(parameter) = parameter {
            bind_local(visit, parameter, value.clone(), 0);
        }
    }
    visit.record_fact(FactKind::Type, name, value);
    visit.record_modifier(name, FactKind::Getter, true);
    record_modifiers(visit, name, property, visit.ancestor_kind(1));
}

/// Returns the value that a property or a local variable takes from its initializer or delegate.
pub(super) fn initial_value(visit: &mut Visit, property: Node) -> Value {
    if let Some(delegate) = property.child_of_kind("property_delegate") {
        return Value::from(delegate.child_nodes().last()).apply(Operator::Deref);
    }
    let initializer = child_after(property, "=");
    let declared = property.child_of_kind("variable_declaration").and_then(declared_type);
    if let Some((initializer, declared)) = initializer.zip(declared) {
        visit.set_expected(initializer, declared);
    }
    initializer.into()
}
