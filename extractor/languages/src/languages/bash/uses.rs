//! Bash's commands and the files that it sources.

use xerj_proto::uses::Role;

use crate::syntax::Syntax;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[UseRule::custom("command", command)];

/// Commands whose first argument that is no option is a command.
const RUNNERS: &[&str] =
    &["builtin", "command", "coproc", "eval", "exec", "nohup", "run", "sudo", "time", "trap"];

fn command(visit: &mut Visit) {
    let Some(name) = visit.field("name") else { return };
    visit.call(name);
    let arguments = visit.node().fields("argument");
    let mut arguments = arguments.into_iter().filter(|it| !visit.text(*it).starts_with('-'));
    let Some(first) = arguments.next() else { return };
    match visit.text(name) {
        "." | "source" => visit.import_file(visit.text(first)),
        runner if RUNNERS.contains(&runner) => {
            let code = visit.text(first).trim_start_matches(['"', '\'']);
            let is_in_name = |c: char| c.is_alphanumeric() || "_-:.".contains(c);
            // Past this much, nested substitutions would be read again and again.
            for statement in code[..code.floor_char_boundary(256)].split([';', '&', '|']) {
                let word = statement.trim_start().split(|c| !is_in_name(c)).next();
                visit.use_text(word.unwrap_or_default(), Role::Call);
            }
        }
        _ => {}
    }
}
