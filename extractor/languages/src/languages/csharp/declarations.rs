//! Records the namespaces, types and members that a C# file declares.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("namespace_declaration", |visit| namespace(visit, visit.node().end_byte())),
    UseRule::custom("file_scoped_namespace_declaration", |visit| {
        namespace(visit, visit.source().len())
    }),
    UseRule::custom("class_declaration", class),
    UseRule::custom("struct_declaration", class),
    UseRule::custom("record_declaration", class),
    UseRule::custom("interface_declaration", class),
    UseRule::custom("base_list", bases),
    UseRule::custom("delegate_declaration", delegate),
    UseRule::custom("method_declaration", method),
    UseRule::custom("constructor_declaration", method),
    UseRule::custom("local_function_statement", method),
    UseRule::custom("property_declaration", |visit| property(visit, visit.field("name"))),
    UseRule::custom("event_declaration", |visit| property(visit, visit.field("name"))),
    UseRule::custom("indexer_declaration", |visit| {
        property(visit, visit.node().child_of_kind("this"))
    }),
    UseRule::scope("operator_declaration"),
    UseRule::scope("conversion_operator_declaration"),
];

pub(super) fn has_modifier(visit: &Visit, declaration: Node, keyword: &str) -> bool {
    declaration.all_children().any(|child| {
        matches!(child.kind(), "modifier" | "this" | "params") && visit.text(child) == keyword
    })
}

fn namespace(visit: &mut Visit, end: usize) {
    let Some(path) = visit.field("name") else { return };
    visit.add_member_scope(path.end_byte()..end, path.field("name").unwrap_or(path));
}

/// Makes the node a scope from the offset `start` on, and binds its type parameters there.
fn bind_type_parameters(visit: &mut Visit, definition: Node, start: usize) {
    let node = visit.node();
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    let clauses: Vec<_> = node
        .child_nodes()
        .filter(|child| child.kind() == "type_parameter_constraints_clause")
        .collect();
    let parameters = node.items_in("type_parameter_list").into_iter().filter_map(|parameter| {
        let name = parameter.field("name")?;
        let is_about_name = |clause: &&Node| {
            clause.first_child().is_some_and(|target| visit.text(target) == visit.text(name))
        };
        let constraints =
            clauses.iter().filter(is_about_name).flat_map(|clause| clause.child_nodes());
        let bounds = constraints.filter_map(|constraint| constraint.field("type"));
        Some((name, bounds.map(Value::from).collect()))
    });
    let parameters = parameters.collect();
    visit.bind_type_parameters(Some(definition), parameters, start);
}

fn class(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    bind_type_parameters(visit, name, name.end_byte());
    visit.record_modifier(name, FactKind::Partial, has_modifier(visit, visit.node(), "partial"));
    if let Some(body) = visit.field("body") {
        let this = visit.bind_this(body, name, "base");
        visit.add_member_scope(body, this);
    }
    if visit.node().child_of_kind("parameter_list").is_some() {
        visit.record_parameters(name, parameter_types(visit));
    }
}

fn bases(visit: &mut Visit) {
    for base in visit.node().child_nodes().filter(|child| child.kind() != "argument_list") {
        visit.record_supertype(base);
    }
}

/// Returns the current node's parameters. The grammar puts the parts of a `params` parameter
/// directly in the list.
fn parameter_types(visit: &Visit) -> Vec<Value> {
    let Some(list) = visit.node().child_of_kind("parameter_list") else { return Vec::new() };
    let parameters = list.child_nodes().filter(|child| child.kind() == "parameter").chain([list]);
    let described = parameters.filter_map(|parameter| {
        let name = parameter.field("name")?;
        let declared = Value::from(parameter.field("type"));
        if has_modifier(visit, parameter, "params") {
            let element = Value::instance(declared).apply(Operator::Element);
            return Some(element.named(name).apply(Operator::Spread));
        }
        let has_default = parameter.child_of_kind("=").is_some();
        Some(declared.named(name).apply_if(has_default, Operator::Optional))
    });
    described.collect()
}

/// Records a delegate as a type whose values hold a function.
fn delegate(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    bind_type_parameters(visit, name, visit.node().start_byte());
    let function = Value::function(parameter_types(visit), visit.field("type"));
    visit.record_fact(FactKind::Type, name, Value::instance(function));
}

/// Records the modifiers of the member `name`, whose `declaration` is inside a node of the kind
/// `owner`.
pub(super) fn record_modifiers(visit: &mut Visit, name: Node, declaration: Node, owner: &str) {
    let is_exposed = owner == "interface_declaration"
        || ["public", "internal", "protected"]
            .iter()
            .any(|keyword| has_modifier(visit, declaration, keyword));
    let explicit =
        declaration.child_of_kind("explicit_interface_specifier").and_then(NodeExt::first_child);
    if let Some(interface) = explicit {
        visit.record_fact(FactKind::Implements, name, interface);
    }
    visit.record_modifier(name, FactKind::Private, !is_exposed && explicit.is_none());
    visit.record_modifier(name, FactKind::Static, has_modifier(visit, declaration, "static"));
    visit.record_modifier(name, FactKind::Abstract, has_modifier(visit, declaration, "abstract"));
}

/// Returns the kind of the type declaration around the current member.
pub(super) fn owner_kind<'a>(visit: &Visit<'a>) -> &'a str {
    visit.nearest_level(&["declaration_list"]).map_or("", |level| visit.ancestor_kind(level + 1))
}

fn method(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = visit.field("name") else { return };
    if node.kind() == "local_function_statement" {
        visit.bind(name).in_scope_at(node.start_byte().saturating_sub(1));
    }
    bind_type_parameters(visit, name, node.start_byte());
    if let Some(returned) = visit.field("returns").or(visit.field("type")) {
        visit.record_fact(FactKind::Type, name, Value::instance(returned));
    }
    let mut parameters = parameter_types(visit);
    let first = node.items("parameters").into_iter().next();
    // The first parameter of an extension method is its receiver.
    if let Some(receiver) = first
        && has_modifier(visit, receiver, "this")
        && !parameters.is_empty()
    {
        parameters.remove(0);
        visit.record_fact(FactKind::Owner, name, receiver.field("type"));
        visit.record_modifier(name, FactKind::Extension, true);
    }
    visit.record_parameters(name, parameters);
    record_modifiers(visit, name, node, owner_kind(visit));
}

fn property(visit: &mut Visit, name: Option<Node>) {
    let node = visit.node();
    let Some(name) = name else { return };
    let value = Value::instance(visit.field("type"));
    visit.record_fact(FactKind::Type, name, value.clone());
    record_modifiers(visit, name, node, owner_kind(visit));
    visit.add_scope(node, ScopeKind::Open);
    visit.bind(node).with_implicit_name("value").with_value(value);
    let accessors = node.items("accessors").into_iter();
    for keyword in accessors.filter_map(|accessor| accessor.field("name")) {
        visit.set_lookup(keyword, Lookup::NotAUse);
    }
}
