//! CMake.

mod uses;

use tree_sitter::Node;

use crate::rule::Rule;
use crate::syntax::Syntax;
use crate::visit::Visit;
use crate::{Kind, Language};

pub(super) static LANGUAGE: Language =
    Language::new("cmake", || tree_sitter_cmake::LANGUAGE.into(), &[RULES])
        .uses(&[uses::RULES])
        .extensions(&["cmake"])
        .file_names(&["CMakeLists.txt"]);

const RULES: &[Rule] = &[
    Rule::custom("function_def", |visit| block(visit, Kind::Function)),
    Rule::custom("macro_def", |visit| block(visit, Kind::Macro)),
    Rule::custom("normal_command", command),
    Rule::local("block_def"),
    Rule::local("foreach_loop"),
    Rule::local("while_loop"),
];

fn block(visit: &mut Visit, kind: Kind) {
    if let Some(opening) = visit.node().parts().next() {
        define_first_argument(visit, opening, kind);
    }
}

fn command(visit: &mut Visit) {
    let node = visit.node();
    let Some(name) = node.child_of_kind("identifier") else { return };
    let is_cached = || arguments(node).any(|argument| visit.text(argument) == "CACHE");
    let kind = match visit.text(name).to_ascii_lowercase().as_str() {
        "add_custom_target" | "add_executable" | "add_library" => Kind::Target,
        "cmake_dependent_option" | "option" => Kind::Option,
        "project" => Kind::Module,
        "set" if !visit.is_local() || is_cached() => Kind::Variable,
        _ => return,
    };
    define_first_argument(visit, node, kind);
}

fn define_first_argument(visit: &mut Visit, command: Node, kind: Kind) {
    let Some(argument) = arguments(command).next() else { return };
    let name = visit.text(argument).trim_matches('"');
    // `${prefix}_tool` is not known until CMake runs, and `ENV{PATH}` is not the project's.
    if !name.contains(['$', '{']) {
        visit.define_text(name, kind);
    }
}

fn arguments(command: Node) -> impl Iterator<Item = Node> {
    let list = command.child_of_kind("argument_list");
    list.into_iter().flat_map(Syntax::parts).filter(|part| part.kind() == "argument")
}
