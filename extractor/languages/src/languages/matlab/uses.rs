//! MATLAB's calls, imports and superclasses. An array's element looks like a call.

use xerj_proto::uses::Role;

use crate::languages::spelling::{dotted, is_plain_name};
use crate::syntax::Syntax;
use crate::uses::Place::{Each, Field};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("function_call", Field("name")),
    UseRule::custom("command", command),
    UseRule::custom("property_name", dotted),
    UseRule::supertypes("superclasses", Each),
];

fn command(visit: &mut Visit) {
    let mut words = visit.node().parts();
    let Some(name) = words.next().map(|name| visit.text(name)) else { return };
    visit.skip_uses();
    visit.use_path(name, ".", Role::Call);
    for word in words {
        let text = visit.text(word);
        match (name, text.strip_suffix(".*")) {
            ("import", Some(package)) => {
                visit.import(package).wildcard();
            }
            ("import", None) => {
                visit.use_path(text, ".", Role::Import);
                visit.import(text);
            }
            ("run" | "source", _) => visit.import_file(text),
            _ if is_plain_name(text) => visit.use_text(text, Role::Other),
            _ => {}
        }
    }
}
