//! Finds the scopes, calls and imports in Python.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("call", call),
    UseRule::member("attribute", Field("object"), Field("attribute")),
    UseRule::member("member_type", First, Last),
    UseRule::custom("decorator", decorator),
    UseRule::custom("import_statement", import),
    UseRule::custom("import_from_statement", import_from),
    UseRule::skip("future_import_statement"),
    UseRule::custom("class_definition", class),
    UseRule::custom("function_definition", function),
    UseRule::custom("lambda", function),
    UseRule::scope("list_comprehension"),
    UseRule::scope("set_comprehension"),
    UseRule::scope("dictionary_comprehension"),
    UseRule::scope("generator_expression"),
    UseRule::custom("assignment", assignment),
    UseRule::custom("named_expression", |visit| bind_if_local(visit, visit.field("name"))),
    UseRule::custom("for_statement", |visit| bind_if_local(visit, visit.field("left"))),
    UseRule::custom("for_in_clause", |visit| bind_all(visit, visit.field("left"))),
    UseRule::custom("as_pattern", |visit| bind_if_local(visit, visit.field("alias"))),
    UseRule::custom("global_statement", outer_names),
    UseRule::custom("nonlocal_statement", outer_names),
    UseRule::custom("keyword_argument", keyword),
    UseRule::custom("type", annotation),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("await", First),
];

/// The generic types that are resolved to their first argument.
const WRAPPERS: &[&str] = &["Annotated", "ClassVar", "Final", "Optional", "Type", "type"];

/// Records a call. `super()` is resolved to the supertypes of the enclosing class.
fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    if visit.text(callee) != "super" {
        return visit.record_call(callee);
    }
    visit.set_value(callee, Value::ImplicitName("__class__"));
    visit.set_lookup(callee, Lookup::NotAUse);
    visit.set_value(visit.node(), Value::SupertypesOf(callee.into()));
}

fn decorator(visit: &mut Visit) {
    if let Some(expression) = visit.node().child_nodes().next() {
        visit.set_role(expression, UseRole::Call);
    }
}

fn keyword(visit: &mut Visit) {
    // A keyword argument may name a field of the class that is called.
    if let Some(name) = visit.field("name")
        && let Some(callee) = visit.ancestor(2).and_then(|call| call.field("function"))
    {
        let last = visit.text(callee.field("attribute").unwrap_or(callee));
        let is_class = last.starts_with(char::is_uppercase) || last == "cls";
        visit.set_lookup(
            name,
            if is_class { Lookup::MemberOf(callee.into()) } else { Lookup::NotAUse },
        );
    }
}

fn import(visit: &mut Visit) {
    visit.skip_uses();
    for item in visit.node().fields("name") {
        let module = visit.text(item.field("name").unwrap_or(item));
        match (item.field("alias").map(|alias| visit.text(alias)), module.split_once('.')) {
            (None, Some((package, _))) => {
                // `import a.b` also binds `a`.
                visit.record_import(module).reported_at(item);
                visit
                    .record_import(package)
                    .alias(package)
                    .reported_at(item.end_byte() - 1..item.end_byte())
            }
            (alias, _) => {
                visit.record_import(module).alias(alias.unwrap_or(module)).reported_at(item)
            }
        };
    }
}

fn import_from(visit: &mut Visit) {
    visit.skip_uses();
    let Some(module) = visit.field("module_name").map(|name| visit.text(name)) else { return };
    if visit.node().child_of_kind("wildcard_import").is_some() {
        visit.record_import(module).wildcard();
    }
    for item in visit.node().fields("name") {
        let name = visit.text(item.field("name").unwrap_or(item));
        let alias = item.field("alias").map_or(name, |alias| visit.text(alias));
        visit.record_import(module).name(name).alias(alias).reported_at(item);
    }
}

fn class(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let Some(body) = visit.field("body") else { return };
    bind_definition(visit, name);
    visit.add_scope(body, ScopeKind::Closed);
    for base in visit.field("superclasses").into_iter().flat_map(NodeExt::child_nodes) {
        match base.kind() {
            "keyword_argument" => {}
            "subscript" => visit.record_supertype_of(name, base.field("value").unwrap_or(base)),
            _ => visit.record_supertype_of(name, base),
        }
    }
}

/// Binds the name of a function or a class. In `class Model(Model)` and in a method's own
/// decorators, the name still refers to its earlier binding, so the new one becomes visible later.
fn bind_definition(visit: &mut Visit, name: Node) {
    let from = match visit.field("body") {
        _ if enclosing_class(visit).is_some() => visit.node().end_byte(),
        Some(body) if visit.node().kind() == "class_definition" && has_base(visit, name) => {
            body.start_byte()
        }
        _ => 0,
    };
    visit.bind(name).visible_from(from);
}

fn has_base(visit: &Visit, name: Node) -> bool {
    let mut bases = visit.field("superclasses").into_iter().flat_map(NodeExt::child_nodes);
    bases.any(|base| visit.text(base) == visit.text(name))
}

/// Returns the name of the class whose body directly contains the current statement.
fn enclosing_class<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    let owners = (1..=6).filter_map(|levels| visit.ancestor(levels));
    let mut owners =
        owners.filter(|owner| matches!(owner.kind(), "class_definition" | "function_definition"));
    owners.next().filter(|owner| owner.kind() == "class_definition")?.field("name")
}

/// Makes a function a scope, and binds its name and parameters. The first parameter of a method is
/// bound to the class.
fn function(visit: &mut Visit) {
    let Some(body) = visit.field("body") else { return };
    let name = visit.field("name");
    let start = name.map_or(visit.node().start_byte(), |name| name.end_byte());
    visit.add_scope(start..visit.node().end_byte(), ScopeKind::Open);
    let class = name.and(enclosing_class(visit));
    if let Some(name) = name {
        bind_definition(visit, name);
        if let Some(return_type) = visit.field("return_type") {
            let is_self = visit.text(return_type).trim_matches('"').ends_with("Self");
            visit.record_fact(
                FactKind::Type,
                name,
                class.filter(|_| is_self).unwrap_or(return_type),
            );
        }
    }
    if class.is_some() {
        visit.bind(body).with_implicit_name("__class__").with_value(class);
    }
    let is_static = visit.parent().is_some_and(|parent| {
        parent.kind() == "decorated_definition"
            && parent.child_nodes().any(|child| visit.text(child) == "@staticmethod")
    });
    let mut receiver = class.filter(|_| !is_static);
    for parameter in visit.field("parameters").into_iter().flat_map(NodeExt::child_nodes) {
        let mut name = parameter;
        let mut value = receiver.take().or(parameter.field("type"));
        while name.kind() != "identifier"
            && let Some(inner) = name.child_nodes().next()
        {
            value = value.filter(|_| !name.kind().ends_with("splat_pattern"));
            name = inner;
        }
        // The parameters are not visible in annotations and default values.
        visit.set_lookup(name, Lookup::NotAUse);
        visit.bind(name).with_value(value).visible_from(body.start_byte());
    }
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let declared = visit.field("type");
    let value = visit.field("right");
    // The strings in `__all__` refer to the module's own names.
    let exported_names = value.filter(|_| visit.text(target) == "__all__");
    for string in exported_names.into_iter().flat_map(NodeExt::child_nodes) {
        if let Some(name) = string.child_of_kind("string_content") {
            visit.record_use(name, UseRole::Other, Lookup::Scopes);
        }
    }
    let type_or_value = declared.or(value);
    let is_untyped_none = declared.is_none() && value.is_some_and(|value| value.kind() == "none");
    let is_visible_elsewhere = !visit.is_local() || target.kind() == "attribute";
    if let Some(type_or_value) = type_or_value.filter(|_| !is_untyped_none && is_visible_elsewhere)
    {
        visit.record_fact(FactKind::Type, target, type_or_value);
    }
    if target.kind() != "identifier" {
        return bind_all(visit, Some(target));
    }
    let end = visit.node().end_byte();
    if !visit.is_local() {
        let from = if enclosing_class(visit).is_some() { end } else { 0 };
        visit.bind(target).visible_from(from);
    } else if declared.is_some() {
        visit.bind(target).with_value(declared).shadowing_from(target.start_byte());
    } else {
        visit.bind(target).with_value(type_or_value).visible_from(target.start_byte());
    }
}

/// Binds the names in `pattern` only inside a function. Elsewhere they are globals, which other
/// files may use.
fn bind_if_local(visit: &mut Visit, pattern: Option<Node>) {
    bind_all(visit, pattern.filter(|_| visit.is_local()));
}

fn bind_all(visit: &mut Visit, pattern: Option<Node>) {
    let mut patterns = Vec::from_iter(pattern);
    while let Some(pattern) = patterns.pop() {
        match pattern.kind() {
            "identifier" => {
                visit.bind(pattern);
            }
            "attribute" | "subscript" => {}
            _ => patterns.extend(pattern.child_nodes()),
        }
    }
}

/// Handles `global` and `nonlocal` statements.
fn outer_names(visit: &mut Visit) {
    for name in visit.node().child_nodes() {
        visit.bind(name).in_outer_scope();
    }
}

/// Resolves a type annotation. `X | None`, `Optional[X]`, `X[T]` and `"X"` all resolve to `X`.
fn annotation(visit: &mut Visit) {
    let whole = visit.node();
    let mut node = whole;
    for _ in 0..8 {
        let mut parts = node.child_nodes();
        let Some(first) = parts.next() else { break };
        let second = parts.next();
        node = match (node.kind(), second) {
            ("type", _) => first,
            ("binary_operator" | "union_type", Some(other)) if visit.text(other) == "None" => first,
            ("subscript" | "generic_type", Some(arguments)) => {
                let name = visit.text(first.field("attribute").unwrap_or(first));
                match arguments.kind() {
                    _ if !WRAPPERS.contains(&name) => first,
                    "type_parameter" => arguments.child_nodes().next().unwrap_or(first),
                    _ => arguments,
                }
            }
            ("string", Some(content)) if !is_in_literal(visit) => {
                visit.scan_words(content.byte_range());
                return visit.set_value(whole, Value::SameAs(content.into()));
            }
            _ => break,
        };
    }
    visit.set_value(whole, Value::SameAs(Span::from(node)));
}

fn is_in_literal(visit: &Visit) -> bool {
    visit.ancestor(2).is_some_and(|generic| visit.text(generic).starts_with("Literal["))
}
