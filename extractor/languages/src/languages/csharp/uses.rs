//! Finds the calls, `using` directives and base types in C#.

use xerj_proto::uses::UseRole;

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Field, First};
use crate::uses::{Span, UseRule};
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("invocation_expression", Field("function")),
    UseRule::call("object_creation_expression", Field("type")),
    UseRule::call("attribute", Field("name")),
    UseRule::custom("implicit_object_creation_expression", target_typed_new),
    UseRule::custom("member_access_expression", member),
    UseRule::custom("qualified_name", member),
    UseRule::wrapper("member_binding_expression", Field("name")),
    UseRule::wrapper("generic_name", First),
    UseRule::wrapper("primary_constructor_base_type", First),
    UseRule::custom("base_list", bases),
    UseRule::custom("using_directive", using),
    UseRule::skip("interpolation_start"),
];

fn member(visit: &mut Visit) {
    let receiver = visit.field("expression").or(visit.field("qualifier"));
    if let Some(name) = visit.field("name") {
        let name = name.child_of_kind("identifier").unwrap_or(name);
        visit.record_member(receiver.map_or(Span::UNKNOWN, Span::from), name);
    }
}

/// Records that `Cart cart = new()` calls the constructor of the declared type.
fn target_typed_new(visit: &mut Visit) {
    let declaration = match visit.ancestor_kind(1) {
        "variable_declarator" => visit.ancestor(2),
        "property_declaration" => visit.parent(),
        _ => None,
    };
    if let Some(declared) = declaration.and_then(|declaration| declaration.field("type")) {
        visit.set_role(declared, UseRole::Call);
    }
}

fn bases(visit: &mut Visit) {
    for base in visit.node().child_nodes().filter(|child| child.kind() != "argument_list") {
        visit.record_supertype(base);
    }
}

fn using(visit: &mut Visit) {
    let Some(path) = visit.node().child_nodes().last() else { return };
    let path = visit.text(path).split('<').next().unwrap_or_default();
    visit.import_path(path, ".", visit.field("name"));
}
