//! Removes the files that the current rules exclude from an index that was built under older rules.
//!
//! A watched folder does not need this, because every start makes a full pass over it. Any other
//! index is updated only when the user asks, so nothing is added to it here, and files that were
//! merely deleted from the disk stay in it.

use xerj_proto::path::is_within;
use xerj_proto::{FileChange, Folder};

use crate::context::FolderContext;
use crate::diff::Manifest;
use crate::error::PassError;
use crate::rules::RULES_REVISION;
use crate::scopes::Scopes;
use crate::walk::{WalkEvent, walk};

const PATHS_PER_BATCH: usize = 1024;

/// Returns true unless the folder's last run applied the current rules to all of it.
pub(crate) fn has_outdated_rules(folder: &Folder) -> bool {
    let tally = folder.run.as_ref().and_then(|run| run.tally.as_ref());
    tally.is_none_or(|tally| tally.rules_revision < RULES_REVISION)
}

/// Removes the excluded files, and returns their number. This function blocks. The caller must
/// checkpoint if any file was removed.
pub(crate) fn remove_excluded_files(context: &FolderContext) -> Result<usize, PassError> {
    let mut manifest = Manifest::request(&context.walker, &context.folder, &Scopes::whole())?;
    let mut removed = 0;
    loop {
        let mut paths = Vec::new();
        while paths.len() < PATHS_PER_BATCH
            && let Some(entry) = manifest.next_if(|_| true)?
        {
            paths.push(entry.path);
        }
        if paths.is_empty() {
            return Ok(removed);
        }

        let mut removals = Vec::new();
        walk(
            &context.folder,
            &context.git,
            &Scopes::new(paths.clone()),
            &mut |excluded, event| {
                if matches!(event, WalkEvent::LeftOut(_)) {
                    let inside = paths.extract_if(.., |path| is_within(path, excluded));
                    removals.extend(inside.map(FileChange::removal));
                }
                Ok(())
            },
        )?;
        removed += removals.len();
        if !removals.is_empty() {
            context.apply(removals)?;
        }
    }
}
