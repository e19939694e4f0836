//! Ruby.

mod uses;

use tree_sitter::Node;

use super::code_end::end_of_heredoc;
use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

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
    Rule::custom("module", |visit| define_path(visit, visit.field("name"), Kind::Module)),
    Rule::custom("class", |visit| define_path(visit, visit.field("name"), Kind::Class)),
    Rule::field("method", "name", Kind::Function),
    Rule::custom("singleton_method", singleton_method),
    Rule::custom("alias", alias),
    Rule::custom("assignment", assignment),
    Rule::custom("operator_assignment", default_constant),
    Rule::custom("call", defining_call),
    Rule::local("block"),
    Rule::local("do_block"),
];

fn define_path(visit: &mut Visit, path: Option<Node>, kind: Kind) {
    let Some(path) = path else { return };
    let scope = path.field("scope").map_or("", |scope| visit.text(scope));
    let qualifier = scope.trim_start_matches("::").replace("::", ".");
    let end = end_of_assignment(visit);
    visit.define(path.field("name").unwrap_or(path), kind).within(&qualifier).ending_at(end);
}

fn singleton_method(visit: &mut Visit) {
    let (Some(name), Some(object)) = (visit.field("name"), visit.field("object")) else { return };
    let owner = visit.text(object);
    let is_elsewhere = object.kind() == "constant" && visit.enclosing_name() != Some(owner);
    visit.define(name, Kind::Function).within(if is_elsewhere { owner } else { "" });
}

fn alias(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        visit.define_as(visit.text(name).trim_start_matches(':'), name.start_byte(), Kind::Alias);
    }
}

fn assignment(visit: &mut Visit) {
    let Some(target) = visit.field("left") else { return };
    if target.kind() == "left_assignment_list" {
        target.parts().for_each(|part| bind(visit, part, None));
    } else {
        bind(visit, target, visit.field("right").and_then(|value| kind_made_by(visit, value)));
    }
}

fn default_constant(visit: &mut Visit) {
    if visit.field("left").is_some_and(|target| target.kind() == "constant") {
        assignment(visit);
    }
}

fn bind(visit: &mut Visit, target: Node, made: Option<Kind>) {
    let kind = match target.kind() {
        "constant" | "scope_resolution" => made.unwrap_or(Kind::Constant),
        "identifier" if made == Some(Kind::Function) => Kind::Function,
        _ if visit.is_local() => return,
        "class_variable" | "global_variable" => Kind::Variable,
        "identifier" if visit.enclosing_kind().is_none() => Kind::Variable,
        _ => return,
    };
    define_path(visit, Some(target), kind);
}

fn kind_made_by(visit: &Visit, value: Node) -> Option<Kind> {
    if value.kind() == "lambda" {
        return Some(Kind::Function);
    }
    let receiver = value.field("receiver").map_or("", |receiver| visit.text(receiver));
    match (receiver.trim_start_matches("::"), visit.text(value.field("method")?)) {
        ("", "lambda" | "proc") | ("Proc", "new") => Some(Kind::Function),
        ("Class" | "Struct", "new") | ("Data", "define") => Some(Kind::Class),
        ("Module", "new") => Some(Kind::Module),
        _ => None,
    }
}

fn end_of_assignment(visit: &Visit) -> usize {
    // `<<~SQL.freeze` has its marker one call down.
    let value = visit.field("right").map(|value| value.field("receiver").unwrap_or(value));
    let marker = value.filter(|value| value.kind() == "heredoc_beginning");
    marker.and_then(|marker| end_of_heredoc(visit, marker)).unwrap_or(visit.node().end_byte())
}

/// The calls by which Ruby, Rails and Rake define things.
fn defining_call(visit: &mut Visit) {
    let Some(method) = visit.field("method") else { return };
    let (kind, names) = match visit.text(method) {
        "attr" | "attr_accessor" | "attr_reader" | "attr_writer" | "cattr_accessor"
        | "class_attribute" | "mattr_accessor" => (Kind::Property, usize::MAX),
        "belongs_to" | "has_and_belongs_to_many" | "has_many" | "has_one" => (Kind::Property, 1),
        "define_method" | "define_singleton_method" => (Kind::Function, 1),
        // In a file of routes, outside any class, `scope` defines nothing.
        "scope" if visit.enclosing_kind().is_some() => (Kind::Function, 1),
        "alias_method" => (Kind::Alias, 1),
        "task" => (Kind::Target, 1),
        _ => return,
    };
    let (None, Some(arguments)) = (visit.field("receiver"), visit.field("arguments")) else {
        return;
    };
    for argument in arguments.parts().take(names) {
        // A task with prerequisites is a pair: `task test: :build`.
        let name = argument.field("key").filter(|_| kind == Kind::Target).unwrap_or(argument);
        let is_literal = match name.kind() {
            "hash_key_symbol" | "simple_symbol" => true,
            "delimited_symbol" | "string" => name.child_of_kind("interpolation").is_none(),
            _ => false,
        };
        if is_literal {
            visit.define_as(
                visit.text(name).trim_matches([':', '"', '\'']),
                name.start_byte(),
                kind,
            );
        }
    }
}
