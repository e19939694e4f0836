//! Explains whether one path is indexed, and which rule or error excludes it if it is not.

use xerj_proto::{Explanation, Folder, PathState};

use crate::error::PassError;
use crate::rules::GitCache;
use crate::scopes::Scopes;
use crate::walk::{WalkEvent, walk_until};

/// Reports the state of `path`. This function blocks.
///
/// It walks to the path with the same code as a pass, so the explanation always agrees with
/// indexing.
pub(crate) fn explain(
    folder: &Folder,
    git: &GitCache,
    path: &str,
) -> Result<Explanation, PassError> {
    let scopes = Scopes::new(vec![path.to_owned()]);
    let mut explanation = Explanation::default();
    walk_until(folder, git, &scopes, &mut |event_path, event| {
        let is_requested_path = event_path == path;
        // If `path` is a directory, the walk has now reached its entries, which the caller did not
        // ask about.
        if explanation.state() == PathState::Folder && !is_requested_path {
            return matches!(event, WalkEvent::DependsOn(_));
        }
        let state = match event {
            WalkEvent::DependsOn(_) => return true,
            WalkEvent::Folder => PathState::Folder,
            WalkEvent::File(_) => PathState::File,
            WalkEvent::Unreadable(error) => {
                explanation.reason = error.to_string();
                PathState::Unreadable
            }
            WalkEvent::LeftOut(exclusion) => {
                explanation.reason.clone_from(&exclusion.label);
                explanation.rule.clone_from(&exclusion.pattern);
                explanation.rule_file.clone_from(&exclusion.file);
                PathState::LeftOut
            }
        };
        explanation.set_state(state);
        explanation.path = event_path.to_owned();
        // The walk continues into a directory, which may yet be excluded because of its contents.
        state == PathState::Folder
    })?;
    Ok(explanation)
}
