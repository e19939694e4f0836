//! Nix's applications, and the paths that it imports.

use tree_sitter::Node;
use xerj_proto::uses::Role;

use super::{callee, fixed_name};
use crate::languages::spelling::dotted;
use crate::syntax::Syntax;
use crate::uses::Place::Field;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::custom("apply_expression", apply),
    UseRule::custom("attrpath", dotted),
    UseRule::same_as("select_expression", Field("attrpath")),
    UseRule::custom("string_expression", attribute).under(&["attrpath", "inherited_attrs"]),
    UseRule::custom("binding", imports),
];

fn apply(visit: &mut Visit) {
    let (Some(function), Some(argument)) = (visit.field("function"), visit.field("argument"))
    else {
        return;
    };
    visit.call(function);
    if function.kind() != "apply_expression"
        && matches!(callee(visit, function), "callPackage" | "callPackages" | "import")
    {
        import(visit, argument);
    }
}

fn attribute(visit: &mut Visit) {
    if let Some(name) = fixed_name(visit, visit.node()) {
        visit.use_text(name, Role::Other);
    }
}

/// A NixOS module lists the others that it takes in.
fn imports(visit: &mut Visit) {
    if visit.field("attrpath").is_some_and(|name| visit.text(name) == "imports") {
        let list = visit.field("expression").into_iter().flat_map(Syntax::parts);
        list.for_each(|path| import(visit, path));
    }
}

fn import(visit: &mut Visit, path: Node) {
    if path.kind().ends_with("path_expression") {
        visit.import_file(visit.text(path));
    }
}
