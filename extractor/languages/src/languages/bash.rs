//! Bash, and the shells that are close enough for its grammar.

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("bash", || tree_sitter_bash::LANGUAGE.into(), &[RULES])
        .extensions(&["bash", "bats", "ebuild", "eclass", "ksh", "sh", "zsh"])
        .file_names(&[
            ".bash_aliases",
            ".bash_profile",
            ".bashrc",
            ".profile",
            ".zprofile",
            ".zshenv",
            ".zshrc",
            "APKBUILD",
            "PKGBUILD",
        ])
        .interpreters(&["ash", "bash", "bats", "dash", "ksh", "mksh", "sh", "zsh"]);

const RULES: &[Rule] = &[
    Rule::field("function_definition", "name", Kind::Function),
    Rule::custom("declaration_command", declaration).outside_functions(),
    Rule::custom("variable_assignment", assignment).outside_functions(),
    Rule::custom("command", alias),
    Rule::local("c_style_for_statement"),
    Rule::local("command_substitution"),
    Rule::local("do_group"),
    Rule::local("subshell"),
];

fn declaration(visit: &mut Visit) {
    let command = visit.node();
    let has_option = |letter: char| {
        let mut words = command.parts().map(|part| visit.text(part));
        words.any(|word| word.starts_with('-') && word.contains(letter))
    };
    let keyword = command.child(0).map_or("", |keyword| keyword.kind());
    if keyword == "local" || has_option('f') || has_option('p') {
        return;
    }
    let kind =
        if keyword == "readonly" || has_option('r') { Kind::Constant } else { Kind::Variable };
    for part in command.parts() {
        // Without a value, `export` and `readonly` only mark a variable that is set elsewhere.
        let is_declared =
            part.kind() == "variable_name" && matches!(keyword, "declare" | "typeset");
        if let Some(name) = if is_declared { Some(part) } else { assigned_name(part) } {
            visit.define(name, kind).leaf();
        }
    }
}

fn assignment(visit: &mut Visit) {
    // In front of a command, it sets only that command's environment.
    if !matches!(visit.ancestor_kind(1), "command" | "declaration_command")
        && let Some(name) = assigned_name(visit.node())
    {
        visit.define(name, Kind::Variable).leaf();
    }
}

fn assigned_name(assignment: Node) -> Option<Node> {
    assignment.child_of_kind("=")?;
    assignment.field("name").filter(|name| name.kind() == "variable_name")
}

fn alias(visit: &mut Visit) {
    if visit.field("name").is_none_or(|name| visit.text(name) != "alias") {
        return;
    }
    for argument in visit.node().fields("argument") {
        if let Some((name, _)) = visit.text(argument).split_once('=')
            && !name.contains(['$', '"', '\''])
        {
            visit.define_as(name, argument.start_byte(), Kind::Alias);
        }
    }
}
