//! Finds definitions in Perl.

mod uses;

use tree_sitter::Node;

use super::code_end::end_of_heredoc;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("perl", || ts_parser_perl::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["perl", "pl", "plx", "pm", "psgi"])
        .shared_extensions(&["t"], |head| head.contains("use strict") || head.contains("use Test"))
        .file_names(&["cpanfile"])
        .interpreters(&["perl"]);

const RULES: &[Rule] = &[
    Rule::custom("source_file", packages),
    Rule::custom("block", packages),
    Rule::custom("block_statement", packages),
    Rule::custom("ERROR", packages),
    Rule::custom("subroutine_declaration_statement", subroutine),
    Rule::custom("method_declaration_statement", subroutine),
    Rule::custom("use_statement", constants),
    Rule::custom("assignment_expression", assignment),
    Rule::custom("variable_declaration", |visit| variables(visit, visit.node()))
        .with_parent(&["expression_statement"]),
    Rule::custom("ambiguous_function_call_expression", attributes).outside_functions(),
    Rule::custom("function_call_expression", attributes).outside_functions(),
    Rule::local_scope("anonymous_subroutine_expression"),
    Rule::local_scope("conditional_statement"),
    Rule::local_scope("cstyle_for_statement"),
    Rule::local_scope("do_expression"),
    Rule::local_scope("eval_expression"),
    Rule::local_scope("for_statement"),
    Rule::local_scope("loop_statement"),
    Rule::preamble("pod"),
];

fn package_kind(statement: &Node) -> Option<SymbolKind> {
    match statement.kind() {
        "class_statement" => Some(SymbolKind::Class),
        "package_statement" => Some(SymbolKind::Module),
        "role_statement" => Some(SymbolKind::Role),
        _ => None,
    }
}

/// Defines the packages in a list of statements. A package without a block extends to the next
/// package or to the end of the enclosing block. It resumes after a package that has its own block.
fn packages(visit: &mut Visit) {
    let is_code = |child: &Node| !matches!(child.kind(), "data_section" | "eof_marker" | "pod");
    let mut statements = visit.node().child_nodes().filter(is_code).peekable();
    let mut current = None;
    while let Some(first) = statements.next() {
        let kind = package_kind(&first);
        let has_block = kind.is_some() && first.child_of_kind("block").is_some();
        let mut last = first;
        while !has_block
            && let Some(statement) = statements.next_if(|next| package_kind(next).is_none())
        {
            last = statement;
        }
        let Some(path) = (if kind.is_some() { first.field("name") } else { current }) else {
            continue;
        };
        if !has_block {
            current = Some(path);
        }
        let (qualifier, name) = split_path(visit.text(path));
        let package = match kind {
            Some(kind) => visit.define_text(name, kind),
            None => visit.add_container(name),
        };
        // A container with the same range as its only statement would be that statement's sibling,
        // so one byte is added.
        let end = last.end_byte() + usize::from(kind.is_none());
        package.qualified_from_root(&qualifier).spanning(first).ending_at(end);
    }
}

/// Splits `A::B::c` into the qualifier `A.B` and the name `c`.
fn split_path(path: &str) -> (String, &str) {
    let (qualifier, name) = path.rsplit_once("::").unwrap_or(("", path));
    (qualifier.replace("::", "."), name)
}

fn subroutine(visit: &mut Visit) {
    let Some(path) = visit.field("name") else { return };
    let kind =
        if visit.field("body").is_some() { SymbolKind::Function } else { SymbolKind::Prototype };
    let (qualifier, name) = split_path(visit.text(path));
    visit.define_text(name, kind).qualified_from_root(&qualifier);
}

/// Defines the constants of `use constant`, which takes one name or a hash of several.
fn constants(visit: &mut Visit) {
    if visit.field("module").is_none_or(|module| visit.text(module) != "constant") {
        return;
    }
    let Some(mut arguments) = visit.node().child_nodes().last() else { return };
    let is_hash = arguments.kind() == "anonymous_hash_expression";
    if matches!(arguments.kind(), "anonymous_hash_expression" | "parenthesized_expression") {
        arguments = arguments.child_of_kind("list_expression").unwrap_or(arguments);
    }
    let mut items = arguments.child_nodes();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        let Some(name) = literal(key) else { continue };
        let constant = visit.define(name, SymbolKind::Constant);
        if !is_hash {
            return;
        }
        constant.spanning(key).ending_at(value.end_byte());
    }
}

/// Returns the node that holds the text of a bareword, or of a string without interpolation.
fn literal(node: Node) -> Option<Node> {
    match node.kind() {
        "autoquoted_bareword" | "bareword" => Some(node),
        "interpolated_string_literal" | "string_literal" => {
            node.field("content").filter(|content| content.named_child_count() == 0)
        }
        _ => None,
    }
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    let Some(value) = visit.field("right") else { return };
    let is_declaration = target.kind() == "variable_declaration";
    let is_glob = target.kind() == "glob";
    if value.kind() == "anonymous_subroutine_expression" && (is_declaration || is_glob) {
        if let Some(path) = name_of(target.field("variable").unwrap_or(target)) {
            let (qualifier, name) = split_path(visit.text(path));
            visit.define_text(name, SymbolKind::Function).qualified_from_root(&qualifier);
        }
    } else if is_declaration {
        variables(visit, target);
    }
}

fn variables(visit: &mut Visit, declaration: Node) {
    if visit.is_local() {
        return;
    }
    let kind = if declaration.child_of_kind("field").is_some() {
        SymbolKind::Property
    } else {
        SymbolKind::Variable
    };
    let marker = visit.field("right").filter(|value| value.kind() == "heredoc_token");
    let end = marker.and_then(|marker| end_of_heredoc(visit, marker));
    let end = end.unwrap_or(visit.node().end_byte());
    for name in declaration.child_nodes().filter_map(name_of) {
        visit.define(name, kind).ending_at(end).without_members();
    }
}

/// Returns a variable's name without its sigil, or `None` if the name is computed.
fn name_of(variable: Node) -> Option<Node> {
    variable.child_of_kind("varname").filter(|name| name.named_child_count() == 0)
}

/// Defines the attributes that Moose, Moo and Mojolicious declare with `has`.
fn attributes(visit: &mut Visit) {
    if visit.field("function").is_none_or(|function| visit.text(function) != "has") {
        return;
    }
    let Some(mut first) = visit.field("arguments") else { return };
    while matches!(
        first.kind(),
        "anonymous_array_expression" | "list_expression" | "parenthesized_expression"
    ) && let Some(inner) = first.child_nodes().next()
    {
        first = inner;
    }
    let names =
        if first.kind() == "quoted_word_list" { first.field("content") } else { literal(first) };
    let Some(names) = names else { return };
    let mut at = names.start_byte();
    for word in visit.text(names).split_inclusive(char::is_whitespace) {
        // `+name` modifies an inherited attribute.
        visit.define_at(word.trim_start_matches('+'), at, SymbolKind::Property);
        at += word.len();
    }
}
