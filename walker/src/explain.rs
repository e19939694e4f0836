//! Says what the rules and the disk make of one path.

use xerj_proto::{Explanation, Folder, PathState};

use crate::pass::Stop;
use crate::rules::GitCache;
use crate::scopes::Scopes;
use crate::walk::{Found, walk_until};

/// Blocks. It walks to the path as a pass would, so the two cannot disagree.
pub(crate) fn explain(folder: &Folder, git: &GitCache, path: &str) -> Result<Explanation, Stop> {
    let scopes = Scopes::new(vec![path.to_owned()]);
    let mut explanation = Explanation::default();
    walk_until(folder, git, &scopes, &mut |found_path, found| {
        let is_own = found_path == path;
        // Past the folder itself the walk is among its entries, which were not asked about.
        if explanation.state() == PathState::Folder && !is_own {
            return matches!(found, Found::DependsOn(_));
        }
        let state = match found {
            Found::DependsOn(_) => return true,
            Found::Folder => PathState::Folder,
            Found::File(_) => PathState::File,
            Found::Unreadable(error) => {
                explanation.reason = error.to_string();
                PathState::Unreadable
            }
            Found::LeftOut(exclusion) => {
                explanation.reason.clone_from(&exclusion.label);
                explanation.rule.clone_from(&exclusion.pattern);
                explanation.rule_file.clone_from(&exclusion.file);
                PathState::LeftOut
            }
        };
        explanation.set_state(state);
        explanation.path = found_path.to_owned();
        // A folder may still be left out for what it holds.
        state == PathState::Folder
    })?;
    Ok(explanation)
}
