//! Finds the calls, includes and behaviours in Erlang.

use super::unquoted;
use crate::languages::text_names::{is_plain_name, quoted_identifier};
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::Field;
use crate::uses::{Lookup, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call", Field("expr")),
    UseRule::custom("macro_call_expr", macro_call),
    UseRule::custom("remote", remote),
    UseRule::custom("atom", quoted_identifier),
    UseRule::custom("function_clause", clause),
    UseRule::import("pp_include", Field("file")),
    UseRule::import("pp_include_lib", Field("file")),
    UseRule::import("import_attribute", Field("module")),
    UseRule::supertypes("behaviour_attribute", Field("name")),
];

fn macro_call(visit: &mut Visit) {
    if let Some(name) = visit.field("name").filter(|_| visit.field("args").is_some()) {
        visit.record_call(name);
    }
}

/// Records a remote call, such as `module:function()`.
fn remote(visit: &mut Visit) {
    let module = visit.field("module").and_then(|module| module.field("module"));
    let name = visit.field("fun").map(|call| call.field("expr").unwrap_or(call));
    if let Some(module) = module
        && let Some(name) = name
        && is_plain_name(visit.text(name))
    {
        visit.record_member(module, name);
    }
}

/// Excludes the name of a clause. Only the first clause is recorded as the definition, but the
/// later clauses are not uses either.
fn clause(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        visit.set_lookup(visit.span_of(unquoted(visit, name)), Lookup::NotAUse);
    }
}
