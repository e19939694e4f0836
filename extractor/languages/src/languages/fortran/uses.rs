//! Finds the calls, used modules and extended types in Fortran.
//!
//! Indexing an array has the same syntax as a call, so it is recorded as one.

use xerj_proto::uses::UseRole;

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::{Child, Field, First, Last};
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
    UseRule::custom("use_alias", renamed_import),
    UseRule::custom("identifier", imported_name).with_parent(&["included_items"]),
    UseRule::skip("end_function_statement"),
    UseRule::skip("end_interface_statement"),
    UseRule::skip("end_module_statement"),
    UseRule::skip("end_program_statement"),
    UseRule::skip("end_subroutine_statement"),
    UseRule::skip("end_type_statement"),
    UseRule::skip("contains_statement"),
    UseRule::skip("procedure_kind"),
];

fn imported_name(visit: &mut Visit) {
    visit.set_role(visit.node(), UseRole::Import);
}

/// Records a renaming import, such as `use taxes, only: levy => total`.
fn renamed_import(visit: &mut Visit) {
    let mut statements = (1..=2).filter_map(|levels| visit.ancestor(levels));
    let module = statements.find_map(|statement| {
        statement.named_child(0).filter(|child| child.kind() == "module_name")
    });
    let mut names = visit.node().child_nodes().map(|name| visit.text(name));
    if let Some(module) = module
        && let Some(alias) = names.next()
        && let Some(name) = names.next()
    {
        visit.confine_aliases(if visit.ancestor_kind(1) == "included_items" { 3 } else { 2 });
        visit.record_import(visit.text(module)).name(name).alias(alias);
    }
}
