//! Finds definitions in Bash, and in the shells that are similar enough for its grammar.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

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
    Rule::field("function_definition", "name", SymbolKind::Function),
    Rule::custom("declaration_command", declaration).outside_functions(),
    Rule::custom("variable_assignment", assignment).outside_functions(),
    Rule::custom("command", alias),
    Rule::custom("program", recover_from_error),
    Rule::custom("ERROR", recover_from_error),
    Rule::local_scope("c_style_for_statement"),
    Rule::local_scope("command_substitution"),
    Rule::local_scope("do_group"),
    Rule::local_scope("subshell"),
];

/// Handles `declare`, `typeset`, `export` and `readonly`. The options `-f` and `-p` refer to
/// existing names, so they define nothing.
fn declaration(visit: &mut Visit) {
    let command = visit.node();
    let has_option = |letter: char| {
        let mut words = command.child_nodes().map(|child| visit.text(child));
        words.any(|word| word.starts_with('-') && word.contains(letter))
    };
    let keyword = command.child(0).map_or("", |keyword| keyword.kind());
    if keyword == "local" || has_option('f') || has_option('p') {
        return;
    }
    let kind = if keyword == "readonly" || has_option('r') {
        SymbolKind::Constant
    } else {
        SymbolKind::Variable
    };
    for child in command.child_nodes() {
        // Without a value, `export` and `readonly` only mark a variable that is set elsewhere.
        let is_declared =
            child.kind() == "variable_name" && matches!(keyword, "declare" | "typeset");
        let name = if is_declared { Some(child) } else { assigned_name(child) };
        if let Some(name) = name {
            visit.define(name, kind).without_members();
        }
    }
}

fn assignment(visit: &mut Visit) {
    // An assignment in front of a command only sets that command's environment.
    if !matches!(visit.ancestor_kind(1), "command" | "declaration_command")
        && let Some(name) = assigned_name(visit.node())
    {
        visit.define(name, SymbolKind::Variable).without_members();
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
            visit.define_at(name, argument.start_byte(), SymbolKind::Alias);
        }
    }
}

/// Recovers from a syntax error, which can otherwise corrupt the rest of the tree. Each unindented
/// function is parsed again separately. If a function still fails to parse, its name is taken from
/// its first line.
fn recover_from_error(visit: &mut Visit) {
    let node = visit.node();
    let is_broken = |child: Node| child.has_error() && child.kind() != "function_definition";
    if visit.parent().is_some() || !(node.is_error() || node.all_children().any(is_broken)) {
        return;
    }
    let mut boundaries = vec![node.start_byte()];
    let mut at = node.start_byte();
    let mut is_in_function = false;
    for line in visit.text(node).split_inclusive('\n') {
        if !is_in_function && opened_function(line).is_some() {
            boundaries.push(at);
            is_in_function = true;
        }
        at += line.len();
        if is_in_function && line.trim_end() == "}" {
            boundaries.push(at);
            is_in_function = false;
        }
    }
    boundaries.push(node.end_byte());
    boundaries.dedup();
    if boundaries.len() > 2 {
        visit.skip_children();
        boundaries.windows(2).for_each(|piece| visit.parse_region(&LANGUAGE, piece[0]..piece[1]));
    } else if let Some(name) = visit.text(node).lines().next().and_then(opened_function)
        && node.child(0).is_none_or(|first| first.kind() != "function_definition")
    {
        visit.define_at(name, node.start_byte(), SymbolKind::Function);
    }
}

/// Returns the function's name if `line` opens a function, as `name() {` and `function name` do.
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
