//! Finds the function calls in HCL, and the sources of Terraform modules.

use crate::node_ext::NodeExt;
use crate::uses::ChildSelector::Child;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] =
    &[UseRule::call("function_call", Child("identifier")), UseRule::custom("attribute", source)];

fn source(visit: &mut Visit) {
    let mut parts = visit.node().child_nodes().map(|child| visit.text(child));
    let keyword = visit.ancestor(2).and_then(|block| block.named_child(0));
    if keyword.is_some_and(|keyword| matches!(visit.text(keyword), "module" | "terraform"))
        && let Some("source") = parts.next()
        && let Some(path) = parts.next()
    {
        visit.import_file(path);
    }
}
