//! Groovy, with the build scripts of Gradle and the pipelines of Jenkins.

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("groovy", || dekobon_tree_sitter_groovy::LANGUAGE.into(), &[RULES])
        .extensions(&["gradle", "groovy", "gsh", "gvy", "gy"])
        .file_names(&["Jenkinsfile"])
        .interpreters(&["groovy"]);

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
    Rule::custom("closure", tasks),
];

/// A Spock feature is a method whose name is a string.
fn method(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        let text = visit.text(name).trim_matches(['"', '\'']);
        visit.define_as(text, name.start_byte(), Kind::Function);
    }
}

/// With no `plain` kind, only closures are defined.
fn variables(visit: &mut Visit, plain: Option<Kind>) {
    let node = visit.node();
    let is_constant =
        node.child_of_kind("static").is_some() && node.child_of_kind("final").is_some();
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
            visit
                .define_as(name, first.start_byte(), Kind::Target)
                .spanning(first)
                .ending_at(last.end_byte());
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
