//! Finds the implemented interfaces, applied directives and fragment spreads in GraphQL.

use crate::uses::ChildSelector::Child;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::supertypes("implements_interfaces", Child("named_type")),
    UseRule::call("directive", Child("name")),
    UseRule::call("fragment_spread", Child("fragment_name")),
    UseRule::custom("comment", import),
];

/// Records `#import "./file.graphql"`. GraphQL itself has no imports, but its loaders agree on this
/// form of comment.
fn import(visit: &mut Visit) {
    let comment = visit.text(visit.node()).trim_start_matches(['#', ' ']);
    if let Some(path) =
        comment.strip_prefix("import ").and_then(|rest| rest.split(['"', '\'']).nth(1))
    {
        visit.import_file(path);
    }
}
