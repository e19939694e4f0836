//! Kotlin.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("kotlin", || tree_sitter_kotlin_sg::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["kt", "kts"])
        .interpreters(&["kotlin", "kscript"])
        .prepare(with_bodies_closed_below);

/// An annotation makes a prefix expression of what follows it.
const TOP_LEVEL: &[&str] = &["prefix_expression", "source_file"];

const RULES: &[Rule] = &[
    Rule::custom("class_declaration", class),
    Rule::child("object_declaration", "type_identifier", Kind::Object),
    // One without a name is left out, so that its members go by the class, as callers write them.
    Rule::child("companion_object", "type_identifier", Kind::Object),
    Rule::child("type_alias", "type_identifier", Kind::Type),
    Rule::child("enum_entry", "simple_identifier", Kind::Variant),
    Rule::custom("function_declaration", function),
    Rule::custom("secondary_constructor", constructor),
    Rule::custom("class_parameter", constructor_property),
    Rule::custom("source_file", |visit| properties(visit, Kind::Variable)),
    Rule::custom("class_body", |visit| properties(visit, Kind::Property)),
    Rule::custom("enum_class_body", |visit| properties(visit, Kind::Property)),
    Rule::custom("property_declaration", local_function).under(&["statements"]),
    Rule::custom("call_expression", misread_class).under(TOP_LEVEL),
    Rule::custom("infix_expression", misread_class).under(TOP_LEVEL),
];

/// The grammar needs a line break after a type's last member, so a body on one line is given one.
fn with_bodies_closed_below(text: &str) -> Option<String> {
    let mut shown = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let opens_type = line.contains(" }")
            && line.split([' ', '\t']).any(|word| matches!(word, "class" | "interface" | "object"));
        if !opens_type {
            shown.push_str(line);
            continue;
        }
        let (mut quote, mut is_escaped, mut is_comment) = (None, false, false);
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
            shown.push(if ends_body { '\n' } else { c });
        }
    }
    (shown != text).then_some(shown)
}

fn class(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("type_identifier") else { return };
    let kind = node.all_children().find_map(|child| match child.kind() {
        "interface" => Some(Kind::Interface),
        "enum" => Some(Kind::Enum),
        _ => None,
    });
    visit.define(name, kind.unwrap_or(Kind::Class));
}

/// If the grammar trips in its body, `internal class Name { … }` passes for an infix call.
fn misread_class(visit: &mut Visit) {
    let header = visit.text(visit.node()).lines().next().unwrap_or_default();
    let mut words = header.split(' ').take_while(|word| word.starts_with(char::is_alphabetic));
    let kind = words.find_map(|word| match word {
        "class" => Some(Kind::Class),
        "interface" => Some(Kind::Interface),
        _ => None,
    });
    if let (Some(kind), Some(rest)) = (kind, words.next()) {
        let name = rest.split(['<', '(', ':', '{']).next().unwrap_or(rest);
        visit.define_text(name, kind);
    }
}

fn function(visit: &mut Visit) {
    if let Some(name) = visit.node().child_of_kind("simple_identifier") {
        let receiver = receiver(visit, visit.node());
        visit.define_text(unquoted(visit, name), Kind::Function).within(receiver);
    }
}

fn constructor(visit: &mut Visit) {
    if let Some(keyword) = visit.node().child_of_kind("constructor") {
        visit.define(keyword, Kind::Function);
    }
}

fn constructor_property(visit: &mut Visit) {
    if visit.node().child_of_kind("binding_pattern_kind").is_some()
        && let Some(name) = visit.node().child_of_kind("simple_identifier")
    {
        visit.define_text(unquoted(visit, name), Kind::Property);
    }
}

/// Read from the body around them, because accessors on later lines are a property's siblings.
fn properties(visit: &mut Visit, plain: Kind) {
    let mut members = visit.node().parts().peekable();
    while let Some(property) = members.find(|member| member.kind() == "property_declaration") {
        let mut last = property;
        while let Some(accessor) =
            members.next_if(|next| matches!(next.kind(), "getter" | "setter"))
        {
            last = accessor;
        }
        let Some(name) = property_name(property) else { continue };
        let mut modifiers = property.child_of_kind("modifiers").into_iter().flat_map(Syntax::parts);
        let kind = if modifiers.any(|modifier| visit.text(modifier) == "const") {
            Kind::Constant
        } else if holds_function(property) {
            Kind::Function
        } else {
            plain
        };
        let receiver = receiver(visit, property);
        visit
            .define_text(unquoted(visit, name), kind)
            .within(receiver)
            .spanning(property)
            .ending_at(last.end_byte());
    }
}

fn local_function(visit: &mut Visit) {
    if holds_function(visit.node())
        && let Some(name) = property_name(visit.node())
    {
        visit.define_text(unquoted(visit, name), Kind::Function);
    }
}

fn property_name(property: Node) -> Option<Node> {
    property.child_of_kind("variable_declaration")?.child_of_kind("simple_identifier")
}

fn holds_function(property: Node) -> bool {
    property.parts().any(|part| matches!(part.kind(), "anonymous_function" | "lambda_literal"))
}

/// The type that a top-level extension extends. One inside a class belongs to that class.
fn receiver<'a>(visit: &Visit<'a>, declaration: Node) -> &'a str {
    let receiver = declaration.field("receiver").filter(|_| visit.enclosing_kind().is_none());
    let text = receiver.map_or("", |receiver| visit.text(receiver));
    text.split(['<', '?', '(']).next().unwrap_or_default()
}

fn unquoted<'a>(visit: &Visit<'a>, name: Node) -> &'a str {
    visit.text(name).trim_matches('`')
}
