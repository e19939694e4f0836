//! Finds the calls, import directives and supertypes in Dart.

use xerj_proto::uses::UseRole;

use crate::languages::text_names::dotted_path;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Child, Field, Itself};
use crate::uses::{Lookup, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("call_expression", Field("function")),
    UseRule::call("cascade_call_expression", Field("property")),
    UseRule::custom("new_expression", constructor_call),
    UseRule::custom("const_object_expression", constructor_call),
    UseRule::custom("constructor_invocation", constructor_call),
    UseRule::custom("annotation", call_if_has_arguments),
    UseRule::custom("initializer_list_entry", call_if_has_arguments),
    UseRule::member("member_expression", Field("object"), Field("property")),
    UseRule::member("null_aware_member_expression", Field("object"), Field("property")),
    UseRule::wrapper("instantiation_expression", Field("function")),
    UseRule::identifier("identifier_dollar_escaped", Lookup::Scopes),
    UseRule::custom("type", dotted_path),
    UseRule::supertypes("superclass", Child("type")),
    UseRule::supertypes("mixins", Child("type")),
    UseRule::supertypes("interfaces", Child("type")),
    UseRule::supertypes("mixin_application", Child("type")),
    UseRule::supertypes("mixin_declaration", Child("type")),
    UseRule::import("uri", Itself),
];

/// Records a constructor call. In `Line.of(1)`, both the type and the named constructor count as
/// called.
fn constructor_call(visit: &mut Visit) {
    let parts = visit.node().child_nodes().flat_map(|child| match child.kind() {
        "type" => child.child_nodes().collect(),
        _ => vec![child],
    });
    for name in parts.filter(|child| child.kind().ends_with("identifier")) {
        visit.set_role(name, UseRole::Call);
    }
}

/// Records `@Cached(1)` and `super.empty()` as calls. Without arguments they are plain uses.
fn call_if_has_arguments(visit: &mut Visit) {
    if visit.node().child_nodes().any(|child| child.kind().ends_with("arguments")) {
        constructor_call(visit);
    }
}
