//! Binds the variables of Python's statements, and narrows their types after `isinstance`.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, UseRole};

use super::declarations::{bind_definition, function_scope};
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::scope("list_comprehension"),
    UseRule::scope("set_comprehension"),
    UseRule::scope("dictionary_comprehension"),
    UseRule::scope("generator_expression"),
    UseRule::custom("assignment", assignment),
    UseRule::custom("named_expression", |visit| {
        assign(visit, visit.field("name"), visit.field("value").into(), visit.node().end_byte())
    }),
    UseRule::custom("for_statement", |visit| {
        let from = visit.field("right").map_or(0, |items| items.end_byte());
        assign(visit, visit.field("left"), element(visit), from);
    }),
    UseRule::custom("for_in_clause", |visit| {
        for (name, value) in targets(visit.field("left"), element(visit)) {
            visit.bind(name).with_value(value);
        }
    }),
    UseRule::custom("as_pattern", alias),
    UseRule::custom("if_statement", narrow),
    UseRule::custom("elif_clause", narrow),
    UseRule::custom("assert_statement", |visit| {
        if let Some((name, class)) = instance_test(visit, visit.node().first_child()) {
            bind_local(visit, name, Value::instance(class), visit.node().end_byte());
        }
    }),
    UseRule::custom("global_statement", outer_names),
    UseRule::custom("nonlocal_statement", outer_names),
];

/// Values are not followed into patterns that are nested deeper than this.
const MAX_DEPTH: usize = 4;
/// The number of statements at the start of a function among which `global` is looked for.
const MAX_STATEMENTS_BEFORE_GLOBAL: usize = 4;

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let initial = visit.field("right");
    // The strings in `__all__` refer to the module's own names.
    let exported_names = initial.filter(|_| visit.text(target) == "__all__");
    for string in exported_names.into_iter().flat_map(NodeExt::child_nodes) {
        if let Some(name) = string.child_of_kind("string_content") {
            visit.record_use(name, UseRole::Other, Lookup::Scopes);
        }
    }
    // These annotations name no type, so the type comes from the initial value.
    let declared = visit.field("type").filter(|declared| {
        let last_name = visit.text(*declared).rsplit('.').next();
        !matches!(last_name, Some("TypeAlias" | "Final" | "ClassVar"))
    });
    let value =
        type_variable(visit, target).unwrap_or_else(|| Value::declared_or(declared, initial));
    assign(visit, Some(target), value, visit.node().end_byte());
}

/// Returns the type parameter that `T = TypeVar("T", bound=Base)` declares.
fn type_variable(visit: &Visit, name: Node) -> Option<Value> {
    let call = visit.field("right")?;
    call.field("function").filter(|callee| visit.text(*callee).ends_with("TypeVar"))?;
    let arguments = call.items("arguments").into_iter();
    let bounds = arguments.filter(|argument| visit.text(*argument).starts_with("bound"));
    let bounds = bounds.map(|bound| bound.field("value").into()).collect();
    Some(Value::TypeParameter(name.into(), bounds))
}

fn element(visit: &Visit) -> Value {
    Value::from(visit.field("right")).apply(Operator::Element)
}

/// Handles the `as name` of `with`, `except` and `case`.
fn alias(visit: &mut Visit) {
    let source = Value::from(visit.node().first_child());
    let value = match visit.ancestor_kind(1) {
        "with_item" => source.apply(Operator::Enter),
        "except_clause" if visit.node().child_of_kind("tuple").is_none() => Value::instance(source),
        _ => Value::Unknown,
    };
    let target = visit.field("alias").map(|target| target.first_child().unwrap_or(target));
    assign(visit, target, value, visit.node().end_byte());
}

/// Returns each name or attribute in a pattern, with the part of `value` that it receives.
fn targets(pattern: Option<Node<'_>>, value: Value) -> Vec<(Node<'_>, Value)> {
    let mut patterns = Vec::from_iter(pattern.map(|pattern| (pattern, value, 0)));
    let mut targets = Vec::new();
    while let Some((pattern, value, depth)) = patterns.pop() {
        match pattern.kind() {
            "identifier" | "attribute" => targets.push((pattern, value)),
            "subscript" => {}
            kind => {
                let has_rest = kind == "list_splat_pattern"
                    || pattern.child_of_kind("list_splat_pattern").is_some();
                let is_followed = !has_rest && depth <= MAX_DEPTH;
                for (position, part) in pattern.child_nodes().enumerate() {
                    let item =
                        if is_followed { value.clone().item(position) } else { Value::Unknown };
                    patterns.push((part, item, depth + 1));
                }
            }
        }
    }
    targets
}

/// Assigns `value` to the targets in `pattern`, which hold it from the offset `from` on.
fn assign(visit: &mut Visit, pattern: Option<Node>, value: Value, from: usize) {
    let is_assignment = visit.node().kind() == "assignment";
    for (target, value) in targets(pattern, value) {
        let is_lambda = visit.field("right").is_some_and(|right| right.kind() == "lambda");
        if target.kind() == "attribute" {
            visit.record_fact(FactKind::Type, target, value);
        } else if visit.is_local() && !is_lambda {
            if is_declared_global(visit, target) {
                continue;
            }
            visit.set_lookup(target, Lookup::NotAUse);
            bind_local(visit, target, value, from);
        } else if is_assignment {
            if !is_lambda {
                visit.record_fact(FactKind::Type, target, value);
            }
            bind_definition(visit, target);
        }
    }
}

/// Returns whether the enclosing function declares `name` as `global`, so that an assignment to it
/// is a use of the module's variable.
fn is_declared_global(visit: &Visit, name: Node) -> bool {
    let function = visit.nearest_ancestor(&["function_definition"]);
    let statements = function.and_then(|function| function.field("body")).into_iter();
    let leading = statements.flat_map(NodeExt::child_nodes).take(MAX_STATEMENTS_BEFORE_GLOBAL);
    let declarations = leading.filter(|statement| statement.kind() == "global_statement");
    declarations.flat_map(NodeExt::child_nodes).any(|global| visit.text(global) == visit.text(name))
}

/// Binds a variable of the enclosing function. A statement that always runs replaces the earlier
/// values, and one in a branch adds an alternative to them.
fn bind_local(visit: &mut Visit, name: Node, value: Value, from: usize) {
    let block_level = visit.nearest_level(&["block"]).unwrap_or(0);
    let always_runs = visit.ancestor_kind(block_level + 1) == "function_definition";
    let scope = function_scope(visit).unwrap_or(name.start_byte());
    let loop_start = start_of_loop(visit, name, scope);
    let binding = visit.bind(name).with_value(value.clone()).in_scope_at(scope);
    if always_runs {
        binding.shadowing_from(from);
    } else {
        binding.visible_from(loop_start.unwrap_or(from));
        // In the rest of its own block, the variable has only the new value.
        if let Some(block) = visit.ancestor(block_level).filter(|block| block.kind() == "block") {
            visit.add_scope(block, ScopeKind::Open);
            visit
                .bind(name)
                .with_value(value)
                .in_scope_at(block.end_byte() - 1)
                .shadowing_from(from);
        }
    }
}

/// Returns the start of the loop in whose next round an assignment to `name` is still in effect.
/// The current function's scope starts at the offset `scope`.
fn start_of_loop(visit: &Visit, name: Node, scope: usize) -> Option<usize> {
    let enclosing = visit.nearest_ancestor(&["for_statement", "while_statement"])?;
    let is_rebound = targets(enclosing.field("left"), Value::Unknown)
        .iter()
        .any(|(target, _)| visit.text(*target) == visit.text(name));
    // A type that an `assert` narrows is not a new value.
    let is_carried = !is_rebound && visit.node().kind() != "assert_statement";
    Some(enclosing.start_byte()).filter(|start| is_carried && *start > scope)
}

/// Returns the variable and the classes of a test such as `isinstance(name, Class)`.
fn instance_test<'a>(visit: &Visit<'a>, test: Option<Node<'a>>) -> Option<(Node<'a>, Value)> {
    let test = test?;
    let call = if test.child_of_kind("and").is_some() { test.field("left")? } else { test };
    call.field("function").filter(|callee| visit.text(*callee) == "isinstance")?;
    let &[name, class] = &call.items("arguments")[..] else { return None };
    let classes =
        if class.kind() == "tuple" { Value::either(class.child_nodes()) } else { class.into() };
    (name.kind() == "identifier" && visit.is_local()).then_some((name, classes))
}

fn narrow(visit: &mut Visit) {
    let Some((name, class)) = instance_test(visit, visit.field("condition")) else { return };
    if let Some(guarded) = visit.field("consequence") {
        visit.narrow(name, class, guarded);
    }
}

/// Handles `global` and `nonlocal` statements.
fn outer_names(visit: &mut Visit) {
    let scope = function_scope(visit).unwrap_or(visit.node().start_byte());
    for name in visit.node().child_nodes() {
        visit.bind(name).in_scope_at(scope).in_outer_scope();
    }
}
