//! Records the scopes, supertypes and signatures of PHP's declarations.

use tree_sitter::Node;
use xerj_proto::uses::{FactKind, Operator, UseRole};

use super::docblock::{Docblock, word_at};
use super::types::array_of;
use super::{doc_types, names, without_dollar};
use crate::node_ext::NodeExt;
use crate::uses::{Lookup, ScopeKind, Span, UseRule, Value};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("class_declaration", class),
    UseRule::custom("interface_declaration", class),
    UseRule::custom("trait_declaration", class),
    UseRule::custom("enum_declaration", class),
    UseRule::custom("anonymous_class", anonymous_class),
    UseRule::custom("use_instead_of_clause", trait_adaptation),
    UseRule::custom("use_as_clause", trait_adaptation),
    UseRule::custom("method_declaration", function),
    UseRule::custom("function_definition", function),
    UseRule::custom("anonymous_function", closure),
    UseRule::custom("arrow_function", closure),
    UseRule::custom("property_declaration", properties),
];

fn has_modifier(visit: &Visit, declaration: Node, keyword: &str) -> bool {
    let mut modifiers =
        declaration.child_nodes().filter(|child| child.kind().ends_with("modifier"));
    modifiers.any(|modifier| visit.text(modifier).eq_ignore_ascii_case(keyword))
}

/// Makes the current declaration and its docblock a scope, with the types that the docblock
/// introduces.
fn open_scope<'a>(visit: &mut Visit<'a>, name: Node) -> Docblock<'a> {
    let node = visit.node();
    let docblock = Docblock::before(visit, node);
    visit.add_scope(docblock.start_with(visit, node)..node.end_byte(), ScopeKind::Open);
    let mut parameters = Vec::new();
    let mut seen = Vec::new();
    for text in docblock.tags(&["template", "template-covariant", "template-contravariant"]) {
        let word = word_at(text);
        if word.is_empty() || seen.contains(&word) {
            continue;
        }
        seen.push(word);
        let rest = text[word.len()..].trim_start();
        let bound = rest.strip_prefix("of ").or(rest.strip_prefix("as "));
        let bound = bound.and_then(|bound| doc_types::parse(visit, bound.trim_start()));
        let span = visit.span_of(word);
        let parameter = Value::TypeParameter(span, Vec::from_iter(bound.map(|(bound, _)| bound)));
        visit.bind(span).with_type(parameter.clone());
        parameters.push(parameter);
    }
    if !parameters.is_empty() {
        visit.record_fact(FactKind::TypeParameters, name, Value::List(parameters));
    }
    docblock
}

/// Returns the classes, interfaces and traits that a class builds on, in the order of the source.
fn supertypes_of(class: Node<'_>) -> Vec<Node<'_>> {
    let is_clause = |child: &Node| {
        matches!(child.kind(), "base_clause" | "class_interface_clause" | "use_declaration")
    };
    let clauses = class.child_nodes().chain(class.items("body")).filter(is_clause);
    clauses.flat_map(NodeExt::child_nodes).filter(|child| names::is_name(*child)).collect()
}

/// Binds the words by which the current class refers to itself and to its base class.
fn bind_class_words(visit: &mut Visit, scope: Node, own_type: Value, this: Value) {
    let node = visit.node();
    let late_bound = Value::SelfType(Box::new(own_type.clone()));
    // In a trait, `self` is the class that uses it.
    let own_type = if node.kind() == "trait_declaration" { late_bound.clone() } else { own_type };
    let parent = node.child_of_kind("base_clause").and_then(NodeExt::first_child);
    let words =
        [("self", own_type), ("static", late_bound), ("parent", parent.into()), ("this", this)];
    for (word, value) in words {
        visit.bind(scope).with_implicit_name(word).with_type(value);
    }
}

fn class(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let docblock = open_scope(visit, name);
    bind_class_words(visit, visit.node(), name.into(), Value::from(name).apply(Operator::This));
    record_documented_properties(visit, name, docblock);
    record_supertypes(visit, name, docblock);
}

/// Records the types of the properties that the docblock of the class `name` declares.
fn record_documented_properties<'a>(visit: &mut Visit<'a>, name: Node, docblock: Docblock<'a>) {
    for tag in ["property", "property-read"] {
        for (variable, declared) in docblock.typed_tags(visit, tag) {
            let Some(property) = variable.strip_prefix('$') else { continue };
            let member = Value::from(name).apply(Operator::This).member(visit.span_of(property));
            visit.set_value(visit.span_of(variable), member);
            visit.record_fact(FactKind::Type, visit.span_of(variable), Value::instance(declared));
        }
    }
}

/// Records the supertypes of the class `name`, with the type arguments that its docblock gives.
fn record_supertypes<'a>(visit: &mut Visit<'a>, name: Node, docblock: Docblock<'a>) {
    let documented =
        docblock.tags(&["extends", "implements", "template-extends", "template-implements"]);
    for supertype in supertypes_of(visit.node()) {
        let written = visit.text(supertype);
        let has_arguments =
            |text: &&&str| text.strip_prefix(written).is_some_and(|rest| rest.starts_with('<'));
        let generic = documented.iter().find(has_arguments);
        let generic = generic.and_then(|text| doc_types::parse(visit, text));
        let value = match generic {
            Some((Value::Generic(_, arguments), _)) => {
                Value::from(supertype).with_arguments(arguments)
            }
            _ => supertype.into(),
        };
        visit.set_role(supertype, UseRole::Supertype);
        visit.record_fact(FactKind::Supertype, name, value);
    }
}

fn anonymous_class(visit: &mut Visit) {
    let node = visit.node();
    let Some(body) = visit.field("body") else { return };
    let supertypes = supertypes_of(node);
    for &supertype in &supertypes {
        visit.record_supertype_of(Span::UNKNOWN, supertype);
    }
    let methods = body.child_nodes().filter(|member| member.kind() == "method_declaration");
    let methods: Vec<_> = methods.filter_map(|method| method.field("name")).collect();
    let bounds = supertypes.iter().copied().map(Value::from).chain([Value::Builtin("object")]);
    let extended = Value::intersection(bounds);
    for &method in &methods {
        visit.record_fact(FactKind::Implements, method, extended.clone());
    }
    let own_members =
        Value::record(methods.iter().map(|&method| Value::from(method).named(method)));
    let own_type = Value::intersection([own_members, extended]);
    // The arguments of the constructor still belong to the code around the class.
    visit.add_scope(body, ScopeKind::Open);
    visit.evaluates_to(Value::instance(own_type.clone()));
    bind_class_words(visit, body, own_type, node.into());
}

/// Records which method a class gets from `Logs::write insteadof Taps` or `Logs::write as log`, as
/// the value of that member.
fn trait_adaptation(visit: &mut Visit) {
    let clause = visit.node();
    let Some(method) = clause.first_child() else { return };
    if method.kind() == "name" {
        visit.set_lookup(method, Lookup::MemberOf(Span::UNKNOWN));
    }
    let name = if clause.kind() == "use_as_clause" {
        let alias = clause.child_nodes().skip(1).find(|child| child.kind() == "name");
        alias.inspect(|&alias| visit.set_lookup(alias, Lookup::NotAUse))
    } else {
        method.child_nodes().last()
    };
    if let Some(name) = name.filter(|_| method.kind() != "name") {
        visit.evaluates_to(visit.implicit("this").member(name));
        visit.record_fact(FactKind::Type, clause, method);
    }
}

/// Chooses between a type from a docblock, which is usually the more precise, and a declared one.
fn best_type(documented: Option<Value>, declared: Option<Node>) -> Option<Value> {
    documented.filter(|value| !matches!(value, Value::Unknown)).or(declared.map(Value::from))
}

/// Records the values of the current function's parameters, and returns its signature.
fn parameters<'a>(visit: &mut Visit<'a>, docblock: Docblock<'a>) -> Vec<Value> {
    let function = visit.node();
    let documented = docblock.typed_tags(visit, "param");
    let mut signature = Vec::new();
    for (position, parameter) in function.items("parameters").into_iter().enumerate() {
        let Some(variable) = parameter.field("name") else { continue };
        let variable = variable.child_of_kind("variable_name").unwrap_or(variable);
        let Some(name) = without_dollar(variable) else { continue };
        let tag = documented.iter().find(|(tagged, _)| *tagged == visit.text(variable));
        let own_tag = Docblock::before(visit, parameter).variable_type(visit, visit.text(variable));
        let documented = tag.map(|(_, value)| value.clone()).or(own_tag);
        let declared = best_type(documented, parameter.field("type"));
        let is_variadic = parameter.kind() == "variadic_parameter";
        let value = match declared.clone() {
            element if is_variadic => Value::instance(array_of(element.into())),
            None if function.field("name").is_none() => Value::lambda_parameter(function, position),
            declared => Value::instance(declared),
        };
        if parameter.kind() == "property_promotion_parameter" {
            visit.record_fact(FactKind::Type, name, value.clone());
            let is_private = has_modifier(visit, parameter, "private");
            visit.record_modifier(name, FactKind::Private, is_private);
        }
        visit.set_value(variable, value);
        let is_optional = parameter.field("default_value").is_some();
        let item = Value::from(declared).named(name).apply_if(is_optional, Operator::Optional);
        signature.push(item.apply_if(is_variadic, Operator::Spread));
    }
    signature
}

/// Returns whether the only `return` of a method is a final `return $this;`.
fn is_fluent(visit: &Visit, body: Node) -> bool {
    let last = body.child_nodes().last().filter(|last| visit.text(*last) == "return $this;");
    last.is_some_and(|last| {
        !visit.source()[body.start_byte()..last.start_byte()].contains("return")
    })
}

fn function(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = visit.field("name") else { return };
    let docblock = open_scope(visit, name);
    let signature = parameters(visit, docblock);
    visit.record_parameters(name, signature);
    let documented = docblock.typed_tags(visit, "return").into_iter().next();
    let body = visit.field("body");
    let returned = best_type(documented.map(|(_, value)| value), visit.field("return_type"));
    let returned = returned
        .or_else(|| body.filter(|&body| is_fluent(visit, body)).map(|_| visit.implicit("static")));
    if let Some(returned) = returned {
        visit.record_fact(FactKind::Type, name, Value::instance(returned));
    }
    visit.record_modifier(name, FactKind::Private, has_modifier(visit, node, "private"));
    visit.record_modifier(name, FactKind::Static, has_modifier(visit, node, "static"));
    visit.record_modifier(name, FactKind::Abstract, body.is_none());
}

fn closure(visit: &mut Visit) {
    let signature = parameters(visit, Docblock::before(visit, visit.node()));
    let expression = visit.field("body").filter(|_| visit.node().kind() == "arrow_function");
    let result = visit.field("return_type").or(expression);
    visit.evaluates_to(Value::function(signature, result));
}

fn properties(visit: &mut Visit) {
    let node = visit.node();
    let docblock = Docblock::before(visit, node);
    let is_private = has_modifier(visit, node, "private");
    for variable in node.child_nodes().filter_map(|element| element.field("name")) {
        let Some(name) = without_dollar(variable) else { continue };
        let documented = docblock.variable_type(visit, visit.text(variable));
        if let Some(declared) = best_type(documented, node.field("type")) {
            visit.record_fact(FactKind::Type, name, Value::instance(declared));
        }
        visit.record_modifier(name, FactKind::Private, is_private);
    }
}
