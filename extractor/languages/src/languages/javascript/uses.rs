//! Finds the scopes, calls and type references in JavaScript and TypeScript.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, UseRole};

use super::modules;
use crate::SymbolKind;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field, First, Last};
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(in crate::languages) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("new_expression", Field("constructor")),
    UseRule::custom("decorator", decorator),
    UseRule::member("member_expression", Field("object"), Field("property")),
    UseRule::identifier("property_identifier", Lookup::MemberOf(Span::UNKNOWN)),
    UseRule::custom("private_property_identifier", |visit| {
        visit.set_lookup(visit.node(), Lookup::MemberOf(Span::UNKNOWN));
    }),
    UseRule::identifier("statement_identifier", Lookup::NotAUse),
    UseRule::wrapper("parenthesized_expression", First),
    UseRule::wrapper("await_expression", First),
    UseRule::custom("call_expression", modules::require),
    UseRule::custom("import_statement", modules::import),
    UseRule::custom("export_statement", modules::export),
    UseRule::custom("assignment_expression", assignment),
    UseRule::custom("variable_declarator", variable),
    UseRule::scope("statement_block"),
    UseRule::scope("for_statement"),
    UseRule::scope("switch_body"),
    UseRule::custom("for_in_statement", |visit| {
        scope_with_pattern(visit, visit.field("kind").and(visit.field("left")));
    }),
    UseRule::custom("catch_clause", |visit| scope_with_pattern(visit, visit.field("parameter"))),
    UseRule::custom("function_declaration", function),
    UseRule::custom("generator_function_declaration", function),
    UseRule::custom("function_expression", function),
    UseRule::custom("generator_function", function),
    UseRule::custom("arrow_function", function),
    UseRule::custom("method_definition", function),
    UseRule::custom("class_declaration", class),
    UseRule::custom("class", class),
];

/// The rules that apply to JavaScript only.
pub(super) const UNTYPED_RULES: &[UseRule] = &[
    UseRule::supertypes("class_heritage", All),
    UseRule::custom("field_definition", |visit| property_type(visit, "property")),
];

pub(in crate::languages) const JSX_RULES: &[UseRule] = &[
    UseRule::custom("jsx_opening_element", element),
    UseRule::custom("jsx_self_closing_element", element),
    UseRule::skip("jsx_closing_element"),
];

/// The rules that apply to TypeScript only.
pub(in crate::languages) const TYPE_RULES: &[UseRule] = &[
    UseRule::identifier("type_identifier", Lookup::SkipVariables),
    UseRule::member("nested_type_identifier", Field("module"), Field("name")),
    UseRule::member("nested_identifier", Field("object"), Field("property")),
    UseRule::supertypes("extends_clause", Field("value")),
    UseRule::supertypes("implements_clause", All),
    UseRule::supertypes("extends_type_clause", Field("type")),
    UseRule::wrapper("type_annotation", First),
    UseRule::wrapper("non_null_expression", First),
    UseRule::wrapper("instantiation_expression", First),
    UseRule::wrapper("as_expression", Last),
    UseRule::custom("generic_type", generic),
    UseRule::custom("union_type", nullable),
    UseRule::custom("this_type", |visit| {
        visit.set_value(visit.node(), Value::ImplicitName("this"))
    }),
    UseRule::identifier("this_type", Lookup::NotAUse),
    UseRule::custom("abstract_class_declaration", class),
    UseRule::custom("function_signature", function),
    UseRule::custom("method_signature", function),
    UseRule::custom("abstract_method_signature", function),
    UseRule::custom("function_type", function),
    UseRule::custom("public_field_definition", |visit| property_type(visit, "name")),
    UseRule::custom("property_signature", |visit| property_type(visit, "name")),
    UseRule::bind("interface_declaration", Field("name")),
    UseRule::bind("type_alias_declaration", Field("name")),
    UseRule::bind("enum_declaration", Field("name")),
    UseRule::bind("internal_module", Field("name")),
];

fn decorator(visit: &mut Visit) {
    if let Some(expression) = visit.node().child_nodes().next() {
        visit.set_role(expression, UseRole::Call);
    }
}

/// Records a JSX element as a call of its component. A lowercase name is an HTML tag.
fn element(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    if name.kind() == "identifier" && visit.text(name).starts_with(char::is_lowercase) {
        visit.set_lookup(name, Lookup::NotAUse);
    } else {
        visit.set_role(name, UseRole::Call);
    }
}

/// Makes the node a scope, and binds the names in `pattern` inside it.
fn scope_with_pattern(visit: &mut Visit, pattern: Option<Node>) {
    visit.add_scope(visit.node(), ScopeKind::Open);
    if let Some(pattern) = pattern {
        bind_pattern(visit, pattern, None);
    }
}

/// Makes a function a scope, binds its name and parameters, and records its return type.
fn function(visit: &mut Visit) {
    let node = visit.node();
    let kind = node.kind();
    let name = visit.field("name");
    let is_declaration = kind.ends_with("declaration") || kind == "function_signature";
    let start = name.filter(|_| is_declaration).map_or(node.start_byte(), |name| name.end_byte());
    visit.add_scope(start..node.end_byte(), ScopeKind::Open);
    if let Some(name) = name.filter(|_| !kind.contains("method")) {
        let defined = visit.enclosing_definition();
        let is_named_twice = !is_declaration && defined != name.into();
        if !is_named_twice {
            visit.bind(name);
        }
    }
    let assigned_variable =
        || visit.parent().filter(|parent| parent.kind() == "variable_declarator")?.field("name");
    if let Some((name, return_type)) =
        name.or_else(assigned_variable).zip(visit.field("return_type"))
    {
        visit.record_fact(FactKind::Type, name, return_type);
    }
    let Some(parameters) = visit.field("parameters").or(visit.field("parameter")) else { return };
    if kind != "arrow_function" && kind != "function_type" && visit.ancestor_kind(1) != "class_body"
    {
        // The function has its own `this`, which shadows that of an enclosing class.
        visit.bind(parameters).with_implicit_name("this");
    }
    if parameters.kind() == "identifier" {
        visit.bind(parameters);
    }
    for parameter in parameters.child_nodes() {
        let pattern = parameter.field("pattern");
        let declared = parameter.field("type");
        bind_pattern(visit, pattern.unwrap_or(parameter), declared);
        // A constructor parameter that has a modifier is also a property.
        if let Some((name, declared)) = pattern.zip(declared)
            && name.start_byte() > parameter.start_byte()
        {
            visit.record_fact(FactKind::Type, name, declared);
        }
    }
}

fn class(visit: &mut Visit) {
    let Some(body) = visit.field("body") else { return };
    if let Some(name) = visit.field("name").filter(|_| visit.node().kind() != "class") {
        visit.bind(name);
    }
    let is_defined = visit.enclosing_kind() == Some(SymbolKind::Class);
    let class = if is_defined { visit.enclosing_definition() } else { Span::UNKNOWN };
    visit.add_scope(body, ScopeKind::Open);
    visit.bind(body).with_implicit_name("this").with_value(Some(class));
    visit.bind(body).with_implicit_name("super").with_derived_value(Value::SupertypesOf(class));
}

/// Records the declared type or the initial value of the property whose name is in the field
/// `name`.
fn property_type(visit: &mut Visit, name: &str) {
    if let Some((name, type_or_value)) =
        visit.field(name).zip(visit.field("type").or(visit.field("value")))
    {
        visit.record_fact(FactKind::Type, name, type_or_value);
    }
}

fn variable(visit: &mut Visit) {
    let Some(pattern) = visit.field("name") else { return };
    if modules::bind_required(visit, pattern) {
        return;
    }
    let value = visit.field("value");
    // A `let` variable can be reassigned, so it is not treated as an alias of the name that
    // initialises it.
    let is_const = visit.parent().is_some_and(|parent| visit.text(parent).starts_with("const"));
    let type_or_value =
        visit.field("type").or(value.filter(|value| is_const || value.kind() != "identifier"));
    let is_function = value.is_some_and(|value| value.field("body").is_some());
    if let Some(type_or_value) = type_or_value.filter(|_| !visit.is_local() && !is_function) {
        visit.record_fact(FactKind::Type, pattern, type_or_value);
    }
    bind_pattern(visit, pattern, type_or_value);
}

fn bind_pattern(visit: &mut Visit, pattern: Node, value: Option<Node>) {
    let whole = value.map_or(Span::UNKNOWN, Span::from);
    let mut patterns = vec![(pattern, whole)];
    while let Some((pattern, value)) = patterns.pop() {
        match pattern.kind() {
            "identifier" => {
                visit.bind(pattern).with_value(Some(value));
            }
            "shorthand_property_identifier_pattern" => {
                visit.set_lookup(pattern, Lookup::MemberOf(value));
                visit.bind(pattern).with_derived_value(Value::DestructuredFrom(value));
            }
            "object_pattern" => patterns.extend(pattern.child_nodes().map(|child| (child, value))),
            "pair_pattern" => {
                if let Some(key) = pattern.field("key") {
                    visit.set_lookup(key, Lookup::MemberOf(value));
                }
                patterns.extend(pattern.field("value").map(|inner| (inner, Span::UNKNOWN)));
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                patterns.extend(pattern.field("left").map(|inner| (inner, value)));
            }
            "array_pattern" | "rest_pattern" => {
                patterns.extend(pattern.child_nodes().map(|child| (child, Span::UNKNOWN)));
            }
            _ => {}
        }
    }
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let Some(value) = visit.field("right") else { return };
    visit.set_value(visit.node(), Value::SameAs(value.into()));
    if target.field("object").is_some_and(|object| object.kind() == "this") {
        visit.record_fact(FactKind::Type, target, value);
    } else if target.kind() == "identifier" && value.field("body").is_some() {
        // In `let f; f = () => {}`, the assignment makes the variable a definition.
        visit.bind(target);
    } else {
        modules::assigned_export(visit, target, value);
    }
}

/// Resolves a generic type to its name, or to its argument for a wrapper such as `Promise<T>`.
fn generic(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let is_wrapper = matches!(visit.text(name), "Promise" | "Readonly" | "Partial" | "Required")
        && !visit.ancestor_kind(1).ends_with("clause");
    let argument =
        visit.field("type_arguments").and_then(|arguments| arguments.child_nodes().next());
    let resolved = argument.filter(|_| is_wrapper).unwrap_or(name);
    visit.set_value(visit.node(), Value::SameAs(resolved.into()));
}

/// Resolves `T | null` and `T | undefined` to `T`.
fn nullable(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes();
    if let Some((first, second)) = parts.next().zip(parts.next())
        && matches!(visit.text(second), "null" | "undefined")
    {
        visit.set_value(visit.node(), Value::SameAs(first.into()));
    }
}
