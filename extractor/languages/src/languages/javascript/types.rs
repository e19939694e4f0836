//! Describes TypeScript's types, and records the declarations that only TypeScript has.

use tree_sitter::Node;
use xerj_proto::uses::FactKind;

use super::declarations::{bind_type_parameters, class, function};
use super::uses::with_type_arguments;
use super::variables::property;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field, First, Last};
use crate::uses::{Lookup, ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::member("nested_type_identifier", Field("module"), Field("name")),
    UseRule::member("nested_identifier", Field("object"), Field("property")),
    UseRule::custom("extends_clause", |visit| {
        if let Some(base) = visit.field("value") {
            let base = with_type_arguments(visit, base);
            visit.record_supertype(base);
        }
    }),
    UseRule::supertypes("implements_clause", All),
    UseRule::supertypes("extends_type_clause", Field("type")),
    UseRule::wrapper("type_annotation", First),
    UseRule::wrapper("parenthesized_type", First),
    UseRule::wrapper("readonly_type", First),
    UseRule::wrapper("optional_type", First),
    UseRule::wrapper("flow_maybe_type", First),
    UseRule::wrapper("literal_type", First),
    UseRule::wrapper("type_query", First),
    UseRule::wrapper("constraint", Last),
    UseRule::wrapper("non_null_expression", First),
    UseRule::wrapper("satisfies_expression", First),
    UseRule::wrapper("instantiation_expression", First),
    UseRule::custom("as_expression", |visit| {
        let mut parts = visit.node().child_nodes();
        let value = parts.next();
        visit.evaluates_to(Value::declared_or(parts.next(), value));
    }),
    UseRule::custom("predefined_type", |visit| match visit.text(visit.node()) {
        "any" | "unknown" | "object" => {}
        "void" | "never" => visit.evaluates_to(Value::Builtin("null")),
        _ => visit.evaluates_to(Value::Primitive(visit.node().into())),
    }),
    UseRule::custom("generic_type", |visit| {
        let arguments = visit.node().items("type_arguments");
        visit.evaluates_to(Value::from(visit.field("name")).with_arguments(arguments));
    }),
    UseRule::custom("union_type", |visit| {
        visit.evaluates_to(Value::either(visit.node().child_nodes()))
    }),
    UseRule::custom("intersection_type", |visit| {
        visit.evaluates_to(Value::intersection(visit.node().child_nodes()))
    }),
    UseRule::custom("array_type", |visit| {
        visit.evaluates_to(Value::builtin_of("array", visit.node().first_child()))
    }),
    UseRule::custom("tuple_type", |visit| {
        let items = visit.node().child_nodes().map(|item| item.field("type").unwrap_or(item));
        visit.evaluates_to(Value::builtin_of("tuple", items));
    }),
    UseRule::custom("lookup_type", lookup),
    UseRule::custom("object_type", object_type),
    UseRule::custom("this_type", |visit| {
        visit.evaluates_to(Value::SelfType(Box::new(visit.implicit("this"))))
    }),
    UseRule::identifier("this_type", Lookup::NotAUse),
    UseRule::custom("abstract_class_declaration", class),
    UseRule::custom("interface_declaration", class),
    UseRule::custom("type_alias_declaration", alias),
    UseRule::custom("function_signature", function),
    UseRule::custom("method_signature", function),
    UseRule::custom("abstract_method_signature", function),
    UseRule::custom("function_type", function),
    UseRule::custom("call_signature", function),
    UseRule::custom("public_field_definition", |visit| property(visit, "name")),
    UseRule::custom("property_signature", |visit| property(visit, "name")),
    UseRule::bind("enum_declaration", Field("name")),
    UseRule::bind("internal_module", Field("name")),
];

/// The rule for `<Type>value`, which a file with JSX cannot have.
pub(in crate::languages) const CAST_RULES: &[UseRule] =
    &[UseRule::custom("type_assertion", |visit| {
        let asserted = visit.node().first_child().and_then(NodeExt::first_child);
        visit.evaluates_to(Value::instance(asserted));
    })];

/// Handles `Type["member"]`.
fn lookup(visit: &mut Visit) {
    let &[owner, key] = &visit.node().child_nodes().collect::<Vec<_>>()[..] else { return };
    if let Some(name) = key.first_child().and_then(|string| string.child_of_kind("string_fragment"))
    {
        visit.evaluates_to(Value::instance(Value::instance(owner).member(name)));
    }
}

/// Describes an object type by its members. Those of a named type are definitions.
fn object_type(visit: &mut Visit) {
    /// The limit keeps a long union from taking quadratic time.
    const MAX_LEVELS: usize = 8;
    let mut owners = (1..=MAX_LEVELS).map(|levels| visit.ancestor_kind(levels));
    let owner = owners
        .find(|kind| !matches!(*kind, "intersection_type" | "union_type" | "parenthesized_type"));
    let is_named = owner == Some("type_alias_declaration");
    let member = |member: Node| {
        let name = member.field("name").filter(|_| member.kind() != "index_signature")?;
        let value = if is_named {
            name.into()
        } else {
            Value::instance(member.field("type").unwrap_or(member))
        };
        Some(value.named(name))
    };
    visit.evaluates_to(Value::record(visit.node().child_nodes().filter_map(member)));
}

fn alias(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.bind(name);
    visit.add_scope(name.end_byte()..visit.node().end_byte(), ScopeKind::Open);
    bind_type_parameters(visit, Some(name), name.end_byte());
    visit.record_fact(FactKind::Type, name, visit.field("value"));
}
