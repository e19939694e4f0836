//! CMake's commands, includes, and the names in its arguments.

use xerj_proto::uses::Role;

use super::arguments;
use crate::syntax::Syntax;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("normal_command", command),
    UseRule::custom("quoted_element", argument),
    UseRule::custom("unquoted_argument", argument),
    UseRule::skip("endfunction_command"),
    UseRule::skip("endmacro_command"),
    UseRule::skip("endif_command"),
    UseRule::skip("if"),
];

fn command(visit: &mut Visit) {
    let Some(name) = visit.node().child_of_kind("identifier") else { return };
    visit.call(name);
    let Some(first) = arguments(visit.node()).next().map(|it| visit.text(it)) else { return };
    match visit.text(name).to_ascii_lowercase().as_str() {
        "add_subdirectory" | "find_package" | "include" => visit.import_file(first),
        _ => {}
    }
}

/// Quotes do not keep a word from naming a target, nor does `$<TARGET_FILE:name>`.
fn argument(visit: &mut Visit) {
    let text = visit.text(visit.node());
    let is_name = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_-+.:".contains(c));
    if is_name(text) && text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        visit.use_text(text, Role::Other);
    } else if text.contains("$<") {
        for part in text.split(['<', '>', ',', ';']).filter(|part| is_name(part)) {
            visit.use_text(part.split_once(':').map_or(part, |(_, name)| name), Role::Other);
        }
    }
}
