//! Erlang's calls, includes and behaviours.

use super::unquoted;
use crate::languages::spelling::{is_plain_name, quoted};
use crate::syntax::Syntax;
use crate::uses::Place::Field;
use crate::uses::{Lookup, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call", Field("expr")),
    UseRule::custom("macro_call_expr", macro_call),
    UseRule::custom("remote", remote),
    UseRule::custom("atom", quoted),
    UseRule::custom("function_clause", clause),
    UseRule::import("pp_include", Field("file")),
    UseRule::import("pp_include_lib", Field("file")),
    UseRule::import("import_attribute", Field("module")),
    UseRule::supertypes("behaviour_attribute", Field("name")),
];

fn macro_call(visit: &mut Visit) {
    if let Some(name) = visit.field("name").filter(|_| visit.field("args").is_some()) {
        visit.call(name);
    }
}

fn remote(visit: &mut Visit) {
    let module = visit.field("module").and_then(|module| module.field("module"));
    let name = visit.field("fun").map(|call| call.field("expr").unwrap_or(call));
    if let (Some(module), Some(name)) = (module, name)
        && is_plain_name(visit.text(name))
    {
        visit.member(module, name);
    }
}

/// Only the first clause is the definition, but the others are no uses.
fn clause(visit: &mut Visit) {
    if let Some(name) = visit.field("name") {
        visit.look_up(visit.span_of(unquoted(visit, name)), Lookup::Never);
    }
}
