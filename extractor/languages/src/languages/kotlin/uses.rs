//! Finds the calls and imports in Kotlin, and the types of its expressions.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, UseRole};

use super::{child_after, children_of_kind, declared_type, name_span};
use crate::languages::text_names::quoted_identifier;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{First, Last};
use crate::uses::{Lookup, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("package_header", package),
    UseRule::custom("file_annotation", jvm_name),
    UseRule::custom("import_header", import),
    UseRule::custom("call_expression", call),
    UseRule::custom("constructor_invocation", constructor_invocation),
    UseRule::custom("constructor_delegation_call", constructor_delegation),
    UseRule::custom("infix_expression", infix),
    UseRule::custom("navigation_expression", navigation),
    UseRule::custom("directly_assignable_expression", assigned_member),
    UseRule::custom("callable_reference", callable_reference),
    UseRule::custom("simple_identifier", quoted_identifier),
    UseRule::skip("binding_pattern_kind"),
    UseRule::skip("interpolation_identifier_start"),
    UseRule::skip("label"),
    UseRule::custom("user_type", user_type),
    UseRule::custom("function_type", function_type),
    UseRule::wrapper("nullable_type", First),
    UseRule::wrapper("not_nullable_type", First),
    UseRule::wrapper("parenthesized_type", Last),
    UseRule::wrapper("receiver_type", Last),
    UseRule::wrapper("type_projection", Last),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("postfix_expression", First),
    UseRule::wrapper("statements", Last),
    UseRule::wrapper("control_structure_body", Last),
    UseRule::custom("this_expression", this),
    UseRule::custom("super_expression", |visit| match declared_type(visit.node()) {
        Some(supertype) => visit.evaluates_to(Value::from(supertype).apply(Operator::New)),
        None => visit.evaluates_to(visit.implicit("super")),
    }),
    UseRule::custom("prefix_expression", |visit| {
        if visit.text(visit.node()).starts_with('!') {
            visit.evaluates_to(Value::literal("bool"));
        } else {
            visit.evaluates_to(visit.node().child_nodes().last());
        }
    }),
    UseRule::custom("as_expression", |visit| {
        visit.evaluates_to(Value::instance(declared_type(visit.node())))
    }),
    UseRule::custom("indexing_expression", |visit| {
        let indexed = visit.node().first_child().map(last_operand);
        visit.evaluates_to(Value::from(indexed).apply(Operator::Index));
    }),
    UseRule::custom("elvis_expression", |visit| {
        visit.evaluates_to(Value::either(visit.node().child_nodes()))
    }),
    UseRule::custom("if_expression", |visit| visit.record_conditional()),
    UseRule::custom("when_expression", |visit| {
        let entries = children_of_kind(visit.node(), "when_entry");
        visit.evaluates_to(Value::either(entries.map(|entry| entry.child_nodes().last())));
    }),
    UseRule::custom("try_expression", |visit| {
        let blocks = children_of_kind(visit.node(), "catch_block").chain([visit.node()]);
        visit.evaluates_to(Value::either(blocks.map(|block| block.child_of_kind("statements"))));
    }),
    UseRule::custom("additive_expression", arithmetic),
    UseRule::custom("multiplicative_expression", arithmetic),
    // A jump has no value, so like `null` it adds nothing to the other branches.
    UseRule::literal("jump_expression", "null"),
    UseRule::literal("null_literal", "null"),
    UseRule::literal("string_literal", "string"),
    UseRule::literal("character_literal", "char"),
    UseRule::literal("long_literal", "long"),
    UseRule::literal("integer_literal", "int"),
    UseRule::literal("hex_literal", "int"),
    UseRule::custom("real_literal", |visit| visit.record_number()),
    UseRule::literal("boolean_literal", "bool"),
    UseRule::literal("check_expression", "bool"),
    UseRule::literal("comparison_expression", "bool"),
    UseRule::literal("equality_expression", "bool"),
    UseRule::literal("conjunction_expression", "bool"),
    UseRule::literal("disjunction_expression", "bool"),
];

/// The expressions that bind less tightly than a call or a member access.
const OPERATIONS: &[&str] = &[
    "additive_expression",
    "comparison_expression",
    "conjunction_expression",
    "disjunction_expression",
    "elvis_expression",
    "equality_expression",
    "infix_expression",
    "multiplicative_expression",
    "prefix_expression",
    "range_expression",
    "spread_expression",
];

/// Returns the operand that a suffix applies to. The grammar sometimes reads `a + b<T>()` as if it
/// were `(a + b)<T>()`.
fn last_operand(mut node: Node<'_>) -> Node<'_> {
    while OPERATIONS.contains(&node.kind())
        && let Some(last) = node.child_nodes().last()
    {
        node = last;
    }
    node
}

fn suffix_part<'a>(call: Node<'a>, kind: &str) -> Option<Node<'a>> {
    call.child_of_kind("call_suffix")?.child_of_kind(kind)
}

/// Returns the call `run(1)` in `run(1) { … }`, which the grammar reads as two calls.
fn call_before_lambda(call: Node<'_>) -> Option<Node<'_>> {
    let inner = call.first_child().filter(|inner| inner.kind() == "call_expression")?;
    let is_continued = call.kind() == "call_expression"
        && suffix_part(call, "value_arguments").is_none()
        && suffix_part(inner, "annotated_lambda").is_none();
    is_continued.then_some(inner)
}

fn call(visit: &mut Visit) {
    let node = visit.node();
    if visit.parent().and_then(call_before_lambda) == Some(node) {
        return;
    }
    let head = call_before_lambda(node).unwrap_or(node);
    let Some(callee) = head.first_child().map(last_operand) else { return };
    if callee.kind() == "simple_identifier" {
        // Only a variable that holds a function hides one, and such a variable is bound as a type.
        visit.set_lookup(name_span(visit, callee), Lookup::SkipVariables);
    }
    let mut arguments = arguments(visit, suffix_part(head, "value_arguments"));
    let trailing = suffix_part(node, "annotated_lambda");
    if let Some(lambda) = trailing.and_then(|trailing| trailing.child_of_kind("lambda_literal")) {
        // A trailing lambda is passed for the last parameter, which its name `{` stands for.
        let brace = lambda.start_byte()..lambda.start_byte() + 1;
        arguments.push(Value::from(lambda).named(brace));
    }
    let mut callee_span = Span::from(callee);
    if let Some(types) = suffix_part(head, "type_arguments") {
        callee_span.end = types.end_byte() as u32;
        visit.set_value(callee_span, Value::from(callee).with_arguments(types.child_nodes()));
    }
    visit.record_call_with(callee_span, arguments);
}

/// Returns the values in a `value_arguments` node.
fn arguments(visit: &mut Visit, list: Option<Node>) -> Vec<Value> {
    let mut values = Vec::new();
    for argument in list.into_iter().flat_map(NodeExt::child_nodes) {
        let expression = argument.child_nodes().last();
        let is_spread = argument.child_of_kind("*").is_some()
            || expression.is_some_and(|expression| visit.text(expression).starts_with('*'));
        let mut value = Value::from(expression).apply_if(is_spread, Operator::Spread);
        if argument.child_of_kind("=").is_some()
            && let Some(name) = argument.child_of_kind("simple_identifier")
        {
            let name = name_span(visit, name);
            visit.set_lookup(name, Lookup::MemberOf(Span::UNKNOWN));
            value = value.named(name);
        }
        values.push(value);
    }
    values
}

fn constructor_invocation(visit: &mut Visit) {
    let Some(class) = visit.node().first_child() else { return };
    let arguments = arguments(visit, visit.node().child_of_kind("value_arguments"));
    visit.record_call_with(class, arguments);
}

/// Records `this(…)` and `super(…)` as calls of the class that they construct.
fn constructor_delegation(visit: &mut Visit) {
    let Some(class) = visit.nearest_ancestor(&["class_declaration"]) else { return };
    let mut supertypes = children_of_kind(class, "delegation_specifier");
    let callee = if visit.node().child_of_kind("this").is_some() {
        class.child_of_kind("type_identifier")
    } else {
        supertypes.next().and_then(NodeExt::first_child)
    };
    let arguments = arguments(visit, visit.node().child_of_kind("value_arguments"));
    visit.record_implicit_call(callee, arguments);
}

fn infix(visit: &mut Visit) {
    let parts: Vec<_> = visit.node().child_nodes().collect();
    if let [receiver, name, argument] = parts[..] {
        let name = name_span(visit, name);
        visit.set_lookup(name, Lookup::MemberOf(receiver.into()));
        visit.record_call_with(name, [argument]);
    }
}

fn navigation(visit: &mut Visit) {
    let node = visit.node();
    let Some((receiver, suffix)) = node.first_child().zip(node.child_nodes().last()) else {
        return;
    };
    let Some(name) = suffix.child_of_kind("simple_identifier") else { return };
    let name = name_span(visit, name);
    if suffix.child_of_kind("::").is_some() {
        visit.set_lookup(name, Lookup::MemberOf(last_operand(receiver).into()));
        record_reference(visit, name);
    } else {
        visit.record_member(last_operand(receiver), name);
    }
}

/// Records the members in the target of an assignment, whose suffixes are not nested.
fn assigned_member(visit: &mut Visit) {
    let node = visit.node();
    let mut receiver = node.first_child().map_or(Span::UNKNOWN, Span::from);
    for suffix in node.child_nodes().skip(1) {
        let name = suffix.child_of_kind("simple_identifier");
        let name = name.filter(|_| suffix.kind() == "navigation_suffix");
        let name = name.map_or(Span::UNKNOWN, |name| name_span(visit, name));
        visit.set_lookup(name, Lookup::MemberOf(receiver));
        receiver = name;
    }
}

fn callable_reference(visit: &mut Visit) {
    let Some(name) = visit.node().child_of_kind("simple_identifier") else { return };
    let name = name_span(visit, name);
    let lookup = match visit.node().child_of_kind("type_identifier") {
        Some(owner) => Lookup::MemberOf(owner.into()),
        None => Lookup::SkipVariables,
    };
    visit.set_lookup(name, lookup);
    record_reference(visit, name);
}

/// Records `::name` as a call with unknown arguments. The current node's own value is a function.
fn record_reference(visit: &mut Visit, name: Span) {
    let call = Span { start: name.start.saturating_sub(1), ..name };
    visit.record_call_at(call, name, None);
    let parameters = [Value::Unknown.apply(Operator::Spread)];
    visit.evaluates_to(Value::function(parameters, Value::ResultOf(call)));
}

fn this(visit: &mut Visit) {
    let Some(label) = visit.node().child_of_kind("type_identifier") else {
        return visit.evaluates_to(visit.implicit("this"));
    };
    if visit.text(label).starts_with(char::is_uppercase) {
        return visit.evaluates_to(Value::from(label).apply(Operator::This));
    }
    visit.set_lookup(label, Lookup::NotAUse);
    let function = visit.nearest_ancestor(&["function_declaration"]).filter(|function| {
        let name = function.child_of_kind("simple_identifier");
        name.is_some_and(|name| visit.text(name) == visit.text(label))
    });
    visit.evaluates_to(Value::instance(function.and_then(|function| function.field("receiver"))));
}

/// Records an operation as the name of the operator's method, followed by the operands.
fn arithmetic(visit: &mut Visit) {
    let node = visit.node();
    let methods = [("+", "plus"), ("-", "minus"), ("*", "times"), ("/", "div"), ("%", "rem")];
    let mut methods = methods.into_iter();
    let Some((_, method)) = methods.find(|(token, _)| node.child_of_kind(token).is_some()) else {
        return;
    };
    let operands =
        [Value::Builtin(method)].into_iter().chain(node.child_nodes().map(Value::from)).collect();
    visit.evaluates_to(Value::List(operands).apply(Operator::Arithmetic));
}

fn user_type(visit: &mut Visit) {
    let node = visit.node();
    let mut last: Option<Node> = None;
    for name in children_of_kind(node, "type_identifier") {
        let lookup = last.map_or(Lookup::SkipVariables, |owner| Lookup::MemberOf(owner.into()));
        visit.set_lookup(name, lookup);
        last = Some(name);
    }
    match node.child_nodes().last().filter(|child| child.kind() == "type_arguments") {
        Some(types) => visit.evaluates_to(Value::from(last).with_arguments(types.child_nodes())),
        None => visit.evaluates_to(last),
    }
}

/// Records a function type. Its receiver, if it has one, is marked and comes first.
fn function_type(visit: &mut Visit) {
    let node = visit.node();
    let receiver = visit.field("receiver").map(|class| Value::builtin_of("receiver", [class]));
    let list = node.child_of_kind("function_type_parameters");
    let parameters = list.into_iter().flat_map(NodeExt::child_nodes);
    let parameters = parameters.filter_map(|parameter| match parameter.kind() {
        "type_modifiers" => None,
        "parameter" => Some(Value::from(declared_type(parameter))),
        _ => Some(parameter.into()),
    });
    let result = node.child_nodes().last();
    visit.evaluates_to(Value::function(receiver.into_iter().chain(parameters), result));
}

fn package(visit: &mut Visit) {
    visit.skip_uses();
    if let Some(name) = visit.node().child_of_kind("identifier") {
        let package = visit.text(name).replace('`', "");
        visit.record_named_fact(FactKind::Package, &package, Value::Unknown);
    }
}

/// Records the class under which `@file:JvmName` exports the file's functions to Java.
fn jvm_name(visit: &mut Visit) {
    let quoted = visit.text(visit.node()).split_once("JvmName(\"");
    if let Some((name, _)) = quoted.and_then(|(_, rest)| rest.split_once('"')) {
        visit.record_text_use(name, UseRole::Other);
        visit.record_named_fact(FactKind::Export, name, Value::Unknown);
    }
}

/// Records an import. Only an alias is bound in the file, because members hide imported names.
fn import(visit: &mut Visit) {
    let node = visit.node();
    visit.skip_uses();
    let Some(path) = node.child_of_kind("identifier") else { return };
    let is_wildcard = node.child_of_kind("wildcard_import").is_some();
    let names: Vec<_> = path.child_nodes().collect();
    for &owner in names.iter().rev().skip(usize::from(!is_wildcard)) {
        if visit.text(owner).starts_with(char::is_uppercase) {
            visit.record_use(owner, UseRole::Import, Lookup::MemberOf(Span::UNKNOWN));
        }
    }
    let path = visit.text(path).replace('`', "");
    let (module, name) = path.rsplit_once('.').unwrap_or(("", &path));
    let alias = node.child_of_kind("import_alias").and_then(|alias| child_after(alias, "as"));
    match alias.map(|alias| visit.text(alias)) {
        _ if is_wildcard => visit.record_import(&path).wildcard(),
        Some(alias) => visit.record_import(module).name(name).alias(alias),
        None => visit.record_import(module).name(name),
    };
}
