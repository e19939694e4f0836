//! The scopes, calls and types of JavaScript and TypeScript.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Role};

use super::modules;
use crate::Kind;
use crate::syntax::Syntax;
use crate::uses::Place::{Each, Field, First, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("new_expression", Field("constructor")),
    UseRule::custom("decorator", decorator),
    UseRule::member("member_expression", Field("object"), Field("property")),
    UseRule::name("property_identifier", Lookup::In(Span::UNKNOWN)),
    UseRule::custom("private_property_identifier", |visit| {
        visit.look_up(visit.node(), Lookup::In(Span::UNKNOWN));
    }),
    UseRule::name("statement_identifier", Lookup::Never),
    UseRule::same_as("parenthesized_expression", First),
    UseRule::same_as("await_expression", First),
    UseRule::custom("call_expression", modules::require),
    UseRule::custom("import_statement", modules::import),
    UseRule::custom("export_statement", modules::export),
    UseRule::custom("assignment_expression", assignment),
    UseRule::custom("variable_declarator", variable),
    UseRule::scope("statement_block"),
    UseRule::scope("for_statement"),
    UseRule::scope("switch_body"),
    UseRule::custom("for_in_statement", |visit| {
        block(visit, visit.field("kind").and(visit.field("left")));
    }),
    UseRule::custom("catch_clause", |visit| block(visit, visit.field("parameter"))),
    UseRule::custom("function_declaration", function),
    UseRule::custom("generator_function_declaration", function),
    UseRule::custom("function_expression", function),
    UseRule::custom("generator_function", function),
    UseRule::custom("arrow_function", function),
    UseRule::custom("method_definition", function),
    UseRule::custom("class_declaration", class),
    UseRule::custom("class", class),
];

pub(super) const UNTYPED_RULES: &[UseRule] = &[
    UseRule::supertypes("class_heritage", Each),
    UseRule::custom("field_definition", |visit| typed(visit, "property")),
];

pub(in crate::languages) const JSX_RULES: &[UseRule] = &[
    UseRule::custom("jsx_opening_element", element),
    UseRule::custom("jsx_self_closing_element", element),
    UseRule::skip("jsx_closing_element"),
];

pub(in crate::languages) const TYPE_RULES: &[UseRule] = &[
    UseRule::name("type_identifier", Lookup::PastVariables),
    UseRule::member("nested_type_identifier", Field("module"), Field("name")),
    UseRule::member("nested_identifier", Field("object"), Field("property")),
    UseRule::supertypes("extends_clause", Field("value")),
    UseRule::supertypes("implements_clause", Each),
    UseRule::supertypes("extends_type_clause", Field("type")),
    UseRule::same_as("type_annotation", First),
    UseRule::same_as("non_null_expression", First),
    UseRule::same_as("instantiation_expression", First),
    UseRule::same_as("as_expression", Last),
    UseRule::custom("generic_type", generic),
    UseRule::custom("union_type", nullable),
    UseRule::custom("this_type", |visit| visit.value(visit.node(), Value::Word("this"))),
    UseRule::name("this_type", Lookup::Never),
    UseRule::custom("abstract_class_declaration", class),
    UseRule::custom("function_signature", function),
    UseRule::custom("method_signature", function),
    UseRule::custom("abstract_method_signature", function),
    UseRule::custom("function_type", function),
    UseRule::custom("public_field_definition", |visit| typed(visit, "name")),
    UseRule::custom("property_signature", |visit| typed(visit, "name")),
    UseRule::bind("interface_declaration", Field("name")),
    UseRule::bind("type_alias_declaration", Field("name")),
    UseRule::bind("enum_declaration", Field("name")),
    UseRule::bind("internal_module", Field("name")),
];

fn decorator(visit: &mut Visit) {
    if let Some(expression) = visit.node().parts().next() {
        visit.role(expression, Role::Call);
    }
}

fn element(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    if name.kind() == "identifier" && visit.text(name).starts_with(char::is_lowercase) {
        visit.look_up(name, Lookup::Never);
    } else {
        visit.role(name, Role::Call);
    }
}

fn block(visit: &mut Visit, pattern: Option<Node>) {
    visit.scope(visit.node(), ScopeKind::Open);
    pattern.into_iter().for_each(|pattern| bind_pattern(visit, pattern, None));
}

fn function(visit: &mut Visit) {
    let node = visit.node();
    let (kind, name) = (node.kind(), visit.field("name"));
    let is_declaration = kind.ends_with("declaration") || kind == "function_signature";
    let start = name.filter(|_| is_declaration).map_or(node.start_byte(), |it| it.end_byte());
    visit.scope(start..node.end_byte(), ScopeKind::Open);
    if let Some(name) = name.filter(|_| !kind.contains("method")) {
        let defined = visit.enclosing_definition();
        let is_named_twice = !is_declaration && defined != name.into();
        if !is_named_twice {
            visit.bind(name);
        }
    }
    let bound_to = || visit.parent().filter(|it| it.kind() == "variable_declarator")?.field("name");
    if let Some((name, returned)) = name.or_else(bound_to).zip(visit.field("return_type")) {
        visit.fact(FactKind::Type, name, returned);
    }
    let Some(parameters) = visit.field("parameters").or(visit.field("parameter")) else { return };
    if kind != "arrow_function" && kind != "function_type" && visit.ancestor_kind(1) != "class_body"
    {
        visit.bind(parameters).named("this");
    }
    if parameters.kind() == "identifier" {
        visit.bind(parameters);
    }
    for parameter in parameters.parts() {
        let (pattern, declared) = (parameter.field("pattern"), parameter.field("type"));
        bind_pattern(visit, pattern.unwrap_or(parameter), declared);
        // With a modifier, a constructor's parameter is also a property.
        if let Some((name, declared)) = pattern.zip(declared)
            && name.start_byte() > parameter.start_byte()
        {
            visit.fact(FactKind::Type, name, declared);
        }
    }
}

fn class(visit: &mut Visit) {
    let Some(body) = visit.field("body") else { return };
    if let Some(name) = visit.field("name").filter(|_| visit.node().kind() != "class") {
        visit.bind(name);
    }
    let is_defined = visit.enclosing_kind() == Some(Kind::Class);
    let class = if is_defined { visit.enclosing_definition() } else { Span::UNKNOWN };
    visit.scope(body, ScopeKind::Open);
    visit.bind(body).named("this").to(Some(class));
    visit.bind(body).named("super").holding(Value::SupertypesOf(class));
}

fn typed(visit: &mut Visit, name: &str) {
    if let Some((name, held)) = visit.field(name).zip(visit.field("type").or(visit.field("value")))
    {
        visit.fact(FactKind::Type, name, held);
    }
}

fn variable(visit: &mut Visit) {
    let Some(pattern) = visit.field("name") else { return };
    if modules::bind_required(visit, pattern) {
        return;
    }
    let value = visit.field("value");
    // What `let` starts with says nothing of what it holds later.
    let is_const = visit.parent().is_some_and(|it| visit.text(it).starts_with("const"));
    let held = visit.field("type").or(value.filter(|it| is_const || it.kind() != "identifier"));
    let is_function = value.is_some_and(|value| value.field("body").is_some());
    if let Some(held) = held.filter(|_| !visit.is_local() && !is_function) {
        visit.fact(FactKind::Type, pattern, held);
    }
    bind_pattern(visit, pattern, held);
}

fn bind_pattern(visit: &mut Visit, pattern: Node, value: Option<Node>) {
    let whole = value.map_or(Span::UNKNOWN, Span::from);
    let mut patterns = vec![(pattern, whole)];
    while let Some((pattern, value)) = patterns.pop() {
        match pattern.kind() {
            "identifier" => {
                visit.bind(pattern).to(Some(value));
            }
            "shorthand_property_identifier_pattern" => {
                visit.look_up(pattern, Lookup::In(value));
                visit.bind(pattern).holding(Value::SameNameIn(value));
            }
            "object_pattern" => patterns.extend(pattern.parts().map(|part| (part, value))),
            "pair_pattern" => {
                pattern
                    .field("key")
                    .into_iter()
                    .for_each(|it| visit.look_up(it, Lookup::In(value)));
                patterns.extend(pattern.field("value").map(|inner| (inner, Span::UNKNOWN)));
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                patterns.extend(pattern.field("left").map(|inner| (inner, value)));
            }
            "array_pattern" | "rest_pattern" => {
                patterns.extend(pattern.parts().map(|part| (part, Span::UNKNOWN)));
            }
            _ => {}
        }
    }
}

fn assignment(visit: &mut Visit) {
    let (Some(target), Some(value)) = (visit.field("left"), visit.field("right")) else { return };
    visit.value(visit.node(), Value::Of(value.into()));
    if target.field("object").is_some_and(|object| object.kind() == "this") {
        visit.fact(FactKind::Type, target, value);
    } else if target.kind() == "identifier" && value.field("body").is_some() {
        // After `let f; f = () => {}` the variable is a definition.
        visit.bind(target);
    } else {
        modules::assigned_export(visit, target, value);
    }
}

fn generic(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_wrapper = matches!(visit.text(name), "Promise" | "Readonly" | "Partial" | "Required")
        && !visit.ancestor_kind(1).ends_with("clause");
    let argument = visit.field("type_arguments").and_then(|it| it.parts().next());
    visit.value(visit.node(), Value::Of(argument.filter(|_| is_wrapper).unwrap_or(name).into()));
}

fn nullable(visit: &mut Visit) {
    let mut parts = visit.node().parts();
    if let Some((first, second)) = parts.next().zip(parts.next())
        && matches!(visit.text(second), "null" | "undefined")
    {
        visit.value(visit.node(), Value::Of(first.into()));
    }
}
