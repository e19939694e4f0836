//! Finds the calls, includes and qualified names in C++, and the types of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use super::declarator::{Declarator, pointer_to};
use super::variables::is_misparsed_argument;
use crate::languages::c;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("comment", c::uses::include),
    UseRule::custom("using_declaration", using),
    UseRule::custom("call_expression", call),
    UseRule::custom("new_expression", creation),
    UseRule::custom("compound_literal_expression", |visit| {
        if let Some(class) = visit.field("type") {
            visit.record_call(class);
        }
    }),
    UseRule::custom("field_expression", field),
    UseRule::custom("field_identifier", field_name),
    UseRule::custom("qualified_identifier", qualified),
    UseRule::custom("type_identifier", |visit| {
        if !is_misparsed_argument(visit, 1) {
            visit.set_lookup(visit.node(), Lookup::SkipVariables);
        }
    }),
    UseRule::identifier("namespace_identifier", Lookup::SkipVariables),
    UseRule::identifier("statement_identifier", Lookup::NotAUse),
    UseRule::custom("template_function", generic),
    UseRule::custom("template_method", generic),
    UseRule::custom("template_type", generic),
    UseRule::custom("type_descriptor", |visit| {
        visit.evaluates_to(
            Declarator::of(visit.field("declarator")).applied_to(visit.field("type")),
        );
    }),
    UseRule::custom("primitive_type", |visit| {
        visit.evaluates_to(Value::Primitive(visit.node().into()))
    }),
    UseRule::custom("sized_type_specifier", |visit| {
        visit.evaluates_to(Value::Primitive(visit.node().into()))
    }),
    UseRule::wrapper("struct_specifier", Field("name")),
    UseRule::wrapper("class_specifier", Field("name")),
    UseRule::wrapper("enum_specifier", Field("name")),
    UseRule::wrapper("dependent_name", Last),
    UseRule::wrapper("dependent_type", Last),
    UseRule::wrapper("decltype", First),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("assignment_expression", Field("left")),
    UseRule::wrapper("update_expression", Field("argument")),
    UseRule::skip("auto"),
    UseRule::custom("this", |visit| {
        visit.skip_uses();
        visit.evaluates_to(Value::instance(pointer_to(visit.implicit("this"))));
    }),
    UseRule::custom("pointer_expression", pointer),
    UseRule::unary("subscript_expression", Operator::Index, Field("argument")),
    UseRule::unary("cast_expression", Operator::Instance, Field("type")),
    UseRule::custom("binary_expression", |visit| visit.record_binary_expression()),
    UseRule::custom("conditional_expression", |visit| visit.record_conditional()),
    UseRule::custom("number_literal", |visit| visit.record_number()),
    UseRule::custom("string_literal", string),
    UseRule::custom("concatenated_string", string),
    UseRule::literal("char_literal", "char"),
    UseRule::literal("true", "bool"),
    UseRule::literal("false", "bool"),
    UseRule::literal("null", "null"),
];

/// Handles the name of a field. In a constructor's initialiser list, a capitalised name is taken to
/// be a base class, whose constructor is called.
fn field_name(visit: &mut Visit) {
    let node = visit.node();
    if visit.ancestor_kind(1) != "field_initializer" {
        return visit.set_lookup(node, Lookup::MemberOf(Span::UNKNOWN));
    }
    let is_class = visit.text(node).starts_with(char::is_uppercase);
    visit.record_use(node, if is_class { UseRole::Call } else { UseRole::Other }, Lookup::Free);
}

/// Handles `&operand` and `*operand`.
fn pointer(visit: &mut Visit) {
    let operand = Value::from(visit.field("argument"));
    if visit.text(visit.node()).starts_with('&') {
        visit.evaluates_to(Value::instance(pointer_to(operand)));
    } else {
        visit.evaluates_to(operand.apply(Operator::Deref));
    }
}

fn string(visit: &mut Visit) {
    visit.evaluates_to(Value::instance(pointer_to(Value::Builtin("char"))));
}

pub(super) fn arguments(list: Option<Node>) -> Vec<Value> {
    let argument = |argument: Node| {
        Value::from(argument)
            .apply_if(argument.kind() == "parameter_pack_expansion", Operator::Spread)
    };
    list.into_iter().flat_map(NodeExt::child_nodes).map(argument).collect()
}

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    let is_cast = callee.field("name").is_some_and(|name| {
        matches!(
            visit.text(name),
            "static_cast" | "dynamic_cast" | "reinterpret_cast" | "const_cast"
        )
    });
    let list = visit.field("arguments");
    if is_cast {
        visit.evaluates_to(Value::instance(callee.items("arguments").pop()));
    } else if list.is_some_and(|list| list.has_error()) {
        visit.record_call(callee);
    } else {
        visit.record_call_with(callee, arguments(list));
    }
}

fn creation(visit: &mut Visit) {
    let Some(class) = visit.field("type") else { return };
    visit.evaluates_to(Value::instance(pointer_to(class.into())));
    visit.record_call_with(class, arguments(visit.field("arguments")));
}

fn generic(visit: &mut Visit) {
    let arguments = visit.node().items("arguments");
    visit.evaluates_to(Value::from(visit.field("name")).with_arguments(arguments));
}

/// Returns the identifier in a name that may have template arguments.
fn identifier(name: Node<'_>) -> Node<'_> {
    let name = name.first_child().filter(|_| name.kind() == "dependent_name").unwrap_or(name);
    name.field("name").filter(|_| name.kind().starts_with("template")).unwrap_or(name)
}

fn field(visit: &mut Visit) {
    let Some((owner, member)) = visit.field("argument").zip(visit.field("field")) else { return };
    visit.evaluates_to(member);
    let name = identifier(member);
    if name.child_count() == 0 {
        let lookup = if visit.node().child_of_kind("->").is_some() {
            Lookup::ThroughPointer(owner.into())
        } else {
            Lookup::MemberOf(owner.into())
        };
        visit.set_lookup(name, lookup);
    }
}

/// Handles a qualified name. The grammar nests `a::b::c` to the right, so each node qualifies the
/// first name of the node inside it.
fn qualified(visit: &mut Visit) {
    let Some(rest) = visit.node().fields("name").pop() else { return };
    visit.evaluates_to(rest);
    let next = identifier(rest.field("scope").unwrap_or(rest));
    if next.child_count() == 0 {
        let lookup =
            visit.field("scope").map_or(Lookup::Global, |scope| Lookup::QualifiedBy(scope.into()));
        visit.set_lookup(next, lookup);
    }
}

/// Records `using namespace a` and `using a::name`. Both are taken to hold for the whole file.
fn using(visit: &mut Visit) {
    let Some(path) = visit.node().first_child() else { return };
    let path = visit.text(path).trim_start_matches("::");
    let is_in_class = visit.ancestor_kind(1) == "field_declaration_list";
    if visit.node().child_of_kind("namespace").is_some() {
        visit.record_import(&format!("::{path}")).wildcard();
    } else if !is_in_class && let Some((module, name)) = path.rsplit_once("::") {
        visit.record_import(&format!("::{module}")).name(name);
    }
}
