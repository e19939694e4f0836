//! Finds the calls and `using` directives in C#, and the types of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{Operator, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("using_directive", using),
    UseRule::custom("invocation_expression", invocation),
    UseRule::custom("object_creation_expression", |visit| {
        if let Some(class) = visit.field("type") {
            let arguments = arguments(visit);
            visit.record_construction(class, arguments);
        }
    }),
    UseRule::custom("implicit_object_creation_expression", target_typed_new),
    UseRule::custom("constructor_initializer", constructor_initializer),
    UseRule::call("attribute", Field("name")),
    UseRule::custom("member_access_expression", |visit| member(visit, visit.field("expression"))),
    UseRule::custom("qualified_name", |visit| member(visit, visit.field("qualifier"))),
    UseRule::custom("member_binding_expression", |visit| {
        member(visit, conditional_receiver(visit))
    }),
    UseRule::custom("assignment_expression", assignment),
    UseRule::custom("generic_name", |visit| {
        let arguments = visit.node().items_in("type_argument_list");
        visit.evaluates_to(Value::from(visit.node().first_child()).with_arguments(arguments));
    }),
    UseRule::primitive("predefined_type"),
    UseRule::skip("implicit_type"),
    UseRule::skip("interpolation_start"),
    UseRule::custom("array_type", |visit| {
        visit.evaluates_to(Value::builtin_of("array", visit.field("type")))
    }),
    UseRule::custom("tuple_type", |visit| {
        visit.evaluates_to(Value::builtin_of(
            "tuple",
            visit.node().child_nodes().map(|item| item.field("type")),
        ));
    }),
    UseRule::wrapper("nullable_type", Field("type")),
    UseRule::wrapper("ref_type", Field("type")),
    UseRule::wrapper("scoped_type", Field("type")),
    UseRule::wrapper("alias_qualified_name", Field("name")),
    UseRule::wrapper("primary_constructor_base_type", First),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("postfix_unary_expression", First),
    UseRule::custom("prefix_unary_expression", |visit| visit.record_unary_expression()),
    UseRule::wrapper("with_expression", First),
    UseRule::wrapper("conditional_access_expression", Last),
    UseRule::unary("cast_expression", Operator::Instance, Field("type")),
    UseRule::unary("as_expression", Operator::Instance, Field("right")),
    UseRule::unary("default_expression", Operator::Instance, Field("type")),
    UseRule::unary("array_creation_expression", Operator::Instance, Field("type")),
    UseRule::custom("implicit_array_creation_expression", |visit| {
        let first = visit.node().first_child().and_then(NodeExt::first_child);
        visit.evaluates_to(Value::builtin_instance("array", [first]));
    }),
    UseRule::custom("tuple_expression", |visit| {
        let items = visit.node().child_nodes().map(|item| item.child_nodes().last());
        visit.evaluates_to(Value::builtin_instance("tuple", items));
    }),
    UseRule::unary("element_access_expression", Operator::Index, Field("expression")),
    UseRule::unary("await_expression", Operator::Await, First),
    UseRule::custom("binary_expression", |visit| visit.record_binary_expression()),
    UseRule::custom("conditional_expression", |visit| visit.record_conditional()),
    UseRule::custom("integer_literal", |visit| visit.record_number()),
    UseRule::custom("real_literal", |visit| visit.record_number()),
    UseRule::literal("string_literal", "string"),
    UseRule::literal("verbatim_string_literal", "string"),
    UseRule::literal("raw_string_literal", "string"),
    UseRule::literal("interpolated_string_expression", "string"),
    UseRule::literal("character_literal", "char"),
    UseRule::literal("boolean_literal", "bool"),
    UseRule::literal("is_pattern_expression", "bool"),
    UseRule::literal("null_literal", "null"),
    UseRule::literal("throw_expression", "null"),
    UseRule::literal("typeof_expression", "Type"),
];

/// Returns the span of an operand. The keywords `this` and `base` are not named nodes, so no other
/// rule gives them their values.
fn operand(visit: &mut Visit, node: Node) -> Span {
    let keyword = ["this", "base"].into_iter().find(|keyword| node.kind() == *keyword);
    if let Some(keyword) = keyword {
        visit.set_value(node, visit.implicit(keyword));
    }
    node.into()
}

fn arguments(visit: &mut Visit) -> Vec<Value> {
    let arguments = visit.node().items_in("argument_list");
    let argument = |argument: Node| {
        let value = Value::from(argument.all_children().last().map(|value| operand(visit, value)));
        let Some(name) = argument.field("name") else { return value };
        visit.set_lookup(name, Lookup::NotAUse);
        value.named(name)
    };
    arguments.into_iter().map(argument).collect()
}

fn invocation(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    if visit.text(callee) == "nameof" {
        return visit.evaluates_to(Value::literal("string"));
    }
    let arguments = arguments(visit);
    visit.record_call_with(callee, arguments);
}

fn member(visit: &mut Visit, receiver: Option<Node>) {
    let Some(name) = visit.field("name") else { return };
    let receiver = receiver.map_or(Span::UNKNOWN, |receiver| operand(visit, receiver));
    visit.set_lookup(name.child_of_kind("identifier").unwrap_or(name), Lookup::MemberOf(receiver));
    visit.evaluates_to(name);
}

/// Returns the `receiver` of the `.name` in `receiver?.name`.
fn conditional_receiver<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    /// The limit keeps a long chain of calls from taking quadratic time.
    const MAX_LEVELS: usize = 31;
    let ancestors = (1..=MAX_LEVELS).map_while(|levels| visit.ancestor(levels));
    let accesses = ancestors.filter(|ancestor| ancestor.kind() == "conditional_access_expression");
    let mut receivers = accesses.filter_map(|access| access.field("condition"));
    receivers.find(|receiver| receiver.end_byte() <= visit.node().start_byte())
}

/// Handles an assignment. In an object initialiser, its target is a member of the new object.
fn assignment(visit: &mut Visit) {
    let Some((target, value)) = visit.field("left").zip(visit.field("right")) else { return };
    visit.evaluates_to(target);
    visit.set_expected(value, target);
    if visit.ancestor_kind(1) == "initializer_expression" && target.kind() == "identifier" {
        let creation = visit.ancestor(2);
        visit.set_lookup(target, Lookup::member_of(creation));
    }
}

/// Records that `Cart cart = new()` calls the constructor of the declared type.
fn target_typed_new(visit: &mut Visit) {
    let declaration = match visit.ancestor_kind(1) {
        "variable_declarator" | "arrow_expression_clause" => visit.ancestor(2),
        "property_declaration" => visit.parent(),
        "return_statement" => visit.nearest_ancestor(&[
            "method_declaration",
            "lambda_expression",
            "local_function_statement",
            "property_declaration",
        ]),
        _ => None,
    };
    let declared = declaration
        .and_then(|declaration| declaration.field("type").or(declaration.field("returns")));
    let arguments = arguments(visit);
    visit.record_implicit_call(declared, arguments);
}

/// Records `: this(…)` and `: base(…)` as calls of the class that they construct.
fn constructor_initializer(visit: &mut Visit) {
    let Some(class) =
        visit.nearest_ancestor(&["class_declaration", "struct_declaration", "record_declaration"])
    else {
        return;
    };
    let is_base = visit.node().child_of_kind("base").is_some();
    let callee = if is_base {
        class.child_of_kind("base_list").and_then(NodeExt::first_child)
    } else {
        class.field("name")
    };
    let arguments = arguments(visit);
    visit.record_implicit_call(callee, arguments);
}

/// Records a `using` directive. A global one counts as a re-export, and as a use of the word
/// `global`, by which the resolver finds its file.
fn using(visit: &mut Visit) {
    let node = visit.node();
    let Some(path) = node.child_nodes().last() else { return };
    visit.skip_uses();
    let global = node.child_of_kind("global");
    if let Some(keyword) = global {
        visit.record_use(keyword, UseRole::Other, Lookup::Free);
    }
    let names_class = node.child_of_kind("static").or(visit.field("name")).is_some();
    if let Some(class) = path.field("name").filter(|_| names_class) {
        visit.record_use(class, UseRole::Import, Lookup::MemberOf(Span::UNKNOWN));
    }
    let path =
        visit.text(path).trim_start_matches("global::").split('<').next().unwrap_or_default();
    let alias = visit.field("name").map(|alias| visit.text(alias));
    let mut import = match alias {
        Some(_) => {
            let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
            visit.record_import(module).name(name)
        }
        None => visit.record_import(path).wildcard(),
    };
    if global.is_some() {
        import = import.reexported();
    }
    // The alias comes last, because it binds the name even if the import is a re-export.
    if let Some(alias) = alias {
        import.alias(alias);
    }
}
