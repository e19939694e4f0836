//! HCL's calls, and the sources of Terraform's modules.

use crate::syntax::Syntax;
use crate::uses::Place::Child;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] =
    &[UseRule::call("function_call", Child("identifier")), UseRule::custom("attribute", source)];

fn source(visit: &mut Visit) {
    let mut parts = visit.node().parts().map(|part| visit.text(part));
    let keyword = visit.ancestor(2).and_then(|block| block.named_child(0));
    if keyword.is_some_and(|keyword| matches!(visit.text(keyword), "module" | "terraform"))
        && let (Some("source"), Some(path)) = (parts.next(), parts.next())
    {
        visit.import_file(path);
    }
}
