//! Finds definitions in Ruby.

mod uses;

use tree_sitter::Node;

use super::code_end::end_of_heredoc;
use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("ruby", || tree_sitter_ruby::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["gemspec", "jbuilder", "podspec", "rake", "rb", "rbi", "ru", "thor"])
        .file_names(&[
            "Brewfile",
            "Capfile",
            "Fastfile",
            "Gemfile",
            "Guardfile",
            "Podfile",
            "Rakefile",
            "Vagrantfile",
        ])
        .interpreters(&["jruby", "ruby", "truffleruby"]);

const RULES: &[Rule] = &[
    Rule::custom("module", |visit| define_path(visit, visit.field("name"), SymbolKind::Module)),
    Rule::custom("class", |visit| define_path(visit, visit.field("name"), SymbolKind::Class)),
    Rule::field("method", "name", SymbolKind::Function),
    Rule::custom("singleton_method", singleton_method),
    Rule::custom("alias", alias),
    Rule::custom("assignment", assignment),
    Rule::custom("operator_assignment", default_constant),
    Rule::custom("call", defining_call),
    Rule::local_scope("block"),
    Rule::local_scope("do_block"),
];

/// Defines the last name in a path such as `A::B`, with the rest as its qualifier.
fn define_path(visit: &mut Visit, path: Option<Node>, kind: SymbolKind) {
    let Some(path) = path else { return };
    let scope = path.field("scope").map_or("", |scope| visit.text(scope));
    let qualifier = scope.trim_start_matches("::").replace("::", ".");
    let end = end_of_assignment(visit);
    visit.define(path.field("name").unwrap_or(path), kind).qualified_by(&qualifier).ending_at(end);
}

fn singleton_method(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    let Some(object) = visit.field("object") else { return };
    let owner = visit.text(object);
    let is_elsewhere = object.kind() == "constant" && visit.enclosing_name() != Some(owner);
    visit.define(name, SymbolKind::Function).qualified_by(if is_elsewhere { owner } else { "" });
}

fn alias(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        visit.define_at(
            visit.text(name).trim_start_matches(':'),
            name.start_byte(),
            SymbolKind::Alias,
        );
    }
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    if target.kind() == "left_assignment_list" {
        target.child_nodes().for_each(|child| define_target(visit, child, None));
    } else {
        define_target(
            visit,
            target,
            visit.field("right").and_then(|value| kind_of_value(visit, value)),
        );
    }
}

/// Defines the constant in `NAME ||= value`.
fn default_constant(visit: &mut Visit) {
    if visit.field("left").is_some_and(|target| target.kind() == "constant") {
        assignment(visit);
    }
}

/// Defines the target of an assignment. `value_kind` is the kind that the assigned value implies.
fn define_target(visit: &mut Visit, target: Node, value_kind: Option<SymbolKind>) {
    let kind = match target.kind() {
        "constant" | "scope_resolution" => value_kind.unwrap_or(SymbolKind::Constant),
        "identifier" if value_kind == Some(SymbolKind::Function) => SymbolKind::Function,
        _ if visit.is_local() => return,
        "class_variable" | "global_variable" => SymbolKind::Variable,
        "identifier" if visit.enclosing_kind().is_none() => SymbolKind::Variable,
        _ => return,
    };
    define_path(visit, Some(target), kind);
}

/// Returns the kind of definition that `value` creates, if it is a lambda, a class or a module.
fn kind_of_value(visit: &Visit, value: Node) -> Option<SymbolKind> {
    if value.kind() == "lambda" {
        return Some(SymbolKind::Function);
    }
    let receiver = value.field("receiver").map_or("", |receiver| visit.text(receiver));
    match (receiver.trim_start_matches("::"), visit.text(value.field("method")?)) {
        ("", "lambda" | "proc") | ("Proc", "new") => Some(SymbolKind::Function),
        ("Class" | "Struct", "new") | ("Data", "define") => Some(SymbolKind::Class),
        ("Module", "new") => Some(SymbolKind::Module),
        _ => None,
    }
}

/// Returns the end of the current node, or the end of the heredoc that it assigns.
fn end_of_assignment(visit: &Visit) -> usize {
    // In `<<~SQL.freeze`, the heredoc marker is the receiver of a call.
    let value = visit.field("right").map(|value| value.field("receiver").unwrap_or(value));
    let marker = value.filter(|value| value.kind() == "heredoc_beginning");
    marker.and_then(|marker| end_of_heredoc(visit, marker)).unwrap_or(visit.node().end_byte())
}

/// Handles the calls with which Ruby, Rails and Rake define methods, properties and tasks.
fn defining_call(visit: &mut Visit) {
    let Some(method) = visit.field("method") else { return };
    if let Some(receiver) = visit.field("receiver") {
        return struct_members(visit, receiver, method);
    }
    let (kind, max_names) = match visit.text(method) {
        "attr" | "attr_accessor" | "attr_reader" | "attr_writer" | "cattr_accessor"
        | "class_attribute" | "mattr_accessor" => (SymbolKind::Property, usize::MAX),
        "belongs_to" | "has_and_belongs_to_many" | "has_many" | "has_one" => {
            (SymbolKind::Property, 1)
        }
        "define_method" | "define_singleton_method" => (SymbolKind::Function, 1),
        // In a routes file, `scope` is outside any class and defines nothing.
        "scope" if visit.enclosing_kind().is_some() => (SymbolKind::Function, 1),
        "alias_method" => (SymbolKind::Alias, 1),
        "task" => (SymbolKind::Target, 1),
        _ => return,
    };
    let Some(arguments) = visit.field("arguments") else { return };
    for argument in arguments.child_nodes().take(max_names) {
        // A task with prerequisites is written as a pair, as in `task test: :build`.
        let name = argument.field("key").filter(|_| kind == SymbolKind::Target).unwrap_or(argument);
        let is_literal = match name.kind() {
            "hash_key_symbol" | "simple_symbol" => true,
            "delimited_symbol" | "string" => name.child_of_kind("interpolation").is_none(),
            _ => false,
        };
        if is_literal {
            visit.define_at(
                visit.text(name).trim_matches([':', '"', '\'']),
                name.start_byte(),
                kind,
            );
        }
    }
}

/// Defines the members of a named class that `Struct.new` or `Data.define` creates.
fn struct_members(visit: &mut Visit, receiver: Node, method: Node) {
    let call = (visit.text(receiver).trim_start_matches("::"), visit.text(method));
    let names_class = match visit.ancestor_kind(1) {
        "assignment" | "operator_assignment" => {
            let target = visit.parent().and_then(|assignment| assignment.field("left"));
            target.is_some_and(|target| matches!(target.kind(), "constant" | "scope_resolution"))
        }
        parent => parent == "superclass",
    };
    if !names_class || !matches!(call, ("Struct", "new") | ("Data", "define")) {
        return;
    }
    let arguments = visit.field("arguments").into_iter().flat_map(NodeExt::child_nodes);
    for member in arguments.filter(|argument| argument.kind() == "simple_symbol") {
        let name = visit.text(member).trim_start_matches(':');
        visit.define_text(name, SymbolKind::Property).spanning(member);
    }
}
