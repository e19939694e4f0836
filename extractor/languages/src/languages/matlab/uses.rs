//! Finds the calls, imports and superclasses in MATLAB.
//!
//! Indexing an array has the same syntax as a call, so it is recorded as one.

use xerj_proto::uses::UseRole;

use crate::languages::text_names::{dotted_path, is_plain_name};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{All, Field};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("function_call", Field("name")),
    UseRule::custom("command", command),
    UseRule::custom("property_name", dotted_path),
    UseRule::supertypes("superclasses", All),
];

/// Records a call in command syntax, such as `import shop.*` or `run setup`.
fn command(visit: &mut Visit) {
    let mut words = visit.node().child_nodes();
    let Some(name) = words.next().map(|name| visit.text(name)) else { return };
    visit.skip_uses();
    visit.record_path_use(name, ".", UseRole::Call);
    for word in words {
        let text = visit.text(word);
        match (name, text.strip_suffix(".*")) {
            ("import", Some(package)) => {
                visit.record_import(package).wildcard();
            }
            ("import", None) => {
                visit.record_path_use(text, ".", UseRole::Import);
                visit.record_import(text);
            }
            ("run" | "source", _) => visit.import_file(text),
            _ if is_plain_name(text) => visit.record_text_use(text, UseRole::Other),
            _ => {}
        }
    }
}
