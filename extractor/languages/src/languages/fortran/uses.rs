//! Fortran's calls, modules and extended types. An array's element looks like a call.

use xerj_proto::uses::Role;

use crate::syntax::Syntax;
use crate::uses::Place::{Child, Field, First, Last};
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::call("subroutine_call", Field("subroutine")),
    UseRule::call("call_expression", First),
    UseRule::member("derived_type_member_expression", First, Last),
    UseRule::supertypes("base_type_specifier", First),
    UseRule::import("use_statement", Child("module_name")),
    UseRule::import("include_statement", Field("path")),
    UseRule::import("preproc_include", Field("path")),
    UseRule::custom("use_alias", renamed),
    UseRule::custom("identifier", listed).under(&["included_items"]),
    UseRule::skip("end_function_statement"),
    UseRule::skip("end_interface_statement"),
    UseRule::skip("end_module_statement"),
    UseRule::skip("end_program_statement"),
    UseRule::skip("end_subroutine_statement"),
    UseRule::skip("end_type_statement"),
    UseRule::skip("contains_statement"),
    UseRule::skip("procedure_kind"),
];

fn listed(visit: &mut Visit) {
    visit.role(visit.node(), Role::Import);
}

/// `use taxes, only: levy => total`.
fn renamed(visit: &mut Visit) {
    let mut statements = (1..=2).filter_map(|levels| visit.ancestor(levels));
    let module =
        statements.find_map(|it| it.named_child(0).filter(|it| it.kind() == "module_name"));
    let mut names = visit.node().parts().map(|name| visit.text(name));
    if let (Some(module), Some(alias), Some(name)) = (module, names.next(), names.next()) {
        visit.confine_aliases(if visit.ancestor_kind(1) == "included_items" { 3 } else { 2 });
        visit.import(visit.text(module)).name(name).alias(alias);
    }
}
