//! Finds the calls and imports in Java, and the types of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("package_declaration", package),
    UseRule::custom("import_declaration", import),
    UseRule::custom("method_invocation", invocation),
    UseRule::custom("object_creation_expression", creation),
    UseRule::custom("explicit_constructor_invocation", constructor_invocation),
    UseRule::custom("method_reference", method_reference),
    UseRule::custom("field_access", field_access),
    UseRule::member("scoped_identifier", Field("scope"), Field("name")),
    UseRule::member("scoped_type_identifier", First, Last),
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::primitive("integral_type"),
    UseRule::primitive("floating_point_type"),
    UseRule::primitive("boolean_type"),
    UseRule::primitive("void_type"),
    UseRule::wrapper("annotated_type", Last),
    UseRule::wrapper("wildcard", Last),
    UseRule::custom("catch_type", |visit| {
        visit.evaluates_to(Value::either(visit.node().child_nodes()))
    }),
    UseRule::custom("generic_type", |visit| {
        let arguments = visit.node().items_in("type_arguments");
        visit.evaluates_to(Value::from(visit.node().first_child()).with_arguments(arguments));
    }),
    UseRule::custom("array_type", |visit| {
        visit.evaluates_to(with_dimensions(visit.field("element"), visit.node()))
    }),
    UseRule::custom("array_creation_expression", |visit| {
        visit.evaluates_to(Value::instance(with_dimensions(visit.field("type"), visit.node())));
    }),
    UseRule::unary("array_access", Operator::Index, Field("array")),
    UseRule::unary("cast_expression", Operator::Instance, Field("type")),
    UseRule::custom("class_literal", |visit| {
        visit.evaluates_to(Value::builtin_instance("type", visit.node().first_child()));
    }),
    UseRule::custom("binary_expression", |visit| visit.record_binary_expression()),
    UseRule::custom("ternary_expression", |visit| visit.record_conditional()),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("assignment_expression", Field("left")),
    UseRule::custom("unary_expression", |visit| visit.record_unary_expression()),
    UseRule::custom("enum_constant", |visit| {
        let class = visit.ancestor(2).and_then(|class| class.field("name"));
        visit.record_implicit_call(class, visit.node().items("arguments"));
    }),
    UseRule::wrapper("update_expression", First),
    UseRule::custom("decimal_integer_literal", |visit| visit.record_number()),
    UseRule::custom("hex_integer_literal", |visit| visit.record_number()),
    UseRule::custom("decimal_floating_point_literal", |visit| visit.record_number()),
    UseRule::literal("string_literal", "string"),
    UseRule::literal("character_literal", "char"),
    UseRule::literal("null_literal", "null"),
    UseRule::literal("true", "bool"),
    UseRule::literal("false", "bool"),
    UseRule::literal("instanceof_expression", "bool"),
];

/// Wraps a type in one array for each pair of brackets in the `dimensions` of `node`.
pub(super) fn with_dimensions(element: impl Into<Value>, node: Node) -> Value {
    const MAX_DIMENSIONS: usize = 8;
    let tokens = node.fields("dimensions").into_iter().flat_map(NodeExt::all_children);
    let brackets = tokens.filter(|token| token.kind() == "[").take(MAX_DIMENSIONS);
    brackets.fold(element.into(), |element, _| Value::builtin_of("array", [element]))
}

/// Records a method call. A method without a receiver is not looked up in the file's scopes,
/// because no variable can shadow it and it may be inherited.
fn invocation(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let receiver = visit.field("object");
    let lookup = receiver.map_or(Lookup::Free, |receiver| Lookup::MemberOf(receiver.into()));
    visit.set_lookup(name, lookup);
    visit.record_call_with(name, visit.node().items("arguments"));
}

fn creation(visit: &mut Visit) {
    let Some(class) = visit.field("type") else { return };
    if visit.node().child_of_kind("class_body").is_some() {
        // The object belongs to an anonymous subclass.
        visit.evaluates_to(Value::instance(class));
    }
    visit.record_construction(class, visit.node().items("arguments"));
}

/// Records `this(…)` and `super(…)` as calls of the class that they construct.
fn constructor_invocation(visit: &mut Visit) {
    let Some(class) =
        visit.nearest_ancestor(&["class_declaration", "enum_declaration", "record_declaration"])
    else {
        return;
    };
    let is_super = visit.field("constructor").is_some_and(|keyword| keyword.kind() == "super");
    let callee = if is_super {
        class.field("superclass").and_then(NodeExt::first_child)
    } else {
        class.field("name")
    };
    visit.record_implicit_call(callee, visit.node().items("arguments"));
}

/// Records `Owner::method` as a call with unknown arguments.
fn method_reference(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    match (parts.next(), parts.last()) {
        (Some(owner), Some(name)) => {
            visit.record_use(name, UseRole::Other, Lookup::MemberOf(owner.into()));
            // The call has its own span, because the node's value is a function.
            let call = Span::from(owner.end_byte()..name.end_byte());
            visit.record_call_at(call, name.into(), None);
            visit.evaluates_to(Value::function([Value::unknown_rest()], Value::ResultOf(call)));
        }
        (Some(constructed), None) => visit.set_role(constructed, UseRole::Call),
        _ => {}
    }
}

fn field_access(visit: &mut Visit) {
    let Some((object, field)) = visit.field("object").zip(visit.field("field")) else { return };
    if field.kind() == "this" {
        visit.evaluates_to(Value::from(object).apply(Operator::This));
    } else {
        visit.record_member(object, field);
    }
}

fn dotted_name<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    visit.node().child_nodes().find(|child| child.kind().ends_with("identifier"))
}

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = dotted_name(visit) {
        visit.record_named_fact(FactKind::Package, visit.text(name), Value::Unknown);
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
