//! Dart's calls, directives and supertypes.

use xerj_proto::uses::Role;

use crate::languages::spelling::dotted;
use crate::syntax::Syntax;
use crate::uses::Place::{Child, Field, Whole};
use crate::uses::{Lookup, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("cascade_call_expression", Field("property")),
    UseRule::custom("new_expression", construct),
    UseRule::custom("const_object_expression", construct),
    UseRule::custom("constructor_invocation", construct),
    UseRule::custom("annotation", annotation),
    UseRule::custom("initializer_list_entry", annotation),
    UseRule::member("member_expression", Field("object"), Field("property")),
    UseRule::member("null_aware_member_expression", Field("object"), Field("property")),
    UseRule::same_as("instantiation_expression", Field("function")),
    UseRule::name("identifier_dollar_escaped", Lookup::Scopes),
    UseRule::custom("type", dotted),
    UseRule::supertypes("superclass", Child("type")),
    UseRule::supertypes("mixins", Child("type")),
    UseRule::supertypes("interfaces", Child("type")),
    UseRule::supertypes("mixin_application", Child("type")),
    UseRule::supertypes("mixin_declaration", Child("type")),
    UseRule::import("uri", Whole),
];

/// In `Line.of(1)` the type and the named constructor are both called.
fn construct(visit: &mut Visit) {
    let parts = visit.node().parts().flat_map(|part| match part.kind() {
        "type" => part.parts().collect(),
        _ => vec![part],
    });
    for name in parts.filter(|part| part.kind().ends_with("identifier")) {
        visit.role(name, Role::Call);
    }
}

/// `@Cached(1)` and `super.empty()` are calls only with their arguments.
fn annotation(visit: &mut Visit) {
    if visit.node().parts().any(|part| part.kind().ends_with("arguments")) {
        construct(visit);
    }
}
