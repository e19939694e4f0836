//! Finds definitions in Kotlin.

mod constructor_lines;
mod declarations;
mod type_annotations;
mod uses;
mod variables;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::uses::Span;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("kotlin", || tree_sitter_kotlin_sg::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES, declarations::RULES, variables::RULES])
        .extensions(&["kt", "kts"])
        .interpreters(&["kotlin", "kscript"])
        .preprocessor(preprocess);

/// The possible parents of a top-level node. The grammar wraps an annotated expression in a
/// `prefix_expression`.
const TOP_LEVEL: &[&str] = &["prefix_expression", "source_file"];

const RULES: &[Rule] = &[
    Rule::custom("class_declaration", class),
    Rule::child("object_declaration", "type_identifier", SymbolKind::Object),
    // An unnamed companion object is not defined, so its members belong to the class, which is how
    // callers refer to them.
    Rule::child("companion_object", "type_identifier", SymbolKind::Object),
    Rule::child("type_alias", "type_identifier", SymbolKind::Type),
    Rule::child("enum_entry", "simple_identifier", SymbolKind::Variant),
    Rule::custom("function_declaration", function),
    Rule::custom("secondary_constructor", constructor),
    Rule::custom("class_parameter", constructor_property),
    Rule::custom("source_file", |visit| properties(visit, SymbolKind::Variable)),
    Rule::custom("class_body", |visit| properties(visit, SymbolKind::Property)),
    Rule::custom("enum_class_body", |visit| properties(visit, SymbolKind::Property)),
    Rule::custom("property_declaration", local_function).with_parent(&["statements"]),
    Rule::custom("call_expression", misparsed_class).with_parent(TOP_LEVEL),
    Rule::custom("infix_expression", misparsed_class).with_parent(TOP_LEVEL),
];

fn preprocess(text: &str) -> Option<String> {
    let steps = [type_annotations::hide, constructor_lines::join, break_one_line_bodies];
    steps.into_iter().fold(None, |changed: Option<String>, step| {
        step(changed.as_deref().unwrap_or(text)).or(changed)
    })
}

/// Replaces the space before the closing brace of a one-line type with a line break, because the
/// grammar requires one after the last member.
fn break_one_line_bodies(text: &str) -> Option<String> {
    let mut parser_input = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let opens_type = line.contains(" }")
            && line.split([' ', '\t']).any(|word| matches!(word, "class" | "interface" | "object"));
        if !opens_type {
            parser_input.push_str(line);
            continue;
        }
        let mut quote = None;
        let mut is_escaped = false;
        let mut is_comment = false;
        for (at, c) in line.char_indices() {
            match quote {
                Some(_) if is_escaped => is_escaped = false,
                Some(_) if c == '\\' => is_escaped = true,
                Some(open) if c == open => quote = None,
                Some(_) => {}
                None if matches!(c, '"' | '\'' | '`') => quote = Some(c),
                None => is_comment |= line[at..].starts_with("//"),
            }
            let ends_body = quote.is_none() && !is_comment && line[at..].starts_with(" }");
            parser_input.push(if ends_body { '\n' } else { c });
        }
    }
    (parser_input != text).then_some(parser_input)
}

fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("type_identifier") else { return };
    let kind = node.all_children().find_map(|child| match child.kind() {
        "interface" => Some(SymbolKind::Interface),
        "enum" => Some(SymbolKind::Enum),
        _ => None,
    });
    visit.define(name, kind.unwrap_or(SymbolKind::Class));
}

/// Defines a class that was parsed as a call. After an error in its body, the grammar parses
/// `internal class Name { … }` as an infix call.
fn misparsed_class(visit: &mut Visit) {
    let header = visit.text(visit.node()).lines().next().unwrap_or_default();
    let mut words = header.split(' ').take_while(|word| word.starts_with(char::is_alphabetic));
    let kind = words.find_map(|word| match word {
        "class" => Some(SymbolKind::Class),
        "interface" => Some(SymbolKind::Interface),
        _ => None,
    });
    if let Some(kind) = kind
        && let Some(rest) = words.next()
    {
        let name = rest.split(['<', '(', ':', '{']).next().unwrap_or(rest);
        visit.define_text(name, kind);
    }
}

fn function(visit: &mut Visit) {
    if let Some(name) = visit.node().child_of_kind("simple_identifier") {
        let receiver = receiver(visit, visit.node());
        visit.define_text(unquoted(visit, name), SymbolKind::Function).qualified_by(receiver);
    }
}

fn constructor(visit: &mut Visit) {
    if let Some(keyword) = visit.node().child_of_kind("constructor") {
        visit.define(keyword, SymbolKind::Function);
    }
}

fn constructor_property(visit: &mut Visit) {
    if visit.node().child_of_kind("binding_pattern_kind").is_some()
        && let Some(name) = visit.node().child_of_kind("simple_identifier")
    {
        visit.define_text(unquoted(visit, name), SymbolKind::Property);
    }
}

/// Defines the properties in a file or a class body. The rule matches the body, because accessors
/// on later lines are siblings of their property.
fn properties(visit: &mut Visit, default_kind: SymbolKind) {
    let mut members = visit.node().child_nodes().peekable();
    while let Some(property) = members.find(|member| member.kind() == "property_declaration") {
        let mut last = property;
        while let Some(accessor) =
            members.next_if(|next| matches!(next.kind(), "getter" | "setter"))
        {
            last = accessor;
        }
        let Some(name) = property_name(property) else { continue };
        let mut modifiers =
            property.child_of_kind("modifiers").into_iter().flat_map(NodeExt::child_nodes);
        let kind = if modifiers.any(|modifier| visit.text(modifier) == "const") {
            SymbolKind::Constant
        } else if holds_function(property) {
            SymbolKind::Function
        } else {
            default_kind
        };
        let receiver = receiver(visit, property);
        visit
            .define_text(unquoted(visit, name), kind)
            .qualified_by(receiver)
            .spanning(property)
            .ending_at(last.end_byte());
    }
}

fn local_function(visit: &mut Visit) {
    if holds_function(visit.node())
        && let Some(name) = property_name(visit.node())
    {
        visit.define_text(unquoted(visit, name), SymbolKind::Function);
    }
}

fn property_name(property: Node) -> Option<Node> {
    property.child_of_kind("variable_declaration")?.child_of_kind("simple_identifier")
}

fn holds_function(property: Node) -> bool {
    property
        .child_nodes()
        .any(|child| matches!(child.kind(), "anonymous_function" | "lambda_literal"))
}

/// Returns the receiver type of a top-level extension. For an extension inside a class the result
/// is empty, because it belongs to that class.
fn receiver<'a>(visit: &Visit<'a>, declaration: Node) -> &'a str {
    let receiver = declaration.field("receiver").filter(|_| visit.enclosing_kind().is_none());
    let text = receiver.map_or("", |receiver| visit.text(receiver));
    text.split(['<', '?', '(']).next().unwrap_or_default()
}

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches('`')
}

/// Returns the span of a name without its backticks.
fn name_span(visit: &Visit, name: Node) -> Span {
    visit.span_of(unquoted(visit, name))
}

/// Returns the type that a declaration or a cast names, apart from the type of its receiver.
fn declared_type(node: Node<'_>) -> Option<Node<'_>> {
    node.child_nodes()
        .find(|child| child.kind().ends_with("_type") && child.kind() != "receiver_type")
}

/// Returns the first named child after the token `token`.
fn child_after<'a>(node: Node<'a>, token: &str) -> Option<Node<'a>> {
    let following = node.all_children().skip_while(|child| child.kind() != token).skip(1);
    following.filter(|child| !child.is_extra()).find(Node::is_named)
}

fn children_of_kind<'a>(node: Node<'a>, kind: &'static str) -> impl Iterator<Item = Node<'a>> {
    node.child_nodes().filter(move |child| child.kind() == kind)
}
