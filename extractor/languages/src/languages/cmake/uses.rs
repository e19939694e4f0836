//! Finds the commands and includes in CMake, and the names in command arguments.

use xerj_proto::uses::UseRole;

use super::arguments;
use crate::node_ext::NodeExt;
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
    visit.record_call(name);
    let Some(first) = arguments(visit.node()).next().map(|argument| visit.text(argument)) else {
        return;
    };
    match visit.text(name).to_ascii_lowercase().as_str() {
        "add_subdirectory" | "find_package" | "include" => visit.import_file(first),
        _ => {}
    }
}

/// Records the names in an argument. A target may also be named inside quotes, or inside a
/// generator expression such as `$<TARGET_FILE:name>`.
fn argument(visit: &mut Visit) {
    let text = visit.text(visit.node());
    let is_name = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_-+.:".contains(c));
    if is_name(text) && text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        visit.record_text_use(text, UseRole::Other);
    } else if text.contains("$<") {
        for part in text.split(['<', '>', ',', ';']).filter(|part| is_name(part)) {
            visit.record_text_use(
                part.split_once(':').map_or(part, |(_, name)| name),
                UseRole::Other,
            );
        }
    }
}
