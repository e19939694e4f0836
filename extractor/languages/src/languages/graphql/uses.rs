//! GraphQL's interfaces, and the directives and fragments that it applies.

use crate::uses::Place::Child;
use crate::uses::UseRule;
use crate::visit::Visit;

pub(super) const RULES: &[UseRule] = &[
    UseRule::supertypes("implements_interfaces", Child("named_type")),
    UseRule::call("directive", Child("name")),
    UseRule::call("fragment_spread", Child("fragment_name")),
    UseRule::custom("comment", import),
];

/// The language has no imports, but its loaders agree on `#import "./file.graphql"`.
fn import(visit: &mut Visit) {
    let comment = visit.text(visit.node()).trim_start_matches(['#', ' ']);
    if let Some(path) = comment.strip_prefix("import ").and_then(|it| it.split(['"', '\'']).nth(1))
    {
        visit.import_file(path);
    }
}
