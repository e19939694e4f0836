//! Groovy, with the build scripts of Gradle and the pipelines of Jenkins.

mod skeleton;
mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("groovy", || dekobon_tree_sitter_groovy::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["gradle", "groovy", "gsh", "gvy", "gy"])
        .file_names(&["Jenkinsfile"])
        .interpreters(&["groovy"])
        .prepare(skeleton::of);

const PRIMITIVES: &[&str] =
    &["boolean", "byte", "char", "def", "double", "float", "int", "long", "short", "void"];

const RULES: &[Rule] = &[
    Rule::field("class_declaration", "name", Kind::Class),
    Rule::field("interface_declaration", "name", Kind::Interface),
    Rule::field("annotation_type_declaration", "name", Kind::Interface),
    Rule::field("trait_declaration", "name", Kind::Trait),
    Rule::field("record_declaration", "name", Kind::Record),
    Rule::field("record_component", "name", Kind::Property),
    Rule::field("enum_declaration", "name", Kind::Enum),
    Rule::field("enum_constant", "name", Kind::Variant),
    Rule::field("constructor_declaration", "name", Kind::Function),
    Rule::custom("method_declaration", method),
    Rule::custom("field_declaration", |visit| variables(visit, Some(Kind::Property))),
    Rule::custom("local_variable_declaration", |visit| variables(visit, Some(Kind::Variable)))
        .under(&["source_file"]),
    Rule::custom("local_variable_declaration", |visit| variables(visit, None)),
    Rule::custom("source_file", tasks),
    Rule::custom("block", tasks),
    Rule::custom("closure", tasks),
    Rule::custom("block_comment", comment_or_nested_type),
];

/// The skeleton has a comment in place of each nested type.
fn comment_or_nested_type(visit: &mut Visit) {
    let node = visit.node();
    if visit.text(node).starts_with("/*") {
        visit.leading(node.byte_range());
    } else {
        visit.embed(&LANGUAGE, node.byte_range());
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
        visit.define_text(text, Kind::Function);
    }
}

/// With no `plain` kind, only closures are defined.
fn variables(visit: &mut Visit, plain: Option<Kind>) {
    let node = visit.node();
    let first = node.child_of_kind("variable_declarator").unwrap_or(node);
    // The modifiers are read from the text, because the skeleton may have replaced them.
    let head = visit.source().get(node.start_byte()..first.start_byte()).unwrap_or_default();
    let has = |modifier| head.split_whitespace().any(|word| word == modifier);
    let is_constant = has("static") && has("final");
    let plain = if is_constant { Some(Kind::Constant) } else { plain };
    for variable in node.parts().filter(|part| part.kind() == "variable_declarator") {
        let is_closure = variable.field("value").is_some_and(|value| value.kind() == "closure");
        let kind = if is_closure { Some(Kind::Function) } else { plain };
        if let (Some(name), Some(kind)) = (variable.field("name"), kind) {
            visit.define(name, kind);
        }
    }
}

/// The grammar splits `task name(type: Zip) { … }` into statements that share lines, so a task is
/// recognised by its text and lasts until a statement starts a line.
fn tasks(visit: &mut Visit) {
    let mut statements = visit.node().parts().peekable();
    while let Some(first) = statements.next() {
        let mut last = first;
        while let Some(next) = statements.next_if(|next| shares_line(last, *next)) {
            last = next;
        }
        let text = visit.source().get(first.start_byte()..last.end_byte());
        if let Some(name) = text.and_then(task_name) {
            visit.define_text(name, Kind::Target).spanning(first).ending_at(last.end_byte());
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
