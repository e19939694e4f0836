//! Records the scopes and signatures of Scala's classes and methods.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::name_span;
use super::uses::listed_types;
use crate::node_ext::NodeExt;
use crate::uses::{ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("class_definition", class),
    UseRule::custom("trait_definition", class),
    UseRule::custom("object_definition", class),
    UseRule::custom("enum_definition", class),
    UseRule::custom("full_enum_case", class),
    UseRule::custom("package_object", |visit| {
        if let Some((name, body)) = visit.field("name").zip(visit.field("body")) {
            visit.add_member_scope(body, name);
        }
    }),
    UseRule::custom("given_definition", given),
    UseRule::custom("extension_definition", extension),
    UseRule::custom("type_definition", type_alias),
    UseRule::custom("function_definition", method),
    UseRule::custom("function_declaration", method),
];

/// The nodes whose definitions are members of a class or a package, rather than local.
pub(super) const MEMBER_LISTS: &[&str] = &[
    "compilation_unit",
    "enum_body",
    "enum_case_definitions",
    "extension_definition",
    "template_body",
    "with_template_body",
];

fn modifiers<'a>(visit: &Visit<'a>, declaration: Node) -> impl Iterator<Item = &'a str> {
    let text = declaration.child_of_kind("modifiers").map_or("", |list| visit.text(list));
    text.split_whitespace()
}

/// Records whether a definition is private. `private[shop]` does not count, because other files can
/// see it.
pub(super) fn record_visibility(visit: &mut Visit, name: Span, declaration: Node) {
    let has_qualifier = modifiers(visit, declaration).any(|word| word.starts_with('['));
    let is_private =
        modifiers(visit, declaration).any(|word| matches!(word, "private" | "private[this]"));
    visit.record_modifier(name, FactKind::Private, is_private && !has_qualifier);
}

/// Opens the scope of the current definition, and binds its type parameters there.
fn open_scope(visit: &mut Visit, name: Option<Node>) {
    let node = visit.node();
    let start = name.map_or(node.start_byte(), |name| name.end_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    let mut parameters: Vec<(Node, Vec<Value>)> = Vec::new();
    let list = node.child_of_kind("type_parameters").into_iter().flat_map(NodeExt::child_nodes);
    // The name and the bounds of an invariant parameter are direct children of the list.
    let parts = list.flat_map(|part| match part.kind() {
        "covariant_type_parameter" | "contravariant_type_parameter" => part.child_nodes().collect(),
        _ => vec![part],
    });
    for part in parts {
        match (part.kind(), parameters.last_mut()) {
            ("identifier" | "wildcard", _) => parameters.push((part, Vec::new())),
            ("upper_bound", Some((_, bounds))) => bounds.push(part.field("type").into()),
            _ => {}
        }
    }
    visit.bind_type_parameters(name, parameters, start);
}

fn parameter_lists(definition: Node<'_>) -> Vec<Node<'_>> {
    let is_list = |child: &Node| matches!(child.kind(), "parameters" | "class_parameters");
    definition.child_nodes().filter(is_list).collect()
}

fn is_implicit(list: Node) -> bool {
    list.all_children().any(|token| matches!(token.kind(), "implicit" | "using"))
}

fn is_repeated(parameter: Node) -> bool {
    parameter.field("type").is_some_and(|declared| declared.kind() == "repeated_parameter_type")
}

fn parameter_value(parameter: Node) -> Value {
    if is_repeated(parameter) {
        Value::instance(Value::builtin_of("Seq", [parameter.field("type")]))
    } else {
        Value::instance(parameter.field("type"))
    }
}

fn signature(visit: &Visit, list: Node) -> Vec<Value> {
    let item = |parameter: Node| {
        let name = parameter.field("name").map_or(Span::UNKNOWN, |name| name_span(visit, name));
        let item = Value::from(parameter.field("type")).named(name);
        let item = item.apply_if(parameter.field("default_value").is_some(), Operator::Optional);
        item.apply_if(is_repeated(parameter), Operator::Spread)
    };
    list.child_nodes().map(item).collect()
}

/// Binds the parameters of the current definition. Those of a class may also be properties.
fn bind_parameters(visit: &mut Visit) {
    for parameter in parameter_lists(visit.node()).into_iter().flat_map(NodeExt::child_nodes) {
        let Some(name) = parameter.field("name") else { continue };
        let name = name_span(visit, name);
        visit.bind_variable(name, parameter_value(parameter), 0);
        if parameter.kind() == "class_parameter" {
            visit.record_fact(FactKind::Type, name, parameter_value(parameter));
            visit.record_modifier(name, FactKind::Getter, true);
        }
    }
}

fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = visit.field("name") else { return };
    if !MEMBER_LISTS.contains(&visit.ancestor_kind(1)) {
        visit.bind(name);
    }
    open_scope(visit, Some(name));
    bind_parameters(visit);
    if let Some(&list) = parameter_lists(node).first().filter(|list| !is_implicit(**list)) {
        let parameters = signature(visit, list);
        visit.record_parameters(name, parameters);
    }
    let Some(body) = visit.field("body") else { return };
    let own = Value::from(name).apply(Operator::This);
    let self_type = body.child_of_kind("self_type");
    let required = self_type.map(listed_types).unwrap_or_default();
    let this = if required.is_empty() {
        own.clone()
    } else {
        let parts = [own.clone()].into_iter().chain(required.into_iter().map(Value::from));
        Value::instance(Value::intersection(parts))
    };
    bind_object(visit, body, this, own.apply(Operator::Super));
}

/// Makes `this` the current object in `body`, under any name that a self type gives it too.
fn bind_object(visit: &mut Visit, body: Node, this: Value, as_supertype: Value) {
    visit.add_scope(body, ScopeKind::Open);
    visit.bind(body).with_implicit_name("this").with_value(this.clone());
    visit.bind(body).with_implicit_name("super").with_value(as_supertype);
    let alias = body.child_of_kind("self_type").and_then(NodeExt::first_child);
    if let Some(alias) = alias.filter(|alias| visit.text(*alias) != "this") {
        visit.bind_variable(alias, this.clone(), 0);
    }
    visit.add_member_scope(body, this);
}

/// Records the body of the current node as a class that extends `supertypes`, and returns its
/// object.
pub(super) fn anonymous_class(visit: &mut Visit, supertypes: &[Node]) -> Value {
    let extended = Value::intersection(supertypes.iter().copied());
    let body = visit.node().child_nodes().find(|child| child.kind().ends_with("template_body"));
    let Some(body) = body else { return Value::instance(extended) };
    let names =
        body.child_nodes().filter_map(|member| member.field("name").or(member.field("pattern")));
    let names: Vec<_> = names.map(|name| name_span(visit, name)).collect();
    for &name in &names {
        visit.record_fact(FactKind::Implements, name, extended.clone());
        // The member hides the variables around the class.
        visit.bind(name).in_scope_at(body.start_byte()).with_value(Value::Unknown);
    }
    let own_members = Value::record(names.into_iter().map(|name| Value::from(name).named(name)));
    let this = Value::instance(Value::intersection([own_members, extended.clone()]));
    bind_object(visit, body, this.clone(), extended.apply(Operator::New));
    this
}

fn given(visit: &mut Visit) {
    open_scope(visit, visit.field("name"));
    bind_parameters(visit);
    let object = anonymous_class(visit, &visit.node().fields("return_type"));
    if let Some(name) = visit.field("name") {
        visit.record_fact(FactKind::Type, name, object);
    }
}

fn extension(visit: &mut Visit) {
    open_scope(visit, None);
    bind_parameters(visit);
}

fn type_alias(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    open_scope(visit, Some(name));
    let is_opaque = visit.node().child_of_kind("opaque_modifier").is_some();
    match visit.field("type") {
        Some(_) if is_opaque => {}
        Some(aliased) => visit.record_fact(FactKind::Type, name, aliased),
        // A subclass may give an abstract type any value.
        None => {
            let bound = visit.node().child_of_kind("upper_bound");
            let bound = Value::from(bound.and_then(|bound| bound.field("type")));
            visit.record_fact(FactKind::Type, name, Value::intersection([bound, Value::Unknown]));
        }
    }
}

/// Returns the type that the current method extends, if it is in an `extension` or in an implicit
/// class.
fn extended_type<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    let is_implicit_class = |class: &Node| {
        class.kind() == "class_definition"
            && modifiers(visit, *class).any(|word| word == "implicit")
    };
    let extension = visit.parent().filter(|parent| parent.kind() == "extension_definition");
    let owner = extension.or(visit.ancestor(2).filter(is_implicit_class))?;
    let list = parameter_lists(owner).into_iter().find(|list| !is_implicit(*list))?;
    list.first_child()?.field("type")
}

/// Records a method. Its first list of parameters is its signature, and each further list makes its
/// result a function. Implicit lists are left out.
fn method(visit: &mut Visit) {
    let node = visit.node();
    let Some(name_node) = visit.field("name") else { return };
    let name = name_span(visit, name_node);
    if !MEMBER_LISTS.contains(&visit.ancestor_kind(1)) {
        visit.bind(name);
    }
    open_scope(visit, Some(name_node));
    bind_parameters(visit);
    record_visibility(visit, name, node);
    visit.record_modifier(name, FactKind::Abstract, node.kind() == "function_declaration");
    if let Some(extended) = extended_type(visit) {
        visit.record_modifier(name, FactKind::Extension, true);
        visit.record_fact(FactKind::Owner, name, extended);
    }
    let declared = visit.field("return_type");
    let body = visit.field("body");
    if let Some((body, declared)) = body.zip(declared) {
        visit.set_expected(body, declared);
    }
    let mut lists = parameter_lists(node);
    lists.retain(|list| !is_implicit(*list));
    let mut result = Value::declared_or(declared, Value::from(body).apply(Operator::Unwrap));
    for &list in lists.iter().skip(1).take(MAX_LISTS).rev() {
        result = Value::function(signature(visit, list), result);
    }
    visit.record_fact(FactKind::Type, name, result);
    let Some(&first) = lists.first() else {
        return visit.record_modifier(name, FactKind::Getter, true);
    };
    let parameters = signature(visit, first);
    visit.record_parameters(name, parameters);
    if modifiers(visit, node).any(|word| word == "implicit") {
        // A conversion is an extension whose object is the class that it converts to.
        let created = body.and_then(|body| listed_types(body).first().copied());
        visit.record_fact(FactKind::Extension, name, declared.or(created));
    }
}

/// The number of further parameter lists that are recorded, which bounds the nesting of a value.
const MAX_LISTS: usize = 8;
