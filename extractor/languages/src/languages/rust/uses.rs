//! Finds the calls and paths in Rust, and the types of its expressions. References are ignored,
//! because a method call dereferences them.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use super::items::parameter_types;
use super::{imports, macro_tokens};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("use_declaration", imports::use_declaration),
    UseRule::custom("extern_crate_declaration", imports::extern_crate),
    UseRule::custom("call_expression", call),
    UseRule::call("struct_expression", Field("name")),
    UseRule::custom("macro_invocation", macro_call),
    UseRule::custom("token_tree", macro_tokens::tokens),
    UseRule::custom("token_repetition", macro_tokens::tokens),
    UseRule::identifier("metavariable", Lookup::NotAUse),
    UseRule::skip("lifetime"),
    UseRule::skip("label"),
    UseRule::skip("visibility_modifier"),
    UseRule::custom("field_expression", field),
    UseRule::custom("scoped_identifier", path),
    UseRule::custom("scoped_type_identifier", path),
    UseRule::identifier("field_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::custom("shorthand_field_initializer", |visit| field_of_struct(visit, visit.node())),
    UseRule::custom("field_initializer", |visit| {
        if let Some(name) = visit.field("field") {
            field_of_struct(visit, name);
        }
    }),
    UseRule::custom("generic_type", |visit| generic(visit, "type")),
    UseRule::custom("generic_type_with_turbofish", |visit| generic(visit, "type")),
    UseRule::custom("generic_function", |visit| generic(visit, "function")),
    UseRule::custom("type_binding", |visit| {
        if let Some(name) = visit.field("name") {
            visit.set_lookup(name, Lookup::MemberOf(Span::UNKNOWN));
            visit.evaluates_to(Value::from(visit.field("type")).named(name));
        }
    }),
    UseRule::custom("primitive_type", |visit| {
        visit.evaluates_to(Value::Primitive(visit.node().into()))
    }),
    UseRule::custom("array_type", |visit| {
        visit.evaluates_to(Value::builtin_of("array", visit.field("element")))
    }),
    UseRule::custom("tuple_type", |visit| {
        visit.evaluates_to(Value::builtin_of("tuple", visit.node().child_nodes()))
    }),
    UseRule::custom("bounded_type", |visit| {
        visit.evaluates_to(Value::intersection(bounds(visit.node())))
    }),
    UseRule::custom("function_type", |visit| {
        visit.evaluates_to(Value::function(
            parameter_types(visit.node()),
            visit.field("return_type"),
        ));
    }),
    UseRule::custom("qualified_type", |visit| {
        visit.evaluates_to(Value::intersection([visit.field("type"), visit.field("alias")]));
    }),
    UseRule::wrapper("reference_type", Field("type")),
    UseRule::wrapper("dynamic_type", Field("trait")),
    UseRule::wrapper("abstract_type", Field("trait")),
    UseRule::wrapper("higher_ranked_trait_bound", Field("type")),
    UseRule::wrapper("bracketed_type", First),
    UseRule::wrapper("reference_expression", Field("value")),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("unsafe_block", First),
    UseRule::wrapper("else_clause", First),
    UseRule::wrapper("block", Last),
    UseRule::custom("expression_statement", |visit| {
        if visit.node().child_of_kind(";").is_none() {
            visit.evaluates_to(visit.node().first_child());
        }
    }),
    UseRule::custom("if_expression", |visit| {
        let blocks = [visit.field("consequence"), visit.field("alternative")];
        branches(visit, blocks.into_iter().flatten());
    }),
    UseRule::custom("match_expression", |visit| {
        branches(visit, visit.node().items("body").into_iter().filter_map(|arm| arm.field("value")))
    }),
    UseRule::unary("try_expression", Operator::Unwrap, First),
    UseRule::unary("await_expression", Operator::Await, First),
    UseRule::custom("unary_expression", |visit| {
        // A type may define `-` and `!` to yield any other.
        let is_dereference = visit.node().child_of_kind("*").is_some();
        let keeps_type = |operand: &Node| is_dereference || operand.kind().ends_with("_literal");
        visit.evaluates_to(visit.node().first_child().filter(keeps_type));
    }),
    UseRule::custom("index_expression", index),
    UseRule::unary("type_cast_expression", Operator::Instance, Field("type")),
    UseRule::custom("tuple_expression", |visit| {
        visit.evaluates_to(Value::builtin_instance("tuple", visit.node().child_nodes()));
    }),
    UseRule::custom("array_expression", |visit| {
        visit.evaluates_to(Value::builtin_instance("array", visit.node().first_child()));
    }),
    UseRule::custom("range_expression", |visit| {
        visit.evaluates_to(Value::builtin_instance("Iterator", [Value::Builtin("integer")]));
    }),
    UseRule::literal("string_literal", "str"),
    UseRule::literal("raw_string_literal", "str"),
    UseRule::literal("boolean_literal", "bool"),
    UseRule::literal("char_literal", "char"),
    UseRule::custom("integer_literal", |visit| number(visit, "integer")),
    UseRule::custom("float_literal", |visit| number(visit, "f64")),
];

/// Returns the traits in a list of bounds.
pub(super) fn bounds(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.child_nodes()
        .filter(|bound| !matches!(bound.kind(), "lifetime" | "removed_trait_bound" | "use_bounds"))
}

/// Records the value of an `if` or a `match`. All its branches have one type, except for those that
/// do not finish.
fn branches<'a>(visit: &mut Visit<'a>, mut branches: impl Iterator<Item = Node<'a>>) {
    let typed_branch = branches.find(|branch| shows_type(visit, *branch));
    visit.evaluates_to(typed_branch);
}

/// Returns whether a branch ends in an expression from which its type can be told.
fn shows_type(visit: &Visit, branch: Node) -> bool {
    let last = if branch.kind() == "block" { branch.child_nodes().last() } else { Some(branch) };
    let Some(last) = last else { return false };
    let may_diverge = matches!(
        last.kind(),
        "return_expression" | "break_expression" | "continue_expression" | "macro_invocation"
    );
    let is_statement = visit.text(last).ends_with(';');
    !may_diverge && !is_statement && visit.text(last) != "None"
}

/// Records the type of a number, which is `default` unless it has a suffix such as `u8`.
fn number(visit: &mut Visit, default: &'static str) {
    let node = visit.node();
    let text = visit.text(node);
    let letters: &[char] = if text.starts_with("0x") { &['i', 'u'] } else { &['f', 'i', 'u'] };
    let suffix = text.find(letters).map(|at| Span::from(node.start_byte() + at..node.end_byte()));
    visit.evaluates_to(Value::instance(suffix.map_or(Value::Builtin(default), Value::Primitive)));
}

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    // These methods have a known result, whatever their receiver is.
    let method = callee.field("function").unwrap_or(callee).field("field");
    match (method.map_or("", |method| visit.text(method)), callee.items("type_arguments").pop()) {
        ("to_string", _) => visit.evaluates_to(Value::literal("String")),
        ("collect", Some(collection)) => visit.evaluates_to(Value::instance(collection)),
        _ => {}
    }
    // The type that `Default::default()` creates is the one that its context expects.
    if matches!(visit.text(callee), "Default::default" | "From::from")
        && let Some((separator, name)) = callee.child_of_kind("::").zip(callee.field("name"))
    {
        // The `::` stands in for the qualifier, because the trait already has a value of its own.
        visit.set_value(separator, expected_type(visit));
        visit.set_lookup(name, Lookup::QualifiedBy(separator.into()));
    }
    let arguments = visit.node().items("arguments").into_iter();
    let arguments = arguments.filter(|argument| argument.kind() != "attribute_item");
    visit.record_call_with(callee, arguments);
}

/// Returns the type that the context expects of the current expression.
fn expected_type(visit: &Visit) -> Value {
    let level = if visit.ancestor_kind(1) == "reference_expression" { 2 } else { 1 };
    let Some(context) = visit.ancestor(level) else { return Value::Unknown };
    let outer = |levels: usize, field: &str| {
        Value::from(visit.ancestor(level + levels).and_then(|outer| outer.field(field)))
    };
    match context.kind() {
        "arguments" => Value::Expected(visit.ancestor(level - 1).unwrap_or(visit.node()).into()),
        "let_declaration" => context.field("type").into(),
        "assignment_expression" => Value::instance(context.field("left")),
        "field_initializer" => Value::instance(context.field("field")),
        "base_field_initializer" => outer(2, "name"),
        "block" => outer(1, "return_type"),
        _ => Value::Unknown,
    }
}

fn field(visit: &mut Visit) {
    let Some((owner, name)) = visit.field("value").zip(visit.field("field")) else { return };
    match visit.text(name).parse() {
        Ok(position) => visit.evaluates_to(Value::from(owner).item(position)),
        Err(_) => visit.record_member(owner, name),
    }
}

fn index(visit: &mut Visit) {
    let is_slice = visit.node().child_of_kind("range_expression").is_some();
    let indexed = Value::from(visit.node().first_child());
    visit.evaluates_to(indexed.apply_if(!is_slice, Operator::Index));
}

fn generic(visit: &mut Visit, base: &str) {
    let arguments = visit.node().items("type_arguments").into_iter();
    let arguments = arguments.filter(|argument| argument.kind() != "lifetime");
    visit.evaluates_to(Value::from(visit.field(base)).with_arguments(arguments));
}

fn path(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.evaluates_to(name);
    let Some(qualifier) = visit.field("path") else { return visit.set_lookup(name, Lookup::Free) };
    if qualifier.named_child_count() == 0 {
        // Variables cannot shadow the first name of a path.
        let is_module = visit.text(qualifier) == "self";
        visit.set_lookup(qualifier, if is_module { Lookup::Free } else { Lookup::SkipVariables });
    }
    visit.set_lookup(name, Lookup::QualifiedBy(qualifier.into()));
}

/// Records `name` as a member of the struct in the enclosing struct literal.
fn field_of_struct(visit: &mut Visit, name: Node) {
    let owner = visit.ancestor(2).and_then(|literal| literal.field("name"));
    visit.set_lookup(name, Lookup::member_of(owner));
}

fn macro_call(visit: &mut Visit) {
    let Some(name) = visit.field("macro") else { return };
    visit.set_role(name, UseRole::Call);
    if name.kind() == "identifier" {
        visit.set_lookup(name, Lookup::Free);
    }
    match visit.text(name) {
        "format" => visit.evaluates_to(Value::literal("String")),
        "vec" => visit.evaluates_to(Value::literal("Vec")),
        _ => {}
    }
}
