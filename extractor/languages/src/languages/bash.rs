//! Bash, and the shells that are close enough for its grammar.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("bash", || tree_sitter_bash::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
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
    Rule::custom("program", recover),
    Rule::custom("ERROR", recover),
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

/// One construct that the grammar does not know can spoil the rest of the file. The functions that
/// start at the margin are parsed again one by one, and the one that still fails is read from its
/// first line.
fn recover(visit: &mut Visit) {
    let node = visit.node();
    let is_spoilt = |part: Node| part.has_error() && part.kind() != "function_definition";
    if visit.parent().is_some() || !(node.is_error() || node.all_children().any(is_spoilt)) {
        return;
    }
    let mut cuts = vec![node.start_byte()];
    let mut at = node.start_byte();
    let mut is_in_function = false;
    for line in visit.text(node).split_inclusive('\n') {
        if !is_in_function && opened_function(line).is_some() {
            cuts.push(at);
            is_in_function = true;
        }
        at += line.len();
        if is_in_function && line.trim_end() == "}" {
            cuts.push(at);
            is_in_function = false;
        }
    }
    cuts.push(node.end_byte());
    cuts.dedup();
    if cuts.len() > 2 {
        visit.skip_children();
        cuts.windows(2).for_each(|piece| visit.embed(&LANGUAGE, piece[0]..piece[1]));
    } else if let Some(name) = visit.text(node).lines().next().and_then(opened_function)
        && node.child(0).is_none_or(|first| first.kind() != "function_definition")
    {
        visit.define_as(name, node.start_byte(), Kind::Function);
    }
}

/// The name in a line such as `name() {` or `function name`, which leaves its body open.
fn opened_function(line: &str) -> Option<&str> {
    let header = line.trim_end().trim_end_matches('{').trim_end();
    let name = match header.strip_prefix("function ") {
        Some(rest) => rest.trim_end_matches("()"),
        None => header.strip_suffix("()")?,
    };
    let name = name.trim_end();
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-:.".contains(c));
    (is_name && !name.is_empty()).then_some(name)
}
