//! Records the scopes and signatures of C++'s namespaces, classes, templates and functions.

use std::iter;

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator};

use super::declarator::Declarator;
use crate::languages::c::uses::has_keyword;
use crate::node_ext::NodeExt;
use crate::uses::words::is_word_byte;
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("namespace_definition", namespace),
    UseRule::custom("namespace_alias_definition", namespace_alias),
    UseRule::custom("class_specifier", class),
    UseRule::custom("struct_specifier", class),
    UseRule::custom("union_specifier", class),
    UseRule::custom("base_class_clause", |visit| {
        for base in visit.node().child_nodes().filter(|base| base.kind() != "access_specifier") {
            visit.record_supertype(base);
        }
    }),
    UseRule::custom("template_declaration", template),
    UseRule::custom("alias_declaration", |visit| {
        alias(visit, visit.field("name"), visit.field("type").into())
    }),
    UseRule::custom("type_definition", type_definition),
    UseRule::custom("function_definition", function_definition),
    UseRule::custom("lambda_expression", |visit| {
        visit.add_scope(visit.node(), ScopeKind::Open);
        visit.evaluates_to(Value::function([Value::unknown_rest()], Value::Unknown));
    }),
];

fn namespace(visit: &mut Visit) {
    let Some((path, body)) = visit.field("name").zip(visit.field("body")) else { return };
    let last_name = iter::successors(Some(path), |path| path.child_nodes().last()).last();
    visit.add_member_scope(body, last_name);
}

/// Records `namespace alias = a::b;` as an import.
fn namespace_alias(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let Some(path) = visit.node().child_nodes().last() else { return };
    let alias = visit.text(name);
    let path = visit.text(path).trim_start_matches("::");
    visit.record_import(&format!("::{path}")).alias(alias);
}

fn class(visit: &mut Visit) {
    let Some(body) = visit.field("body") else { return };
    let name = Declarator::of(visit.field("name")).name;
    if let Some(name) = name.filter(|_| is_in_function(visit)) {
        visit.bind(name);
    }
    let this = visit.bind_this(body, name, "__super");
    if name.is_some() {
        visit.add_member_scope(body, this);
    }
}

/// Returns whether the current node is in a block of statements, with no class in between.
pub(super) fn is_in_function(visit: &Visit) -> bool {
    let block = visit.nearest_ancestor(&[
        "compound_statement",
        "field_declaration_list",
        "declaration_list",
    ]);
    block.is_some_and(|block| block.kind() == "compound_statement")
}

fn template(visit: &mut Visit) {
    let node = visit.node();
    visit.add_scope(node, ScopeKind::Open);
    let declared = node.child_nodes().last();
    let declarator =
        declared.and_then(|declared| declared.field("declarator").or(declared.field("name")));
    let definition = Declarator::of(declarator).name;
    let names = node.items("parameters").into_iter().filter_map(|parameter| {
        let name = parameter.field("declarator").or(parameter.field("name"));
        name.or(parameter.child_of_kind("type_identifier"))
    });
    // A constraint may rule out any argument, so it counts as an unknown bound.
    let head = visit.text(node).split(['(', '{']).next().unwrap_or_default();
    let is_constrained =
        ["enable_if", "EnableIf", "requires"].iter().any(|word| head.contains(word));
    let bounds = Vec::from_iter(is_constrained.then_some(Value::Unknown));
    let parameters = names.map(|name| (name, bounds.clone())).collect();
    visit.bind_type_parameters(definition, parameters, node.start_byte());
}

/// Records each name of a `typedef` as an alias, unless it is the only name that the type has.
fn type_definition(visit: &mut Visit) {
    let Some(aliased) = visit.field("type") else { return };
    let is_anonymous = aliased.field("body").is_some() && aliased.field("name").is_none();
    if is_anonymous {
        return;
    }
    for node in visit.node().fields("declarator") {
        let declarator = Declarator::of(Some(node));
        alias(visit, declarator.name, declarator.applied_to(Some(aliased)));
    }
}

fn alias(visit: &mut Visit, name: Option<Node>, aliased: Value) {
    let Some(name) = name else { return };
    visit.record_fact(FactKind::Type, name, aliased);
    if is_in_function(visit) {
        visit.bind(name);
    }
}

/// Records the signature of a function's definition or prototype.
pub(super) fn record_signature(visit: &mut Visit, declarator: &Declarator) {
    let Some((name, function)) = declarator.name.zip(declarator.function) else { return };
    let trailing = function.child_of_kind("trailing_return_type").and_then(NodeExt::first_child);
    let leading = Value::instance(declarator.applied_to(visit.field("type")));
    visit.record_fact(FactKind::Type, name, Value::declared_or(trailing, leading));
    let Some(list) = function.field("parameters").filter(|list| !list.has_error()) else { return };
    let parameters = parameter_types(visit, list);
    visit.record_parameters(name, parameters);
    let is_member = visit.ancestor_kind(1) == "field_declaration_list"
        || visit.ancestor_kind(2) == "field_declaration_list";
    let is_static = has_keyword(visit, "static");
    let namespace = visit.nearest_ancestor(&["namespace_definition"]);
    let is_anonymous = namespace.is_some_and(|namespace| namespace.field("name").is_none());
    visit.record_modifier(name, FactKind::Static, is_static && is_member);
    visit.record_modifier(name, FactKind::FileLocal, is_anonymous || (is_static && !is_member));
    visit.record_modifier(name, FactKind::Abstract, visit.field("default_value").is_some());
}

fn parameter_types(visit: &Visit, list: Node) -> Vec<Value> {
    let declared = |parameter: Node| {
        Declarator::of(parameter.field("declarator")).applied_to(parameter.field("type"))
    };
    let types = list.all_children().filter_map(|parameter| match parameter.kind() {
        "parameter_declaration" if visit.text(parameter) != "void" => Some(declared(parameter)),
        "optional_parameter_declaration" => Some(declared(parameter).apply(Operator::Optional)),
        "variadic_parameter_declaration" | "..." => Some(Value::unknown_rest()),
        _ => None,
    });
    types.collect()
}

fn function_definition(visit: &mut Visit) {
    let declarator = Declarator::of(visit.field("declarator"));
    let Some(name) = declarator.name else { return };
    record_signature(visit, &declarator);
    let inside = Span::from(name.end_byte()..visit.node().end_byte());
    visit.add_scope(inside, ScopeKind::Open);
    if let Some(scope) = declarator.scope {
        visit.record_fact(FactKind::Owner, name, scope);
    }
    if let Some(class) = declarator.scope.map(Span::from).or_else(|| test_fixture(visit)) {
        let this = visit.bind_this(inside, class, "__super");
        visit.add_member_scope(inside, this);
    }
}

/// Returns the `Fixture` of a test such as `TEST_F(Fixture, Name)`, whose body is a method of a
/// subclass of it.
fn test_fixture(visit: &mut Visit) -> Option<Span> {
    let node = visit.node();
    let (head, arguments) = visit.text(node).split_once('(')?;
    let length = arguments.bytes().take_while(|&byte| is_word_byte(byte)).count();
    let start = node.start_byte() + head.len() + 1;
    let is_test_macro = head.contains("TEST") && !head.contains(char::is_lowercase);
    if !is_test_macro || length == 0 {
        return None;
    }
    let fixture = Span::from(start..start + length);
    visit.set_lookup(fixture, Lookup::SkipVariables);
    Some(fixture)
}
