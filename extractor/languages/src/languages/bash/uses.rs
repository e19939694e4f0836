//! Finds the commands that a Bash script runs and the files that it sources.

use xerj_proto::uses::UseRole;

use crate::node_ext::NodeExt;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[UseRule::custom("command", command)];

/// The commands whose first non-option argument is itself a command.
const WRAPPER_COMMANDS: &[&str] =
    &["builtin", "command", "coproc", "eval", "exec", "nohup", "run", "sudo", "time", "trap"];

fn command(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.record_call(name);
    let arguments = visit.node().fields("argument");
    let mut arguments =
        arguments.into_iter().filter(|argument| !visit.text(*argument).starts_with('-'));
    let Some(first) = arguments.next() else { return };
    match visit.text(name) {
        "." | "source" => visit.import_file(visit.text(first)),
        wrapper if WRAPPER_COMMANDS.contains(&wrapper) => {
            let code = visit.text(first).trim_start_matches(['"', '\'']);
            let is_in_name = |c: char| c.is_alphanumeric() || "_-:.".contains(c);
            // Only the first 256 bytes are scanned, because nested substitutions would otherwise be
            // scanned repeatedly.
            for statement in code[..code.floor_char_boundary(256)].split([';', '&', '|']) {
                let word = statement.trim_start().split(|c| !is_in_name(c)).next();
                visit.record_text_use(word.unwrap_or_default(), UseRole::Call);
            }
        }
        _ => {}
    }
}
