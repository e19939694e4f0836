//! Finds the function applications in Nix, and the paths that are imported.

use tree_sitter::Node;
use xerj_proto::uses::UseRole;

use super::{callee, literal_name};
use crate::languages::text_names::dotted_path;
use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::Field;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("apply_expression", apply),
    UseRule::custom("attrpath", dotted_path),
    UseRule::wrapper("select_expression", Field("attrpath")),
    UseRule::custom("string_expression", attribute).with_parent(&["attrpath", "inherited_attrs"]),
    UseRule::custom("binding", imports),
];

fn apply(visit: &mut Visit) {
    let Some(function) = visit.field("function") else { return };
    let Some(argument) = visit.field("argument") else { return };
    visit.record_call(function);
    if function.kind() != "apply_expression"
        && matches!(callee(visit, function), "callPackage" | "callPackages" | "import")
    {
        import(visit, argument);
    }
}

fn attribute(visit: &mut Visit) {
    if let Some(name) = literal_name(visit, visit.node()) {
        visit.record_text_use(name, UseRole::Other);
    }
}

/// Records the `imports` list of a NixOS module.
fn imports(visit: &mut Visit) {
    if visit.field("attrpath").is_some_and(|name| visit.text(name) == "imports") {
        let list = visit.field("expression").into_iter().flat_map(NodeExt::child_nodes);
        list.for_each(|path| import(visit, path));
    }
}

fn import(visit: &mut Visit, path: Node) {
    if path.kind().ends_with("path_expression") {
        visit.import_file(visit.text(path));
    }
}
