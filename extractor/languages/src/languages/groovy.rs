//! Finds definitions in Groovy, including Gradle build scripts and Jenkins pipelines.

mod skeleton;
mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("groovy", || dekobon_tree_sitter_groovy::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["gradle", "groovy", "gsh", "gvy", "gy"])
        .file_names(&["Jenkinsfile"])
        .interpreters(&["groovy"])
        .preprocessor(skeleton::build);

const PRIMITIVES: &[&str] =
    &["boolean", "byte", "char", "def", "double", "float", "int", "long", "short", "void"];

const RULES: &[Rule] = &[
    Rule::field("class_declaration", "name", SymbolKind::Class),
    Rule::field("interface_declaration", "name", SymbolKind::Interface),
    Rule::field("annotation_type_declaration", "name", SymbolKind::Interface),
    Rule::field("trait_declaration", "name", SymbolKind::Trait),
    Rule::field("record_declaration", "name", SymbolKind::Record),
    Rule::field("record_component", "name", SymbolKind::Property),
    Rule::field("enum_declaration", "name", SymbolKind::Enum),
    Rule::field("enum_constant", "name", SymbolKind::Variant),
    Rule::field("constructor_declaration", "name", SymbolKind::Function),
    Rule::custom("method_declaration", method),
    Rule::custom("field_declaration", |visit| variables(visit, Some(SymbolKind::Property))),
    Rule::custom("local_variable_declaration", |visit| {
        variables(visit, Some(SymbolKind::Variable))
    })
    .with_parent(&["source_file"]),
    Rule::custom("local_variable_declaration", |visit| variables(visit, None)),
    Rule::custom("source_file", tasks),
    Rule::custom("block", tasks),
    Rule::custom("closure", tasks),
    Rule::custom("block_comment", comment_or_nested_type),
];

/// Handles a block comment. Preprocessing replaces each nested type with a comment, and such a type
/// is queued here to be parsed separately.
fn comment_or_nested_type(visit: &mut Visit) {
    let node = visit.node();
    if visit.text(node).starts_with("/*") {
        visit.mark_preamble(node.byte_range());
    } else {
        visit.parse_region(&LANGUAGE, node.byte_range());
    }
}

fn method(visit: &mut Visit) {
    // The grammar cannot tell `println total()` from `int total()`.
    let is_call = visit.field("return_type").is_some_and(|word| {
        let word = visit.text(word);
        word.starts_with(char::is_lowercase)
            && !word.contains(['.', '['])
            && !PRIMITIVES.contains(&word)
    });
    if let Some(name) = visit.field("name").filter(|_| !is_call) {
        // A Spock feature is a method whose name is a string.
        let text = visit.text(name).trim_matches(['"', '\'']);
        visit.define_text(text, SymbolKind::Function);
    }
}

/// Defines the variables in a declaration. If `default_kind` is `None`, only closures and constants
/// are defined.
fn variables(visit: &mut Visit, default_kind: Option<SymbolKind>) {
    let node = visit.node();
    let first = node.child_of_kind("variable_declarator").unwrap_or(node);
    // The modifiers are read from the source text, because preprocessing may have replaced them.
    let head = visit.source().get(node.start_byte()..first.start_byte()).unwrap_or_default();
    let has_modifier = |modifier| head.split_whitespace().any(|word| word == modifier);
    let is_constant = has_modifier("static") && has_modifier("final");
    let default_kind = if is_constant { Some(SymbolKind::Constant) } else { default_kind };
    for variable in node.child_nodes().filter(|child| child.kind() == "variable_declarator") {
        let is_closure = variable.field("value").is_some_and(|value| value.kind() == "closure");
        let kind = if is_closure { Some(SymbolKind::Function) } else { default_kind };
        if let Some(name) = variable.field("name")
            && let Some(kind) = kind
        {
            visit.define(name, kind);
        }
    }
}

/// Defines Gradle tasks. The grammar splits `task name(type: Zip) { … }` into several statements
/// that share lines. A task is therefore recognised by its text, and ends before the next statement
/// that starts a line.
fn tasks(visit: &mut Visit) {
    let mut statements = visit.node().child_nodes().peekable();
    while let Some(first) = statements.next() {
        let mut last = first;
        while let Some(next) = statements.next_if(|next| shares_line(last, *next)) {
            last = next;
        }
        let text = visit.source().get(first.start_byte()..last.end_byte());
        if let Some(name) = text.and_then(task_name) {
            visit.define_text(name, SymbolKind::Target).spanning(first).ending_at(last.end_byte());
        }
    }
}

fn shares_line(earlier: Node, later: Node) -> bool {
    earlier.end_position().row == later.start_position().row
}

fn task_name(statement: &str) -> Option<&str> {
    let (name, rest) = if let Some(rest) = statement.strip_prefix("task ") {
        split_name(rest.trim_start_matches([' ', '"', '\'']))
    } else {
        let calls = ["task(", "tasks.create(", "tasks.register("];
        let arguments = calls.iter().find_map(|call| statement.strip_prefix(call))?;
        split_name(arguments.strip_prefix(['"', '\''])?)
    };
    (!rest.starts_with('$')).then_some(name)
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    text.split_at(end.unwrap_or(text.len()))
}
