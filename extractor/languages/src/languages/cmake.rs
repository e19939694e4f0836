//! Finds definitions in CMake.

mod uses;

use tree_sitter::Node;

use crate::node_ext::NodeExt;
use crate::rule::Rule;
use crate::visit::Visit;
use crate::{Language, SymbolKind};

pub(super) static LANGUAGE: Language =
    Language::new("cmake", || tree_sitter_cmake::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["cmake"])
        .file_names(&["CMakeLists.txt"]);

const RULES: &[Rule] = &[
    Rule::custom("function_def", |visit| function_or_macro(visit, SymbolKind::Function)),
    Rule::custom("macro_def", |visit| function_or_macro(visit, SymbolKind::Macro)),
    Rule::custom("normal_command", command),
    Rule::local_scope("block_def"),
    Rule::local_scope("foreach_loop"),
    Rule::local_scope("while_loop"),
];

/// Defines a function or a macro, whose name is the first argument of its opening command.
fn function_or_macro(visit: &mut Visit, kind: SymbolKind) {
    if let Some(opening) = visit.node().child_nodes().next() {
        define_first_argument(visit, opening, kind);
    }
}

fn command(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("identifier") else { return };
    let is_cached = || arguments(node).any(|argument| visit.text(argument) == "CACHE");
    let kind = match visit.text(name).to_ascii_lowercase().as_str() {
        "add_custom_target" | "add_executable" | "add_library" => SymbolKind::Target,
        "cmake_dependent_option" | "option" => SymbolKind::Option,
        "project" => SymbolKind::Module,
        "set" if !visit.is_local() || is_cached() => SymbolKind::Variable,
        _ => return,
    };
    define_first_argument(visit, node, kind);
}

fn define_first_argument(visit: &mut Visit, command: Node, kind: SymbolKind) {
    let Some(argument) = arguments(command).next() else { return };
    let name = visit.text(argument).trim_matches('"');
    // `${prefix}_tool` is unknown until CMake runs, and `ENV{PATH}` does not belong to the project.
    if !name.contains(['$', '{']) {
        visit.define_text(name, kind);
    }
}

fn arguments(command: Node) -> impl Iterator<Item = Node> {
    let list = command.child_of_kind("argument_list");
    list.into_iter().flat_map(NodeExt::child_nodes).filter(|child| child.kind() == "argument")
}
