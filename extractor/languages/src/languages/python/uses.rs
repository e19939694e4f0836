//! Python's scopes, calls and imports.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Role};

use crate::syntax::Syntax;
use crate::uses::Place::{Field, First, Last};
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
    UseRule::custom("named_expression", |visit| bind_inside(visit, visit.field("name"))),
    UseRule::custom("for_statement", |visit| bind_inside(visit, visit.field("left"))),
    UseRule::custom("for_in_clause", |visit| bind_all(visit, visit.field("left"))),
    UseRule::custom("as_pattern", |visit| bind_inside(visit, visit.field("alias"))),
    UseRule::custom("global_statement", outer_names),
    UseRule::custom("nonlocal_statement", outer_names),
    UseRule::custom("keyword_argument", keyword),
    UseRule::custom("type", annotation),
    UseRule::same_as("parenthesized_expression", First),
    UseRule::same_as("await", First),
];

/// Generic types that stand for their first argument.
const WRAPPERS: &[&str] = &["Annotated", "ClassVar", "Final", "Optional", "Type", "type"];

fn call(visit: &mut Visit) {
    let Some(callee) = visit.field("function") else { return };
    if visit.text(callee) != "super" {
        return visit.call(callee);
    }
    visit.value(callee, Value::Word("__class__"));
    visit.look_up(callee, Lookup::Never);
    visit.value(visit.node(), Value::SupertypesOf(callee.into()));
}

fn decorator(visit: &mut Visit) {
    if let Some(expression) = visit.node().parts().next() {
        visit.role(expression, Role::Call);
    }
}

fn keyword(visit: &mut Visit) {
    // It may name a field of the class that is called.
    if let Some(name) = visit.field("name")
        && let Some(callee) = visit.ancestor(2).and_then(|call| call.field("function"))
    {
        let last = visit.text(callee.field("attribute").unwrap_or(callee));
        let is_class = last.starts_with(char::is_uppercase) || last == "cls";
        visit.look_up(name, if is_class { Lookup::In(callee.into()) } else { Lookup::Never });
    }
}

fn import(visit: &mut Visit) {
    visit.skip_uses();
    for item in visit.node().fields("name") {
        let module = visit.text(item.field("name").unwrap_or(item));
        match (item.field("alias").map(|alias| visit.text(alias)), module.split_once('.')) {
            (None, Some((package, _))) => {
                visit.import(module).at(item);
                visit.import(package).alias(package).at(item.end_byte() - 1..item.end_byte())
            }
            (alias, _) => visit.import(module).alias(alias.unwrap_or(module)).at(item),
        };
    }
}

fn import_from(visit: &mut Visit) {
    visit.skip_uses();
    let Some(module) = visit.field("module_name").map(|it| visit.text(it)) else { return };
    if visit.node().child_of_kind("wildcard_import").is_some() {
        visit.import(module).wildcard();
    }
    for item in visit.node().fields("name") {
        let name = visit.text(item.field("name").unwrap_or(item));
        let alias = item.field("alias").map_or(name, |alias| visit.text(alias));
        visit.import(module).name(name).alias(alias).at(item);
    }
}

fn class(visit: &mut Visit) {
    let (Some(name), Some(body)) = (visit.field("name"), visit.field("body")) else { return };
    bind_definition(visit, name);
    visit.scope(body, ScopeKind::Closed);
    for base in visit.field("superclasses").into_iter().flat_map(Syntax::parts) {
        match base.kind() {
            "keyword_argument" => {}
            "subscript" => visit.supertype_of(name, base.field("value").unwrap_or(base)),
            _ => visit.supertype_of(name, base),
        }
    }
}

/// In `class Model(Model)` and in a method's own decorators, the name is still the earlier one.
fn bind_definition(visit: &mut Visit, name: Node) {
    let from = match visit.field("body") {
        _ if enclosing_class(visit).is_some() => visit.node().end_byte(),
        Some(body) if visit.node().kind() == "class_definition" && has_base(visit, name) => {
            body.start_byte()
        }
        _ => 0,
    };
    visit.bind(name).seen_from(from);
}

fn has_base(visit: &Visit, name: Node) -> bool {
    let mut bases = visit.field("superclasses").into_iter().flat_map(Syntax::parts);
    bases.any(|base| visit.text(base) == visit.text(name))
}

/// The name of the class in whose body the node is a statement.
fn enclosing_class<'a>(visit: &Visit<'a>) -> Option<Node<'a>> {
    let owners = (1..=6).filter_map(|levels| visit.ancestor(levels));
    let mut owners =
        owners.filter(|it| matches!(it.kind(), "class_definition" | "function_definition"));
    owners.next().filter(|owner| owner.kind() == "class_definition")?.field("name")
}

fn function(visit: &mut Visit) {
    let Some(body) = visit.field("body") else { return };
    let name = visit.field("name");
    let start = name.map_or(visit.node().start_byte(), |name| name.end_byte());
    visit.scope(start..visit.node().end_byte(), ScopeKind::Open);
    let class = name.and(enclosing_class(visit));
    if let Some(name) = name {
        bind_definition(visit, name);
        if let Some(returned) = visit.field("return_type") {
            let is_self = visit.text(returned).trim_matches('"').ends_with("Self");
            visit.fact(FactKind::Type, name, class.filter(|_| is_self).unwrap_or(returned));
        }
    }
    if class.is_some() {
        visit.bind(body).named("__class__").to(class);
    }
    let is_static = visit.parent().is_some_and(|parent| {
        parent.kind() == "decorated_definition"
            && parent.parts().any(|part| visit.text(part) == "@staticmethod")
    });
    let mut receiver = class.filter(|_| !is_static);
    for parameter in visit.field("parameters").into_iter().flat_map(Syntax::parts) {
        let mut name = parameter;
        let mut value = receiver.take().or(parameter.field("type"));
        while name.kind() != "identifier"
            && let Some(inner) = name.parts().next()
        {
            value = value.filter(|_| !name.kind().ends_with("splat_pattern"));
            name = inner;
        }
        // Annotations and defaults do not see the parameters.
        visit.look_up(name, Lookup::Never);
        visit.bind(name).to(value).seen_from(body.start_byte());
    }
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let (declared, value) = (visit.field("type"), visit.field("right"));
    // The strings of `__all__` are the module's own names.
    for string in
        value.filter(|_| visit.text(target) == "__all__").iter().flat_map(|list| list.parts())
    {
        if let Some(name) = string.child_of_kind("string_content") {
            visit.use_name(name, Role::Other, Lookup::Scopes);
        }
    }
    let held = declared.or(value);
    let says_nothing = declared.is_none() && value.is_some_and(|value| value.kind() == "none");
    if let Some(held) =
        held.filter(|_| !says_nothing && (!visit.is_local() || target.kind() == "attribute"))
    {
        visit.fact(FactKind::Type, target, held);
    }
    if target.kind() != "identifier" {
        return bind_all(visit, Some(target));
    }
    let end = visit.node().end_byte();
    if !visit.is_local() {
        let from = if enclosing_class(visit).is_some() { end } else { 0 };
        visit.bind(target).seen_from(from);
    } else if declared.is_some() {
        visit.bind(target).to(declared).after(target.start_byte());
    } else {
        visit.bind(target).to(held).seen_from(target.start_byte());
    }
}

/// Outside functions such a name is a global, which other files may use.
fn bind_inside(visit: &mut Visit, pattern: Option<Node>) {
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
            _ => patterns.extend(pattern.parts()),
        }
    }
}

fn outer_names(visit: &mut Visit) {
    for name in visit.node().parts() {
        visit.bind(name).outer();
    }
}

/// `X | None`, `Optional[X]`, `X[T]` and `"X"` all stand for `X`.
fn annotation(visit: &mut Visit) {
    let whole = visit.node();
    let mut node = whole;
    for _ in 0..8 {
        let mut parts = node.parts();
        let (Some(first), second) = (parts.next(), parts.next()) else { break };
        node = match (node.kind(), second) {
            ("type", _) => first,
            ("binary_operator" | "union_type", Some(other)) if visit.text(other) == "None" => first,
            ("subscript" | "generic_type", Some(arguments)) => {
                let name = visit.text(first.field("attribute").unwrap_or(first));
                match arguments.kind() {
                    _ if !WRAPPERS.contains(&name) => first,
                    "type_parameter" => arguments.parts().next().unwrap_or(first),
                    _ => arguments,
                }
            }
            ("string", Some(content)) if !is_in_literal(visit) => {
                visit.scan_words(content.byte_range());
                return visit.value(whole, Value::Of(content.into()));
            }
            _ => break,
        };
    }
    visit.value(whole, Value::Of(Span::from(node)));
}

fn is_in_literal(visit: &Visit) -> bool {
    visit.ancestor(2).is_some_and(|generic| visit.text(generic).starts_with("Literal["))
}
